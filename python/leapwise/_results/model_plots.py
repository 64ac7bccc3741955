"""The plots of one model."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from leapwise import _plots
from leapwise._plots import Axes
from leapwise._problem import Problem
from leapwise._results.effects import Effect, TermEffects, effects_of, meanings, ratio_of
from leapwise._results.glm_residuals import GlmResiduals
from leapwise._results.residuals import Residuals
from leapwise._results.solution import columns_of
from leapwise._support import one_of

if TYPE_CHECKING:
    from leapwise._results.model import Model
    from leapwise._results.summary import Summary

_WITHOUT_ROWS = ("coefs", "correlations")
_OF_OUTCOMES = {"gaussian": (), "poisson": ("calibration",), "binomial": ("calibration", "roc")}
_MOST_SLOPES, _MOST_CORRELATED = 40, 25  # in a plot; more would not fit a screen
_FEWEST_LEVELS = 2  # of a factor in it


def plot_model(
    model: "Model", data: Any, y: Any, kind: str | None, ax: Axes, weighting: Sequence[Any]
) -> Axes:
    """The work of `Model.plot`, which also takes the kind in place of `data` or of `y`."""
    if kind is None and isinstance(data, str):
        kind, data, y = data, y, None
    kinds = (*_plots.RESIDUAL_KINDS, *_OF_OUTCOMES[model.family], "predicted", *_WITHOUT_ROWS)
    if kind is None and isinstance(y, str):
        kind, y = y, None
    if kind is not None:
        one_of("kind", kind, kinds)
    if kind == "correlations":
        terms = [each.term for each in effects_of(model.summary())]
        return plot_correlations(model.problem, terms, ax)
    if kind == "coefs" or (kind is None and data is None):
        return plot_coefficients(model.summary(), ax)
    if data is None:
        raise TypeError(f"this plot needs the rows of the fit, as in plot(data, kind={kind!r})")
    weights, frequencies, trials = weighting
    any_rows = kind in _OF_OUTCOMES[model.family]
    rows = model._residuals(data, y, weights, frequencies, trials, any_rows)
    if kind == "predicted":
        return _left_out(rows, ax)
    parameters = max(model.n - model.df_resid, 1)
    return _plots.residuals(rows.table(), kind, ax, parameters, _outcomes(rows))


def plot_coefficients(summary: "Summary", ax: Axes, most: int = _MOST_SLOPES) -> Axes:
    """The weightiest slopes with the summary's intervals, on a scale that they share."""
    model, every = summary.model, effects_of(summary)
    effects, ratio = _weightiest(every, most), ratio_of(model)
    subject, unit = ratio or (model.problem.coding.response, 1.0)
    what = f"{'factor on' if ratio else 'change in'} {_plots.shortened(subject, 24)}"
    are_levels = {effect.meaning.level is not None for effect in effects}
    steps = ["one standard deviation"] * (False in are_levels) + ["a level"] * (True in are_levels)
    label = what + f", with {100 * summary.level:g}% interval" * (not model.ridge)
    label += f"\nfor {' or '.join(steps)}" * bool(steps)
    label += _plots.part_shown(len(effects), model.size, "slopes")
    figures = np.array([unit * effect.typical for effect in effects]).reshape(-1, 3).T
    names = [effect.meaning.label for effect in effects]
    return _plots.intervals(names, list(figures), label, ax, ratio is not None)


def _weightiest(terms: Sequence[TermEffects], most: int) -> list[Effect]:
    """Term by term. If not all fit, the thin ones go, and then each factor's slightest levels."""
    by_term = [each.effects for each in terms]
    if sum(map(len, by_term)) > most:
        by_term = [[effect for effect in effects if not effect.is_thin] for effects in by_term]
    widths = np.array(list(map(len, by_term)), dtype=np.int64)
    fitting = (k for k in range(most, _FEWEST_LEVELS, -1) if widths.clip(max=k).sum() <= most)
    levels, shown = next(fitting, _FEWEST_LEVELS), []
    for effects in by_term:
        kept = np.argsort([-effect.weight for effect in effects], kind="stable")[:levels]
        shown += [effects[i] for i in sorted(kept)]
    return shown[:most]


def plot_correlations(
    problem: Problem, terms: Sequence[int], ax: Axes, most: int = _MOST_CORRELATED
) -> Axes:
    """Among the response and the first of these terms, from the triangle alone.

    A term of several columns is shown by the one that is most correlated with the response.
    """
    if not len(terms):
        raise ValueError("there is no term whose correlations could be drawn")
    r = problem.triangle.r
    columns = [columns_of(problem.terms, [term]) for term in terms[:most]]
    shown = np.array([own[np.abs(r[:, -1] @ r[:, own]).argmax()] for own in columns])
    unit_columns = r[:, np.append(-1, shown)]
    names = [problem.coding.response, *(each.label for each in meanings(problem, shown))]
    label = "correlation" if problem.triangle.intercept else "uncentred correlation"
    label += _plots.part_shown(len(shown), len(terms), "terms").replace(" ", "\n", 1)
    return _plots.correlations(names, unit_columns.T @ unit_columns, label, ax)


def _left_out(rows: Residuals, ax: Axes) -> Axes:
    """Each row's prediction by the same terms, fitted to the other rows."""
    model = rows.model
    if isinstance(rows, GlmResiduals):
        raise ValueError(
            "with a family, predicting each row from the others takes new fits: use "
            "cross_validate(...).plot('predicted', data)"
        )
    table, observed = rows.table(), rows.seen.y
    missed = (table["residual"] / (1 - table["leverage"]).where(table["leverage"] < 1)).to_numpy()
    label = "predicted with the row left out"
    label += "\n(optimistic: all the rows chose the terms)" * model.selected
    return _plots.predicted(observed, observed - missed, model.problem.coding.response, label, ax)


def _outcomes(rows: Residuals) -> _plots.Outcomes | None:
    if not isinstance(rows, GlmResiduals):
        return None
    weight = rows.frequencies * rows.weights / rows.model.dispersion
    events, trials = weight * rows.seen.y, weight * rows.trials
    is_binomial = rows.model.family == "binomial"
    return _plots.Outcomes(rows.fitted, events, trials, is_binomial, rows.are_fitted)
