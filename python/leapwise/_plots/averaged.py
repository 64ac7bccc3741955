"""Plots of model averaging. Terms run down the page, the likeliest first."""

from collections.abc import Sequence

import numpy as np

from leapwise._plots.canvas import (
    BLUE,
    GREY,
    MAX_NAMES,
    ORANGE,
    RED,
    Axes,
    axes,
    grid,
    legend_above,
    named_rows,
    part_shown,
    size_axis,
)
from leapwise._plots.coefficients import intervals
from leapwise._support import Floats, Ints

MOST_AVERAGED = MAX_NAMES // 2  # of many terms, since most of them then have next to no weight
_VISIBLE = 1e-3  # terms, and sizes at either end, are left out below this share of the likeliest
_LEAST_OUTLINED = 0.004  # narrower models, as a share of the width, would be all outline


def _likeliest_first(inclusion: Floats) -> Ints:
    return np.argsort(-inclusion.round(12), kind="stable")[:MOST_AVERAGED]


def _visible(inclusion: Floats) -> Ints:
    order = _likeliest_first(inclusion)
    return order[: np.count_nonzero(inclusion > _VISIBLE * inclusion.max(initial=0))]


def probabilities(
    names: Sequence[str], inclusion: Floats, reach: Floats, meaning: str, ax: Axes
) -> Axes:
    """`reach` is how far each error bar goes to either side, and `meaning` says what that is."""
    order = _visible(inclusion)
    ax = named_rows(ax, [names[t] for t in order.tolist()])
    rows, values, reach = np.arange(len(order)), inclusion[order], reach[order]
    ax.barh(rows, values, color=BLUE, height=0.75)
    if reach.any():
        sides = np.minimum(reach, values), np.minimum(reach, 1 - values)
        style = {"fmt": "none", "ecolor": ORANGE, "capsize": 3, "elinewidth": 1.5}
        ax.errorbar(values, rows, xerr=sides, label=meaning, **style)
        legend_above(ax)
    ax.axvline(0.5, color=GREY, linestyle=":", linewidth=1)
    ax.set_xlim(0, 1)
    grid(ax)
    ax.set_xlabel(f"inclusion probability{part_shown(len(order), len(names), 'terms')}")
    return ax


def size_probabilities(shares: Floats, ax: Axes) -> Axes:
    """`shares` are those of the sizes from 0 on."""
    ax = axes(ax)
    visible = np.flatnonzero(shares >= _VISIBLE * shares.max())
    sizes = np.arange(visible[0], visible[-1] + 1)
    ax.bar(sizes, shares[sizes], color=BLUE)
    mean = shares @ np.arange(len(shares))
    ax.axvline(mean, color=RED, linestyle="--", label=f"mean {mean:.2f}")
    ax.set_xlim(sizes[0] - 1, sizes[-1] + 1)
    ax.set_ylabel("probability")
    size_axis(ax)
    legend_above(ax)
    return ax


def likeliest(
    names: Sequence[str], inclusion: Floats, signs: Floats, weights: Floats, ax: Axes
) -> Axes:
    """`signs` is models by terms: 0 if absent, 1 or -1 by the slope, and 2 for several slopes."""
    used = signs.any(axis=0)
    order = _likeliest_first(np.where(used, inclusion, -1))[: int(used.sum())]
    ax = named_rows(ax, [names[t] for t in order.tolist()], 7.0)
    is_weighed = bool(np.isfinite(weights).all())
    widths = weights if is_weighed else np.ones(len(weights))
    ends = widths.cumsum()
    kinds = (
        (1, BLUE, 0.8, "positive"),
        (-1, RED, 0.45, "negative"),
        (2, GREY, 0.8, "several slopes"),
    )
    for sign, colour, height, label in kinds:
        model, row = np.nonzero(signs[:, order] == sign)
        if len(model):
            left, low = (ends - widths)[model], row.astype(np.float64) - height / 2
            _rectangles(ax, left, ends[model], low, low + height, colour, label)
    outlined = ends[:-1][widths[:-1] > _LEAST_OUTLINED * ends[-1]]
    ax.vlines(outlined, -0.5, len(order) - 0.5, color="white", linewidth=0.6)
    ax.set_xlim(0, ends[-1])
    what = "cumulative probability of the" if is_weighed else "rank among the"
    some = part_shown(len(order), int(used.sum()), "terms")
    ax.set_xlabel(f"{what} {len(widths):,} likeliest models{some}")
    if len(order):
        legend_above(ax, 3)
    return ax


def _rectangles(
    ax: Axes, left: Floats, right: Floats, low: Floats, high: Floats, colour: str, label: str
) -> None:
    from matplotlib.collections import PolyCollection

    corners = np.stack([[left, low], [right, low], [right, high], [left, high]]).transpose(2, 0, 1)
    shapes = PolyCollection(list(corners), facecolors=colour, linewidths=0, label=label)
    shapes.set_antialiased(False)  # or seams would show between narrow models
    ax.add_collection(shapes, autolim=False)


def averaged_slopes(
    names: Sequence[str], inclusion: Floats, figures: Sequence[Floats], label: str, ax: Axes
) -> Axes:
    """`figures` are the slopes and the ends of their intervals, which are NaN where separated."""
    order = _visible(inclusion)
    label += f", with 95% interval{part_shown(len(order), len(names), 'columns')}"
    return intervals([names[j] for j in order.tolist()], [f[order] for f in figures], label, ax)
