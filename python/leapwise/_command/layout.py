"""Finds the table in a text or a worksheet: its separator, its header and its rows."""

import csv
import io
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from leapwise._command.numerals import readings
from leapwise._words import counted

SAMPLE = 100  # records that decide the layout
_SAMPLE_CHARACTERS = 200_000
_SEPARATORS = "\t;|, "  # a tie goes to the first; a space stands for any run of blanks
_COLUMNS_JUDGED = 30  # at each end of a row


class Record(NamedTuple):
    line: int
    cells: Sequence[str]

    @property
    def filled(self) -> list[int]:
        return [j for j, cell in enumerate(self.cells) if cell.strip()]


def records_of(text: str, separator: str) -> Iterator[Record]:
    """The records that hold anything."""
    lines: Iterator[str] = io.TextIOWrapper(
        io.BytesIO(text.encode()), "utf-8"
    )  # StringIO is 4x as big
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
        rows: list[Sequence[str]] = []
        with suppress(ValueError):
            rows.extend(record.cells for record in islice(records_of(head, separator), SAMPLE))
        width = _usual_width(rows)
        even = [row for row in rows if len(row) == width]
        numbers = sum(bool(readings(cell)) for row in even[-5:] for cell in row)
        perfect = len(even) == len(rows) and width > 1 and separator != " "
        return perfect, numbers, len(even), width > 1

    return max(_SEPARATORS, key=merit)


def _usual_width(rows: Sequence[Sequence[str]]) -> int:
    counts = Counter(map(len, rows))
    return max(counts, key=lambda width: (counts[width], width), default=0)


class Layout:
    """`names` has one for each field. `rows` yields the data, and notes in `skipped` the rest."""

    def __init__(
        self,
        sample: Sequence[Record],
        names: Sequence[str] | None,
        header_line: int | None,
        expected: Collection[str],
    ) -> None:
        if not sample:
            raise ValueError("it is empty")
        self._width = _usual_width([record.cells for record in sample])
        body = [r for r in sample[len(sample) // 2 :] if len(r.cells) == self._width] or sample
        fills = Counter(j for record in body for j in record.filled)
        self._used = {j for j, count in fills.items() if 2 * count > len(body)}
        ordered = sorted(self._used)
        self._numeric = [
            j
            for j in {*ordered[:_COLUMNS_JUDGED], *ordered[-_COLUMNS_JUDGED:]}
            if 2 * sum(_is_number(record, j) for record in body) > len(body)
        ]
        firsts = [record.cells[0] for record in body]
        self._starts_with_labels = len(set(firsts)) == len(firsts) and (
            0 not in self._numeric or all(map(str.isdecimal, firsts))
        )
        self.skipped: list[int] = []
        self._header: Record | None = None
        if names is None:
            self._header = self._find_header(sample, header_line, expected)
            self.names, self._first = self._names_of(self._header), self._header.line + 1
        else:
            self.names = list(names)
            self._first = next(filter(self._has_numbers, sample), sample[0]).line
            if not max(self._used, default=0) < len(names) <= self._width:
                raise ValueError(
                    f"--names has {counted(len(names), 'name')}, but the rows have "
                    f"{counted(self._width, 'field')}"
                )

    def _has_numbers(self, record: Record) -> bool:
        numbers = sum(_is_number(record, j) for j in self._numeric)
        return numbers > 0 and 2 * len(record.cells) > self._width

    def _is_data(self, record: Record) -> bool:
        return bool(self._numeric) and all(_is_number(record, j) for j in self._numeric)

    def _find_header(
        self, sample: Sequence[Record], line: int | None, expected: Collection[str]
    ) -> Record:
        if line is not None:
            if (found := next((r for r in sample if r.line == line), None)) is None:
                raise ValueError(f"--header {line} is not among its first {SAMPLE} lines of text")
            return found
        # A title fills fewer cells than the header, which may lack a name only for row names.
        first = above = None
        for record in sample:
            filled = set(record.filled)
            fits = len(filled) <= self._width and not self._is_comment(record)
            names_all = fits and self._used - {0} <= filled
            if names_all and any(cell.strip().lower() in expected for cell in record.cells):
                return record
            if len(record.cells) == self._width and self._is_data(record):
                break
            if names_all and first is None:
                first = record
            above = record
        if first is not None:
            return first
        if above is not None and 2 * len(above.filled) >= len(self._used):
            return above
        raise ValueError(
            f"line {record.line} holds numbers, and no line above it names the "
            f"{counted(self._width, 'column')}; give --names, or --header with the line of names"
        )

    def _is_comment(self, record: Record) -> bool:
        return record.cells[0].startswith("#") and len(record.cells) != self._width

    def _names_of(self, header: Record) -> list[str]:
        names = list(header.cells)
        if len(names) == self._width + 1 and names[0] == "#":  # as numpy.savetxt writes it
            return names[1:]
        if len(names) == self._width - 1 == max(self._used, default=0):
            if not self._starts_with_labels:
                raise ValueError(
                    f"line {header.line} has {counted(len(names), 'name')}, but the rows have "
                    f"{self._width} fields; name them all with --names"
                )
            return ["", *names]  # R's write.table has no name above the row names
        return names

    def rows(self, records: Iterator[Record]) -> Iterator[Record]:
        width, header = len(self.names), self._header
        held: list[Record] = []  # lines that are a footer, unless more rows follow
        for record in records:
            cells = record.cells
            if record.line < self._first or (header and cells == header.cells):
                self.skipped += [record.line] * (record is not header)
            elif self._is_comment(record):
                self.skipped.append(record.line)
            elif width > 1 and not any(cells[1:]) and not readings(cells[0]):
                held.append(record)
            else:
                for row in (*held, record):
                    yield row if len(row.cells) == width else self._fitted(row)
                held.clear()
        self.skipped += [record.line for record in held]

    def _fitted(self, record: Record) -> Record:
        """Fields may be spare or lacking only where they are empty or have no name."""
        width, cells = len(self.names), record.cells
        if record.filled[-1] >= width or any(self.names[len(cells) :]):
            raise ValueError(
                f"line {record.line} has {counted(len(cells), 'field')}, but there are "
                f"{counted(width, 'column')}; correct it, or check --separator and --header"
            )
        return Record(record.line, [*cells[:width], *[""] * (width - len(cells))])


def _is_number(record: Record, j: int) -> bool:
    return j < len(record.cells) and bool(readings(record.cells[j]))
