"""What a result says of itself: a title, tables and notes, and what a short form may leave out."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from leapwise._display.number_formats import numbers, p_value
from leapwise._support import advice, listed

if TYPE_CHECKING:
    import pandas as pd

_HOW_TO_SEE_ALL = advice("Shortened to fit a screen: {show:.show()} prints everything.")


@dataclass(frozen=True)
class GridColumn:
    header: str
    cells: Sequence[str]
    left: bool = False  # text is aligned left, numbers right


@dataclass(frozen=True)
class Grid:
    """In text, a last column that is aligned left wraps to fit the page."""

    columns: Sequence[GridColumn]
    caption: str = ""
    # These two matter only where the whole description is too long for a screen.
    keep: Sequence[int] | None = None  # the ascending rows that are then shown; () hides the table
    short: "Grid | None" = None  # a table that then stands for this one

    @property
    def height(self) -> int:
        return len(self.columns[0].cells) if self.columns else 0

    @classmethod
    def of(cls, columns: Mapping[str, Iterable[Any]], caption: str = "") -> Self:
        """Format each column by its type: floats, integers, booleans, tuples of names or text."""
        return cls([column(header, values) for header, values in columns.items()], caption)

    @classmethod
    def of_frame(cls, frame: "pd.DataFrame", caption: str = "", *, index: bool = True) -> Self:
        first = [column(str(frame.index.name or ""), frame.index)] if index else []
        return cls(first + [column(str(name), values) for name, values in frame.items()], caption)


@dataclass(frozen=True)
class Description:
    title: str
    tables: Sequence[Grid] = ()
    notes: Sequence[str] = ()  # paragraphs below the tables
    lead: Sequence[str] = ()  # paragraphs between the title and the tables
    abridged: bool = False  # whether any long table without `keep` may lose its middle
    short_notes: Sequence[str] | None = None  # what stands for `notes` in a short form
    hint: str = _HOW_TO_SEE_ALL  # the last note of a short form


def column(header: str, values: Iterable[Any]) -> GridColumn:
    items = values.tolist() if isinstance(values, np.ndarray) else list(values)
    if all(isinstance(item, bool | np.bool_) for item in items):
        return GridColumn(header, ["yes" if item else "no" for item in items])
    if all(isinstance(item, int | np.integer) for item in items):
        return GridColumn(header, [str(item) for item in items])
    if all(isinstance(item, int | float | np.number) for item in items):
        return GridColumn(
            header, [p_value(p) for p in items] if header == "p_value" else numbers(items)
        )
    cells = [listed(item) if isinstance(item, tuple) else str(item) for item in items]
    return GridColumn(header, cells, left=True)
