"""The least-squares solution for one set of terms, from the triangle alone."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from leapwise import _core
from leapwise._design import INTERCEPT, Terms
from leapwise._moments import Triangle
from leapwise._problem import Problem, residual_df, residual_variance, rss_unit
from leapwise._support import Bools, Floats, Frozen, Ints, coverage

_CELLS_AT_ONCE = 1 << 15  # more would leave the cache, and fewer would take more calls


@dataclass(frozen=True, eq=False)
class Solution(Frozen):
    """In the data's units. A matrix X that a method takes holds `columns`."""

    problem: Problem
    terms: Sequence[int]  # ascending positions among the problem's terms
    kept: Ints  # their columns, less those that depend on earlier ones
    slopes: Floats  # one for each of `kept`
    rss: float

    @cached_property
    def columns(self) -> Ints:
        """Those of the terms, aliased ones included."""
        return columns_of(self.problem.terms, self.terms)

    @cached_property
    def estimated(self) -> Ints:
        """The positions in `columns` that have a slope."""
        return np.searchsorted(self.columns, self.kept)

    @property
    def aliased(self) -> Ints:
        """The positions in `columns` that have none."""
        return np.delete(np.arange(len(self.columns)), self.estimated)

    @property
    def level(self) -> float:
        """The fitted value at the columns' means, without the offset."""
        return float(self.problem.triangle.mean[-1])

    @property
    def intercept(self) -> float:
        return float(self.level - self.problem.triangle.mean[self.kept] @ self.slopes)

    @property
    def objective(self) -> float:
        return self.rss

    @property
    def edf(self) -> float:
        """The degrees of freedom that the slopes use."""
        return float(len(self.kept))

    @property
    def sigma(self) -> float:
        return math.sqrt(residual_variance(self.problem, self.edf, self.rss))

    def names(self) -> list[str]:
        """Of the intercept, if there is one, and then of `columns`."""
        names = [self.problem.terms.columns[j] for j in self.columns.tolist()]
        return [INTERCEPT] * self.problem.triangle.intercept + names

    def by_name(self, intercept: float, slopes: Floats) -> Floats:
        """Values in the order of `names`, with NaN for an aliased column."""
        values = slopes
        if len(self.kept) < len(self.columns):
            values = np.full(len(self.columns), np.nan)
            values[self.estimated] = slopes
        return np.concatenate([[intercept] * self.problem.triangle.intercept, values])

    def coefficients(self) -> Floats:
        return self.by_name(self.intercept, self.slopes)

    def std_errors(self) -> Floats:
        at_origin = self.variance_ratio(np.zeros((1, len(self.columns))))[0]
        slopes = np.linalg.norm(self.root, axis=1) / self.problem.triangle.scale[self.kept]
        return self.sigma * self.by_name(math.sqrt(at_origin), slopes)

    def estimates(self) -> Floats:
        """The intercept, if there is one, and the slopes: `coefficients` without the aliased."""
        return np.append([self.intercept] * self.problem.triangle.intercept, self.slopes)

    def named(self, values: Floats) -> Floats:
        """`by_name`, for values in the order of `estimates`."""
        if len(self.kept) == len(self.columns):
            return values
        first = int(self.problem.triangle.intercept)
        return self.by_name(float(values[:first].sum()), values[first:])

    def unsure(self) -> Bools:
        """Which of `estimates` stand for one that is not finite."""
        return np.zeros(len(self.kept) + self.problem.triangle.intercept, dtype=bool)

    @property
    def test_df(self) -> float:
        """The degrees of freedom of the classical t tests; infinite where they are z tests."""
        return float(residual_df(self.problem, len(self.kept)))

    def t_quantile(self, level: float) -> float:
        return t_quantile(self.test_df, level)

    def fitted(self, X: Floats) -> Floats:
        """Without the offset."""
        mean = self.problem.triangle.mean[self.kept]
        return fitted_about(mean, self.level, self.slopes, self._with_slopes(X))

    def variance_ratio(self, X: Floats) -> Floats:
        """The variance of the fitted value at each row of X, over sigma²."""
        triangle = self.problem.triangle
        centred = self._with_slopes(X) - triangle.mean[self.kept]
        centred /= triangle.scale[self.kept]
        whitened = centred @ self.root
        squares = np.einsum("ij,ij->i", whitened, whitened)
        return np.asarray(squares + triangle.intercept / triangle.weight_sum, dtype=np.float64)

    def combinations(self) -> Floats:
        """`kept` by `aliased`: the combination of scaled columns that equals each aliased one."""
        r = self.problem.triangle.r
        basis, factor = np.linalg.qr(r[:, self.kept])
        along = basis.T @ r[:, self.columns[self.aliased]]
        return np.asarray(np.linalg.solve(factor, along), dtype=np.float64)

    def independent_sets(self) -> list[Ints]:
        """The sets of columns among `kept` that must be independent for the slopes to be unique."""
        return [self.kept]

    @cached_property
    def root(self) -> Floats:
        """The slopes of the scaled columns have covariance sigma² · root · root'."""
        triangle, size = self.problem.triangle, len(self.kept)
        if triangle.upper and size and self.kept[-1] == size - 1:  # the first columns
            factor = triangle.r[:size, :size]
        else:
            factor = np.asarray(np.linalg.qr(triangle.r[:, self.kept], mode="r"))
        # LU never pivots on a triangular matrix, so this inverse is back substitution.
        return np.asarray(np.linalg.inv(factor), dtype=np.float64)

    @cached_property
    def whitening(self) -> Floats:
        """W, where W W' is the covariance of the level and the slopes for a dispersion of 1."""
        triangle, first = self.problem.triangle, int(self.problem.triangle.intercept)
        matrix = np.zeros((first + self.root.shape[0], first + self.root.shape[1]))
        matrix[:first, :first] = triangle.weight_sum**-0.5
        matrix[first:, first:] = self.root / triangle.scale[self.kept, None]
        return matrix

    def whitened(self, X: Floats) -> Floats:
        """The rows of X as columns, each with its `variance_ratio` for its sum of squares."""
        triangle, first = self.problem.triangle, int(self.problem.triangle.intercept)
        centred = np.empty((first + len(self.kept), len(X)))
        centred[:first] = 1
        np.subtract(self._with_slopes(X).T, triangle.mean[self.kept, None], out=centred[first:])
        return self.whitening.T @ centred

    def _with_slopes(self, X: Floats) -> Floats:
        return X if X.shape[1] == len(self.kept) else X[:, self.estimated]


