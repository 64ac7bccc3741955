"""A scale on which the choice of a size can be seen.

The smallest models are often so much worse than the rest that a scale which held them would leave
the curve flat around its optimum.
"""

import numpy as np
from numpy.typing import ArrayLike

from leapwise._plots.canvas import GREY, Axes

# The scale reaches this multiple of the distance from the optimum within which this share of the
# points lie. Higher values would leave fewer points off the scale, and the rest flatter.
_REACH, _SHARE = 1.5, 0.7
_FEWEST_POINTS = 4
_MARGIN = 0.08
_ARROWHEADS = ((("^", "▲"), ("v", "▼")), ((">", "►"), ("<", "◄")))  # as markers, and in text


def focus(
    ax: Axes,
    places: ArrayLike,
    values: ArrayLike,
    *,
    higher_is_better: bool = False,
    least_reach: float = 0.0,
    beyond: float = 0.0,
    across: bool = False,
) -> None:
    """Leave the far worse values off the scale, each marked by an arrowhead at the edge.

    The scale covers at least `least_reach` on the worse side of the optimum, and up to `beyond` on
    its better side. The values run up the plot, or else `across` it. Call this after labelling
    the horizontal axis, to whose label it adds.
    """
    sign = -1 if higher_is_better else 1
    places, losses = np.asarray(places), sign * np.asarray(values, dtype=np.float64)
    places, losses = places[np.isfinite(losses)], losses[np.isfinite(losses)]
    if len(losses) < _FEWEST_POINTS:
        return
    best = losses.min()
    reach = float(np.fmax(_REACH * np.quantile(losses - best, _SHARE), least_reach))
    # Among exact fits the distances are rounding noise.
    if not 1e-9 * np.abs(losses).max() < _REACH * reach < losses.max() - best:
        return
    worst = best + (1 + _MARGIN) * reach
    better = min(float(np.fmax(beyond, 0)), reach / 2) + _MARGIN * reach
    (ax.set_xlim if across else ax.set_ylim)(sorted([sign * (best - better), sign * worst]))
    off = np.unique(places[losses > worst])
    edge = np.full(len(off), float(not higher_is_better))
    marker, symbol = _ARROWHEADS[across][higher_is_better]
    ax.scatter(
        *((edge, off) if across else (off, edge)),
        s=22,
        c=GREY,
        marker=marker,
        linewidths=0,
        transform=ax.get_yaxis_transform() if across else ax.get_xaxis_transform(),
        clip_on=False,
    )
    ax.set_xlabel(f"{ax.get_xlabel()}   ({symbol} off the scale)")
