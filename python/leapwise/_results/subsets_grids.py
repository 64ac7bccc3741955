"""The tables in the printout of a search's models."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from leapwise._display import (
    SHORT_ROWS,
    WIDTH,
    Grid,
    GridColumn,
    column,
    fixed,
    numbers,
    ranges,
)
from leapwise._problem import CRITERIA
from leapwise._results.subsets_table import shown_criteria
from leapwise._support import Bools, listed
from leapwise._weights import Shares

if TYPE_CHECKING:
    from leapwise._results.subsets import Subsets

_ROOM_FOR_TERMS = 36  # the characters that a line has left beside the figures
_NOTABLE_SHARE = 0.25  # a lower one would lengthen the list of terms that no listed model holds
# A short form shows up to so many models whole, and otherwise chooses among them.
_ALL_MODELS = 32
_TOP_MODELS, _TOP_TERMS = 8, 20  # in the short form of a ranking that has weights
_FIRST_TERMS, _MOST_CHANGES = 12, 3  # that a short form names in its first row, and in each other


def subsets_grids(
    found: "Subsets", values: dict[str, Any], winners: dict[str, int], shares: Shares | None
) -> list[Grid]:
    """`values` are the columns of its table, and `winners` the row that each criterion picks."""
    figures, status = _figures(found, values, winners), _status(found)
    models, first = values["terms"], values["place"] == 1
    others = [] if shares is None else [_shares(found, shares)]
    in_full = max(sum(len(name) + 2 for name in terms) for terms in models) <= _ROOM_FOR_TERMS
    terms = column("terms", models) if in_full else _changes(found, values, range(len(found)))
    columns = [*figures, *status, terms]
    if not (in_full or found.ranked_by):
        support = found.support[first]
        if status and first.all():  # no room is left for the changes
            columns, others = columns[:-1], [_membership(found, first)]
        elif (support[:-1] > support[1:]).any():  # where terms only enter, the changes say it all
            others = [_membership(found, first)]

    is_whole = found.ranked_by is not None or len(found) <= _ALL_MODELS
    rows: list[int] = np.flatnonzero(first | is_whole).tolist()
    kept = _telling(found, rows, winners, shares is not None)
    if len(kept) == len(found) and columns[-1] is terms:
        return [Grid(columns), *others]
    if not in_full:
        terms = _changes(found, values, [rows[i] for i in kept], briefly=True)
    narrow = [
        replace(own, cells=[own.cells[row] for row in rows])
        for own in [*_narrowed(figures, status), terms]
    ]
    short = Grid(narrow, "The best of each size:" * (len(rows) < len(found)), keep=kept)
    return [Grid(columns, short=short), *others]


def _telling(
    found: "Subsets", rows: list[int], winners: dict[str, int], has_shares: bool
) -> Sequence[int]:
    """The places among `rows` of the winners and their neighbours, the last, and the first ones."""
    if found.ranked_by:
        return range(min(len(rows), _TOP_MODELS if has_shares else SHORT_ROWS))
    everything = range(len(rows))
    if len(rows) <= _ALL_MODELS:
        return everything
    at = np.searchsorted(rows, list(winners.values())).tolist()
    chosen = {len(rows) - 1, *(i + step for i in at for step in (-1, 0, 1))} & set(everything)
    return sorted(
        [*chosen, *[i for i in everything if i not in chosen][: SHORT_ROWS - len(chosen)]]
    )


def _narrowed(figures: list[GridColumn], status: list[GridColumn]) -> list[GridColumn]:
    """The same with room for the terms. A gap alone says that a model is unproved."""
    if not status:
        return figures
    cells = [cell.replace("unproved, gap", "gap") for cell in status[0].cells]
    return [*(own for own in figures if own.header != "r2"), replace(status[0], cells=cells)]


def _figures(found: "Subsets", values: dict[str, Any], winners: dict[str, int]) -> list[GridColumn]:
    ranked = found.ranked_by
    columns = [column("size", found.sizes)]
    if ranked is None and values["place"].max() > 1:
        columns.append(column("place", values["place"]))
    if "n_terms" in values and (values["n_terms"] != found.sizes).any():
        columns.append(column("n_terms", values["n_terms"]))
    for name in ("objective", "rss", "deviance"):
        if name in values:
            columns.append(GridColumn(name, numbers(values[name].tolist())))
    shown = ("r2", "explained", "edf", *shown_criteria(found.problem))
    if ranked:
        shown = ("edf", ranked.name, "delta", "weight")
    for name in shown:
        if name not in values or np.isnan(values[name]).all():
            continue
        definition = ranked.definition if ranked else CRITERIA.get(name)
        small = name in ("r2", "explained", "weight") or (definition and definition.like_r2)
        figures = values[name].tolist()
        cells = numbers(figures) if name == "gcv" else fixed(figures, 4 if small else 2)
        if name in winners:
            cells = [cell + " *"[row == winners[name]] for row, cell in enumerate(cells)]
        columns.append(GridColumn(name + " " * (name in winners), cells))
    return columns


def _status(found: "Subsets") -> list[GridColumn]:
    selection, cells = found.selection, []
    losses = found.deviance if found.problem.likelihood else selection.rss
    for rss, bound, proved, tied in zip(
        losses, selection.rss_bound, selection.proved, selection.tied, strict=True
    ):
        words = ["exact fit"] * bool(rss == 0) + ["tied"] * bool(tied)
        if not proved and found.method == "exact":
            gap = 1 - bound / rss if rss and not found.ranked_by else 0
            words.append(f"unproved, gap {100 * gap:.3g}%" if gap > 0 else "unproved")
        cells.append(", ".join(words))
    return [GridColumn("status", cells, left=True)] if any(cells) else []


def _changes(
    found: "Subsets", values: dict[str, Any], rows: Sequence[int], briefly: bool = False
) -> GridColumn:
    """How each of these models differs from one above it. The other rows are left empty."""
    models, place_of = values["terms"], values["place"]
    cells, base = [""] * len(models), models[0]
    cells[0] = listed(base, _FIRST_TERMS if briefly else len(base))
    for row in rows[1:]:
        before, now = set(base), set(models[row])
        added = [f"+{name}" for name in models[row] if name not in before]
        dropped = [f"-{name}" for name in base if name not in now]
        cells[row] = " ".join(added + dropped)
        if briefly and len(added + dropped) > _MOST_CHANGES:
            ways = [(len(added), "in"), (len(dropped), "out")]
            cells[row] = f"({', '.join(f'{count:,} {way}' for count, way in ways if count)})"
        if place_of[row] == 1 and not found.ranked_by:
            base = models[row]
    origin = "first model" if found.ranked_by else "row above"
    if place_of[rows].max() > 1 and not found.ranked_by:
        origin = "last place 1"
    header = f"changes from the {origin}"
    return GridColumn(header if briefly else f"terms, as {header}", cells, left=True)


def _membership(found: "Subsets", first: Bools) -> Grid:
    """Terms by sizes: a grid where it fits the page, and otherwise runs of sizes."""
    sizes, support = found.sizes[first], found.support[first]
    used = np.flatnonzero(support.any(axis=0))
    used = used[np.argsort(support[:, used].argmax(axis=0), kind="stable")]
    names = column("term", [found.problem.terms.names[t] for t in used.tolist()])
    caption = "The terms of each size:"
    if max(map(len, names.cells)) + sum(len(str(size)) + 2 for size in sizes) > WIDTH:
        runs = [ranges(sizes[support[:, t]].tolist()) for t in used]
        return Grid([names, column("sizes", runs)], caption, keep=())
    grid = [
        GridColumn(str(size), ["x" if held else "." for held in row])
        for size, row in zip(sizes.tolist(), support[:, used].tolist(), strict=True)
        if size
    ]
    return Grid([replace(names, header="size"), *grid], caption, keep=())


def _shares(found: "Subsets", shares: Shares) -> Grid:
    """For the terms of the models listed, and any others that have much of the weight."""
    inclusion = shares.inclusion
    used = np.flatnonzero(found.support.any(axis=0) | (inclusion >= _NOTABLE_SHARE))
    used = used[np.argsort(-inclusion[used].round(12), kind="stable")]
    names = column("term", [found.problem.terms.names[t] for t in used.tolist()])
    caption = "The weight of all the models that hold each term:"
    figures = GridColumn("share", fixed(inclusion[used].tolist(), 4))
    return Grid([names, figures], caption, keep=range(_TOP_TERMS))
