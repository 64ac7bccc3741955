"""The plots of a model's residuals. A new kind takes a function here and an entry in `KINDS`."""

from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from leapwise._plots.canvas import (
    DASHED,
    ORANGE,
    RED,
    Axes,
    handed_back,
    is_single,
    legend_above,
    panels,
)
from leapwise._plots.outcomes import Outcomes, calibration, roc
from leapwise._plots.points import dots, label_points, trend
from leapwise._support import Floats, counted, one_of

if TYPE_CHECKING:
    import pandas as pd

_NAMED_ROWS = 3
_CONTOURS = {0.5: ":", 1: "-."}  # Cook's distances, with the style of each line


class Diagnosed(NamedTuple):
    table: "pd.DataFrame"  # that of `Model.diagnostics`
    parameters: float  # by which Cook's distance is divided

    def column(self, name: str) -> Floats:
        return np.asarray(self.table[name], dtype=np.float64)


def residuals(
    table: "pd.DataFrame",
    kind: str | None,
    ax: Axes,
    parameters: float,
    outcomes: Outcomes | None = None,
) -> Axes:
    """One kind, or by default four. A model with a family has `outcomes` too."""
    draw = {name: partial(each, Diagnosed(table, parameters)) for name, each in KINDS.items()}
    kinds = list(draw)
    if outcomes is not None:
        draw["calibration"] = partial(calibration, outcomes)
        kinds = ["residuals", "qq", "leverage", "calibration"]
        if outcomes.is_binomial:  # whose residuals are far from normal even if the model is true
            draw["roc"] = partial(roc, outcomes)
            kinds = ["calibration", "roc", "residuals", "leverage"]
    if kind is not None or is_single(ax):
        kinds = [one_of("kind", kind or kinds[0], draw)]
    drawn = panels(ax, len(kinds), 4.4, 3.4)
    for panel, name in zip(drawn, kinds, strict=True):
        draw[name](panel)
    return handed_back(ax, drawn)


def _against_fitted(rows: Diagnosed, ax: Axes) -> None:
    x, y = rows.column("fitted"), rows.column("residual")
    _scatter(rows, x, y, ax)
    ax.axhline(0, **DASHED)
    ax.plot(*trend(x, y), color=RED, linewidth=1.5)
    ax.set(xlabel="fitted value", ylabel="deviance " * ("link" in rows.table) + "residual")
    _name_extremes(rows, x, y, "standardized", ax)


def _normal_quantiles(rows: Diagnosed, ax: Axes) -> None:
    from scipy.special import ndtri

    y = rows.column("standardized")
    ranks = y.argsort().argsort()  # NaN ranks last, and so gets no quantile
    x = ndtri((ranks + 0.5) / max(np.isfinite(y).sum(), 0.1))
    _scatter(rows, x, y, ax)
    ax.axline((0, 0), slope=1, **DASHED)
    ax.set(xlabel="normal quantile", ylabel="standardized residual")
    _name_extremes(rows, x, y, "standardized", ax)


def _spread(rows: Diagnosed, ax: Axes) -> None:
    x, y = rows.column("fitted"), np.sqrt(np.abs(rows.column("standardized")))
    _scatter(rows, x, y, ax)
    ax.plot(*trend(x, y), color=RED, linewidth=1.5)
    ax.set(xlabel="fitted value", ylabel="√|standardized residual|")
    _name_extremes(rows, x, y, "standardized", ax)


def _leverage(rows: Diagnosed, ax: Axes) -> None:
    """Cook's distance is r² h / (1 - h) over the parameters, where a family's r is Pearson's."""
    x, y = rows.column("leverage"), rows.column("standardized")
    if has_family := "pearson" in rows.table:
        squares = rows.column("cooks_distance") * rows.parameters * (1 - x)
        y = np.sign(y) * np.sqrt(squares / np.where(x > 0, x, np.nan))
    _scatter(rows, x, y, ax, "cooks_distance")
    ax.axhline(0, **DASHED)
    ax.set(xlim=(0, ax.get_xlim()[1]), ylim=ax.get_ylim())
    h = np.linspace(0, min(ax.get_xlim()[1], 1), 101)[1:]
    for distance, style in _CONTOURS.items():
        r = np.sqrt(distance * rows.parameters * (1 - h) / h)
        is_in_view = r[-1] < np.abs(ax.get_ylim()).max()
        label = f"Cook's distance {distance:g}" + " (off scale)" * (not is_in_view)
        both_sides = np.r_[h, np.nan, h], np.r_[r, np.nan, -r]
        ax.plot(*both_sides, style, color=RED, linewidth=1, label=label)
    ax.locator_params(axis="x", nbins=5)
    ax.set(xlabel="leverage", ylabel=f"standardized {'Pearson ' * has_family}residual")
    _name_extremes(rows, x, y, "cooks_distance", ax)


KINDS = {
    "residuals": _against_fitted,
    "qq": _normal_quantiles,
    "scale": _spread,
    "leverage": _leverage,
}


def _scatter(
    rows: Diagnosed, x: Floats, y: Floats, ax: Axes, extremity: str = "standardized"
) -> None:
    """A row of leverage 1 is fitted exactly whatever its response, so it is marked, at 0."""
    dots(x, y, np.abs(rows.column(extremity)), ax)
    if count := int((alone := rows.column("leverage") == 1).sum()):
        style = {"color": ORANGE, "markeredgecolor": "black", "mew": 0.6, "markersize": 5}
        label = f"leverage 1: {counted(count, 'row')}"
        ax.plot(np.nan_to_num(x[alone]), np.zeros(count), "D", label=label, zorder=3, **style)


def _name_extremes(rows: Diagnosed, x: Floats, y: Floats, extremity: str, ax: Axes) -> None:
    """The legend, and the labels of the rows whose `extremity` is furthest from 0."""
    distance = np.abs(rows.column(extremity))
    named = np.argsort(-distance)[:_NAMED_ROWS]
    named = named[np.isfinite(distance[named] + y[named])]
    if extremity == "cooks_distance":  # no row has more influence than those of leverage 1
        named = np.append(named, np.flatnonzero(rows.column("leverage") == 1)[:_NAMED_ROWS])
    legend_above(ax)
    label_points(x[named], np.nan_to_num(y[named]), rows.table.index[named].tolist(), ax)
