"""The least-squares fit of one set of terms, from the triangle, with nothing but NumPy."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from leapwise import _core
from leapwise._design import INTERCEPT
from leapwise._problem import (
    Problem,
    candidate_count,
    criterion_of,
    error_variance,
    r_squared,
    residual_df,
    residual_variance,
    rss_unit,
)
from leapwise._results.columns import columns_of, fitted, restrict_terms, restrict_triangle
from leapwise._support import Floats, Frozen, Ints, coverage, read_only


class Solution(NamedTuple):
    """In the data's units."""

    columns: Ints  # of the model's terms, less those that depend on earlier ones
    slopes: Floats  # one for each of `columns`
    rss: float


@dataclass(frozen=True, eq=False)
class _OwnTerms(Problem):
    """What a pickled model keeps of its problem."""

    searched: int = 0  # the number of candidate columns, which some criteria charge for


@dataclass(frozen=True, eq=False, repr=False)
class Estimates(Frozen):
    """The part of `Model` that needs neither pandas nor SciPy."""

    problem: Problem
    term_numbers: Sequence[int]  # positions among the problem's terms
    selected: bool  # the terms were chosen by looking at the response
    proved: bool = False  # the search's bounds prove `claim`
    claim: str = ""  # what the model was picked as, such as "the best by bic"
    solution: Solution | None = None  # given by a saved model, so that it predicts to the last bit

    def __post_init__(self) -> None:
        object.__setattr__(self, "term_numbers", tuple(sorted(map(int, self.term_numbers))))

    def __reduce__(self) -> tuple[Any, ...]:
        """Only the model's own terms, since the triangle of all candidates can hold the rows."""
        problem, width = self.problem, len(self._columns)
        own = replace(
            _OwnTerms(**{field.name: getattr(problem, field.name) for field in fields(Problem)}),
            searched=candidate_count(problem),
            triangle=restrict_triangle(problem.triangle, self._columns),
            terms=restrict_terms(problem.terms, self.term_numbers),
            coding=problem.coding.restrict(self.term_numbers),
            min_size=min(problem.min_size, width),
            max_size=min(problem.max_size, width),
            sigma2=error_variance(problem),
        )
        solution = self._solved._replace(columns=self._estimated)
        numbers = range(len(self.term_numbers))
        return Frozen.__reduce__(
            replace(self, problem=own, term_numbers=numbers, solution=solution)
        )

    @property
    def terms(self) -> tuple[str, ...]:
        """The names of the model's terms."""
        return tuple(self.problem.terms.names[term] for term in self.term_numbers)

    @property
    def formula(self) -> str:
        """A formula that `ols` refits to this model, given the same rows and weights."""
        return self.problem.coding.formula(self.term_numbers)

    @property
    def size(self) -> int:
        """The number of slopes estimated: the rank of the model's columns."""
        return len(self._solved.columns)

    @property
    def n(self) -> float:
        """The rows used, each counted by its frequency."""
        return self.problem.triangle.n

    @property
    def df_resid(self) -> float:
        """The residual degrees of freedom."""
        return float(residual_df(self.problem, self.size))

    @property
    def rss(self) -> float:
        """The weighted residual sum of squares."""
        return self._solved.rss

    @property
    def exact(self) -> bool:
        """Whether the model fits every row, to within rounding."""
        return self.rss == 0

    @property
    def sigma(self) -> float:
        """The residual standard error; NaN with no residual degrees of freedom."""
        return math.sqrt(residual_variance(self.problem, self.size, self.rss))

    @property
    def r2(self) -> float:
        """R², uncentred where there is no intercept."""
        return float(r_squared(self.problem, self.rss))

    @property
    def adj_r2(self) -> float:
        """Adjusted R²."""
        return self.criterion("adj_r2")

    @property
    def aic(self) -> float:
        """AIC, as R's `AIC()` gives it."""
        return self.criterion("aic")

    @property
    def bic(self) -> float:
        """BIC, as R's `BIC()` gives it."""
        return self.criterion("bic")

    @property
    def cp(self) -> float:
        """Mallows' Cp, with the variance from the model of all candidates or from `sigma2`."""
        return self.criterion("cp")

    @property
    def aliased(self) -> tuple[str, ...]:
        """The model's columns that depend on earlier ones, and so have no coefficient."""
        dependent = np.setdiff1d(self._columns, self._solved.columns)
        return tuple(self.problem.terms.columns[j] for j in dependent.tolist())

    @cached_property
    def slopes(self) -> Floats:
        """A slope for every candidate column, 0 where it is out or aliased, as a NumPy array."""
        slopes = np.zeros(len(self.problem.terms.columns))
        slopes[self._solved.columns] = self._solved.slopes
        return read_only(slopes)

    @property
    def intercept(self) -> float:
        """The intercept; 0 with `intercept=False`."""
        mean, solved = self.problem.triangle.mean, self._solved
        return float(mean[-1] - mean[solved.columns] @ solved.slopes)

    def criterion(self, criterion: str | float) -> float:
        """The value of any criterion, such as `"aicc"`, or of AIC with another penalty."""
        return float(criterion_of(criterion, self.problem).value(self.size, self.rss))

    @cached_property
    def _solved(self) -> Solution:
        if self.solution is not None:
            return self.solution
        triangle = self.problem.triangle
        found, scaled, rss = _core.fit(triangle, self.problem.terms, self.term_numbers)
        columns = np.array(found, dtype=np.int64)
        slopes = np.array(scaled) * (triangle.scale[-1] / triangle.scale[columns])
        return Solution(columns, slopes, rss * rss_unit(self.problem))

    @cached_property
    def _columns(self) -> Ints:
        """Those of the model's terms, aliased ones included."""
        return columns_of(self.problem.terms, self.term_numbers)

    @cached_property
    def _estimated(self) -> Ints:
        """The positions in `_columns` that have a slope."""
        return np.searchsorted(self._columns, self._solved.columns)

    @cached_property
    def _root(self) -> Floats:
        """The slopes of the scaled columns have covariance sigma² · root · root'."""
        triangle, columns = self.problem.triangle, self._solved.columns
        # LU never pivots on a triangular matrix, so this inverse is back substitution.
        inverse = np.linalg.inv(np.linalg.qr(triangle.r[:, columns], mode="r"))
        return np.asarray(inverse, dtype=np.float64)

    def _names(self) -> list[str]:
        names = [self.problem.terms.columns[j] for j in self._columns.tolist()]
        return [INTERCEPT] * self.problem.triangle.intercept + names

    def _by_name(self, intercept: float, slopes: Floats) -> Floats:
        """Values in the order of `_names`, with NaN for an aliased column."""
        values = np.full(len(self._columns), np.nan)
        values[self._estimated] = slopes
        return np.append(intercept, values) if self.problem.triangle.intercept else values

    def _coefficients(self) -> Floats:
        return self._by_name(self.intercept, self._solved.slopes)

    def _std_errors(self) -> Floats:
        origin = self._variance_ratio(np.zeros((1, len(self._columns))))[0]
        scale = self.problem.triangle.scale[self._solved.columns]
        slopes = np.linalg.norm(self._root, axis=1) / scale
        return self.sigma * self._by_name(math.sqrt(origin), slopes)

    def _with_slopes(self, X: Floats) -> Floats:
        return X if X.shape[1] == self.size else X[:, self._estimated]

    def _fitted(self, X: Floats) -> Floats:
        """Without the offset. X holds `_columns`."""
        solved = self._solved
        return fitted(self.problem.triangle, solved.columns, solved.slopes, self._with_slopes(X))

    def _variance_ratio(self, X: Floats) -> Floats:
        """The variance of the fitted value at each row of X, over sigma²."""
        triangle, columns = self.problem.triangle, self._solved.columns
        centred = self._with_slopes(X) - triangle.mean[columns]
        centred /= triangle.scale[columns]
        whitened = centred @ self._root
        squares = np.einsum("ij,ij->i", whitened, whitened)
        return np.asarray(squares + triangle.intercept / triangle.weight_sum, dtype=np.float64)

    def _t_quantile(self, level: float) -> float:
        """How many standard errors a two-sided interval reaches to each side."""
        from scipy.special import stdtrit

        tail = (1 - coverage(level)) / 2
        return -float(stdtrit(self.df_resid, tail)) if self.df_resid > 0 else math.nan
