"""A model's predictions for new rows, and their intervals."""

import warnings
from typing import TYPE_CHECKING, Any

import numpy as np

from leapwise._checks import one_of
from leapwise._design import check_index, index_of
from leapwise._design.table import as_frame, as_numbers, read_vector
from leapwise._results.display import counted, listed
from leapwise._results.estimates import Estimates
from leapwise._types import Floats

if TYPE_CHECKING:
    import pandas as pd

# A new row breaks a dependence among columns if it misses by this share of their spread.
_BROKEN = 1e-6


def predict(
    model: Estimates, new: Any, interval: str | None, level: float, weights: Any
) -> "Floats | pd.DataFrame":
    if interval is not None:
        one_of("interval", interval, ("confidence", "prediction"))
    if weights is not None and interval != "prediction":
        raise ValueError("weights matter only with interval='prediction'")
    X, offset = model.problem.coding.columns(new, model.term_numbers)
    if model.size < X.shape[1]:
        _warn_if_undetermined(model, X)
    fit = model._fitted(X) if offset is None else model._fitted(X) + offset
    if interval is None:
        return fit

    import pandas as pd

    # A series may be one row, whose index holds the names of columns.
    index = index_of(new) if np.ndim(new) == 2 or np.shape(new) == fit.shape else None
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
        if (table := as_frame("the new data", new)) is None:
            raise TypeError(f"weights={given!r} names a column, so the new data must be a frame")
        weights = as_numbers(f"weights={given!r}", table[given])
    else:
        check_index("weights", given, index)
        weights = read_vector("weights", np.full(n, given) if np.ndim(given) == 0 else given, n)
    if (bad := (weights <= 0) | np.isinf(weights)).any():
        row = int(bad.argmax())
        raise ValueError(f"weights must be positive and finite, but row {row} has {weights[row]:g}")
    return weights


def _warn_if_undetermined(model: Estimates, X: Floats) -> None:
    """Leaving out an aliased column is harmless only in rows that keep the same dependence."""
    triangle, columns, kept = model.problem.triangle, model._columns, model._solved.columns
    scaled = (X - triangle.mean[columns]) / triangle.scale[columns]
    aliased = np.delete(np.arange(len(columns)), model._estimated)
    unit_root = model._root * triangle.scale[kept, None]
    basis = np.linalg.qr(triangle.r[:, kept])[0]
    combinations = unit_root @ (basis.T @ triangle.r[:, columns[aliased]])
    others = scaled[:, model._estimated]
    misses = np.abs(scaled[:, aliased] - others @ combinations)
    spread = np.abs(others) @ np.abs(combinations) + triangle.weight_sum**-0.5
    broken = misses > _BROKEN * spread
    if broken.any():
        names = [model.problem.terms.columns[j] for j in columns[aliased[broken.any(axis=0)]]]
        rows = counted(broken.any(axis=1).sum(), "row")
        warnings.warn(
            f"the data do not determine the prediction for {rows}: "
            f"{listed(names, 4)} depended on other columns in the fit but not there, "
            "and is taken to have no effect",
            stacklevel=4,
        )
