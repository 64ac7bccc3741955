"""Plots of what changes from one resample to the next."""

from collections.abc import Sequence

import numpy as np

from leapwise._plots.canvas import (
    AS_TEXT,
    BLUE,
    GREY,
    MAX_NAMES,
    ORANGE,
    RED,
    RING,
    SKY,
    SQUARE,
    Axes,
    axes,
    legend_above,
    named_rows,
    named_square,
    part_shown,
    shortened,
    size_axis,
)
from leapwise._plots.focus import focus
from leapwise._support import Floats, Ints, optional_module

_MARKERS = "os^vDPX<>"
_NAMED_RIDGES, _NAMED_PATHS = 10, 12  # more would make a legend hide the lines


def ridge_validation(
    sizes: Ints,
    ridges: Floats,
    errors: Floats,
    se: Floats,
    best: int,
    simplest: int,
    label: str,
    ax: Axes,
) -> Axes:
    """A line for each ridge. The arrays have an entry for each pair of a size and a ridge."""
    ax, tried = axes(ax, 7.6), np.unique(ridges)
    colours = optional_module("matplotlib", "plot").colormaps["viridis"]
    named = set(np.linspace(0, len(tried) - 1, _NAMED_RIDGES).round().astype(int).tolist())
    for i, ridge in enumerate(tried):
        at, colour = ridges == ridge, colours(0.85 * i / max(len(tried) - 1, 1))
        style = {"marker": _MARKERS[i % len(_MARKERS)], "markersize": 3.5, "linewidth": 1.2}
        name = f"ridge {ridge:.3g}" if i in named else None
        ax.plot(sizes[at], errors[at], color=colour, label=name, **style)
    limit = errors[best] + se[best]
    ax.axhline(limit, color=ORANGE, linestyle=":", linewidth=1, label="least + 1 SE")
    marks = (best, "least error", RED, RING), (simplest, "within 1 SE", ORANGE, SQUARE)
    for row, what, colour, mark in marks:
        name = f"{what}:\nsize {sizes[row]}, ridge {ridges[row]:.3g}"
        ax.plot(sizes[row], errors[row], color=colour, label=name, **mark)
    size_axis(ax)
    focus(ax, sizes, errors, least_reach=2 * se[best])
    ax.set_ylabel(label, **AS_TEXT)
    _legend_beside(ax, *ax.get_legend_handles_labels())
    return ax


def split_errors(sizes: Ints, errors: Floats, se: float, final: int, label: str, ax: Axes) -> Axes:
    """The test error of each split against the size that a procedure picked in it."""
    ax, mean = axes(ax), errors.mean()
    if np.isfinite(se):
        ax.axhspan(mean - se, mean + se, color=SKY, alpha=0.25, linewidth=0, label="± 1 SE")
    ax.axhline(mean, color=BLUE, linewidth=1.2, label=f"mean {mean:,.6g}")
    ax.axvline(final, color=GREY, linestyle="--", linewidth=1, label=f"all rows: size {final}")
    ax.plot(sizes, errors, "o", color=BLUE, alpha=0.6, markeredgewidth=0, label="one split")
    ax.set_xlim(min(sizes.min(), final) - 0.6, max(sizes.max(), final) + 0.6)
    ax.set_ylabel(label, **AS_TEXT)
    size_axis(ax, "size picked")
    legend_above(ax)
    return ax


def slope_spread(
    names: Sequence[str], slopes: Floats, shares: Floats, total: int, ax: Axes
) -> Axes:
    """`slopes` are resamples by columns, and `shares` how often each column is in the model."""
    ax, rows = named_rows(ax, names, 5.6, 0.2), np.arange(len(names))
    low, lower, middle, upper, high = np.quantile(slopes, [0.025, 0.25, 0.5, 0.75, 0.975], axis=0)
    ax.axvline(0, color=GREY, linewidth=0.8)
    ax.hlines(rows, low, high, color=SKY, linewidth=1.5, label="95% of resamples")
    ax.hlines(rows, lower, upper, color=BLUE, linewidth=4.5, label="50%")
    ax.plot(middle, rows, "o", color="white", markeredgecolor="black", markersize=5, label="median")
    right = ax.secondary_yaxis("right")
    points = ax.get_yticklabels()[0].get_fontsize() if len(names) else None
    right.set_yticks(rows, [f"{share:.0%}" for share in shares], fontsize=points)
    right.tick_params(length=0)
    right.spines["right"].set_visible(False)
    right.set_ylabel("inclusion")
    some = part_shown(len(names), total, "columns")
    ax.set_xlabel(f"standardised slope, with 0 where the term is out{some}")
    legend_above(ax, 3)
    return ax


