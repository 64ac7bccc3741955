"""The maximum-likelihood solution for one set of terms, which the core finds from the rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from leapwise._core import Runtime, glm
from leapwise._problem import Likelihood, Problem
from leapwise._results.solution import Solution
from leapwise._runtime import Job
from leapwise._support import Bools, Floats

# A row whose angle to a free direction has a smaller cosine counts as orthogonal to it. A larger
# value would give intervals to more rows that have none, and a smaller would mistake rounding.
_ORTHOGONAL = 1e-6


@dataclass(frozen=True, eq=False)
class GlmSolution(Solution):
    """`rss` is the deviance, and `fitted` is the linear predictor.

    `cov` and `free_directions` are of the level, if there is an intercept, and then the slopes.
    """

    at_mean: float
    pearson: float
    cov: Floats  # for a dispersion of 1
    separated: Bools  # by coefficient, in the same order, with the intercept for the level
    free_directions: Floats  # along which the likelihood has no maximum, or is flat at it

    @property
    def likelihood(self) -> Likelihood:
        assert self.problem.likelihood is not None
        return self.problem.likelihood

    @property
    def level(self) -> float:
        return self.at_mean

    @property
    def sigma(self) -> float:
        return math.sqrt(self.likelihood.dispersion)

    def is_separated(self) -> Bools:
        """In the order of `names`."""
        first, flags = int(self.problem.triangle.intercept), self.separated.astype(np.float64)
        return np.asarray(self.by_name(float(flags[:first].sum()), flags[first:]) == 1)

    def std_errors(self) -> Floats:
        at_origin = self.variance_ratio(np.zeros((1, len(self.columns))))[0]
        slopes = np.diagonal(self.cov)[int(self.problem.triangle.intercept) :]
        errors = self.sigma * np.sqrt(np.abs(self.by_name(at_origin, slopes)))
        return np.where(self.is_separated(), np.nan, errors)

    def unsure(self) -> Bools:
        return self.separated

    @property
    def test_df(self) -> float:
        return self.likelihood.dispersion_df or math.inf

    @cached_property
    def whitening(self) -> Floats:
        spread = np.sqrt(np.abs(np.diagonal(self.cov)))
        spread[spread == 0] = 1
        values, vectors = np.linalg.eigh(self.cov / spread / spread[:, None])
        return np.asarray(spread[:, None] * vectors * np.sqrt(np.maximum(values, 0)))

    def variance_ratio(self, X: Floats) -> Floats:
        """NaN for a row whose linear predictor has no finite estimate."""
        triangle = self.problem.triangle
        ones = np.ones((len(X), int(triangle.intercept)))
        rows = np.hstack([ones, self._with_slopes(X) - triangle.mean[self.kept]])
        variance = np.maximum(np.einsum("ij,ij->i", rows @ self.cov, rows), 0)
        if len(self.free_directions):
            spread = triangle.scale[self.kept] / math.sqrt(triangle.weight_sum)
            units = np.append(ones[:1].ravel(), spread) if len(X) else 1.0
            rows, free = rows / units, self.free_directions * units
            lengths = np.outer(np.linalg.norm(rows, axis=1), np.linalg.norm(free, axis=1))
            variance[(np.abs(rows @ free.T) > _ORTHOGONAL * lengths).any(axis=1)] = np.nan
        return np.asarray(variance)


def solve_glm(
    problem: Problem, terms: Sequence[int], runtime: Runtime | None = None
) -> GlmSolution:
    if runtime is None:
        with Job() as job:
            return job.finish(solve_glm(problem, terms, job.runtime))
    fit = glm.fit(problem.glm_core, terms, runtime)
    kept, first = np.array(fit.columns, dtype=np.int64), int(problem.triangle.intercept)
    separated = np.append([fit.is_intercept_separated] * first, np.isin(kept, fit.separated))
    return GlmSolution(
        problem,
        terms,
        kept,
        fit.slopes,
        fit.deviance,
        fit.level,
        0.0 if fit.is_perfect else fit.pearson,
        fit.cov,
        separated.astype(bool),
        fit.free_directions,
    )
