"""The least-squares problem that guides a sum over logistic or Poisson models.

Its RSS is the deviance to second order about a likely model: see cpp/average/glm_space.hpp. It
changes only how long an average takes.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from leapwise import _core
from leapwise._core import Runtime, Score, glm
from leapwise._core.average import LeastSquaresSpace, Weighing
from leapwise._core.stepwise import Procedure, Test
from leapwise._design import Weighting
from leapwise._moments import triangle_of
from leapwise._problem import Problem, walk_of

# The search for a likely model ends after so many guides, each of which reads all the rows.
_MOST_GUIDES = 3
# Up to this product of the rows and the squared columns, it starts where stepwise selection ends.
# That is likelier than what the guides find alone, but no time limit cuts it short.
_MOST_FOR_STEPWISE = 5e7
# No row's variance is below this share of the mean one's. With less, the guide would think that a
# separating term does nothing. With more, it would misjudge the rows that a model is sure of.
_LEAST_VARIANCE = 0.04


class Guide(NamedTuple):
    problem: _core.Problem
    weighing: Weighing


def find_guide(
    problem: Problem, weighing: Weighing, start: Sequence[int] | None, runtime: Runtime
) -> tuple[Guide, list[int]]:
    """Also the likely model that it is about. Each guide suggests the model for the next."""
    core = problem.glm_core
    model = list(problem.terms.forced if start is None else start)
    if start is None and len(core.rows.y) * len(problem.terms.columns) ** 2 <= _MOST_FOR_STEPWISE:
        model = _stepwise(problem, weighing, runtime)
    found, highest = None, -math.inf
    for _ in range(_MOST_GUIDES):
        fit = glm.fit(core, model, runtime)
        log_weight = -math.inf
        if problem.min_size <= (size := len(fit.columns)) <= problem.max_size:
            log_weight = weighing.by_size[size] + weighing.by_count[len(model)]
            log_weight -= weighing.power * fit.deviance
        if found is not None and log_weight <= highest:
            break
        guide = _about(problem, fit, weighing, runtime)
        found, highest = (guide, model), log_weight
        seed = LeastSquaresSpace(*guide, 1, runtime).seed
        if seed is None or seed.terms == model:
            break
        model = seed.terms
    assert found is not None
    return found


def _stepwise(problem: Problem, weighing: Weighing, runtime: Runtime) -> list[int]:
    """By the weights, as if each term were one column."""
    sizes = np.arange(problem.max_size + 1)
    prior = np.array(weighing.by_count)[np.minimum(sizes, len(problem.terms.names))]
    score = Score([weighing.power] * len(sizes), (-prior - weighing.by_size).tolist(), False)
    procedure = Procedure(True, True, list(problem.terms.forced), Test.criterion, score, 0, 0, 0)
    return walk_of(problem, procedure, runtime).end


def _about(problem: Problem, fit: glm.Fit, weighing: Weighing, runtime: Runtime) -> Guide:
    """The working response and weights of a step of Newton's method from this fit."""
    assert problem.likelihood is not None
    given, family = problem.glm_core, problem.likelihood.distribution
    rows, trials = given.rows, 1.0 if given.trials is None else given.trials
    is_used = Weighting(rows.weights, rows.frequencies).counting(len(rows.y))
    with np.errstate(all="ignore"):  # a row of no weight may hold anything
        own = fit.level + (rows.X[:, fit.columns] - problem.triangle.mean[fit.columns]) @ fit.slopes
        link = own if given.offset is None else own + given.offset
        variance = family.variance(link)
        typical = max(variance[is_used].mean(), 1 / is_used.sum())
        weights = trials * np.maximum(variance, _LEAST_VARIANCE * typical)
        response = own + (rows.y.ravel() - trials * family.mean(link)) / weights
        weights *= 1.0 if rows.weights is None else rows.weights
    working = rows.replace(y=np.where(is_used, response, 0), weights=np.where(is_used, weights, 0))
    triangle = triangle_of(working, runtime)
    power = weighing.power * float(triangle.scale[-1]) ** 2
    return Guide(problem.core.replace(triangle=triangle), weighing.replace(power=power))
