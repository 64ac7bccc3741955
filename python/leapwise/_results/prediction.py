"""Predictions for new rows, and their intervals."""

import warnings
from typing import TYPE_CHECKING, Any

import numpy as np

from leapwise import _core
from leapwise._problem import Problem
from leapwise._results.columns import columns_of, fitted
from leapwise._results.estimates import Estimates
from leapwise._results.listing import Listing
from leapwise._runtime import require_memory
from leapwise._support import Bools, Floats, listed, one_of
from leapwise._tables import as_new_rows, as_numbers, check_index, index_of, read_vector

if TYPE_CHECKING:
    import pandas as pd

# New rows may miss a dependence by this many standard deviations, as rounded data do.
_NEGLIGIBLE = 1e-4


def predict(
    model: Estimates, new: Any, interval: str | None, level: float, weights: Any
) -> "Floats | pd.DataFrame":
    if interval is not None:
        one_of("interval", interval, ("confidence", "prediction"))
    if weights is not None and interval != "prediction":
        raise ValueError("weights matter only with interval='prediction'")
    X, offset = model.problem.coding.columns(new, model.term_numbers)
    fit = model._fitted(X) if offset is None else model._fitted(X) + offset
    if model.size < X.shape[1]:
        rows, culprits = _undetermined(model, X)
        fit[rows] = np.nan
        _explain_nan(model.problem, culprits)
    if interval is None:
        return fit

    import pandas as pd

    index = index_of(new)
    if index is not None and len(index) != len(fit):  # a series that is one row
        index = None
    ratio = model._variance_ratio(X)
    if interval == "prediction":
        ratio += 1 / _new_weights(model, new, weights, len(X), index)
    reach = model._t_quantile(level) * model.sigma * np.sqrt(ratio)
    return pd.DataFrame({"fit": fit, "lower": fit - reach, "upper": fit + reach}, index=index)


def _new_weights(model: Estimates, new: Any, given: Any, n: int, index: Any) -> Floats:
    if given is None:
        if model.problem.coding.weights:
            raise ValueError(
                "a weighted model's prediction interval needs weights= for the new rows: "
                "a number, one for each row, or a column's name"
            )
        return np.ones(n)
    if isinstance(given, str):
        table = as_new_rows("the new data", new, [given], model.problem.coding.inputs)
        weights = as_numbers(f"weights={given!r}", table[given])
    else:
        check_index("weights", given, index)
        weights = read_vector("weights", np.full(n, given) if np.ndim(given) == 0 else given, n)
    if (bad := (weights <= 0) | np.isinf(weights)).any():
        row = int(bad.argmax())
        raise ValueError(f"weights must be positive and finite, but row {row} has {weights[row]:g}")
    return weights


def predict_all(found: Listing, new: Any) -> Floats:
    """Rows by models."""
    problem, used = found.problem, np.flatnonzero(found.support.any(axis=0))
    X, offset = problem.coding.columns(new, used.tolist())
    columns, gaps = columns_of(problem.terms, used), np.isnan(X)
    held = found.support[:, problem.terms.of_column[columns]]
    what = f"the predictions of {len(found):,} models for {len(X):,} rows"
    require_memory(8.0 * len(X) * len(found), what, "predict fewer rows at once, or by one model")
    scale, incomplete = problem.triangle.scale, gaps.any()
    slopes = found.selection.coefs[:, columns] * (scale[-1] / scale[columns])
    values = fitted(problem.triangle, columns, slopes.T, np.where(gaps, 0, X) if incomplete else X)
    if incomplete:  # a missing value spoils only the models that use it
        values[gaps @ held.T] = np.nan
    culprits: list[int] = []
    for row in np.flatnonzero(held.sum(axis=1) > found.sizes):
        model = Estimates(problem, found.support[row].nonzero()[0].tolist(), selected=True)
        rows, broken = _undetermined(model, X[:, held[row]])
        values[rows, row] = np.nan
        culprits += broken
    _explain_nan(problem, culprits)
    return values if offset is None else values + offset[:, None]


def _undetermined(model: Estimates, X: Floats) -> tuple[Bools, list[int]]:
    """The rows that break a dependence among the model's columns, and the columns that do it.

    Their predictions would depend on which column was left out, and so on the order of the columns.
    """
    triangle, columns, kept = model.problem.triangle, model._columns, model._solved.columns
    aliased = np.delete(np.arange(len(columns)), model._estimated)
    basis, r = np.linalg.qr(triangle.r[:, kept])
    combinations = np.linalg.solve(r, basis.T @ triangle.r[:, columns[aliased]])
    mean, scale = triangle.mean[columns], triangle.scale[columns]
    scaled = (X - mean) / scale
    misses = np.abs(scaled[:, aliased] - scaled[:, model._estimated] @ combinations)
    spread = triangle.r[:, columns].any(axis=0) * triangle.weight_sum**-0.5
    slack = (_NEGLIGIBLE + 5 * triangle.noise[columns]) * spread + _core.rank_tolerance * (
        np.abs(X) + np.abs(mean)
    ) / scale
    broken = misses > slack[:, aliased] + slack[:, model._estimated] @ np.abs(combinations)
    return broken.any(axis=1), columns[aliased[broken.any(axis=0)]].tolist()


def _explain_nan(problem: Problem, culprits: list[int]) -> None:
    if culprits:
        names = [problem.terms.columns[j] for j in sorted(set(culprits))]
        warnings.warn(
            f"some predictions are NaN, as the data do not determine them: {listed(names, 4)} "
            "depended on other columns in the fit, and does not in those rows. Exclude such "
            "columns, or fit on rows like the new ones",
            stacklevel=4,
        )
