"""The criteria that rank models of different sizes, and the rules for choosing by them."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from leapwise import _core
from leapwise._problem.problem import Problem
from leapwise._problem.selection import Selection
from leapwise._runtime import Job
from leapwise._support import Bools, Floats, Ints, real_number, suggestion

NAMES = ("aic", "aicc", "bic", "ebic", "mbic", "cp", "adj_r2")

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


def candidate_count(problem: Problem) -> int:
    """The columns that were searched, of which a pickled model holds only its own."""
    return getattr(problem, "searched", len(problem.terms.columns))


def _forced_columns(problem: Problem) -> int:
    terms = problem.terms
    return int(np.isin(terms.of_column, terms.forced).sum()) if terms.forced else 0


def _half_the_rows(problem: Problem) -> int:
    """The largest size that leaves as many distinct rows to spare as it has slopes chosen."""
    triangle = problem.triangle
    return (triangle.distinct - triangle.intercept + _forced_columns(problem)) // 2


def has_few_rows(problem: Problem) -> bool:
    """Whether the columns to choose from outnumber the degrees of freedom that all would leave.

    The widest term counts as one, since a factor such as the subject of a pair is a single choice.
    """
    p = len(problem.terms.columns)
    spare = problem.triangle.n - problem.triangle.intercept - p
    if p <= spare:
        return False
    widths = np.delete(np.bincount(problem.terms.of_column), list(problem.terms.forced))
    return bool(widths.sum() - widths.max(initial=1) + 1 > spare)


def default_criterion(problem: Problem, usual: str = "bic") -> str:
    """The criterion of every call that is given none."""
    return "mbic" if has_few_rows(problem) else usual


@dataclass(frozen=True, eq=False)
class Criterion:
    """A criterion for one problem. A numeric penalty has the name "gic"."""

    name: str
    problem: Problem
    penalty: float  # for each parameter
    variance: float = math.nan  # Cp's s²
    largest: int | None = None  # set by `over_supported_sizes`: no larger size competes

    @property
    def logarithmic(self) -> bool:
        return self.name not in ("cp", "adj_r2")

    @property
    def label(self) -> str:
        return f"gic (penalty {self.penalty:g})" if self.name == "gic" else self.name

    @property
    def exact_fits_count(self) -> bool:
        """Whether an exact fit of a size that competes is more than chance."""
        is_small = self.largest is not None and self.largest <= _half_the_rows(self.problem)
        return is_small or exact_fits_count(self.problem)

    def competes(self, sizes: Ints) -> Bools:
        return sizes <= (math.inf if self.largest is None else self.largest)

    def narrowed(self) -> Problem:
        """The problem without the sizes that do not compete."""
        if self.largest is None or self.largest >= self.problem.max_size:
            return self.problem
        return replace(self.problem, max_size=self.largest, max_size_given=False)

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
                "fits exactly: give sigma2=, or use the criterion 'mbic'"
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
            offset += 2 * _log_choose(candidate_count(self.problem), np.asarray(sizes))
        if self.name == "mbic":
            offset += _search_charge(self.problem, np.asarray(sizes))
        return np.full_like(df, n), offset


def _log_choose(p: int, sizes: Ints) -> Floats:
    taken = np.arange(min(p, sizes.max(initial=0)))
    by_size = np.concatenate([[0], np.cumsum(np.log((p - taken) / (taken + 1)))])
    return np.asarray(by_size[np.minimum(sizes, p)], dtype=np.float64)


def _search_charge(problem: Problem, sizes: Ints) -> Floats:
    """What mbic adds to BIC, so that a slope that leaves df costs (log n + 2 log m) n / df in all.

    A column of noise lowers n log RSS by c n / df with probability under exp(-c / 2). So at every
    size, the chance that any of m candidates pays this price by luck is under 1 / √n.
    """
    n = problem.triangle.n
    m = candidate_count(problem) - _forced_columns(problem)
    price = math.log(n) + 2 * math.log(max(m, 1))
    df = residual_df(problem, np.arange(1, sizes.max(initial=0) + 1))
    each = price * n / np.where(df > 0, df, np.inf) - math.log(n)
    return np.asarray(np.append(0.0, each.cumsum())[sizes], dtype=np.float64)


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
    penalty = math.log(problem.triangle.n) if name in ("bic", "ebic", "mbic") else 2.0
    return Criterion(name, problem, penalty, error_variance(problem) if name == "cp" else math.nan)


def over_supported_sizes(criterion: Criterion, models: Selection | Job) -> Criterion:
    """With few rows, limit ebic and mbic to the sizes at which they can tell signal from noise.

    The limit depends on the models found. Before a search, its job finds them by a forward path.
    """
    problem = criterion.problem
    if criterion.name not in ("ebic", "mbic") or not has_few_rows(problem):
        return criterion
    p, forced = len(problem.terms.columns), _forced_columns(problem)
    room = problem.triangle.distinct - problem.triangle.intercept
    largest = min(p if p < room else _half_the_rows(problem), problem.max_size)
    if isinstance(models, Job) and (criterion.name == "ebic" or problem.min_size):
        path = replace(problem, max_size=problem.max_size if problem.min_size else largest)
        models = Selection(*_core.stepwise.forward(path, False, models.runtime))
    if isinstance(models, Job) or not len(models.sizes):
        return replace(criterion, largest=max(largest, problem.min_size))
    sizes, least = models.sizes, int(models.sizes.min())
    if criterion.name == "ebic":
        # ebic keeps noise out only up to about n / (2 log p) slopes. More need mbic to want them.
        strict = criterion_of("mbic", problem).score(sizes, models.rss * rss_unit(problem))
        wanted = sizes[np.where(sizes <= largest, strict, np.inf).argmin()]
        safe = forced + max(int((room - forced) / (2 * math.log(max(p, 2)))), 1)
        largest = min(largest, max(safe, int(wanted)))
    return replace(criterion, largest=max(largest, least))


def choose(problem: Problem, sizes: Ints, rss: Floats, criterion: Criterion) -> int:
    """The position of the winning model. RSS is in the data's units."""
    scores = standing(sizes, rss, criterion)
    if (exact := scores == -np.inf).any():
        return _smallest(sizes, exact)
    criterion.require_variance()
    if not np.isfinite(scores).any():
        raise ValueError(
            f"{criterion.label} is undefined for every model here, with {problem.triangle.n:g} "
            "rows: lower min_size, force fewer terms in, or use more rows"
        )
    least = int(scores.argmin())
    margin = criterion.tie_margin(sizes[least], rss[least])
    winner = _smallest(sizes, scores <= scores[least] + margin)
    size, df = sizes[winner], float(residual_df(problem, sizes[winner]))
    allows_for_rows = criterion.name == "mbic" or criterion.largest is not None
    if size > df and not (problem.max_size_given or allows_for_rows):
        raise ValueError(
            f"{criterion.label} favours a model with {size} slopes and only {df:g} residual "
            "degrees of freedom, where it cannot tell signal from noise. Use the criterion "
            "'mbic', which allows for the numbers of rows and candidates, or give max_size to "
            "accept any size up to it"
        )
    return winner


def standing(sizes: Ints, rss: Floats, criterion: Criterion) -> Floats:
    """The scores, with -inf for an exact fit that wins and +inf for a model that cannot."""
    scores, exact = criterion.score(sizes, rss), rss == 0
    if criterion.largest is None and not exact.any():
        return scores
    competes = criterion.competes(sizes)
    scores[exact | ~competes] = np.inf
    if exact.any() and exact_fits_count(criterion.problem):
        scores[exact] = -np.inf
    elif (exact & competes).any() and criterion.exact_fits_count:
        scores[exact & competes] = -np.inf
    return scores


def _smallest(sizes: Ints, eligible: Bools) -> int:
    positions = np.flatnonzero(eligible)
    return int(positions[sizes[positions].argmin()])
