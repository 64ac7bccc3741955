"""Plots with a row for each term, so that long names read across the page."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from leapwise._plots.canvas import (
    BLUE,
    GREY,
    MAX_NAMES,
    RED,
    Axes,
    grid,
    legend_above,
    named_rows,
    part_shown,
)
from leapwise._plots.focus import focus
from leapwise._support import counted


def inclusion(names: Sequence[str], shares: ArrayLike, ax: Axes, most: int = MAX_NAMES) -> Axes:
    """How often each term is chosen, from 0 to 1. Those that never are get no row."""
    shares = np.asarray(shares)
    order = np.argsort(-shares, kind="stable")[: min(np.count_nonzero(shares), most)]
    ax = named_rows(ax, [names[t] for t in order.tolist()])
    ax.barh(range(len(order)), shares[order], color=BLUE, height=0.75)
    ax.set_xlim(0, 1)
    grid(ax)
    some = part_shown(len(order), int(np.count_nonzero(shares)), "terms")
    never = int((shares == 0).sum())
    unused = f"\n{counted(never, 'term')} never chosen" * bool(never)
    ax.set_xlabel(f"share of models that hold the term{some}{unused}")
    return ax


def steps(moves: Sequence[str], values: ArrayLike, figure: str, ax: Axes) -> Axes:
    """A stepwise path. `moves` are like "start", "+ wt" and "- hp", with the value after each."""
    kept = np.arange(len(moves))[-MAX_NAMES:]
    values, rows = np.asarray(values)[kept], np.arange(len(kept))
    labels = [moves[i] for i in kept]
    ax = named_rows(ax, labels)
    ax.plot(values, rows, ".-", color=GREY, linewidth=1)
    for sign, marker, colour, action in (("+", "^", BLUE, "added"), ("-", "v", RED, "dropped")):
        at = [row for row, label in enumerate(labels) if label.startswith(sign)]
        if at:
            ax.plot(values[at], at, marker, color=colour, label=action)
    for row in np.flatnonzero(np.isneginf(values)):
        ax.text(0.02, row, "exact fit", va="center", transform=ax.get_yaxis_transform())
    if len(moves) > 1:
        legend_above(ax)
    grid(ax)
    ax.set_xlabel(f"{figure} after each step{part_shown(len(kept), len(moves), 'steps')}")
    focus(ax, rows, values, higher_is_better=bool(values[-1] > values[0]), across=True)
    return ax
