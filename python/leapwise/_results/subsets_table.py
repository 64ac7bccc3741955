"""The columns of `Subsets.table`, and the criteria that a printout or a plot shows of them."""

from collections import Counter
from typing import TYPE_CHECKING, Any

import numpy as np

from leapwise._problem import (
    FOR_FEW_ROWS,
    Criterion,
    Problem,
    default_criterion,
    has_few_rows,
    r_squared,
    residual_variance,
    rss_unit,
)
from leapwise._support import Floats, Ints

if TYPE_CHECKING:
    from leapwise._results.subsets import Subsets

_IN_EVERY_TABLE = ("adj_r2", "cp", "aic", "bic")
_WITH_RIDGE = ("gcv", "pbic")  # in their place
_WITH_FAMILY = ("aic", "bic")


def marked_criteria(problem: Problem) -> tuple[str, ...]:
    """Those whose winners are marked."""
    if problem.ridge:
        return (default_criterion(problem),) if has_few_rows(problem) else _WITH_RIDGE
    return FOR_FEW_ROWS if has_few_rows(problem) else _in_table(problem)


def _in_table(problem: Problem) -> tuple[str, ...]:
    return _WITH_FAMILY if problem.likelihood else _WITH_RIDGE if problem.ridge else _IN_EVERY_TABLE


def shown_criteria(problem: Problem) -> tuple[str, ...]:
    """The marked ones, after as many others as make at most four, or with a ridge two."""
    if problem.ridge:
        return "gcv", default_criterion(problem)
    return tuple(dict.fromkeys([*_in_table(problem), *marked_criteria(problem)]))[-4:]


def places(sizes: Ints) -> Ints:
    """1 for the first model of each size, 2 for the next, and so on."""
    seen: Counter[int] = Counter()
    numbers = []
    for size in sizes.tolist():
        seen[size] += 1
        numbers.append(seen[size])
    return np.array(numbers, dtype=np.int64)


def table_columns(found: "Subsets") -> dict[str, Any]:
    problem, selection, names = found.problem, found.selection, found.problem.terms.names
    criteria = {name: found.criterion(name) for name in _in_table(problem)}
    bounds, likelihood = selection.rss_bound * rss_unit(problem), problem.likelihood
    if likelihood is None:
        ridge = problem.ridge > 0
        figures = {
            **({"objective": found.objective} if ridge else {}),
            "rss": found.rss,
            "r2": r_squared(problem, found.rss),
            **({"edf": found.edf} if ridge else {}),
            **criteria,
            "sigma": np.sqrt(residual_variance(problem, found.edf, found.rss)),
        }
    else:
        explained, bounds = r_squared(problem, found.deviance), likelihood.shown(bounds)
        figures = {"deviance": found.deviance, "explained": explained, **criteria}
    columns = {
        "place": places(found.sizes),
        "terms": [tuple(names[t] for t in row.nonzero()[0].tolist()) for row in found.support],
        **({} if problem.terms.max_terms is None else {"n_terms": found.support.sum(axis=1)}),
        **figures,
        "proved": selection.proved,
        f"{next(iter(figures))}_bound": bounds,
        "tied": selection.tied,
    }
    columns |= {c: found.criterion(c) for c in marked_criteria(problem) if c not in columns}
    return columns | (_ranking(found, found.ranked_by) if found.ranked_by else {})


def _ranking(found: "Subsets", criterion: Criterion) -> dict[str, Floats]:
    scores = criterion.score(found.sizes, found.objective)
    # An exact fit scores -inf, so the others are infinitely far from it.
    with np.errstate(invalid="ignore"):
        delta = np.where(np.isnan(scores - scores[:1]), np.inf, np.maximum(scores - scores[:1], 0))
    delta[:1] = 0
    return {criterion.name: criterion.value(found.sizes, found.objective), "delta": delta}
