"""The criteria that rank models of different sizes.

Each is a table by size. A model of size k scores `slope[k] * log(rss) + offset[k]`, or the same
without the logarithm, where rss is a share of the total sum of squares. Lower is better, and an
infinite offset leaves that size undefined. The core computes the scores: see cpp/model/score.hpp.

To add a criterion, write one function under `@_criterion`. Every search, error, table and plot
then knows it, and so do the command and the estimators.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from leapwise._problem.figures import (
    candidate_count,
    error_variance,
    exact_fits_count,
    forced_columns,
    half_the_rows,
    residual_df,
    rss_unit,
)
from leapwise._problem.problem import Problem
from leapwise._support import Bools, Floats, Frozen, Ints, advice, real_number, suggestion

# Scores are tied if they differ by less than this relative change in RSS would make them.
_TIE = 1e-13

# From a problem and the sizes 0, 1, 2, ... to the slope and the offset of each size.
Tabulate = Callable[[Problem, Ints], tuple[Floats, Floats]]


class Definition(NamedTuple):
    label: str  # on the axis of a plot
    tabulate: Tabulate
    logarithmic: bool = True
    like_r2: bool = False  # it is reported as 1 - score, and gives the models no weights


CRITERIA: dict[str, Definition] = {}


def _criterion(name: str, label: str, **traits: bool) -> Callable[[Tabulate], Tabulate]:
    def enter(tabulate: Tabulate) -> Tabulate:
        CRITERIA[name] = Definition(label, tabulate, **traits)
        return tabulate

    return enter


def _penalised(problem: Problem, sizes: Ints, penalty: float) -> tuple[Floats, Floats]:
    """The deviance plus a penalty for each parameter, of which the variance is one."""
    triangle, n = problem.triangle, problem.triangle.n
    deviance = n * (math.log(2 * math.pi / n) + math.log(rss_unit(problem)) + 1)
    offset = deviance - triangle.log_weight_sum + penalty * (sizes + (triangle.intercept + 1.0))
    offset[sizes >= n - triangle.intercept] = np.inf
    return np.full(len(sizes), n), offset


@_criterion("aic", "AIC")
def _aic(problem: Problem, sizes: Ints) -> tuple[Floats, Floats]:
    return _penalised(problem, sizes, 2)


@_criterion("aicc", "AICc")
def _aicc(problem: Problem, sizes: Ints) -> tuple[Floats, Floats]:
    slope, offset = _aic(problem, sizes)
    parameters = sizes + problem.triangle.intercept + 1
    with np.errstate(divide="ignore"):
        spare = np.maximum(problem.triangle.n - parameters - 1, 0)
        return slope, offset + 2 * parameters * (parameters + 1) / spare


@_criterion("bic", "BIC")
def _bic(problem: Problem, sizes: Ints) -> tuple[Floats, Floats]:
    return _penalised(problem, sizes, math.log(problem.triangle.n))


@_criterion("ebic", "EBIC")
def _ebic(problem: Problem, sizes: Ints) -> tuple[Floats, Floats]:
    """BIC plus 2 log C(p, k), summed from C(p, k) / C(p, k - 1) = (p - k + 1) / k."""
    slope, offset = _bic(problem, sizes)
    k = sizes[1:]
    offset[1:] += 2 * np.log((candidate_count(problem) - k + 1) / k).cumsum()
    return slope, offset


@_criterion("mbic", "mBIC")
def _mbic(problem: Problem, sizes: Ints) -> tuple[Floats, Floats]:
    """BIC, but the slope that leaves df costs (log n + 2 log m) n / df in place of log n.

    A column of noise lowers n log RSS by c n / df with probability under exp(-c / 2). So at every
    size, the chance that any of m candidates pays this price by luck is under 1 / √n.
    """
    slope, offset = _bic(problem, sizes)
    n, m = problem.triangle.n, candidate_count(problem) - forced_columns(problem)
    price, df = math.log(n) + 2 * math.log(max(m, 1)), residual_df(problem, sizes[1:])
    offset[1:] += (price * n / np.where(df > 0, df, np.inf) - math.log(n)).cumsum()
    return slope, offset


@_criterion("cp", "Cp", logarithmic=False)
def _cp(problem: Problem, sizes: Ints) -> tuple[Floats, Floats]:
    triangle, variance = problem.triangle, error_variance(problem)
    if math.isnan(variance):
        return np.ones(len(sizes)), np.full(len(sizes), np.inf)
    slope = np.full(len(sizes), rss_unit(problem) / variance)
    return slope, 2.0 * (sizes + triangle.intercept) - triangle.n


@_criterion("adj_r2", "adjusted R²", logarithmic=False, like_r2=True)
def _adj_r2(problem: Problem, sizes: Ints) -> tuple[Floats, Floats]:
    df = residual_df(problem, sizes)
    return df[0] / np.where(df > 0, df, 1), np.where(df > 0, 0, np.inf)


@dataclass(frozen=True, eq=False)
class Criterion(Frozen):
    """A criterion for one problem. Its methods take RSS in the data's units."""

    name: str
    problem: Problem
    penalty: float | None = None  # for each parameter, where the name is "gic"
    largest: int | None = None  # no larger size competes: see choosing.py

    @cached_property
    def definition(self) -> Definition:
        if self.penalty is None:
            return CRITERIA[self.name]
        return Definition("GIC", partial(_penalised, penalty=self.penalty))

    @property
    def logarithmic(self) -> bool:
        return self.definition.logarithmic

    @property
    def label(self) -> str:
        """Its name within a sentence."""
        return self.name if self.penalty is None else f"gic (penalty {self.penalty:g})"

    @property
    def exact_fits_count(self) -> bool:
        """Whether an exact fit of a size that competes is more than chance."""
        is_small = self.largest is not None and self.largest <= half_the_rows(self.problem)
        return is_small or exact_fits_count(self.problem)

    def competes(self, sizes: Ints) -> Bools:
        return sizes <= (math.inf if self.largest is None else self.largest)

    def narrowed(self) -> Problem:
        """The problem without the sizes that do not compete."""
        if self.largest is None or self.largest >= self.problem.max_size:
            return self.problem
        return replace(self.problem, max_size=self.largest, max_size_given=False)

    def value(self, sizes: ArrayLike, rss: ArrayLike) -> Floats:
        """The criterion as reported, or NaN where it is undefined."""
        score = self.score(sizes, rss)
        return np.where(score < np.inf, 1 - score if self.definition.like_r2 else score, np.nan)

    def score(self, sizes: ArrayLike, rss: ArrayLike) -> Floats:
        """Lower is better, and +inf is undefined."""
        slope, offset = (line[np.asarray(sizes)] for line in self._table)
        scaled = np.asarray(rss, dtype=np.float64) / rss_unit(self.problem)
        with np.errstate(divide="ignore", invalid="ignore"):
            score = slope * (np.log(scaled) if self.logarithmic else scaled) + offset
        return np.where(np.isfinite(offset), score, np.inf)

    def score_table(self, max_size: int) -> tuple[Floats, Floats]:
        self.require_variance()
        return self._table[0][: max_size + 1].copy(), self._table[1][: max_size + 1].copy()

    def tie_margin(self, size: int, rss: float) -> float:
        """How far another score may lie from this model's and still tie with it."""
        slope = float(self._table[0][size])
        return _TIE * slope * (1 if self.logarithmic else rss / rss_unit(self.problem))

    def require_variance(self) -> None:
        if self.name == "cp" and self._table[1][0] == np.inf:
            raise ValueError(
                "cp needs an estimate of the error variance, and the model of all candidates "
                + advice("fits exactly: give {sigma2:sigma2=}, or use the criterion 'mbic'")
            )

    @cached_property
    def _table(self) -> tuple[Floats, Floats]:
        """The slope and the offset of every size that a model can have."""
        problem = self.problem
        rank = min(len(problem.terms.columns), problem.triangle.r.shape[0])
        return self.definition.tabulate(problem, np.arange(max(rank, problem.max_size) + 1))


def criterion_of(criterion: str | float, problem: Problem) -> Criterion:
    """The criterion with this name, or AIC with this penalty in place of its 2."""
    if not isinstance(criterion, str):
        return Criterion("gic", problem, real_number("criterion", criterion, 0, 1e100))
    if criterion.lower() not in CRITERIA:
        raise ValueError(
            f"criterion must be one of {', '.join(map(repr, CRITERIA))} or a numeric penalty, "
            f"not {criterion!r}{suggestion(criterion, CRITERIA)}"
        )
    return Criterion(criterion.lower(), problem)
