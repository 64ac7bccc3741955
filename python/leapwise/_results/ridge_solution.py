"""The solution with a ridge, for one set of terms, in memory that grows as rows times columns.

Each term's columns are first made orthonormal, which turns its penalty into `ridge` times the
squares of its coefficients. The forced columns are then taken out of the others, and what is left
is an ordinary ridge regression, solved within the space of the rows if they are the fewer.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from leapwise import _core
from leapwise._problem import Problem, rss_unit
from leapwise._results.solution import Solution, columns_of
from leapwise._support import Floats, Ints

# Up to so many columns the core judges their rank together, as a search does. That takes memory as
# the square of the columns, so more are judged term by term, which differs only at the very edge
# of the rank rule.
_JUDGED_TOGETHER = 500


class _Factors(NamedTuple):
    """In the triangle's units, with a row for each column that has a slope."""

    slopes: Floats
    root: Floats  # root · root' inverts the penalised products, for rows like those of the fit


@dataclass(frozen=True, eq=False)
class RidgeSolution(Solution):
    """`rss` is the plain RSS. `variance_ratio` gives only the leverages of the rows of the fit."""

    @cached_property
    def objective(self) -> float:
        triangle, penalty = self.problem.triangle, 0.0
        scaled = self.slopes * triangle.scale[self.kept]
        alone = self.problem.terms.penalty_terms[self.kept] >= 0
        for places in _blocks(self.problem, self.kept):
            if alone[places[0]]:
                penalty += float(np.sum((triangle.r[:, self.kept[places]] @ scaled[places]) ** 2))
            alone[places] = False
        penalty += float(scaled[alone] @ scaled[alone])
        return self.rss and self.rss + self.problem.ridge * penalty

    @cached_property
    def edf(self) -> float:
        return float(np.sum((self.problem.triangle.r[:, self.kept] @ self.root) ** 2))

    def combinations(self) -> Floats:
        """A column is aliased only by others of its own term, or by forced ones if it is forced."""
        r, aliased = self.problem.triangle.r, self.columns[self.aliased]
        term = self.problem.terms.penalty_terms
        combinations = np.zeros((len(self.kept), len(aliased)))
        for places in _blocks(self.problem, self.kept, np.unique(term[aliased])):
            own = np.flatnonzero(term[aliased] == term[self.kept[places[0]]])
            basis, factor = np.linalg.qr(r[:, self.kept[places]])
            combinations[np.ix_(places, own)] = np.linalg.solve(
                factor, basis.T @ r[:, aliased[own]]
            )
        return combinations

    def independent_sets(self) -> list[Ints]:
        return [self.kept[places] for places in _blocks(self.problem, self.kept)]

    @cached_property
    def root(self) -> Floats:
        return _factors(self.problem, self.kept).root


def solve_ridge(problem: Problem, terms: Sequence[int]) -> RidgeSolution:
    r, scale, kept = problem.triangle.r, problem.triangle.scale, _with_slopes(problem, terms)
    slopes, root = _factors(problem, kept)
    left = r[:, -1] - r[:, kept] @ slopes
    forced = np.intersect1d(problem.terms.of_column[problem.terms.penalty_terms < 0], terms)
    exact = _core.fit(problem.triangle, problem.terms, forced.tolist()).rss == 0
    rss = 0.0 if exact else float(left @ left) * rss_unit(problem)
    solution = RidgeSolution(problem, terms, kept, slopes * (scale[-1] / scale[kept]), rss)
    vars(solution)["root"] = root  # fills the cache, which a restored solution fills for itself
    return solution


def _with_slopes(problem: Problem, terms: Sequence[int]) -> Ints:
    """The columns of these terms, less those that depend on earlier ones in spite of the ridge."""

    def independent(some: Sequence[int]) -> list[int]:
        return _core.fit(problem.triangle, problem.terms, some, problem.ridge).columns

    columns = columns_of(problem.terms, terms)
    if len(columns) <= _JUDGED_TOGETHER:
        return np.array(independent(terms), dtype=np.int64)
    keep = np.asarray(problem.triangle.r.any(axis=0))[columns]
    for places in _blocks(problem, columns):
        block = columns[places]
        keep[places] = np.isin(
            block, independent(np.unique(problem.terms.of_column[block]).tolist())
        )
    return np.asarray(columns[keep])


def _blocks(problem: Problem, columns: Ints, wanted: Ints | None = None) -> Iterator[Ints]:
    """Positions in `columns`: those that are forced, and those of each term that has several.

    `wanted` names the terms instead, with -1 for the forced ones.
    """
    term = problem.terms.penalty_terms[columns]
    order = term.argsort(kind="stable")
    terms, starts, widths = np.unique(term[order], return_index=True, return_counts=True)
    for i in np.flatnonzero(
        (widths > 1) | (terms < 0) if wanted is None else np.isin(terms, wanted)
    ):
        yield order[starts[i] : starts[i] + widths[i]]


def _factors(problem: Problem, kept: Ints) -> _Factors:
    r, free = problem.triangle.r, problem.terms.penalty_terms[kept] >= 0
    columns, triangles = r[:, kept], []
    for places in _blocks(problem, kept):
        columns[:, places], triangle = np.linalg.qr(columns[:, places])
        triangles.append((places, triangle))
    forced, others, y = columns[:, ~free], columns[:, free], r[:, -1]
    along = forced.T @ others
    if forced.size:
        others -= forced @ along
    shrunk = _ordinary(others, y - forced @ (forced.T @ y), problem.ridge)
    # The first column holds the slopes, and the rest the root.
    count = forced.shape[1]
    both = np.zeros((len(kept), shrunk.shape[1] + count))
    both[free, : shrunk.shape[1]] = shrunk
    both[~free] = np.hstack([-along @ shrunk, np.eye(count)])
    both[~free, 0] += forced.T @ y
    for places, triangle in triangles:
        both[places] = np.linalg.solve(triangle, both[places])
    return _Factors(both[:, 0], both[:, 1:])


def _ordinary(X: Floats, y: Floats, ridge: float) -> Floats:
    """For one penalty on every coefficient: the slopes as a column, and then the root."""
    rows, count = X.shape
    if count > rows:
        basis, triangle = np.linalg.qr(X.T)
        return np.asarray(basis @ _ordinary(triangle.T, y, ridge))
    penalty = math.sqrt(ridge) * np.eye(count, count + 1)
    stacked = np.vstack([np.column_stack([X, y]), penalty])
    factor = np.asarray(np.linalg.qr(stacked, mode="r"))[:count]
    return np.linalg.solve(factor[:, :-1], np.column_stack([factor[:, -1], np.eye(count)]))
