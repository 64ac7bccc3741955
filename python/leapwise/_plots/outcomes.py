"""Plots of a model's predictions against what happened."""

from typing import NamedTuple

import numpy as np

from leapwise._plots.canvas import (
    AS_TEXT,
    BLUE,
    DASHED,
    RED,
    Axes,
    axes,
    legend_above,
    shortened,
    with_commas,
)
from leapwise._plots.points import dots
from leapwise._support import Floats, area_under_roc, counted, roc_curve

_GROUPS = 10  # more would show finer faults of calibration, each with a wider bar
_Z = 1.96  # the normal quantile of a 95% interval


class Outcomes(NamedTuple):
    """By row. The last two arrays are multiplied by the rows' weights, over the dispersion."""

    fitted: Floats  # the probability or the mean count
    events: Floats
    trials: Floats
    is_binomial: bool
    are_fitted: bool  # these are the rows of the fit, which flatter a model


def predicted(observed: Floats, predictions: Floats, response: str, label: str, ax: Axes) -> Axes:
    """Both axes have one scale, so a perfect model would lie on the diagonal."""
    ax, known = axes(ax, 4.8, 4.5), np.isfinite(predictions)
    observed, predictions = observed[known], predictions[known]
    if known.any():
        # One wild prediction would squeeze all the other rows into a corner.
        low, high = observed.min(), observed.max()
        near = predictions.clip(low - (high - low) / 2, high + (high - low) / 2)
        off = near != predictions
        dots(near[~off], observed[~off], np.abs(observed - near)[~off], ax)
        if off.any():
            wild = f"{counted(int(off.sum()), 'prediction')} off the scale"
            ax.plot(near[off], observed[off], "X", color=RED, label=wild)
            legend_above(ax)
        ends = [min(low, near.min()), max(high, near.max())]
        ax.plot(ends, ends, **DASHED)
    ax.locator_params(nbins=5)
    with_commas(ax)
    ax.set_xlabel(label)
    ax.set_ylabel(f"observed {shortened(response)}", **AS_TEXT)
    return ax


def calibration(outcomes: Outcomes, ax: Axes) -> None:
    """The rows in groups of equal weight by their predictions, each with its score interval."""
    fitted, events, trials, is_binomial, _ = outcomes
    value = np.unique(fitted, return_inverse=True)[1]  # equal predictions stay in one group
    weight = np.bincount(value, trials)
    group = ((weight.cumsum() - weight / 2) / weight.sum() * _GROUPS).astype(np.int64)[value]
    sums = np.array([np.bincount(group, each) for each in (trials, fitted * trials, events)])
    sums = sums[:, sums[0] > 0]
    n, (expected, seen) = sums[0], sums[1:] / sums[0]
    # Wilson's interval for a share, and its like for a mean count.
    pull = _Z**2 / n
    variance = seen * (1 - seen).clip(0) if is_binomial else seen
    ends = seen + pull / 2 + np.outer([-1, 1], np.sqrt(pull * variance + pull**2 / 4))
    ax.axline((0, 0), slope=1, **DASHED)
    ax.vlines(expected, *(ends / (1 + pull * is_binomial)), color=BLUE, linewidth=1)
    ax.plot(expected, seen, "o-", color=BLUE, markersize=4)
    if is_binomial:
        ax.set(xlabel="predicted probability", ylabel="share of events, with 95% interval")
    else:
        ax.set(xlabel="predicted count", ylabel="mean count, with 95% interval")


def roc(outcomes: Outcomes, ax: Axes) -> None:
    classes = outcomes.fitted, outcomes.events, outcomes.trials - outcomes.events
    if np.isnan(area := area_under_roc(*classes)):
        raise ValueError("these rows hold only one class, so they have no ROC curve")
    ax.plot([0, 1], [0, 1], **DASHED)
    label = f"AUC {area:.3f}" + ", on the rows of the fit" * outcomes.are_fitted
    ax.plot(*roc_curve(*classes), color=BLUE, label=label)
    ax.set(xlabel="false positive rate", ylabel="true positive rate")
    ax.legend(loc="lower right")
