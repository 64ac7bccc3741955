"""The map of the correlations among some columns."""

from collections.abc import Sequence

import numpy as np

from leapwise._plots.canvas import BLUE, RED, Axes, named_square
from leapwise._support import Floats

_MOST_NUMBERED = 13  # columns; the cells of more have no room for their numbers


def correlations(names: Sequence[str], matrix: Floats, label: str, ax: Axes) -> Axes:
    """The part below the diagonal, so the first column's correlations run down the left."""
    from matplotlib.colors import LinearSegmentedColormap

    ax, count = named_square(ax, names[1:], names[:-1]), len(names) - 1
    below = np.ma.masked_where(~np.tri(count, dtype=bool), matrix[1:, :-1])
    colours = LinearSegmentedColormap.from_list("correlation", [RED, "#f4f4f4", BLUE])
    edges = np.arange(count + 1) - 0.5
    mesh = ax.pcolormesh(edges, edges, below, cmap=colours, vmin=-1, vmax=1, ec="white", lw=0.8)
    numbered = count if len(names) <= _MOST_NUMBERED else 0
    for row, column in zip(*np.tril_indices(numbered), strict=True):
        value = below[row, column]
        text = f"{value:z.2f}".replace("0.", ".").replace("-", "\N{MINUS SIGN}")
        colour, size = "white" if abs(value) > 0.75 else "black", 7 if count > 8 else 9
        ax.text(column, row, text, ha="center", va="center", size=size, c=colour, in_layout=False)
    ax.spines[:].set_visible(False)
    if count > 1:  # the key goes in the empty corner
        key = ax.inset_axes((0.6, 0.93, 0.38, 0.035))
        ax.figure.colorbar(mesh, key, orientation="horizontal", ticks=[-1, 0, 1])
        key.set_title(label, size=8)
        key.tick_params(labelsize=8)
    else:
        ax.set_title(label, size="medium")
    return ax
