"""Adding and dropping terms by hand: the rules, and the test of each single change."""

import warnings
from collections.abc import Iterable, Sequence, Set
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from leapwise import _core
from leapwise._design import Lookup, Terms
from leapwise._problem import Problem, changes_of, criterion_of, residual_df, rss_unit
from leapwise._results.notes import require_no_ridge
from leapwise._runtime import Job
from leapwise._support import Floats, advice, cited

if TYPE_CHECKING:
    import pandas as pd

    from leapwise._results.model import Model

TermNames = str | Iterable[str]
_BROKEN = {
    _core.BrokenRule.Kind.forced: "{0!r} is forced in by include",
    _core.BrokenRule.Kind.needs: "{0!r} needs {1!r}, by hierarchy or requires",
    _core.BrokenRule.Kind.rivals: "at_most_one allows only one of {0!r} and {1!r}",
}


def _numbers_of(terms: Terms, given: Iterable[TermNames]) -> list[int]:
    """The terms with these names, given singly or in lists, each once."""
    lookup = Lookup(terms.names)
    return list(dict.fromkeys(term for names in given for term in lookup.find("terms", names)))


def broken_rule(terms: Terms, held: Set[int]) -> str | None:
    if (rule := terms.broken_rule(sorted(held))) is None:
        return None
    if rule.kind is _core.BrokenRule.Kind.too_many:
        return advice("{max_terms} allows only ") + f"{terms.max_terms}, not {len(held)}"
    return _BROKEN[rule.kind].format(terms.names[rule.term], terms.names[rule.other])


def changed_terms(model: "Model", action: str, names: Iterable[TermNames]) -> list[int]:
    """The model's terms after it has had these added, dropped or kept, if the rules allow it."""
    return _changed(model, action, _named(model, action, names))


def _named(model: "Model", action: str, names: Iterable[TermNames]) -> list[int]:
    try:
        return _numbers_of(model.problem.terms, names)
    except ValueError as error:
        if action != "add" or not _has_every_candidate(model):
            raise
        raise ValueError(f"{error}. {_no_candidates(model)}") from None


def _has_every_candidate(model: "Model") -> bool:
    return len(model.term_numbers) == len(model.problem.terms.names)


def _no_candidates(model: "Model") -> str:
    """A model of `y ~ 1` or `y ~ x` knows nothing of the data's other columns."""
    fit = "ols" if model.problem.likelihood is None else "glm"
    formula = f"{model.problem.coding.outcome.code} ~ ."
    family = "" if fit == "ols" else f", family={model.family!r}"
    return (
        "A model can add only the candidates that it was fitted with, and this one has no others. "
        f"Fit them all and keep some, as in lw.{fit}({formula!r}, data{family})"
        f".keep({cited(model.terms, 3) * bool(model.terms)})"
    )


def _changed(model: "Model", action: str, terms: Sequence[int]) -> list[int]:
    held, candidates = set(model.term_numbers), model.problem.terms
    for term in terms:
        if (term in held) == (action == "add"):
            state = "already" if term in held else "not"
            raise ValueError(
                f"cannot {action} {candidates.names[term]!r}: it is {state} in the model"
            )
    held = set(terms) if action == "keep" else held.symmetric_difference(terms)
    if rule := broken_rule(candidates, held):
        raise ValueError(f"cannot {action} these terms: {rule}")
    return sorted(held)


def f_test(
    gain: ArrayLike, df: ArrayLike, rss: ArrayLike, df_resid: ArrayLike
) -> tuple[Floats, Floats]:
    """F and its p-value. `rss` and `df_resid` are those of the larger model."""
    from scipy.special import fdtrc

    testable = (np.asarray(df) > 0) & (np.asarray(df_resid) > 0)
    with np.errstate(divide="ignore", invalid="ignore"):
        f = np.where(testable, np.divide(gain, df) / np.divide(rss, df_resid), np.nan)
    return f, fdtrc(df, df_resid, f)


def ratio_test(gain: ArrayLike, df: ArrayLike, dispersion: float) -> tuple[Floats, Floats]:
    """The likelihood-ratio statistic for a gain in deviance, and its p-value."""
    from scipy.special import chdtrc

    statistic = np.where(np.asarray(df) > 0, np.divide(gain, dispersion), np.nan)
    return statistic, chdtrc(df, statistic)


def tests_of(
    problem: Problem, gain: ArrayLike, df: ArrayLike, loss: ArrayLike, df_resid: ArrayLike
) -> dict[str, Floats]:
    """The columns that test changes between nested models. The last two are of the larger."""
    if problem.likelihood is None:
        return dict(zip(("f", "p_value"), f_test(gain, df, loss, df_resid), strict=True))
    tests = ratio_test(gain, df, problem.likelihood.dispersion)
    return dict(zip(("lr", "p_value"), tests, strict=True))


def single_changes(model: "Model", action: str, wanted: TermNames | None) -> "pd.DataFrame":
    """The table of `add1` or `drop1`."""
    import pandas as pd

    problem, adding = model.problem, action == "add"
    require_no_ridge(problem, f"the F tests of {action}1")
    chosen = None if wanted is None else _named(model, action, [wanted])
    if adding and not problem.terms.names:
        raise ValueError(_no_candidates(model))
    if adding and chosen is None and not model.selected and _has_every_candidate(model):
        warnings.warn(_no_candidates(model), stacklevel=4)
    for term in chosen or ():
        _changed(model, action, [term])
    with Job() as job:
        rows = job.finish(changes_of(problem, model.term_numbers, adding, chosen, job.runtime))
    sizes = np.array([row.size for row in rows], dtype=np.int64)
    df, rss = np.abs(sizes - model.size), np.array([row.rss for row in rows]) * rss_unit(problem)
    # Rounding can let the larger model fit a little worse, or one of the same span differently.
    own = model.objective
    gain = np.where(df > 0, np.maximum(own - rss if adding else rss - own, 0), 0)
    df_resid = residual_df(problem, np.maximum(sizes, model.size))
    tests = tests_of(problem, gain, df, np.minimum(rss, own), df_resid)
    names, losses = ("cp", "aic", "bic"), {"sum_sq": gain, "rss": rss}
    criteria = {
        c: criterion_of(c, problem).value(sizes, rss) for c in names[bool(problem.likelihood) :]
    }
    if problem.likelihood is not None:
        losses = {"deviance": problem.likelihood.shown(rss)}
    return pd.DataFrame(
        {"df": df, **losses, **criteria, **tests},
        index=pd.Index([problem.terms.names[row.term] for row in rows], name="term"),
    )