def solve_least_squares(problem: Problem, terms: Sequence[int]) -> Solution:
    scale = problem.triangle.scale
    fit = _core.fit(problem.triangle, problem.terms, terms)
    kept = np.array(fit.columns, dtype=np.int64)
    slopes = np.array(fit.coef) * (scale[-1] / scale[kept])
    return Solution(problem, terms, kept, slopes, fit.rss * rss_unit(problem))


def columns_of(terms: Terms, chosen: Sequence[int] | Ints) -> Ints:
    held = np.zeros(len(terms.names), dtype=bool)
    held[np.asarray(chosen, dtype=np.int64)] = True
    return held[terms.of_column].nonzero()[0]


def t_quantile(df: float, level: float) -> float:
    """How many standard errors a two-sided interval reaches to each side."""
    from scipy.special import stdtrit

    tail = (1 - coverage(level)) / 2
    return -float(stdtrit(df, tail)) if df > 0 else math.nan


def fitted(triangle: Triangle, columns: Ints, slopes: Floats, X: Floats) -> Floats:
    return fitted_about(triangle.mean[columns], triangle.mean[-1], slopes, X)


def fitted_about(mean: Floats, at_mean: float | Floats, slopes: Floats, X: Floats) -> Floats:
    """Centring first keeps the digits that a large intercept would cancel."""
    values = np.empty((len(X), *slopes.shape[1:]))
    step = max(_CELLS_AT_ONCE // max(len(mean), 1), 64)
    for first in range(0, len(X), step):
        some = values[first : first + step]
        # One layout, so that the last digits do not depend on how the rows were given.
        np.matmul(np.subtract(X[first : first + step], mean, order="F"), slopes, out=some)
        some += at_mean
    return values
