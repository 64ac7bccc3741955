"""The criteria that rank models of different sizes, and the rules for choosing by them."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from leapwise import _core
from leapwise._checks import real_number, suggestion
from leapwise._problem import Problem
from leapwise._types import Bools, Floats, Ints

NAMES = ("aic", "aicc", "bic", "ebic", "cp", "adj_r2")

# Scores are tied if they differ by less than this relative change in RSS would make them.
_TIE = 1e-13


class FullFit(NamedTuple):
    """The model of all candidates."""

    columns: list[int]  # the independent ones
    rss: float  # scaled
    saturated: bool  # it could fit any response on the distinct rows


def full_fit(problem: Problem) -> FullFit:
    triangle, count = problem.triangle, len(problem.terms.names)
    # Wide data saturate on their first terms, after which the rest can change nothing.
    taken = triangle.r.shape[0] + 16
    while True:
        columns, _, rss = _core.fit(triangle, problem.terms, range(min(taken, count)))
        saturated = len(columns) + triangle.intercept >= triangle.distinct
        if saturated or taken >= count:
            return FullFit(columns, rss, saturated)
        taken *= 4


def exact_fits_count(problem: Problem) -> bool:
    """False where the candidates could fit any response, so that an exact fit shows nothing."""
    return not full_fit(problem).saturated


def rss_unit(problem: Problem) -> float:
    """What a scaled RSS of 1 is in the data's units: the total sum of squares."""
    length = float(problem.triangle.scale[-1])
    if not 1e-140 < length < 1e150:  # an RSS that underflowed would pass for an exact fit
        raise ValueError(
            f"the response {problem.coding.response!r} varies by about {length:.0e}, so its sums "
            "of squares are beyond the range of floating point; rescale it"
        )
    return length * length


def residual_df(problem: Problem, sizes: ArrayLike) -> Floats:
    return problem.triangle.n - problem.triangle.intercept - np.asarray(sizes, dtype=np.float64)


def residual_variance(problem: Problem, sizes: ArrayLike, rss: ArrayLike) -> Floats:
    """RSS over its degrees of freedom, or NaN where there are none."""
    df = residual_df(problem, sizes)
    return np.asarray(rss, dtype=np.float64) / np.where(df > 0, df, np.nan)


def r_squared(problem: Problem, rss: ArrayLike) -> Floats:
    return 1 - np.asarray(rss, dtype=np.float64) / rss_unit(problem)


def error_variance(problem: Problem) -> float:
    """The s² of Mallows' Cp in the data's units, or NaN where the data give none."""
    if problem.sigma2 is not None:
        return problem.sigma2
    full = full_fit(problem)
    variance = residual_variance(problem, len(full.columns), full.rss * rss_unit(problem))
    return float(variance) or math.nan


