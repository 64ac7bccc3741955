"""How sure each term of the model is, in one word."""

import math
from typing import NamedTuple

from leapwise._report.findings import Findings
from leapwise._report.wording import brief

GRADES = ("High", "Medium", "Low")
_SIGNIFICANCE, _STRICT = 0.05, 0.01
_OFTEN, _MOSTLY = 0.8, 0.5  # shares of the repeats


class Sureness(NamedTuple):
    grade: str | None  # None where there is neither a test nor a repeat to judge by
    p_value: float
    share: float  # NaN where the choice was not repeated, or the term was forced in


def sureness_of(findings: Findings) -> dict[int, Sureness]:
    """By term. The lower of the grades of its test and of its share decides."""
    model, names, again = findings.model, findings.problem.terms.names, findings.recurrence
    tests = {} if model.ridge else findings.summary.term_tests["p_value"].to_dict()
    found = {}
    for term in model.term_numbers:
        is_free = again is not None and term not in findings.problem.terms.forced
        share = again.shares.get(names[term], 0.0) if again and is_free else math.nan
        p, grades = tests.get(names[term], math.nan), []
        if not math.isnan(p):
            grades.append((p >= _strict_level(findings)) + (p >= _SIGNIFICANCE))
        if not math.isnan(share):
            grades.append((share < _OFTEN) + (share < _MOSTLY))
        is_graded = grades and names[term] not in model.separated
        found[term] = Sureness(GRADES[max(grades)] if is_graded else None, p, share)
    return found


def _strict_level(findings: Findings) -> float:
    """The best of many useless candidates passes a plain test, so they share its level."""
    problem = findings.problem
    candidates = problem.searched or len(problem.terms.names)
    return min(_STRICT, _SIGNIFICANCE / candidates) if findings.model.selected else _STRICT


def explanation(findings: Findings) -> str:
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
    return text if again is None else f"{again.source} {text}"
