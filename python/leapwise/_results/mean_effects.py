"""The rule by which validation predicts a level, or a cell, that the training rows lack.

The core holds the rule: see cpp/resample/absent_levels.hpp. It settles the coefficients that the
rows leave open, so that no prediction depends on which level is the reference.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from leapwise._core import Runtime
from leapwise._core.resample import StudyData
from leapwise._core.rows import Rows
from leapwise._design import FactorCells
from leapwise._moments import Triangle
from leapwise._results.saved import with_own_terms
from leapwise._results.solution import fitted_about
from leapwise._runtime import Job
from leapwise._support import Floats, Ints

if TYPE_CHECKING:
    from leapwise._results.model import Model


def with_mean_effects(
    data: StudyData,
    triangle: Triangle,
    train: Ints,
    terms: Sequence[int],
    slopes: Floats,
    runtime: Runtime,
) -> Floats:
    """Slopes for all the columns that follow the rule, and fit the rows `train` as these do.

    A linear predictor is a response that its columns fit exactly, so this serves any family.
    """
    scale = triangle.scale[:-1]
    centred = triangle.r[:, :-1] @ (slopes * scale)
    if not (length := float(np.linalg.norm(centred))):
        return slopes
    r = triangle.r.copy(order="F")
    r[:, -1] = centred / length
    return _refitted(
        data, triangle.replace(r=r, scale=np.append(scale, length)), train, terms, 0.0, runtime
    )


def _refitted(
    data: StudyData,
    triangle: Triangle,
    train: Ints,
    terms: Sequence[int],
    ridge: float,
    runtime: Runtime,
) -> Floats:
    fit, scale = data.fit_with_mean_effects(triangle, train, terms, ridge, runtime), triangle.scale
    slopes = np.zeros(len(scale) - 1)
    slopes[fit.columns] = np.multiply(fit.coef, scale[-1] / scale[fit.columns])
    return slopes


def fitted_by_mean_effects(model: "Model", X: Floats) -> Floats:
    """The linear predictor by that rule, without the offset. X holds the model's columns."""
    own = with_own_terms(model)
    problem, triangle, terms = own.problem, own.problem.triangle, own.term_numbers
    factors = FactorCells(problem.coding)
    weights, cells = factors.typical_rows()
    # The rule reads only the weight of each cell from the rows.
    rows = Rows(np.zeros((len(weights), X.shape[1])), np.zeros(len(weights)), weights)
    data = StudyData(rows, problem.terms, factors.layout, cells)
    given = data, triangle, np.arange(len(weights)), terms
    with Job() as job:
        if problem.ridge:
            slopes = _refitted(*given, problem.ridge, job.runtime)
        else:
            slopes = with_mean_effects(*given, own.slopes, job.runtime)
        job.finish(None)
    return fitted_about(triangle.mean[:-1], own.solution.level, slopes, X)
