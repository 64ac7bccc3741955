"""Plots with a row for each term, so that long names read across the page."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from leapwise._plots.by_size import label_of
from leapwise._plots.canvas import BLUE, GREY, MAX_NAMES, RED, Axes, named_rows
from leapwise._support import Bools, Floats

_MAX_MODELS = 100
_MAX_TICKS = 25


def term_map(
    names: Sequence[str], support: Bools, values: Floats, criterion: str, ax: Axes
) -> Axes:
    """Which terms each model holds. The models come best first."""
    count = len(support)
    support, values = support[:_MAX_MODELS], values[:_MAX_MODELS]
    held = support.sum(axis=0)
    used = np.flatnonzero(held)
    order = used[np.lexsort((-held[used], ~support[0, used]))][:MAX_NAMES]
    ax = named_rows(ax, [names[t] for t in order.tolist()], 5.5 + len(support) / 30)
    model, row = np.nonzero(support[:, order])
    corners = 0.44 * np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
    _cells(ax, np.column_stack([model, row])[:, None] + corners, np.where(model == 0, RED, BLUE))
    ticks = np.arange(0, len(support), -(-len(support) // _MAX_TICKS))
    decimals = 3 if "r2" in criterion else 1
    labels = [f"{values[i]:.{decimals if abs(values[i]) < 1e9 else 0}f}" for i in ticks]
    ax.set_xticks(ticks, labels, rotation=90, fontsize=8)
    ax.set_xlim(-0.5, len(support) - 0.5)
    shown = _shown(len(support), count, "models") + _shown(len(order), len(used), "terms")
    ax.set_xlabel(f"models by {label_of(criterion)}, best first{shown}")
    return ax


def _cells(ax: Axes, outlines: Floats, colours: ArrayLike) -> None:
    from matplotlib.collections import PolyCollection

    ax.add_collection(PolyCollection(list(outlines), facecolors=colours, linewidths=0))


def inclusion(names: Sequence[str], shares: ArrayLike, ax: Axes) -> Axes:
    """How often each term is chosen, from 0 to 1."""
    shares = np.asarray(shares)
    order = np.argsort(-shares, kind="stable")[:MAX_NAMES]
    ax = named_rows(ax, [names[t] for t in order.tolist()])
    ax.barh(range(len(order)), shares[order], color=BLUE, height=0.75)
    ax.set_xlim(0, 1)
    _grid(ax)
    ax.set_xlabel(f"share of models that hold the term{_shown(len(order), len(names), 'terms')}")
    return ax


def steps(moves: Sequence[str], values: ArrayLike, criterion: str, ax: Axes) -> Axes:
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
        ax.legend()
    _grid(ax)
    ax.set_xlabel(f"{label_of(criterion)} after each step{_shown(len(kept), len(moves), 'steps')}")
    return ax


def _grid(ax: Axes) -> None:
    ax.grid(color="#e5e5e5", linewidth=0.6)
    ax.set_axisbelow(True)


def _shown(count: int, total: int, noun: str) -> str:
    return f" ({count} of {total:,} {noun})" if count < total else ""
