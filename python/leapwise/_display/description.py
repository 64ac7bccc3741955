"""One description of a result, shown as text in a terminal and as HTML in a notebook."""

import html
import textwrap
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from leapwise._display.number_formats import numbers, p_value
from leapwise._support import listed

if TYPE_CHECKING:
    import pandas as pd

WIDTH = 100
MAX_ROWS = 130  # in an abridged description, a longer table is shown without its middle
_GAP = "  "
_NARROWEST_WRAP = 30  # a last column with less room than this runs past the page instead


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
    abridged: bool = False  # for lists of models or steps, and never for coefficients


class Displayed(ABC):
    """A result that prints. A dataclass that derives from it needs `repr=False`."""

    @abstractmethod
    def _describe(self) -> Description: ...

    def __repr__(self) -> str:
        return as_text(self._describe())

    def _repr_html_(self) -> str:
        return as_html(self._describe())


def description_of(result: Displayed) -> Description:
    return result._describe()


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


def as_text(description: Description) -> str:
    blocks = [_paragraphs([description.title, *description.lead])]
    blocks += [_table_text(table, description.abridged) for table in description.tables]
    blocks.append(_paragraphs(description.notes))
    return "\n\n".join(block for block in blocks if block)


def as_html(description: Description) -> str:
    parts = [f"<p><strong>{_escaped(description.title)}</strong></p>"]
    parts += [f"<p>{_escaped(line)}</p>" for line in description.lead]
    parts += [_table_html(table, description.abridged) for table in description.tables]
    parts += [f"<p>{_escaped(note)}</p>" for note in description.notes]
    # These classes keep MathJax, versions 2 and 3, from reading names with $ as mathematics.
    return '<div class="leapwise tex2jax_ignore mathjax_ignore">\n' + "\n".join(parts) + "\n</div>"


def printable(text: str) -> str:
    """A name must not break a line or send codes to the terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def _escaped(text: str) -> str:
    return html.escape(printable(text))


def _wrapped(text: str, width: int, indent: str = "") -> list[str]:
    if len(text) <= width:
        return [text]
    return textwrap.wrap(
        text, width, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )


def _paragraphs(texts: Sequence[str]) -> str:
    return "\n".join(line for text in texts for line in _wrapped(printable(text), WIDTH, "  "))


def _shown(source: GridColumn, abridged: bool) -> list[str]:
    """The header and the cells."""
    cells = list(source.cells)
    if abridged and len(cells) > MAX_ROWS:
        cells[MAX_ROWS - 30 : -10] = ["..."]
    return [source.header, *cells]


def _table_text(table: Grid, abridged: bool) -> str:
    padded, indent = [], 0
    for source in table.columns:
        cells = [printable(cell) for cell in _shown(source, abridged)]
        width = max(map(len, cells))
        if source.left and source is table.columns[-1]:
            room, newline = max(WIDTH - indent, _NARROWEST_WRAP), "\n" + " " * indent
            padded.append([newline.join(_wrapped(cell, room, "  ")) for cell in cells])
        else:
            padded.append([c.ljust(width) if source.left else c.rjust(width) for c in cells])
        indent += width + len(_GAP)
    lines = [_GAP.join(row).rstrip() for row in zip(*padded, strict=True)]
    return "\n".join([_paragraphs([table.caption]), *lines] if table.caption else lines)


def _table_html(table: Grid, abridged: bool) -> str:
    columns = []
    for source in table.columns:
        align = "left" if source.left else "right; white-space: pre"
        style = f' style="padding: 0.15em 0.5em; text-align: {align}"'
        header, *cells = map(_escaped, _shown(source, abridged))
        columns.append([f"<th{style}>{header}</th>", *(f"<td{style}>{c}</td>" for c in cells)])
    head, *body = (f"<tr>{''.join(row)}</tr>" for row in zip(*columns, strict=True))
    caption = f"<p>{_escaped(table.caption)}</p>" if table.caption else ""
    return f"{caption}<table><thead>{head}</thead><tbody>{''.join(body)}</tbody></table>"
