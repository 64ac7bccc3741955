"""The plots of a search's models. A new kind takes a function here and an entry in `PLOTS`."""

from typing import TYPE_CHECKING

import numpy as np

from leapwise import _plots
from leapwise._plots import BLUE, DASHED, GREY, MAX_NAMES, ORANGE, RED, RING, Axes
from leapwise._problem import Problem, r_squared, rss_unit, standing
from leapwise._results.model_plots import plot_correlations
from leapwise._results.notes import at_limit, loss_label
from leapwise._results.subsets_table import marked_criteria, places, shown_criteria
from leapwise._results.winners import deciding_criterion, losses, winning_rows
from leapwise._support import Floats

if TYPE_CHECKING:
    from leapwise._results.subsets import Subsets

_WITH_RIDGE = {"objective": "objective", "rss": "RSS", "r2": "R²", "edf": "effective df"}
_WITH_FAMILY = {"deviance": "deviance", "explained": "share of the deviance explained"}
_FIGURES = _WITH_RIDGE | _WITH_FAMILY
_MAX_MODELS = 100  # in a map; more would leave each too narrow to see
_MAX_TICKS = 20
_MAX_DOTS = 60  # on a line; more would run together


def panel_names(problem: Problem) -> tuple[str, ...]:
    """Of the default plot, which has an even number of them."""
    figures = (
        _WITH_RIDGE if problem.ridge else _WITH_FAMILY if problem.likelihood else ("rss", "r2")
    )
    return *figures, *shown_criteria(problem)


def _criteria(found: "Subsets", criterion: str | float | None, ax: Axes) -> Axes:
    """A panel for each figure against size, with a ring around its winner.

    Models that one criterion ranked get that criterion's panel alone.
    """
    is_several = found.ranked_by is None if ax is None else not _plots.is_single(ax)
    everything = criterion is None and is_several
    wanted = panel_names(found.problem) if everything else (criterion,)
    drawn = _plots.panels(ax, len(wanted), 3.8, 3.1)
    for panel, name in zip(drawn, wanted, strict=True):
        if isinstance(name, str) and name in _FIGURES:
            _against_size(found, _figure(found, name), _FIGURES[name], panel)
            continue
        rule = deciding_criterion(found, name)
        values = rule.value(found.sizes, losses(found, rule))
        values = np.where(rule.competes(found.sizes), values, np.nan)
        _against_size(found, values, rule.definition.label, panel)
        if found.ranked_by is None:
            first = places(found.sizes) == 1
            like_r2 = rule.definition.like_r2
            _plots.focus(panel, found.sizes[first], values[first], higher_is_better=like_r2)
        if rule.name == "cp" and np.isfinite(values).any():
            _unbiased_cp(found, panel)
        if name in marked_criteria(found.problem) or not everything:
            for row in winning_rows(found, [rule]).values():
                _mark_winner(found, int(found.sizes[row]), values[row], panel)
        if panel.get_legend_handles_labels()[1]:
            panel.legend(fontsize="small", frameon=False)
    return _plots.handed_back(ax, drawn)


def _unbiased_cp(found: "Subsets", ax: Axes) -> None:
    """A model that lacks no needed term has a Cp near p, its number of coefficients."""
    sizes = np.array([found.sizes.min(), found.sizes.max()])
    ax.plot(sizes, sizes + found.problem.triangle.intercept, label="Cp = p", **DASHED)


def _figure(found: "Subsets", name: str) -> Floats:
    if name in ("r2", "explained"):
        return r_squared(found.problem, found.rss if name == "r2" else found.deviance)
    return np.asarray(getattr(found, name))


def _against_size(found: "Subsets", values: Floats, label: str, ax: Axes) -> None:
    sizes, first = found.sizes, places(found.sizes) == 1
    line = np.flatnonzero(first)[sizes[first].argsort()]
    ax.plot(sizes[line], values[line], ".-" if len(line) <= _MAX_DOTS else "-", color=BLUE)
    if not first.all():
        ax.plot(sizes[~first], values[~first], "x", color=GREY, ms=3, label="runners-up")
    if np.isnan(values).all():
        ax.text(0.5, 0.5, "undefined", ha="center", transform=ax.transAxes)
        ax.set(xticks=[], yticks=[])
    else:
        _plots.size_axis(ax)
        if np.ptp(sizes) < 2:
            ax.set_xlim(sizes.min() - 0.5, sizes.max() + 0.5)
    ax.set_ylabel(label)


