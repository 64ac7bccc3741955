"""Estimates with their intervals, a row for each."""

from collections.abc import Sequence

import numpy as np

from leapwise._plots.canvas import AS_TEXT, BLUE, GREY, Axes, grid, named_rows
from leapwise._support import Floats

_LARGEST_LOG_RATIO = 20.0  # the axis ends there, as a wider one could not be labelled


def intervals(
    names: Sequence[str], figures: Sequence[Floats], label: str, ax: Axes, as_ratios: bool = False
) -> Axes:
    """`figures` are the estimates, which are NaN where separated, and the ends of the intervals.

    With `as_ratios` they are logarithms, and the axis shows what they are the logarithms of.
    """
    ax, rows, values = named_rows(ax, names, 5.0, 0.2), np.arange(len(names)), np.array(figures)
    if as_ratios:
        values = np.exp(values.clip(-_LARGEST_LOG_RATIO, _LARGEST_LOG_RATIO))
        _ratio_axis(ax, values)
    estimate, lower, upper = values
    ax.axvline(int(as_ratios), color=GREY, linewidth=1)
    ax.hlines(rows, lower, upper, color=BLUE, linewidth=1.5)
    ax.plot(estimate, rows, "o", color=BLUE, markersize=4.5)
    for row in np.flatnonzero(np.isnan(estimate)).tolist():
        ax.text(int(as_ratios), row, " separated", color=GREY, size="small", va="center")
    grid(ax)
    ax.set_xlabel(label, **AS_TEXT)
    return ax


def _ratio_axis(ax: Axes, ratios: Floats) -> None:
    """A logarithmic axis, with a few round numbers on it whether it spans little or much."""
    from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator, StrMethodFormatter

    span = np.nanmax(ratios, initial=1) / np.nanmin(ratios, initial=1)
    ax.set_xscale("log")
    ax.xaxis.set_minor_locator(NullLocator())
    ax.xaxis.set_major_formatter(StrMethodFormatter("\N{MULTIPLICATION SIGN}{x:g}"))
    if span < 6:
        ax.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    elif span < 100:
        ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5), numticks=9))
    else:
        ax.xaxis.set_major_locator(LogLocator(numticks=5))
