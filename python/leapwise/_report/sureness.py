"""How sure each term of the model is, in one word."""

import math
from typing import NamedTuple

import numpy as np

from leapwise._problem import has_few_rows
from leapwise._report.accuracy import is_no_use
from leapwise._report.findings import Findings
from leapwise._report.wording import brief
from leapwise._results import TermEffects, f_test, meanings

GRADES = ("High", "Medium", "Low")
_SIGNIFICANCE, _STRICT = 0.05, 0.01
# With few rows, chosen noise also shrinks the residuals that the tests rest on.
_WITH_FEW_ROWS = 0.001
_OFTEN, _MOSTLY = 0.8, 0.5  # shares of the repeats


class Sureness(NamedTuple):
    grade: str | None  # None where there is neither a test nor a repeat to judge by
    share: float  # NaN where the choice was not repeated, or the term was forced in


def sureness_of(findings: Findings) -> dict[int, Sureness]:
    """By term. The lower of the grades of its test and of its share decides."""
    model, names, again = findings.model, findings.problem.terms.names, findings.recurrence
    tests = {} if model.ridge else findings.summary.term_tests["p_value"].to_dict()
    found, is_doubted = {}, _is_doubted(findings)
    for each in findings.effects:
        name, is_forced = names[each.term], each.term in findings.problem.terms.forced
        share = math.nan if again is None or is_forced else again.shares.get(name, 0.0)
        grades = []  # places in GRADES; each limit that is missed costs one
        if not math.isnan(p := tests.get(name, math.nan)):
            p = max(p, _without_thin(findings, each))
            grades.append(sum(p >= level for level in (_strict_level(findings), _SIGNIFICANCE)))
        if not math.isnan(share):
            grades.append(sum(share < least for least in (_OFTEN, _MOSTLY)))
        if is_doubted and not is_forced:
            grades.append(len(GRADES) - 1)
        is_graded = grades and name not in model.separated
        found[each.term] = Sureness(GRADES[max(grades)] if is_graded else None, share)
    return found


def _is_doubted(findings: Findings) -> bool:
    """A search finds terms that look good even in noise, but those do not predict."""
    return findings.model.selected and is_no_use(findings)


def _without_thin(findings: Findings, term: TermEffects) -> float:
    """The p-value that a factor's levels differ, leaving out those that rest on a row or two.

    One outlying row with a level of its own makes the test of the whole factor look certain. This
    is 0 for a term with no such part, or where the test does not apply, and 1 if nothing is left.
    """
    thin = [effect.is_thin for effect in term.effects]
    if not any(thin) or all(thin):
        return float(any(thin))
    model, summary = findings.model, findings.summary
    columns = model.solution.columns
    places = np.flatnonzero(model.problem.terms.of_column[columns] == term.term)
    own = meanings(model.problem, columns[places])
    is_one_factor = all(each.reference and each.variables == own[0].variables for each in own)
    if len(own) > len(thin) or not is_one_factor:
        return 0.0
    solid = {effect.meaning.level for effect in term.effects if not effect.is_thin}
    solid.add(term.effects[0].meaning.reference)
    is_solid = [level in solid for level in (own[0].reference, *(each.level for each in own))]
    # A row for each solid level, which picks its coefficient. That of the reference picks none.
    picks = np.eye(len(own) + 1, len(own), -1)[is_solid]
    contrasts, at = picks[1:] - picks[0], places + int(model.problem.triangle.intercept)
    apart = contrasts @ summary.table["coef"].to_numpy()[at]
    cov = contrasts @ np.nan_to_num(summary.cov.to_numpy()[np.ix_(at, at)]) @ contrasts.T
    wald = apart @ np.linalg.pinv(cov) @ apart
    return float(f_test(wald, len(apart), model.df_resid, model.df_resid)[1])


def _strict_level(findings: Findings) -> float:
    """The best of many useless candidates passes a plain test, so they share its level."""
    problem = findings.problem
    candidates = problem.searched or len(problem.terms.names)
    # A saved model has only its own terms, but knows how many candidates there were.
    is_wide = has_few_rows(problem) or candidates > problem.triangle.n
    shared = _WITH_FEW_ROWS if is_wide else _SIGNIFICANCE
    return min(_STRICT, shared / candidates) if findings.model.selected else _STRICT


def explanation(findings: Findings) -> str:
    if _is_doubted(findings):
        return "The chosen predictors are rated Low, as they did not predict held-out rows."
    high, medium, again = [], [], findings.recurrence
    if not findings.model.ridge:
        allowing = ", even allowing for the number of candidates" * findings.model.selected
        strict = brief(_strict_level(findings), 2)
        high.append(f"the effect is very unlikely to be chance{allowing} (p below {strict})")
        medium.append(f"p below {_SIGNIFICANCE}")
    if again is not None and again.repeats is None:
        high.append(f"its probability is at least {_OFTEN:.0%}")
        medium.append(f"a probability of at least {_MOSTLY:.0%}")
    elif again is not None:
        high.append(f"the predictor was chosen in at least {_OFTEN:.0%} of the repeats")
        medium.append(f"at least {_MOSTLY:.0%} of the repeats")
    if not high:
        return ""
    text = f"High means that {', and that '.join(high)}. Medium needs {' and '.join(medium)}."
    text += " Categories with only a row or two do not count." * bool(findings.summary.thin)
    return text if again is None else f"{again.source} {text}"
