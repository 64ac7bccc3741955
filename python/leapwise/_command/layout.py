"""Finds the table in a text or a worksheet: its separator, its header and its rows."""

import csv
import io
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice, takewhile
from typing import NamedTuple

from leapwise._support import counted
from leapwise._tables import readings

SAMPLE = 100  # records that decide the layout
_SAMPLE_CHARACTERS = 200_000
_SEPARATORS = "\t;|, "  # a tie goes to the first; a space stands for any run of blanks
_COLUMNS_JUDGED = 60


class Record(NamedTuple):
    line: int
    cells: Sequence[str]

    @property
    def filled(self) -> set[int]:
        return {j for j, cell in enumerate(self.cells) if cell.strip()}

    @property
    def numbers(self) -> set[int]:
        """Which of the last cells hold numbers."""
        return {j for j in range(len(self.cells))[-_COLUMNS_JUDGED:] if readings(self.cells[j])}


def records_of(text: str, separator: str) -> Iterator[Record]:
    """The records that hold anything."""
    # A StringIO would take four times the memory.
    lines: Iterator[str] = io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8")
    if separator == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    reader, line = csv.reader(lines, delimiter=separator, skipinitialspace=True), 1
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield Record(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"line {line} cannot be read ({error}); is a quote left open?") from None


def separator_of(text: str) -> str:
    """The one that makes even rows, or failing that the most numbers.

    csv.Sniffer cannot serve: it is thrown by a title, and takes decimal commas for separators.
    """
    head = text[: text.find("\n", _SAMPLE_CHARACTERS) + 1 or None]

    def merit(separator: str) -> tuple[bool, int, int, bool]:
        sample: list[Record] = []
        with suppress(ValueError):
            sample.extend(islice(records_of(head, separator), SAMPLE))
        width, even = _usual_rows(sample)
        perfect = len(even) == len(sample) and width > 1 and separator != " "
        return perfect, sum(len(row.numbers) for row in even[-5:]), len(even), width > 1

    return max(_SEPARATORS, key=merit)


def _usual_rows(sample: Sequence[Record]) -> tuple[int, list[Record]]:
    """The commonest number of fields, and the records that have it."""
    counts = Counter(len(record.cells) for record in sample)
    width = max(counts, key=lambda width: (counts[width], width), default=0)
    return width, [record for record in sample if len(record.cells) == width]


def header_of(sample: Sequence[Record], expected: Collection[str]) -> Record:
    """The line of names. It lies above the numbers, and fills more cells than a title does."""
    width, even = _usual_rows(sample)
    body = even[len(even) // 2 :]
    fills = Counter(j for row in body for j in row.filled)
    numbers = Counter(j for row in body for j in row.numbers)
    # Row names need no name above them.
    used = {j for j, count in fills.items() if 2 * count > len(body)} - {0}
    numeric = {j for j, count in numbers.items() if 2 * count > len(body)}
    above = list(takewhile(lambda row: not numeric or not numeric <= row.numbers, sample))
    # The first line of numbers may be the header itself, as where the names are years.
    naming = [
        row
        for row in sample[: len(above) + 1]
        if any(cell.strip().lower() in expected for cell in row.cells)
    ]
    found = [row for row in (*naming, *above) if len(used) < 2 * len(row.filled) <= 2 * width]
    if found:
        return next((row for row in found if used <= row.filled), found[-1])
    raise ValueError(
        f"no line above line {sample[min(len(above), len(sample) - 1)].line} names the "
        f"{counted(width, 'column')}; give --names, or --header with the line of names"
    )


def names_and_rows(
    sample: Sequence[Record],
    names: Sequence[str] | None,
    line: int | None,
    expected: Collection[str],
) -> tuple[list[str], int]:
    """A name for each field, and the last line that is not data, given --names and --header."""
    if not sample:
        raise ValueError("it is empty")
    if names is not None:
        return list(names), next((row for row in sample if row.numbers), sample[0]).line - 1
    if line is None:
        header = header_of(sample, expected)
    elif not (header := next((row for row in sample if row.line == line), Record(0, ()))).line:
        raise ValueError(f"--header {line} is not among its first {SAMPLE} lines of text")
    return list(header.cells), header.line


def rows_of(
    records: Iterable[Record], names: Sequence[str], skipped: list[int]
) -> Iterator[Record]:
    """The records with a cell for each name. The lines of comments and a footer go in `skipped`."""
    width = len(names)
    notes: list[Record] = []  # a footer, unless more rows follow
    for record in records:
        cells = record.cells
        if len(cells) != width and cells[0].startswith("#"):
            skipped.append(record.line)
        elif width > 1 and not any(cells[1:]) and not readings(cells[0]):
            notes.append(record)
        else:
            for row in (*notes, record):
                yield row if len(row.cells) == width else _fitted(row, names)
            notes.clear()
    skipped += [record.line for record in notes]


def _fitted(record: Record, names: Sequence[str]) -> Record:
    """Fields may be spare or lacking only where they are empty or have no name."""
    width, cells = len(names), record.cells
    if max(record.filled) >= width or any(names[len(cells) :]):
        raise ValueError(
            f"line {record.line} has {counted(len(cells), 'field')}, but there are "
            f"{counted(width, 'name')}; correct it or the header, or give --separator, --header "
            "or --names"
        )
    return Record(record.line, [*cells[:width], *[""] * (width - len(cells))])
