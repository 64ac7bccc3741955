"""The comparison of methods."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from leapwise._plots.canvas import BLUE, RED, SKY, Axes, legend_above, named_rows


def comparison(names: Sequence[str], errors: ArrayLike, ax: Axes) -> Axes:
    """`errors` holds splits by methods. The method of least mean error comes first."""
    errors = np.asarray(errors, dtype=np.float64)
    means = errors.mean(axis=0)
    order, rows = means.argsort(kind="stable"), np.arange(len(names))
    ax = named_rows(ax, [names[i] for i in order], 6.0, inches_per_name=0.4)
    if len(errors) > 1:
        for row, method in enumerate(order):
            least, low, median, high, most = np.quantile(errors[:, method], [0, 0.25, 0.5, 0.75, 1])
            labels = ("range", "quartiles", "median") if row == 0 else (None,) * 3
            ax.plot([least, most], [row, row], color=SKY, linewidth=1, label=labels[0])
            ax.fill_between([low, high], row - 0.25, row + 0.25, color=SKY, label=labels[1])
            ax.plot(median, row, "|", color=BLUE, markersize=14, mew=2, label=labels[2])
    ax.plot(means[order], rows, "D", color=RED, markersize=5, label="mean")
    if errors.max() > 50 * errors.min() > 0:
        ax.set_xscale("log")
    splits = f" in {len(errors):,} splits" if len(errors) > 1 else ""
    ax.set_xlabel(f"test mean squared error{splits}")
    if len(errors) > 1:
        legend_above(ax, 4)
    return ax
