"""Predictions for new rows, and their intervals."""

import warnings
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from leapwise import _core
from leapwise._design import Coding
from leapwise._problem import Problem
from leapwise._results.mean_effects import fitted_by_mean_effects
from leapwise._results.notes import require_no_ridge
from leapwise._results.response_scale import (
    back_transform_for,
    on_scale,
    require_smearing,
    smeared,
    smeared_interval,
    smearing_of,
)
from leapwise._results.solution import Solution, columns_of, fitted_about
from leapwise._results.solving import solve
from leapwise._runtime import require_memory
from leapwise._support import Bools, Floats, advice, listed, one_of
from leapwise._tables import as_new_rows, as_numbers, check_index, index_of, read_vector

if TYPE_CHECKING:
    import pandas as pd

    from leapwise._results.model import Model
    from leapwise._results.subsets import Subsets

# New rows may miss a dependence by this many standard deviations, plus this many times a column's
# noise, as rounded data do. More would hide a real miss, and less would give NaN for rounding.
_NEGLIGIBLE, _NOISES = 1e-4, 5


def predict(
    model: "Model",
    new: Any,
    interval: str | None,
    level: float,
    weights: Any,
    scale: str | None,
    unseen: str,
) -> "Floats | pd.DataFrame":
    check_interval(interval, weights)
    solution, coding = model.solution, model.problem.coding
    to_scale, back = on_scale(coding, scale), back_transform_for(coding, scale)
    smearing = back and require_smearing(back, smearing_of(model))
    if interval is not None:
        require_no_ridge(solution.problem, f"{interval} intervals")
        require_mean_interval(coding, interval)
    X, offset = coding.columns(new, solution.terms, unseen=unseen, borrow=True)
    fit, is_open = solution.fitted(X), None
    if len(solution.kept) < X.shape[1]:
        is_open, culprits = _settle(fit, model, solution, X, unseen)
        _explain_nan(solution.problem, culprits)
    fit = fit if offset is None else fit + offset
    if interval is None and back and smearing:
        return smeared(back, smearing, fit)
    if interval is None:
        return fit if to_scale is None else to_scale(fit)
    ratio, reach = solution.variance_ratio(X), solution.t_quantile(level) * solution.sigma
    if is_open is not None:
        ratio[is_open] = np.nan
    table = with_interval(coding, new, fit, interval, weights, ratio, 1.0, reach)
    if back and smearing:
        return smeared_interval(back, smearing, table, interval)
    return table if to_scale is None else table.transform(to_scale)


def require_mean_interval(coding: Coding, interval: str) -> None:
    if coding.absorbed:
        raise ValueError(
            advice("with {absorb}, predictions have no intervals, since the model does not keep ")
            + advice("the errors of its fixed effects; fit them as factors, with {include}")
        )
    if coding.family is not None and interval == "prediction":
        raise ValueError(
            advice("with {family}, an interval is of the ", family=coding.family)
            + "probability or the mean count, and not of one outcome: use "
            + advice("{interval}", interval="confidence")
        )


def check_interval(interval: str | None, weights: Any) -> None:
    if interval is not None:
        one_of("interval", interval, ("confidence", "prediction"))
    if weights is not None and interval != "prediction":
        raise ValueError("weights matter only with interval='prediction'")


def with_interval(
    coding: Coding,
    new: Any,
    fit: Floats,
    interval: str,
    weights: Any,
    variance: Floats,
    noise: float,
    reach: float,
) -> "pd.DataFrame":
    """Each side is `reach` times the root of the variance, to which a new row adds its noise."""
    import pandas as pd

    index = index_of(new)
    if index is not None and len(index) != len(fit):  # a series that is one row
        index = None
    if interval == "prediction":
        variance = variance + noise / _new_weights(coding, new, weights, len(fit), index)
    side = reach * np.sqrt(variance)
    return pd.DataFrame({"fit": fit, "lower": fit - side, "upper": fit + side}, index=index)


def _new_weights(coding: Coding, new: Any, given: Any, n: int, index: Any) -> Floats:
    if given is None:
        if coding.weights:
            raise ValueError(
                advice(
                    "a weighted model's prediction interval needs {new_weights:weights= for the "
                    "new rows: a number, one for each row, or a column's name}"
                )
            )
        return np.ones(n)
    if isinstance(given, str):
        table = as_new_rows("the new data", new, [given], coding.inputs)
        weights = as_numbers(f"weights={given!r}", table[given])
    else:
        check_index("weights", given, index)
        weights = read_vector("weights", np.full(n, given) if np.ndim(given) == 0 else given, n)
    if (bad := (weights <= 0) | np.isinf(weights)).any():
        row = int(bad.argmax())
        raise ValueError(f"weights must be positive and finite, but row {row} has {weights[row]:g}")
    return weights


