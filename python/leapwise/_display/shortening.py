"""The short form of a description that is too long for a screen."""

from collections.abc import Sequence
from dataclasses import replace

from leapwise._display.description import Description, Grid

SCREEN = 50  # the most lines that are printed without shortening
SHORT_ROWS = 24  # what a short form shows of its main table
_LAST_ROWS = 6  # of those, from the end of a table that loses its middle


def cut_down(description: Description) -> Description:
    """It ends with the hint, unless nothing could be left out."""
    tables = [_short(table, description.abridged) for table in description.tables]
    notes = description.notes if description.short_notes is None else description.short_notes
    is_whole = all(new is old for new, old in zip(tables, description.tables, strict=True))
    if is_whole and list(notes) == list(description.notes):
        return description
    shown = [table for table in tables if table is not None]
    return Description(description.title, shown, [*notes, description.hint], description.lead)


def _short(table: Grid, abridged: bool) -> Grid | None:
    table = table.short or table
    keep, height = table.keep, table.height
    if keep is None and abridged and height > SHORT_ROWS + 1:
        keep = [*range(SHORT_ROWS - _LAST_ROWS), *range(height - _LAST_ROWS, height)]
    if keep is None or len(keep) >= height:
        return table
    if not len(keep):
        return None
    rows = _with_gaps(keep, height)
    first, *others = table.columns
    columns = [
        replace(own, cells=[gap if row is None else own.cells[row] for row in rows])
        for own, gap in [(first, "..."), *((other, "") for other in others)]
    ]
    return Grid(columns, table.caption)


def _with_gaps(keep: Sequence[int], height: int) -> list[int | None]:
    """The rows kept, with None for each run of others."""
    rows: list[int | None] = []
    expected = 0
    for row in keep:
        rows += [None] * (row > expected) + [row]
        expected = row + 1
    return rows + [None] * (expected < height)
