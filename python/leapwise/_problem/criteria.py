"""The criteria that rank models of different sizes.

Each is a table by size. A model of size k scores `slope[k] * log(rss) + offset[k]`, or the same
without the logarithm, where rss is a share of the total sum of squares. Lower is better, and an
infinite offset leaves that size undefined. The core computes the scores: see cpp/model/score.hpp.

To add a criterion, write one function under `@_criterion`. Every search, error, table and plot
then knows it, and so do the command and the estimators. Those hold only for least squares. The few
that hold with a ridge are in `RIDGE_CRITERIA`, and the rss that they take is the objective.
With a `family` they take the deviance, without the logarithm, and only those built on `_penalised`
hold.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from leapwise._core import Score
from leapwise._problem.figures import (
    candidate_count,
    error_variance,
    exact_fits_count,
    forced_columns,
    half_the_rows,
    residual_df,
    rss_unit,
    saturated_fit,
)
from leapwise._problem.problem import Problem
from leapwise._support import Bools, Floats, Frozen, Ints, advice, real_number, suggestion

# Scores are tied if they differ by less than this relative change in RSS would make them.
_TIE = 1e-13
_LEAST_RSS = 1e-300  # above 0, and too small to change a sum

# From a problem and the sizes 0, 1, 2, ... to the slope and the offset of each size.
Tabulate = Callable[[Problem, Ints], tuple[Floats, Floats]]


class Definition(NamedTuple):
    label: str  # on the axis of a plot
    tabulate: Tabulate
    logarithmic: bool = True
    like_r2: bool = False  # it is reported as 1 - score, and gives the models no weights
    needs_rss: bool = False  # it does not hold for a likelihood
    scores_gcv: bool = False  # it takes each model's GCV for its rss, so no search can bound it


CRITERIA: dict[str, Definition] = {}


def _criterion(name: str, label: str, **traits: bool) -> Callable[[Tabulate], Tabulate]:
    def enter(tabulate: Tabulate) -> Tabulate:
        CRITERIA[name] = Definition(label, tabulate, **traits)
        return tabulate

    return enter


def _parameters(problem: Problem, sizes: Ints) -> Floats:
    """The variance counts as one, and so does the dispersion of a quasi-likelihood."""
    has_scale = problem.likelihood is None or problem.likelihood.is_quasi
    return np.add(
        sizes, problem.triangle.intercept + problem.triangle.absorbed + has_scale, dtype=np.float64
    )


def _penalised(problem: Problem, sizes: Ints, penalty: float) -> tuple[Floats, Floats]:
    """The deviance plus a penalty for each parameter."""
    triangle, n = problem.triangle, problem.triangle.n
    if (likelihood := problem.likelihood) is not None:
        offset = likelihood.constant / likelihood.dispersion + penalty * _parameters(problem, sizes)
        offset[sizes > n - triangle.intercept] = np.inf
        return np.full(len(sizes), 1 / likelihood.dispersion), offset
    deviance = n * (math.log(2 * math.pi / n) + math.log(rss_unit(problem)) + 1)
    offset = deviance - triangle.log_weight_sum + penalty * _parameters(problem, sizes)
    offset[sizes >= triangle.freedom] = np.inf
    return np.full(len(sizes), n), offset


@_criterion("aic", "AIC")
def _aic(problem: Problem, sizes: Ints) -> tuple[Floats, Floats]:
    return _penalised(problem, sizes, 2)


@_criterion("aicc", "AICc")
def _aicc(problem: Problem, sizes: Ints) -> tuple[Floats, Floats]:
    slope, offset = _aic(problem, sizes)
    parameters = _parameters(problem, sizes)
    spare = problem.triangle.n - parameters - 1
    extra = 2 * parameters * (parameters + 1) / np.where(spare > 0, spare, 1)
    return slope, np.where(spare > 0, offset + extra, np.inf)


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
    offset[1:][df <= 0] = np.inf
    return slope, offset


@_criterion("cp", "Cp", logarithmic=False, needs_rss=True)
def _cp(problem: Problem, sizes: Ints) -> tuple[Floats, Floats]:
    triangle, variance = problem.triangle, error_variance(problem)
    if math.isnan(variance):
        return np.ones(len(sizes)), np.full(len(sizes), np.inf)
    slope = np.full(len(sizes), rss_unit(problem) / variance)
    return slope, 2.0 * (sizes + triangle.intercept + triangle.absorbed) - triangle.n


@_criterion("adj_r2", "adjusted R²", logarithmic=False, like_r2=True, needs_rss=True)
def _adj_r2(problem: Problem, sizes: Ints) -> tuple[Floats, Floats]:
    df = residual_df(problem, sizes)
    return df[0] / np.where(df > 0, df, 1), np.where(df > 0, 0, np.inf)


def _as_given(problem: Problem, sizes: Ints) -> tuple[Floats, Floats]:
    return np.full(len(sizes), rss_unit(problem)), np.zeros(len(sizes))


# The first two charge the objective for each slope, as a price and not as a degree of freedom.
RIDGE_CRITERIA = {
    "pbic": Definition("penalised BIC", _bic),
    "pmbic": Definition("penalised mBIC", _mbic),
    "gcv": Definition("GCV", _as_given, logarithmic=False, scores_gcv=True),
}


@dataclass(frozen=True, eq=False)
class Criterion(Frozen):
    """A criterion for one problem. Its methods take the objective, in the data's units."""

    name: str
    problem: Problem
    penalty: float | None = None  # for each parameter, where the name is "gic"
    largest: int | None = None  # no larger size competes: see choosing.py
    reach: int | None = None  # where the table may end; by default, at the largest possible size

    @cached_property
    def definition(self) -> Definition:
        if self.penalty is None:
            return CRITERIA.get(self.name) or RIDGE_CRITERIA[self.name]
        return Definition("GIC", partial(_penalised, penalty=self.penalty))

    @property
    def logarithmic(self) -> bool:
        return self.problem.likelihood is None and self.definition.logarithmic

    @cached_property
    def table(self) -> Score:
        problem, definition, reach = self.problem, self.definition, self.reach
        if reach is None:
            rank = min(len(problem.terms.columns), problem.triangle.r.shape[0])
            reach = max(rank, problem.max_size)
        slope, offset = definition.tabulate(problem, np.arange(reach + 1))
        return Score(slope.tolist(), offset.tolist(), self.logarithmic)

    def table_for_search(self, max_size: int) -> Score:
        """For an exact search, which must also know whether an exact fit can win."""
        self.require_variance()
        table, full = self.table, saturated_fit(self.problem)
        slope, offset = table.slope[: max_size + 1], list(table.offset[: max_size + 1])
        if full and full.rss == 0:  # that size is exact, whatever rounding leaves of it
            offset = [c if size < len(full.columns) else math.inf for size, c in enumerate(offset)]
        return Score(slope, offset, table.logarithmic, full is None or self._sizes_are_small)

    @property
    def label(self) -> str:
        """Its name within a sentence."""
        return self.name if self.penalty is None else f"gic (penalty {self.penalty:g})"

    @property
    def exact_fits_count(self) -> bool:
        """Whether an exact fit of a size that competes is more than chance."""
        return self._sizes_are_small or exact_fits_count(self.problem)

    @property
    def _sizes_are_small(self) -> bool:
        return self.largest is not None and self.largest <= half_the_rows(self.problem)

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
        scaled = np.divide(rss, rss_unit(self.problem))
        if not self.logarithmic:  # the core ranks an RSS of 0 first, with no value
            scaled = np.maximum(scaled, _LEAST_RSS)
        return np.asarray(self.table.of(sizes, scaled))

    def tie_margin(self, size: int, rss: float) -> float:
        """How far another score may lie from this model's and still tie with it."""
        change = _TIE if self.logarithmic else _TIE * rss / rss_unit(self.problem)
        return float(self.table.slope[size] * change)

    def require_variance(self) -> None:
        if self.name == "cp" and self.table.offset[0] == math.inf:
            raise ValueError(
                "cp needs an estimate of the error variance, and the model of all candidates "
                + advice("fits exactly: give {sigma2:sigma2=}, or use the criterion 'mbic'")
            )