def predict_all(found: "Subsets", new: Any, on: str | None, unseen: str) -> Floats:
    """Rows by models."""
    to_scale = on_scale(found.problem.coding, on)
    back = back_transform_for(found.problem.coding, on)
    problem, used = found.problem, np.flatnonzero(found.support.any(axis=0))
    X, offset = problem.coding.columns(new, used.tolist(), unseen=unseen)
    columns, gaps = columns_of(problem.terms, used), np.isnan(X)
    held = found.support[:, problem.terms.of_column[columns]]
    what = f"the predictions of {len(found):,} models for {len(X):,} rows"
    require_memory(8.0 * len(X) * len(found), what, "predict fewer rows at once, or by one model")
    scale, incomplete = problem.triangle.scale, gaps.any()
    slopes = found.selection.coefs[:, columns] * (scale[-1] / scale[columns])
    mean, levels = problem.triangle.mean, found.levels
    known = np.where(gaps, 0, X) if incomplete else X
    values = fitted_about(mean[columns], mean[-1] if levels is None else levels, slopes.T, known)
    if incomplete:  # a missing value spoils only the models that use it
        values[gaps @ held.T] = np.nan
    culprits: list[int] = []
    for row in np.flatnonzero(held.sum(axis=1) > found.sizes):
        # Which rows break a dependence follows from the triangle, whatever the family.
        plain = replace(problem, likelihood=None)
        solution = solve(plain, found.support[row].nonzero()[0].tolist())
        model = found._model(int(row), False, "")
        culprits += _settle(values[:, row], model, solution, X[:, held[row]], unseen)[1]
    _explain_nan(problem, culprits)
    values = values if offset is None else values + offset[:, None]
    if back and len(found):
        kept = problem.fit_rows
        own = kept.smearing(columns, slopes, found.intercepts) if kept else None
        return smeared(back, require_smearing(back, own), values.T).T
    return values if to_scale is None else to_scale(values)


def _settle(
    fit: Floats, model: "Model", solution: Solution, X: Floats, unseen: str
) -> tuple[Bools, list[int]]:
    """Mend the fits that the data do not determine. Gives their rows, and the columns to blame.

    They become NaN. But where only factors are at fault, as for a combination of levels that the
    fit never saw, `unseen="average"` follows the rule of validation.
    """
    broken, by_factor = _undetermined(solution, X)
    is_open = np.asarray(broken.any(axis=1))
    if unseen == "average":
        _average(fit, model, X, broken[:, by_factor])
        broken[:, by_factor] = False
    fit[broken.any(axis=1)] = np.nan
    return is_open, solution.columns[solution.aliased[broken.any(axis=0)]].tolist()


def average_new_cells(fit: Floats, model: "Model", X: Floats) -> None:
    """That rule alone, for a caller that gives no NaN. X holds the model's columns."""
    if len(model.solution.kept) < X.shape[1]:
        broken, by_factor = _undetermined(model.solution, X)
        _average(fit, model, X, broken[:, by_factor])


def _average(fit: Floats, model: "Model", X: Floats, broken: Bools) -> None:
    if (rows := broken.any(axis=1)).any():
        fit[rows] = fitted_by_mean_effects(model, X[rows])


def _undetermined(solution: Solution, X: Floats) -> tuple[Bools, Bools]:
    """Rows by aliased columns: whether the row breaks its dependence. And which involve a factor.

    Such a prediction would depend on which column was left out, and so on the order of the columns.
    """
    triangle, columns = solution.problem.triangle, solution.columns
    aliased, estimated, combinations = solution.aliased, solution.estimated, solution.combinations()
    partners = combinations.any(axis=1)  # a ridge may have very many columns, and few of these
    estimated, combinations = estimated[partners], combinations[partners]
    mean, scale = triangle.mean[columns], triangle.scale[columns]
    scaled = (X - mean) / scale
    misses = np.abs(scaled[:, aliased] - scaled[:, estimated] @ combinations)
    spread = triangle.r[:, columns].any(axis=0) * triangle.weight_sum**-0.5
    slack = (_NEGLIGIBLE + _NOISES * triangle.noise[columns]) * spread
    slack = slack + _core.rank_tolerance * (np.abs(X) + np.abs(mean)) / scale
    broken = misses > slack[:, aliased] + slack[:, estimated] @ np.abs(combinations)
    has_factor = solution.problem.coding.has_factor[columns]
    leans = np.abs(combinations[has_factor[estimated]]) > _NEGLIGIBLE
    return broken, has_factor[aliased] | leans.any(axis=0)


def _explain_nan(problem: Problem, culprits: list[int]) -> None:
    if culprits:
        names = [problem.terms.columns[j] for j in sorted(set(culprits))]
        remedy = ""
        if problem.coding.has_factor[culprits].any():
            remedy = advice(". For a new combination of levels, give {unseen}", unseen="average")
        warnings.warn(
            f"some predictions are NaN, as the data do not determine them: {listed(names, 4)} "
            "depended on other columns in the fit, and does not in those rows. Exclude such "
            "columns, or fit on rows like the new ones" + remedy,
            stacklevel=4,
        )
