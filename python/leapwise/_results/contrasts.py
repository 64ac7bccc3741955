"""Names for the coefficients of a model that was fitted on part of the rows.

If those rows make the column c equal to Σ a_k x_k, then the slope of x_k estimates β_k + a_k β_c
in terms of the coefficients of all the rows. So without the reference level of g, `gb` becomes
`gb - gc`.
"""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from leapwise._problem import Problem

if TYPE_CHECKING:
    from leapwise._results.model import Model

_ROUNDING = 1e-7  # a smaller a_k, between columns of length 1, is left out of the name


def as_part(model: "Model", whole: Problem) -> "Model":
    """The model with true names for its coefficients. `whole` is the problem of all the rows."""
    same_columns = len(whole.terms.columns) == len(model.problem.terms.columns)
    aliased = replace(model, problem=whole).aliased if model.aliased and same_columns else ()
    return replace(model, always_aliased=aliased)


def coefficient_names(model: "Model") -> list[str]:
    solution, triangle = model.solution, model.problem.triangle
    names, kept = solution.names(), solution.kept
    if model.always_aliased is None or not model.aliased:
        return names
    for column, scaled in zip(
        solution.columns[solution.aliased].tolist(), solution.combinations().T, strict=True
    ):
        if (lost := model.problem.terms.columns[column]) in model.always_aliased:
            continue
        shares = np.where(np.abs(scaled) > _ROUNDING, scaled, 0)
        shares *= triangle.scale[column] / triangle.scale[kept]
        parts = np.append(triangle.mean[column], -shares * triangle.mean[kept])
        is_real = abs(parts.sum()) > _ROUNDING * np.abs(parts).sum()
        shares = np.nan_to_num(solution.by_name(parts.sum() * is_real, shares))
        for place in np.flatnonzero(shares):
            times = "" if (amount := f"{abs(shares[place]):.4g}") == "1" else f"{amount}*"
            names[place] += f" {'+' if shares[place] > 0 else '-'} {times}{lost}"
    return names
