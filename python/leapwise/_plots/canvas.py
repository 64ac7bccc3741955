"""Axes, colours and labels that the plots share."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from leapwise._support import optional_module

# From Okabe and Ito's palette for the colour-blind. Shape or line style repeats every distinction.
BLUE, SKY, ORANGE, RED, GREY = "#0072B2", "#56B4E9", "#E69F00", "#D55E00", "#777777"

# Users' names stay text, whatever `$` and `\` they hold.
AS_TEXT = {"parse_math": False, "usetex": False}

RING = {"marker": "o", "markersize": 11, "fillstyle": "none", "linestyle": "", "mew": 1.8}
SQUARE = RING | {"marker": "s", "markersize": 14}  # large enough to go around a ring

DASHED = {"color": GREY, "linestyle": "--", "linewidth": 1}

MAX_NAMES = 120  # on one axis
_LONGEST_NAME = 44

Axes = Any  # matplotlib is optional, so its types cannot appear in signatures


def axes(ax: Axes, width: float = 6.4, height: float = 4.2) -> Axes:
    """The given axes, or those of a new figure of this size in inches."""
    return _given_or_new(ax, 1, width, height)[0]


def panels(ax: Axes, count: int, width: float, height: float) -> list[Axes]:
    """The given axes, or a new figure with this many. The size is that of one among several."""
    return [axes(ax)] if count == 1 else _given_or_new(ax, count, width, height)


def _given_or_new(ax: Axes, count: int, width: float, height: float) -> list[Axes]:
    kind = optional_module("matplotlib.axes", "plot").Axes
    if ax is not None:
        given = list(np.ravel(ax))
        if len(given) != count or not all(isinstance(one, kind) for one in given):
            raise TypeError(f"ax must be {count} matplotlib Axes, not {ax!r}")
        return given
    rows = 1 if count < 4 else 2
    columns = math.ceil(count / rows)
    figure = optional_module("matplotlib.pyplot", "plot").figure(
        figsize=(width * columns, height * rows), layout="constrained"
    )
    made = [figure.add_subplot(rows, columns, i + 1) for i in range(count)]
    for one in made:
        one.spines[["top", "right"]].set_visible(False)
    return made


def is_single(ax: Axes) -> bool:
    return ax is not None and np.ndim(ax) == 0


def handed_back(ax: Axes, drawn: list[Axes]) -> Axes:
    """What a plot of several panels returns: the axes as they were given, or else the new ones."""
    if ax is not None:
        return ax
    return drawn[0] if len(drawn) == 1 else np.array(drawn)


def named_rows(
    ax: Axes, names: Sequence[str], width: float = 5.0, inches_per_name: float = 0.17
) -> Axes:
    """Axes with a row for each name, from the top down, large enough for them if they are new."""
    labels = _distinctly_shortened(names)
    margin = 0.075 * max(map(len, labels), default=0)
    ax = axes(ax, width + margin, max(2.8, 1.3 + inches_per_name * len(labels)))
    points = 72 * ax.get_position().height * ax.figure.bbox.height / ax.figure.dpi
    size = min(9.0, points / max(len(labels), 1))
    ax.set_yticks(range(len(labels)), labels, fontsize=size, **AS_TEXT)
    ax.set_ylim(max(len(labels), 1) - 0.5, -0.5)
    ax.tick_params(axis="y", length=0)
    return ax


def named_square(ax: Axes, down: Sequence[str], across: Sequence[str]) -> Axes:
    """Axes with a row and a column for each of these names."""
    labels, side = _distinctly_shortened(across), max(2.6, 0.27 * len(down))
    margin = 0.6 + 0.07 * max(map(len, [*labels, *_distinctly_shortened(down)]), default=0)
    ax = named_rows(axes(ax, side + margin + 0.8, side + margin), down)
    size = ax.get_yticklabels()[0].get_fontsize() if len(down) else None
    slanted = {"rotation": 50, "ha": "right", "rotation_mode": "anchor"}
    ax.set_xticks(range(len(labels)), labels, fontsize=size, **slanted, **AS_TEXT)
    ax.tick_params(length=0)
    return ax


def legend_above(ax: Axes, columns: int = 2) -> None:
    """Where it can hide no point. Nothing is drawn if nothing has a label."""
    if ax.get_legend_handles_labels()[1]:
        spacing = {"borderaxespad": 0.3, "columnspacing": 1.2, "handletextpad": 0.5}
        place = {"loc": "lower right", "bbox_to_anchor": (1, 1), "ncols": columns}
        ax.legend(frameon=False, fontsize="small", **place, **spacing)


def grid(ax: Axes) -> None:
    ax.grid(color="#e5e5e5", linewidth=0.6)
    ax.set_axisbelow(True)


def size_axis(ax: Axes, label: str = "size") -> None:
    ax.set_xlabel(label)
    ax.locator_params(axis="x", integer=True, min_n_ticks=1, steps=[1, 2, 5, 10])


def cells(ax: Axes, x: ArrayLike, y: ArrayLike, colours: ArrayLike) -> None:
    """A square around each point, a little smaller than the unit so that neighbours stay apart."""
    from matplotlib.collections import PolyCollection

    corners = 0.44 * np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
    outlines = np.column_stack([x, y])[:, None] + corners
    ax.add_collection(PolyCollection(list(outlines), facecolors=colours, linewidths=0))


def part_shown(count: int, total: int, noun: str) -> str:
    """The end of an axis label, where only some of the things fit."""
    return f" ({count} of {total:,} {noun})" if count < total else ""


def shortened(name: str, most: int = _LONGEST_NAME) -> str:
    """Long names tend to differ at their ends, so the middle goes."""
    name, half = " ".join(name.split()), most // 2
    return name if len(name) <= most else f"{name[: half - 1]}…{name[-half:]}"


def shorten_names(ax: Axes, most: int) -> None:
    """Those of `named_rows` and `named_square`, for a figure that cannot grow to fit them."""
    from matplotlib.ticker import FixedLocator

    for axis in (ax.xaxis, ax.yaxis):
        if isinstance(axis.get_major_locator(), FixedLocator):
            names = [label.get_text() for label in axis.get_ticklabels()]
            axis.set_ticklabels(_distinctly_shortened(names, most))


def with_commas(ax: Axes) -> None:
    """Ticks such as 200,000, with no power of ten set apart from them."""
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(lambda value, _: _tick(value))


def _tick(value: float) -> str:
    """Four digits may be a year, so they get no comma."""
    text = f"{value:z,.10g}" if abs(value) >= 10_000 else f"{value:z.10g}"
    return text.replace("-", "\N{MINUS SIGN}")


def _distinctly_shortened(names: Sequence[str], most: int = _LONGEST_NAME) -> list[str]:
    labels = [shortened(name, most) for name in names]
    return labels if len(set(labels)) == len(set(names)) else list(names)
