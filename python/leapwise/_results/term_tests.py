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
from leapwise._types import Bools, Floats, Ints

if TYPE_CHECKING:
    import pandas as pd

TermNames = str | Iterable[str]
_CELLS_AT_ONCE = 1 << 16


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

    def left_over(columns: Ints) -> Floats:
        left = triangle.r[:, np.append(columns, -1)]
        for _ in range(2):  # a second projection removes the rounding of the first
            left -= ((left.T @ basis) @ basis.T).T
        return np.asfortranarray(left)

    sizes, rss = np.full(len(chosen), model.size), np.empty(len(chosen))
    is_wide = np.diff(starts)[chosen] > 1
    singles, step = np.flatnonzero(~is_wide), 1 + _CELLS_AT_ONCE // len(basis)
    for some in (singles[first : first + step] for first in range(0, len(singles), step)):
        adds, rss[some] = _fit_each(left_over(order[starts[chosen[some]]]))
        sizes[some] += adds
    for i in np.flatnonzero(is_wide):
        columns = order[starts[chosen[i]] : starts[chosen[i] + 1]]
        alone = Terms((), (), np.zeros(len(columns), dtype=np.int32))
        rest = replace(triangle, r=left_over(columns), upper=False)
        independent, _, rss[i] = _core.fit(rest, alone, [0])
        sizes[i] += len(independent)
    return _table(model, chosen, sizes, rss, adding=True)


def _fit_each(left: Floats) -> tuple[Bools, Floats]:
    """Whether each column has any length, and the RSS of the last column on it alone."""
    X, y = left[:, :-1], left[:, -1]
    squares = np.einsum("ij,ij->j", X, X)
    adds = squares > _core.rank_tolerance**2
    X *= (y @ X) / np.where(adds, squares, np.inf)
    X -= y[:, None]
    return adds, np.einsum("ij,ij->j", X, X)


def drop1(model: Estimates, wanted: TermNames | None) -> "pd.DataFrame":
    chosen, problem = _single_changes(model, "drop", wanted), model.problem
    owners = problem.terms.of_column[model._columns]
    if len(owners) == model.size == len(model.term_numbers):  # each term is one slope
        slopes = model._solved.slopes * problem.triangle.scale[model._columns]
        costs = (slopes / np.linalg.norm(model._root, axis=1)) ** 2
        rss = (model.rss + costs[owners.searchsorted(chosen)]) / _criteria.rss_unit(problem)
        return _table(model, chosen, np.full(len(chosen), model.size - 1), rss, adding=False)
    triangle = restrict_triangle(problem.triangle, model._columns)
    terms = restrict_terms(problem.terms, model.term_numbers)
    sizes, rss = np.empty(len(chosen), np.int64), np.empty(len(chosen))
    for k, term in enumerate(chosen.tolist()):
        rest = [i for i, other in enumerate(model.term_numbers) if other != term]
        independent, _, rss[k] = _core.fit(triangle, terms, rest)
        sizes[k] = len(independent)
    return _table(model, chosen, sizes, rss, adding=False)


def _single_changes(model: Estimates, action: str, wanted: TermNames | None) -> Ints:
    terms, held = model.problem.terms, set(model.term_numbers)
    if wanted is not None:
        chosen = numbers_of(terms, [wanted])
        for term in chosen:
            changed(model, action, [term])
        return np.array(chosen, dtype=np.int64)
    if action == "drop":
        free = held - {*terms.forced, *(needed for term, needed in terms.needs if term in held)}
        return np.array(sorted(free), dtype=np.int64)
    barred = held | {term for term, needed in terms.needs if needed not in held}
    barred.update(*(rivals for rivals in terms.exclusive if not held.isdisjoint(rivals)))
    return np.delete(np.arange(len(terms.names)), list(barred))


def _table(
    model: Estimates, chosen: Ints, sizes: Ints, scaled: Floats, *, adding: bool
) -> "pd.DataFrame":
    import pandas as pd

    problem, df = model.problem, np.abs(sizes - model.size)
    rss = np.where(scaled > _core.rank_tolerance**2, scaled, 0) * _criteria.rss_unit(problem)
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
        index=pd.Index([problem.terms.names[term] for term in chosen.tolist()], name="term"),
    )