def _with_family() -> dict[str, Definition]:
    return {name: each for name, each in CRITERIA.items() if not each.needs_rss}


def require_holding_with_family(criterion: object, family: str) -> None:
    name = criterion.lower() if isinstance(criterion, str) else None
    if (name in CRITERIA and CRITERIA[name].needs_rss) or name in RIDGE_CRITERIA:
        raise ValueError(
            f"{name} is for least squares, and does not hold with "
            + advice("{family}", family=family)
            + f": use one of {', '.join(map(repr, _with_family()))}"
        )


def require_holding_with_ridge(criterion: object) -> None:
    if isinstance(criterion, str) and (name := criterion.lower()) in CRITERIA:
        raise ValueError(
            f"{name} counts a degree of freedom for each slope, which does not hold with "
            + advice("{ridge}: use the criterion 'pbic', 'pmbic' or 'gcv', or {cross_validate}")
        )


def criterion_of(
    criterion: str | float, problem: Problem, reach: int | None = None, *, of_fits: bool = False
) -> Criterion:
    """The criterion with this name, or AIC with this penalty in place of its 2.

    `of_fits` says that the caller has the fitted models, and heeds `Definition.scores_gcv`.
    """
    if not isinstance(criterion, str):
        return Criterion("gic", problem, real_number("criterion", criterion, 0, 1e100), reach=reach)
    name, known = criterion.lower(), RIDGE_CRITERIA if problem.ridge else CRITERIA
    if problem.ridge:
        require_holding_with_ridge(name)
    if problem.likelihood is not None:
        known = _with_family()
        require_holding_with_family(name, problem.likelihood.family)
    if name not in CRITERIA and name not in RIDGE_CRITERIA:
        raise ValueError(
            f"criterion must be one of {', '.join(map(repr, known))} or a numeric penalty, "
            f"not {criterion!r}{suggestion(criterion, known)}"
        )
    rule = Criterion(name, problem, reach=reach)
    if rule.definition.scores_gcv and not of_fits:
        raise ValueError(
            "no search can rank by gcv, which only chooses among models already found: use the "
            + advice("criterion 'pbic', or choose by gcv after {best_subsets} or {forward}")
        )
    return rule
