"""Plots with the model's size along the bottom."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from leapwise._plots.canvas import (
    BLUE,
    GREY,
    ORANGE,
    RED,
    SKY,
    Axes,
    axes,
    handed_back,
    panels,
    size_axis,
)
from leapwise._support import Bools, Floats, Ints

_LABELS = {"r2": "R²", "adj_r2": "adjusted R²", "cp": "Cp", "aicc": "AICc", "mbic": "mBIC"}
_RING = {"marker": "o", "markersize": 11, "fillstyle": "none", "linestyle": "", "mew": 1.8}


def label_of(figure: str) -> str:
    return _LABELS.get(figure, figure.upper() if figure.isalpha() else figure)


def criteria(
    sizes: Ints,
    first: Bools,
    values: Mapping[str, Floats],
    best: Mapping[str, int],
    max_size: int | None,
    ax: Axes,
) -> Axes:
    """A panel for each of `values`. `first` marks the best of each size, `best` the optima."""
    drawn = [axes(ax)] if len(values) == 1 else panels(ax, len(values))
    line = np.flatnonzero(first)[sizes[first].argsort()]
    for panel, (name, value) in zip(drawn, values.items(), strict=True):
        panel.plot(sizes[line], value[line], ".-", color=BLUE)
        if not first.all():
            panel.plot(sizes[~first], value[~first], "x", color=GREY, ms=3, label="runners-up")
            panel.legend()
        if name in best:
            size, least = sizes[best[name]], value[best[name]]
            if np.isfinite(least):
                panel.plot(size, least, color=RED, **_RING)
                limit = ", which is max_size" if size == max_size else ""
                panel.set_title(f"best: size {size}{limit}", fontsize="medium")
            else:
                panel.axvline(size, color=RED, linestyle="--")
                panel.set_title(f"exact fit: size {size}", fontsize="medium")
        if np.isnan(value).all():
            panel.text(0.5, 0.5, "undefined", ha="center", transform=panel.transAxes)
            panel.set(xticks=[], yticks=[])
        else:
            size_axis(panel)
        panel.set_ylabel(label_of(name))
    return handed_back(ax, drawn)


def bounds(sizes: Ints, rss: Floats, bound: Floats, proved: Bools, ax: Axes) -> Axes:
    """One entry for each size, in ascending order. RSS is NaN where there is no model yet."""
    ax = axes(ax)
    ax.plot(sizes, rss, color=BLUE, linewidth=0.8)
    if proved.any():
        ax.plot(sizes[proved], rss[proved], "o", color=BLUE, markersize=4, label="proved best")
    if not proved.all():
        at, found, least = sizes[~proved], rss[~proved], bound[~proved]
        ax.vlines(at, least, found, color=ORANGE, linewidth=1.2)
        ax.plot(at, found, "o", color=RED, mfc="white", markersize=4, label="best found, unproved")
        ax.plot(at, least, "^", color=ORANGE, markersize=4, label="lower bound")
        # The smallest sizes often have so large an RSS that it would flatten the gaps.
        low, high = least.min(), np.nanmax([*found, *least])
        if low < high and (rss > low + 3 * (high - low)).any():
            ax.set_ylim(top=low + 3 * (high - low))
            ax.set_ylim(bottom=min(low, np.nanmin(rss)) - 0.15 * (high - low))
    ax.set_ylabel("RSS")
    size_axis(ax)
    ax.legend()
    return ax


def validation(
    sizes: ArrayLike,
    mse: ArrayLike,
    se: ArrayLike,
    train_mse: ArrayLike,
    best_size: int,
    size_1se: int,
    ax: Axes,
) -> Axes:
    ax = axes(ax)
    sizes, mse, se = np.asarray(sizes), np.asarray(mse), np.asarray(se)
    ax.errorbar(sizes, mse, se, fmt=".-", color=BLUE, ecolor=SKY, label="validation ± 1 SE")
    ax.plot(sizes, train_mse, "--", color=GREY, label="training")
    best, simple = sizes == best_size, sizes == size_1se
    ax.axhline((mse + se)[best][0], color=ORANGE, linestyle=":", linewidth=1)
    ax.plot(best_size, mse[best], color=RED, label=f"least error: size {best_size}", **_RING)
    square = _RING | {"marker": "s", "markersize": 14, "color": ORANGE}
    ax.plot(size_1se, mse[simple], label=f"within 1 SE: size {size_1se}", **square)
    # Errors explode as the size nears the number of rows, which would flatten the rest.
    exact = np.nanmin(mse) <= 1e-12 * mse[0]  # its logarithm would be rounding noise
    if np.nanmax(mse) > 50 * np.nanmin(mse) and not exact:
        ax.set_yscale("log")
        ax.set_ylim(bottom=max(ax.get_ylim()[0], np.nanmin(mse) / 10))
    ax.set_ylabel("mean squared error")
    size_axis(ax)
    ax.legend()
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
    ax.legend()
    return ax
