"""The four classical plots of a model's residuals."""

from collections.abc import Mapping, Sequence

import numpy as np

from leapwise._plots.canvas import AS_TEXT, BLUE, GREY, RED, Axes, axes, handed_back, panels
from leapwise._support import Floats

RESIDUAL_KINDS = ("residuals", "qq", "scale", "leverage")

_NAMED_ROWS = 3
_MAX_POINTS = 20_000  # beyond this, the most extreme rows and an even sample of the rest


def residuals(
    table: Mapping[str, Floats], labels: Sequence[object], kinds: Sequence[str], ax: Axes
) -> Axes:
    """`table` holds the columns of `Model.diagnostics`, and `labels` name its rows."""
    drawn = [axes(ax)] if len(kinds) == 1 else panels(ax, len(kinds), 4.4, 3.4)
    for panel, kind in zip(drawn, kinds, strict=True):
        x, y, x_label, y_label = _coordinates(table, kind)
        extremity = table["cooks_distance" if kind == "leverage" else "standardized"]
        worst = np.argsort(-np.abs(extremity))
        shown = np.union1d(worst[:1000], worst[:: -(-len(x) // _MAX_POINTS)])
        many = len(shown) > 2000
        dots = {"markersize": 2 if many else 5, "alpha": 0.6, "mew": 0, "rasterized": many}
        panel.plot(x[shown], y[shown], "o", color=BLUE, **dots)
        if kind == "qq":
            panel.axline((0, 0), slope=1, color=GREY, linestyle="--", linewidth=1)
        elif kind != "scale":
            panel.axhline(0, color=GREY, linestyle="--", linewidth=1)
        if kind in ("residuals", "scale"):
            panel.plot(*_trend(x, y), color=RED, linewidth=1.5)
        for row in worst[:_NAMED_ROWS][np.isfinite(extremity[worst[:_NAMED_ROWS]])]:
            side = -1 if x[row] > (np.nanmin(x) + np.nanmax(x)) / 2 else 1  # towards the middle
            place = {"textcoords": "offset points", "ha": "left" if side > 0 else "right"}
            text = str(labels[row])[:24]
            panel.annotate(text, (x[row], y[row]), (4 * side, -2), size=8, **place, **AS_TEXT)
        panel.set(xlabel=x_label, ylabel=y_label)
    return handed_back(ax, drawn)


def _coordinates(table: Mapping[str, Floats], kind: str) -> tuple[Floats, Floats, str, str]:
    standardized = table["standardized"]
    if kind == "residuals":
        return table["fitted"], table["residual"], "fitted value", "residual"
    if kind == "scale":
        spread = np.sqrt(np.abs(standardized))
        return table["fitted"], spread, "fitted value", "√|standardized residual|"
    if kind == "leverage":
        return table["leverage"], standardized, "leverage", "standardized residual"
    from scipy.special import ndtri

    ranks = standardized.argsort().argsort()  # NaN ranks last, and so gets no quantile
    quantiles = ndtri((ranks + 0.5) / max(np.isfinite(standardized).sum(), 0.1))
    return quantiles, standardized, "normal quantile", "standardized residual"


def _trend(x: Floats, y: Floats) -> tuple[list[float], list[float]]:
    """The means of equal groups of rows, taken from left to right."""
    rows = np.flatnonzero(np.isfinite(y))
    count = min(len(rows) // 8, round(len(rows) ** (1 / 3)), 30)
    groups = np.array_split(rows[x[rows].argsort()], count) if count > 1 else []
    return [x[group].mean() for group in groups], [y[group].mean() for group in groups]