def _mark_winner(found: "Subsets", size: int, value: float, ax: Axes) -> None:
    if np.isfinite(value):
        ax.plot(size, value, color=RED, **RING)
        limit = ", the largest allowed" if at_limit(found.problem, size) else ""
        ax.set_title(f"best: size {size}{limit}", fontsize="medium")
    else:
        ax.axvline(size, color=RED, linestyle="--")
        ax.set_title(f"exact fit: size {size}", fontsize="medium")


def _map(found: "Subsets", criterion: str | float | None, ax: Axes) -> Axes:
    """Which terms each model holds, with the best model first."""
    if isinstance(criterion, str) and criterion in _FIGURES:
        label, like_r2 = _FIGURES[criterion], criterion in ("r2", "explained")
        values, scores = (
            _figure(found, criterion),
            _figure(found, "deviance" if like_r2 else criterion),
        )
    else:
        rule = deciding_criterion(found, criterion)
        rule.require_variance()
        label, like_r2 = rule.definition.label, rule.definition.like_r2
        scored = losses(found, rule)
        values, scores = rule.value(found.sizes, scored), standing(found.sizes, scored, rule)
    models = np.lexsort((found.sizes, scores))[:_MAX_MODELS]
    support = found.support[models]
    held = support.sum(axis=0)
    used = np.flatnonzero(held)
    terms = used[np.lexsort((-held[used], ~support[0, used]))][:MAX_NAMES]
    names = [found.problem.terms.names[term] for term in terms.tolist()]
    ax = _plots.named_rows(ax, names, 5.5 + len(models) / 30)
    x, y = np.nonzero(support[:, terms])
    _plots.cells(ax, x, y, np.where(x == 0, RED, BLUE))
    ticks = np.arange(0, len(models), -(-len(models) // _MAX_TICKS))
    decimals = 3 if like_r2 else 1
    texts = [f"{v:.{decimals if abs(v) < 1e9 else 0}f}" for v in values[models[ticks]]]
    if label == "GCV":  # it has the units of the response, and may be tiny
        texts = [f"{v:.4g}" for v in values[models[ticks]]]
    ax.set_xticks(ticks, texts, rotation=90, fontsize=8)
    ax.set_xlim(-0.5, len(models) - 0.5)
    some_models = _plots.part_shown(len(models), len(found), "models")
    some_terms = _plots.part_shown(len(terms), len(used), "terms")
    ax.set_xlabel(f"models by {label}, best first{some_models}{some_terms}")
    return ax


def _bounds(found: "Subsets", criterion: str | float | None, ax: Axes) -> Axes:
    """Each size's objective, which is NaN where there is no model yet, above its lower bound."""
    selection, unit = found.selection, rss_unit(found.problem)
    by_size = {size: (np.nan, bound * unit, False) for size, bound in found.open_sizes.items()}
    for row in np.flatnonzero(places(found.sizes) == 1):
        figures = found.objective[row], selection.rss_bound[row] * unit, selection.proved[row]
        by_size[int(found.sizes[row])] = figures
    sizes = np.array(sorted(by_size))
    rss, bound, proved = map(np.array, zip(*(by_size[size] for size in sizes), strict=True))
    ax = _plots.axes(ax)
    ax.plot(sizes, rss, color=BLUE, linewidth=0.8)
    if proved.any():
        ax.plot(sizes[proved], rss[proved], "o", color=BLUE, markersize=4, label="proved best")
    if not proved.all():
        at, best, least = sizes[~proved], rss[~proved], bound[~proved]
        ax.vlines(at, least, best, color=ORANGE, linewidth=1.2)
        ax.plot(at, best, "o", color=RED, mfc="white", markersize=4, label="best found, unproved")
        ax.plot(at, least, "^", color=ORANGE, markersize=4, label="lower bound")
        # The smallest sizes often have so large an RSS that it would flatten the gaps.
        low, high = least.min(), np.nanmax([*best, *least])
        if low < high and (rss > low + 3 * (high - low)).any():
            ax.set_ylim(min(low, np.nanmin(rss)) - 0.15 * (high - low), low + 3 * (high - low))
    ax.set_ylabel(loss_label(found.problem))
    _plots.size_axis(ax)
    _plots.legend_above(ax, 3)
    return ax


def _correlations(found: "Subsets", criterion: str | float | None, ax: Axes) -> Axes:
    """The terms that the most models hold come first."""
    held = found.support.sum(axis=0)
    return plot_correlations(found.problem, np.argsort(-held, kind="stable").tolist(), ax)


PLOTS = {"criteria": _criteria, "map": _map, "bounds": _bounds, "correlations": _correlations}
