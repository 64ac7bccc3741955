"""Finds the separator and the header of a table from its first lines."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from statistics import median, mode
from typing import NamedTuple

from leapwise._command.files.table import ReadingOptions
from leapwise._support import counted
from leapwise._tables import cleaned, readings

# Rows and columns that decide the layout. More would see past a longer title, but take longer.
_ROWS_JUDGED, _COLUMNS_JUDGED = 100, 60
_SEPARATORS = "\t;|, "  # a tie goes to the first; a space stands for any run of blanks


class FileRow(NamedTuple):
    line: int  # counted from 1
    last_line: int  # a later one, if a quoted cell holds a line break
    cells: Sequence[str]

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")

    @property
    def numbers(self) -> int:
        return sum(bool(readings(cell)) for cell in self.cells[-_COLUMNS_JUDGED:])


def trimmed(lines: Iterable[str], separator: str) -> Iterable[str]:
    """Where blanks separate the cells, tabs count as spaces and those at the ends mean nothing."""
    return (line.replace("\t", " ").strip() + "\n" for line in lines) if separator == " " else lines


def rows_of(lines: Iterable[str], separator: str) -> Iterator[FileRow]:
    """The rows that hold anything."""
    reader = csv.reader(trimmed(lines, separator), delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield FileRow(line, reader.line_num, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"line {line} cannot be read ({error}); is a quote left open?") from None


def separator_of(lines: Sequence[str]) -> str:
    """The one that gives every row the same width, or failing that the most numbers.

    csv.Sniffer cannot serve: it is thrown by a title, and takes decimal commas for separators.
    """

    def merit(separator: str) -> tuple[bool, int, int, bool]:
        rows: list[FileRow] = []
        with suppress(ValueError):
            rows.extend(islice(rows_of(lines, separator), _ROWS_JUDGED))
        width = _usual_width(rows)
        even = [row for row in rows if len(row.cells) == width]
        perfect = len(even) == len(rows) and width > 1 and separator != " "
        return perfect, sum(row.numbers for row in even[-5:]), len(even), width > 1

    return max(_SEPARATORS, key=merit)


def header_of(lines: Sequence[str], separator: str, how: ReadingOptions) -> FileRow:
    """The names, and where they are. Those of --names stand just above the first number."""
    rows = list(islice(rows_of(lines, separator), _ROWS_JUDGED))
    if not rows:
        raise ValueError("it is empty")
    if how.names is not None:
        first = next((row for row in rows if row.numbers), rows[0])
        return FileRow(first.line, first.line - 1, how.names)
    if how.header is not None:
        if given := [row for row in rows if row.line == how.header]:
            return given[0]
        raise ValueError(f"--header {how.header} is not among its first {_ROWS_JUDGED} rows")

    # A title fills at most half as many cells as the rows do, or else names no wanted column.
    width, filled = _usual_width(rows), median(row.filled for row in rows)
    wide = [row for row in rows if filled / 2 < row.filled <= width] or rows
    numbers = max(median(row.numbers for row in wide), 1)
    for row in wide:
        if any(cleaned(cell).lower() in how.expected for cell in row.cells):
            return row
        if row.numbers >= numbers:  # the data has begun
            break
    if wide[0].numbers < numbers:
        return wide[0]
    raise ValueError(
        f"no line above line {wide[0].line} names the {counted(width, 'column')}; "
        "give --names, or --header with the line of names"
    )


def _usual_width(rows: Sequence[FileRow]) -> int:
    """The commonest number of fields. A tie goes to the later rows, as titles come first."""
    return mode(len(row.cells) for row in reversed(rows)) if rows else 0
