"""Plots with the model's size along the bottom."""

import numpy as np
from numpy.typing import ArrayLike

from leapwise._plots.canvas import (
    BLUE,
    GREY,
    ORANGE,
    RED,
    RING,
    SKY,
    SQUARE,
    Axes,
    axes,
    legend_above,
    size_axis,
)
from leapwise._plots.focus import focus

_MOST_BARS = 40  # the error bars of more sizes would run together, so they make a band


def validation(
    sizes: ArrayLike,
    mse: ArrayLike,
    se: ArrayLike,
    train_mse: ArrayLike | None,
    best_size: int,
    size_1se: int,
    ax: Axes,
    label: str = "mean squared error",
) -> Axes:
    ax = axes(ax)
    sizes, mse, se = np.asarray(sizes), np.asarray(mse), np.asarray(se)
    if len(sizes) <= _MOST_BARS:
        ax.errorbar(sizes, mse, se, fmt=".-", color=BLUE, ecolor=SKY, label="validation ± 1 SE")
    else:
        ax.plot(sizes, mse, color=BLUE, label="validation ± 1 SE")
        ax.fill_between(sizes, mse - se, mse + se, color=SKY, alpha=0.35, linewidth=0)
    if train_mse is not None:
        ax.plot(sizes, train_mse, "--", color=GREY, label="training")
    best, simple = sizes == best_size, sizes == size_1se
    ax.axhline((mse + se)[best][0], color=ORANGE, linestyle=":", linewidth=1)
    ax.plot(best_size, mse[best], color=RED, label=f"least error: size {best_size}", **RING)
    ax.plot(size_1se, mse[simple], color=ORANGE, label=f"within 1 SE: size {size_1se}", **SQUARE)
    size_axis(ax)
    lowest = np.nanmin([*(mse - se)[best], *(mse if train_mse is None else np.asarray(train_mse))])
    focus(ax, sizes, mse, least_reach=2 * se[best][0], beyond=mse[best][0] - lowest)
    ax.set_ylabel(label, parse_math=False)
    legend_above(ax)
    return ax


def size_counts(chosen: ArrayLike, ax: Axes) -> Axes:
    """The histogram of the size chosen in each repeat."""
    ax = axes(ax)
    ax.bar(*np.unique(chosen, return_counts=True), color=BLUE)
    mean = np.asarray(chosen).mean()
    ax.axvline(mean, color=RED, linestyle="--", label=f"mean {mean:.2f}")
    ax.set_ylabel("repeats")
    ax.locator_params(axis="y", integer=True)
    size_axis(ax, "size chosen")
    legend_above(ax)
    return ax
