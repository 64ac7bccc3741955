"""What follows from a problem and a model's RSS: degrees of freedom, variances and R²."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from leapwise import _core
from leapwise._problem.problem import Problem
from leapwise._support import Floats

# Wide data saturate on about as many terms as rows, and later terms then change nothing. Trying
# more terms than that at first costs a little, and saves a second fit where a few are redundant.
_SPARE_TERMS = 16


class FullFit(NamedTuple):
    """The least-squares model of all candidates, whatever the ridge."""

    columns: list[int]  # the independent ones
    rss: float  # scaled
    saturated: bool  # it could fit any response on the distinct rows


def full_fit(problem: Problem) -> FullFit:
    triangle, count = problem.triangle, len(problem.terms.names)
    taken = triangle.r.shape[0] + _SPARE_TERMS
    while True:
        fit = _core.fit(triangle, problem.terms, range(min(taken, count)))
        saturated = fit.size + triangle.intercept >= triangle.distinct
        if saturated or taken >= count:
            return FullFit(fit.columns, fit.rss, saturated)
        taken *= 4


def saturated_fit(problem: Problem) -> FullFit | None:
    """The model of all candidates, if it could fit any response. A ridge frees only the forced."""
    if problem.likelihood is not None:  # no deviance is 0 in the core, so no fit is exact
        return None
    if problem.ridge:
        triangle, terms = problem.triangle, problem.terms
        fit = _core.fit(triangle, terms, terms.forced)
        saturated = fit.size + triangle.intercept >= triangle.distinct
        return FullFit(fit.columns, fit.rss, True) if saturated else None
    if len(problem.terms.columns) + problem.triangle.intercept < problem.triangle.distinct:
        return None
    full = full_fit(problem)
    return full if full.saturated else None


def exact_fits_count(problem: Problem) -> bool:
    """False where the candidates could fit any response, so that an exact fit shows nothing."""
    return saturated_fit(problem) is None


def rss_unit(problem: Problem) -> float:
    """What the core's loss of 1 is in the data's units: the total sum of squares, or a deviance."""
    if problem.likelihood is not None:
        return 1.0
    length = float(problem.triangle.scale[-1])
    if not 1e-140 < length < 1e150:  # an RSS that underflowed would pass for an exact fit
        raise ValueError(
            f"the response {problem.coding.response!r} varies by about {length:.0e}, so its sums "
            "of squares are beyond the range of floating point; rescale it"
        )
    return length * length


def residual_df(problem: Problem, sizes: ArrayLike) -> Floats:
    return problem.triangle.freedom - np.asarray(sizes, dtype=np.float64)


def residual_variance(problem: Problem, sizes: ArrayLike, rss: ArrayLike) -> Floats:
    """RSS over its degrees of freedom, or NaN where there are none."""
    df = residual_df(problem, sizes)
    return np.asarray(rss, dtype=np.float64) / np.where(df > 0, df, np.nan)


def generalised_cv(problem: Problem, edf: ArrayLike, rss: ArrayLike) -> Floats:
    """Golub, Heath and Wahba's estimate of the mean squared error, or NaN with no spare rows."""
    df = residual_df(problem, edf)
    return problem.triangle.n * residual_variance(problem, edf, rss) / np.where(df > 0, df, np.nan)


def r_squared(problem: Problem, rss: ArrayLike) -> Floats:
    """With a likelihood, the share of the null deviance that a model explains."""
    likelihood = problem.likelihood
    total = rss_unit(problem) if likelihood is None else likelihood.null_deviance or math.nan
    return 1 - np.asarray(rss, dtype=np.float64) / total


def needs_spare_rows(problem: Problem) -> bool:
    """False for counts, whose criteria still hold where a table has as many slopes as cells."""
    return problem.likelihood is None or problem.likelihood.is_binary


def error_variance(problem: Problem) -> float:
    """The s² of Mallows' Cp in the data's units, or NaN where the data give none."""
    if problem.sigma2 is not None:
        return problem.sigma2
    if problem.ridge or problem.likelihood:
        return math.nan
    full = full_fit(problem)
    variance = residual_variance(problem, len(full.columns), full.rss * rss_unit(problem))
    return float(variance) or math.nan


def candidate_count(problem: Problem) -> int:
    """The columns that were searched, of which a saved or pickled model holds only its own."""
    return problem.searched or len(problem.terms.columns)


def forced_columns(problem: Problem) -> int:
    terms = problem.terms
    return int(np.isin(terms.of_column, terms.forced).sum()) if terms.forced else 0


def half_the_rows(problem: Problem) -> int:
    """The largest size that leaves as many distinct rows to spare as it has slopes chosen."""
    room = problem.triangle.distinct - problem.triangle.intercept
    # Forced columns that depend on each other may outnumber the rows without using them up.
    return min((room + forced_columns(problem)) // 2, room - 1)