def pair_shares(names: Sequence[str], shares: Floats, total: int, ax: Axes) -> Axes:
    """How often each pair of terms is chosen together."""
    ax, edges = named_square(ax, names, names), np.arange(len(names) + 1) - 0.5
    mesh = ax.pcolormesh(edges, edges, shares, cmap="Blues", vmin=0, vmax=1)
    some = part_shown(len(names), total, "terms")
    ax.figure.colorbar(mesh, ax=ax, label=f"share of models that hold both{some}")
    return ax


def stability_paths(
    sizes: Ints, names: Sequence[str], paths: Floats, threshold: float, ax: Axes
) -> Axes:
    """Each term's inclusion against the size. `paths` are sizes by terms."""
    from matplotlib.collections import LineCollection

    ax, order = axes(ax, 7.2), np.argsort(-paths[-1], kind="stable")
    stable = order[paths[-1, order] >= threshold]
    others = paths[:, order[len(stable) :]]
    lines = [np.column_stack([sizes, path]) for path in others.T[others.any(axis=0)]]
    ax.add_collection(LineCollection(lines, colors="#bbbbbb", linewidths=0.8, label="other terms"))
    named = []
    for i, term in enumerate(stable.tolist()):
        style = {"marker": _MARKERS[i % len(_MARKERS)], "markersize": 4}
        (line,) = ax.plot(sizes, paths[:, term], color=(BLUE, RED, ORANGE, SKY)[i % 4], **style)
        named.append((line, shortened(names[term], 30)))
    ax.axhline(threshold, color="black", linestyle="--", linewidth=1, label=_threshold(threshold))
    handles, labels = ax.get_legend_handles_labels()
    entries = [*named[:_NAMED_PATHS], *zip(handles, labels, strict=True)]
    ax.set_xlim(sizes[0] - 0.2, sizes[-1] + 0.2)
    ax.set_ylim(0, 1.03)
    ax.set_ylabel("share of half samples that select the term")
    size_axis(ax)
    _legend_beside(ax, *zip(*entries, strict=True))
    return ax


def stable_terms(names: Sequence[str], shares: Floats, threshold: float, ax: Axes) -> Axes:
    """The inclusion of the terms that some half sample selected, beside the threshold."""
    order = np.argsort(-shares, kind="stable")[: min(np.count_nonzero(shares), MAX_NAMES // 3)]
    ax = named_rows(ax, [names[t] for t in order.tolist()])
    colours = np.where(shares[order] >= threshold, BLUE, "#bbbbbb").tolist()
    ax.barh(range(len(order)), shares[order], color=colours, height=0.75)
    ax.axvline(threshold, color="black", linestyle="--", linewidth=1, label=_threshold(threshold))
    ax.set_xlim(0, 1)
    some = part_shown(len(order), len(names), "terms")
    ax.set_xlabel(f"share of half samples that select the term{some}")
    legend_above(ax)
    return ax


def _threshold(threshold: float) -> str:
    return f"threshold {threshold:.3g}"


def _legend_beside(ax: Axes, handles: Sequence[object], labels: Sequence[object]) -> None:
    # Some versions of matplotlib drop an entry whose label starts with "_", so labels come later.
    place = {"loc": "upper left", "bbox_to_anchor": (1, 1)}
    legend = ax.legend(handles, [" "] * len(labels), frameon=False, fontsize=9, **place)
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set(text=label, **AS_TEXT)
