"""What a saved logistic or Poisson model has beside the fields of any other."""

from typing import Any

import numpy as np

from leapwise._problem import Likelihood, Problem, dispersion_of
from leapwise._results.glm_solution import GlmSolution
from leapwise._results.saved.values import (
    expect,
    finite_number,
    finite_numbers,
    list_of,
    positive_number,
    typed,
)
from leapwise._support import Floats, Ints


def glm_to_json(solution: GlmSolution) -> dict[str, Any]:
    likelihood = solution.likelihood
    return {
        "deviance": solution.rss,
        "null_deviance": likelihood.null_deviance,
        "least_deviance": likelihood.floor,
        "deviance_constant": likelihood.constant,
        "is_binary": likelihood.is_binary,
        "dispersion": likelihood.dispersion,
        "dispersion_df": likelihood.dispersion_df,
        "level": solution.level,
        "pearson": solution.pearson,
        "cov": solution.cov.tolist(),
        "separated": solution.separated.tolist(),
        "free_directions": solution.free_directions.tolist(),
    }


def likelihood_from_json(content: dict[str, Any], family: str) -> Likelihood:
    df = content["dispersion_df"]
    dispersion = dispersion_of(finite_number(content, "dispersion", 0))
    assert dispersion is not None
    return Likelihood(
        family,
        None,
        finite_number(content, "deviance_constant"),
        finite_number(content, "null_deviance", 0),
        positive_number(content, "least_deviance"),
        typed(content["is_binary"], bool, "is_binary"),
        dispersion,
        None if df is None else positive_number(content, "dispersion_df"),
    )


def glm_from_json(
    content: dict[str, Any], problem: Problem, kept: Ints, slopes: Floats
) -> GlmSolution:
    count = len(kept) + problem.triangle.intercept
    cov, free = (_matrix(content, key, count) for key in ("cov", "free_directions"))
    separated = np.array(list_of(content["separated"], bool, "separated"), dtype=bool)
    expect(len(cov) == count, "cov")
    expect(len(separated) == count, "separated")
    return GlmSolution(
        problem,
        range(len(problem.terms.names)),
        kept,
        slopes,
        positive_number(content, "deviance"),
        finite_number(content, "level"),
        finite_number(content, "pearson", 0),
        cov,
        separated,
        free,
    )


def _matrix(content: dict[str, Any], key: str, width: int) -> Floats:
    rows = [finite_numbers(row, key, width) for row in typed(content[key], list, key)]
    return np.array(rows, dtype=np.float64).reshape(len(rows), width)
