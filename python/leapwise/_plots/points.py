"""A dot for each row, and the labels of a few that do not print over each other."""

import math
from collections.abc import Sequence

import numpy as np

from leapwise._plots.canvas import AS_TEXT, BLUE, GREY, Axes, shortened
from leapwise._support import Floats

# More points draw slowly and show no more, so a large table is sampled evenly down to the first
# number. Its most extreme rows, as many as the second number, are always drawn.
_MAX_POINTS, _EXTREME_ROWS = 20_000, 1000
_FONT = 8  # points
# The room that a label takes, in points. Both are generous, as the layout may yet shrink the axes.
_LINE, _LETTER = 1.5 * _FONT, 0.7 * _FONT


def dots(x: Floats, y: Floats, extremity: Floats, ax: Axes) -> None:
    worst = np.argsort(-extremity)
    step = max(math.ceil(len(x) / _MAX_POINTS), 1)
    shown = np.union1d(worst[:_EXTREME_ROWS], worst[::step])
    many = len(shown) > 2000
    style = {"markersize": 2.5 if many else 5, "alpha": 0.55, "mew": 0, "rasterized": many}
    ax.plot(x[shown], y[shown], "o", color=BLUE, **style)


def label_points(x: Floats, y: Floats, labels: Sequence[object], ax: Axes) -> None:
    """Each label goes towards the middle, and up or down from there until it is clear.

    Call it last, when the limits of the axes are settled.
    """
    ax.autoscale_view()
    to_points = 72 / ax.figure.dpi
    middle = ax.transAxes.transform((0.5, 0.5)) * to_points
    taken: list[tuple[float, float, float]] = []  # the left, right and height of each label
    for point, label in zip(zip(x, y, strict=True), labels, strict=True):
        text, at = shortened(str(label), 24), ax.transData.transform(point) * to_points
        across, up = np.where(at > middle, -1, 1).tolist()
        left, right = sorted([at[0], at[0] + across * (5 + _LETTER * len(text))])
        shift = 0.0
        while any(a < right and left < b and abs(at[1] + shift - h) < _LINE for a, b, h in taken):
            shift += up * _LINE / 2
        taken.append((left, right, at[1] + shift))
        leader = {"arrowstyle": "-", "color": GREY, "lw": 0.5, "shrinkA": 0, "shrinkB": 2}
        ax.annotate(
            text,
            point,
            (5 * across, shift),
            textcoords="offset points",
            ha="left" if across > 0 else "right",
            va="center",
            size=_FONT,
            arrowprops=leader | {"relpos": (across < 0, 0.5)} if shift else None,
            bbox={"color": "white", "alpha": 0.7, "pad": 0.5, "linewidth": 0},
            in_layout=False,
            **AS_TEXT,
        )


def trend(x: Floats, y: Floats) -> tuple[list[float], list[float]]:
    """The means of equal groups of rows, taken from left to right. Equal x stay together."""
    rows = np.flatnonzero(np.isfinite(y))
    count = min(len(rows) // 8, round(len(rows) ** (1 / 3)), 30)
    if count < 2:
        return [], []
    rows = rows[x[rows].argsort()]
    ends = x[rows].searchsorted(x[rows[np.arange(1, count) * len(rows) // count - 1]], "right")
    groups = [group for group in np.split(rows, ends) if len(group)]
    return [x[group].mean() for group in groups], [y[group].mean() for group in groups]