@dataclass(frozen=True, eq=False)
class Criterion:
    """A criterion for one problem. A numeric penalty has the name "gic"."""

    name: str
    problem: Problem
    penalty: float  # for each parameter
    variance: float = math.nan  # Cp's s²

    @property
    def logarithmic(self) -> bool:
        return self.name not in ("cp", "adj_r2")

    @property
    def label(self) -> str:
        return f"gic (penalty {self.penalty:g})" if self.name == "gic" else self.name

    def value(self, sizes: ArrayLike, rss: ArrayLike) -> Floats:
        """The criterion as reported, from RSS in the data's units. NaN where it is undefined."""
        score = self.score(sizes, rss)
        if self.name == "adj_r2":
            score = r_squared(self.problem, score * rss_unit(self.problem))
        return np.where(np.isfinite(self._line(sizes)[1]), score, np.nan)

    def score(self, sizes: ArrayLike, rss: ArrayLike) -> Floats:
        """Lower is better, and +inf is undefined. RSS is in the data's units."""
        slope, offset = self._line(sizes)
        scaled = np.asarray(rss, dtype=np.float64) / rss_unit(self.problem)
        with np.errstate(divide="ignore", invalid="ignore"):
            score = slope * (np.log(scaled) if self.logarithmic else scaled) + offset
        return np.where(np.isfinite(offset), score, np.inf)

    def score_table(self, max_size: int) -> tuple[Floats, Floats]:
        """By size, the slope and offset that turn a scaled RSS, or its log, into the score."""
        self.require_variance()
        return self._line(np.arange(max_size + 1))

    def tie_margin(self, size: int, rss: float) -> float:
        """How far another score may lie from this model's and still tie with it."""
        slope = float(self._line(size)[0])
        return _TIE * slope * (1 if self.logarithmic else rss / rss_unit(self.problem))

    def require_variance(self) -> None:
        if self.name == "cp" and math.isnan(self.variance):
            raise ValueError(
                "cp needs an estimate of the error variance, and the model of all candidates "
                "fits exactly: give sigma2=, or use another criterion such as 'aicc' or 'ebic'"
            )

    def _line(self, sizes: ArrayLike) -> tuple[Floats, Floats]:
        triangle, unit = self.problem.triangle, rss_unit(self.problem)
        n, df = triangle.n, residual_df(self.problem, sizes)
        coefficients = n - df
        if self.name == "cp":
            if math.isnan(self.variance):
                return np.ones_like(df), np.full_like(df, np.inf)
            return np.full_like(df, unit / self.variance), 2 * coefficients - n
        # AICc's correction divides by n - parameters - 1, and the variance is a parameter too.
        spare = df - 2 if self.name == "aicc" else df
        undefined = np.where(spare > 0, 0, np.inf)
        spare = np.where(spare > 0, spare, 1)
        if self.name == "adj_r2":
            return (n - triangle.intercept) / spare, undefined
        parameters = coefficients + 1
        deviance = n * (math.log(2 * math.pi / n) + math.log(unit) + 1) - triangle.log_weight_sum
        offset = deviance + self.penalty * parameters + undefined
        if self.name == "aicc":
            offset += 2 * parameters * (parameters + 1) / spare
        if self.name == "ebic":
            offset += 2 * _log_choose(len(self.problem.terms.columns), np.asarray(sizes))
        return np.full_like(df, n), offset


def _log_choose(p: int, sizes: Ints) -> Floats:
    taken = np.arange(min(p, sizes.max(initial=0)))
    by_size = np.concatenate([[0], np.cumsum(np.log((p - taken) / (taken + 1)))])
    return np.asarray(by_size[np.minimum(sizes, p)], dtype=np.float64)


def criterion_of(criterion: str | float, problem: Problem) -> Criterion:
    """The criterion with this name, or AIC with this penalty in place of its 2."""
    if not isinstance(criterion, str):
        return Criterion("gic", problem, real_number("criterion", criterion, 0, 1e100))
    name = criterion.lower()
    if name not in NAMES:
        raise ValueError(
            f"criterion must be one of {', '.join(map(repr, NAMES))} or a numeric penalty, "
            f"not {criterion!r}{suggestion(criterion, NAMES)}"
        )
    penalty = math.log(problem.triangle.n) if name in ("bic", "ebic") else 2.0
    return Criterion(name, problem, penalty, error_variance(problem) if name == "cp" else math.nan)


def choose(problem: Problem, sizes: Ints, rss: Floats, criterion: Criterion) -> int:
    """The position of the winning model. RSS is in the data's units."""
    exact = rss == 0
    if exact.any() and exact_fits_count(problem):
        return _smallest(sizes, exact)
    criterion.require_variance()
    scores = np.where(exact, np.inf, criterion.score(sizes, rss))
    if not np.isfinite(scores).any():
        raise ValueError(
            f"{criterion.label} is undefined for every model here, with {problem.triangle.n:g} "
            "rows: lower min_size, force fewer terms in, or use more rows"
        )
    least = int(scores.argmin())
    margin = criterion.tie_margin(sizes[least], rss[least])
    winner = _smallest(sizes, scores <= scores[least] + margin)
    refuse_too_many_slopes(problem, int(sizes[winner]), criterion)
    return winner


def refuse_too_many_slopes(problem: Problem, size: int, criterion: Criterion) -> None:
    df = float(residual_df(problem, size))
    if size > df and not problem.max_size_given:
        raise ValueError(
            f"{criterion.label} favours a model with {size} slopes and only {df:g} residual "
            "degrees of freedom, where criteria fail. Set max_size, try 'aicc' or 'ebic', or "
            "choose the size with cross_validate"
        )


def _smallest(sizes: Ints, eligible: Bools) -> int:
    positions = np.flatnonzero(eligible)
    return int(positions[sizes[positions].argmin()])
