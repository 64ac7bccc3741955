"""Adding and dropping terms by hand: the rules, and the F test of each single change."""

from collections.abc import Iterable, Sequence, Set
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from leapwise import _core, _criteria
from leapwise._design.names import Lookup, as_list
from leapwise._results.columns import restrict_terms, restrict_triangle
from leapwise._results.estimates import Estimates
from leapwise._terms import Terms
from leapwise._types import Floats

if TYPE_CHECKING:
    import pandas as pd

TermNames = str | Iterable[str]


def numbers_of(terms: Terms, given: Iterable[TermNames]) -> list[int]:
    """The terms with these names, given singly or in lists, each once."""
    lookup = Lookup(terms.names)
    names = (name for item in given for name in as_list("terms", item))
    return list(dict.fromkeys(term for name in names for term in lookup.find("terms", name)))


def broken_rule(terms: Terms, held: Set[int]) -> str | None:
    names = terms.names
    for term in terms.forced:
        if term not in held:
            return f"{names[term]!r} is forced in by include"
    for term, needed in terms.needs:
        if term in held and needed not in held:
            return f"{names[term]!r} needs {names[needed]!r}, by hierarchy or requires"
    for rivals in terms.exclusive:
        if len(both := [names[term] for term in rivals if term in held]) > 1:
            return f"at_most_one allows only one of {both[0]!r} and {both[1]!r}"
    return None


def changed(model: Estimates, action: str, terms: Sequence[int]) -> set[int]:
    """The model's terms after it has had these added, dropped or kept, if the rules allow it."""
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
    return held


def f_test(
    gain: ArrayLike, df: ArrayLike, rss: ArrayLike, df_resid: ArrayLike
) -> tuple[Floats, Floats]:
    """F and its p-value. `rss` and `df_resid` are those of the larger model."""
    from scipy.special import fdtrc

    testable = (np.asarray(df) > 0) & (np.asarray(df_resid) > 0)
    with np.errstate(divide="ignore", invalid="ignore"):
        f = np.where(testable, np.divide(gain, df) / np.divide(rss, df_resid), np.nan)
    return f, fdtrc(df, df_resid, f)


def add1(model: Estimates, wanted: TermNames | None) -> "pd.DataFrame":
    triangle, terms = model.problem.triangle, model.problem.terms
    chosen = _single_changes(model, "add", wanted)
    order = np.argsort(terms.of_column, kind="stable")
    starts = np.searchsorted(terms.of_column[order], np.arange(len(terms.names) + 1))
    # Each term is fitted to what the model leaves over, so the model is factored only once.
    basis = np.linalg.qr(triangle.r[:, model._solved.columns])[0]
    fits = []
    for term in chosen:
        columns = order[starts[term] : starts[term + 1]]
        left = triangle.r[:, np.append(columns, -1)]
        for _ in range(2):  # a second projection removes the rounding of the first
            left = left - basis @ (basis.T @ left)
        rest = replace(triangle, r=np.asfortranarray(left), upper=False)
        alone = Terms((), (), np.zeros(len(columns), dtype=np.int32))
        independent, _, rss = _core.fit(rest, alone, [0])
        fits.append((model.size + len(independent), rss))
    return _table(model, chosen, fits, adding=True)


def drop1(model: Estimates, wanted: TermNames | None) -> "pd.DataFrame":
    chosen = _single_changes(model, "drop", wanted)
    triangle = restrict_triangle(model.problem.triangle, model._columns)
    terms = restrict_terms(model.problem.terms, model.term_numbers)
    fits = []
    for term in chosen:
        rest = [i for i, other in enumerate(model.term_numbers) if other != term]
        independent, _, rss = _core.fit(triangle, terms, rest)
        fits.append((len(independent), rss))
    return _table(model, chosen, fits, adding=False)


def _single_changes(model: Estimates, action: str, wanted: TermNames | None) -> list[int]:
    terms, held = model.problem.terms, set(model.term_numbers)
    if wanted is not None:
        chosen = numbers_of(terms, [wanted])
        for term in chosen:
            changed(model, action, [term])
        return chosen
    pool = [term for term in range(len(terms.names)) if (term in held) != (action == "add")]
    return [term for term in pool if not broken_rule(terms, held ^ {term})]


def _table(
    model: Estimates, chosen: list[int], fits: list[tuple[int, float]], *, adding: bool
) -> "pd.DataFrame":
    import pandas as pd

    problem = model.problem
    sizes = np.array([size for size, _ in fits], dtype=np.int64)
    df = np.abs(sizes - model.size)
    rss = np.array([rss for _, rss in fits]) * _criteria.rss_unit(problem)
    # Rounding must not let the larger model fit worse, nor a model of the same span differently.
    rss = np.where(df > 0, (np.minimum if adding else np.maximum)(rss, model.rss), model.rss)
    gain = np.abs(rss - model.rss)
    df_resid = _criteria.residual_df(problem, np.maximum(sizes, model.size))
    f, p_value = f_test(gain, df, np.minimum(rss, model.rss), df_resid)
    criteria = {
        c: _criteria.criterion_of(c, problem).value(sizes, rss) for c in ("cp", "aic", "bic")
    }
    return pd.DataFrame(
        {"df": df, "sum_sq": gain, "rss": rss, **criteria, "f": f, "p_value": p_value},
        index=pd.Index([problem.terms.names[term] for term in chosen], name="term"),
    )
