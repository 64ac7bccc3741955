"""From the core's sums to the averaged model."""

import math
from typing import Any

import numpy as np

from leapwise._average.averaged_glm import AveragedGlm
from leapwise._average.averaged_model import AveragedModel
from leapwise._average.mixture import mixture_of
from leapwise._core.average import LeastSquaresSpace, ModelSpace, Sums
from leapwise._results import columns_of
from leapwise._support import Ints
from leapwise._weights import TOLERANCE, Shares, WeightScheme


def averaged_model_of(
    scheme: WeightScheme, space: ModelSpace, sums: Sums, shares: Shares
) -> AveragedModel:
    """It keeps only the terms that some model with weight holds."""
    problem, shrinkage = scheme.problem, scheme.shrinkage
    triangle, terms, p = problem.triangle, problem.terms, len(problem.terms.columns)
    held = np.array(sums.by_term) / sums.total
    used = np.flatnonzero(held)
    kept = columns_of(terms, used)
    with_response = np.append(kept, p)
    mean, scale = triangle.mean[with_response], triangle.scale[with_response]
    shared: dict[str, Any] = {
        "coding": problem.coding.restrict(used.tolist()),
        "columns": tuple(terms.columns[j] for j in kept.tolist()),
        "claim": f"by {scheme.label}",
        "mean": mean,
        "scale": scale,
        "held": np.minimum(held[terms.of_column[kept]], 1),
        "weight_sum": triangle.weight_sum,
    }
    if problem.likelihood is not None:
        moments = _moments(sums, with_response, p + 1, 1)
        mean[-1], scale[-1] = -moments["offsets"][-1], 1
        order = np.append(p, kept) if triangle.intercept else kept
        return AveragedGlm(
            **shared,
            **moments,
            scaled_slopes=-moments["offsets"][:-1],
            noise=0,
            df=problem.likelihood.dispersion_df or math.inf,
            reach=1,
            smearing=None,
            separated=np.array(sums.separated)[order] > TOLERANCE * sums.total,
            mixture=mixture_of(problem, space, sums, shares.exact, kept),
        )

    assert isinstance(space, LeastSquaresSpace)
    moments = _moments(sums, kept, p, shrinkage)
    if scheme.g is None:
        df, reach = triangle.freedom - float(shares.sizes @ np.arange(len(shares.sizes))), 1.0
    else:  # the variance of Student's distribution is more than the square of its scale
        df, reach = triangle.freedom, math.sqrt(1 - 2 / triangle.freedom)
    scaled_slopes = shrinkage * np.array(space.centre)[kept] - moments["offsets"]
    slopes, rows = scaled_slopes[None] * (scale[-1] / scale[:-1]), problem.fit_rows
    return AveragedModel(
        **shared,
        **moments,
        scaled_slopes=scaled_slopes,
        smearing=rows.smearing(kept, slopes, mean[-1] - slopes @ mean[:-1]) if rows else None,
        noise=shrinkage * max(sums.variance, 0) / sums.total,
        df=df,
        reach=reach,
    )


def _moments(sums: Sums, kept: Ints, count: int, shrinkage: float) -> dict[str, Any]:
    """The means and the mean products of these entries of u, which has so many before its 1."""
    rows, columns, values = sums.products()
    values = values / sums.total
    number = np.full(count + 1, -1)
    number[kept] = np.arange(len(kept))
    means = np.zeros(count + 1)
    means[columns[rows == count]] = values[rows == count]
    among = (number[rows] >= 0) & (number[columns] >= 0)
    return {
        "offsets": shrinkage * means[kept],
        "pairs": np.stack([number[rows[among]], number[columns[among]]]),
        "products": shrinkage**2 * values[among],
    }
