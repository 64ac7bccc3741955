"""From a file to its cells, by way of the reader for its format."""

import csv
import gzip
import io
import re
import sys
import zlib
from array import array
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from leapwise._command.columns import MISSING, Conventions, written
from leapwise._command.formats import TYPED, WORKBOOKS, read_sheet, read_typed
from leapwise._command.layout import (
    SAMPLE,
    Record,
    names_and_rows,
    records_of,
    rows_of,
    separator_of,
)
from leapwise._runtime import require_memory
from leapwise._support import cited, listed
from leapwise._tables import cleaned, marks_shown, readings

_SEPARATED_BY = {",": "commas", ";": "semicolons", "\t": "tabs", " ": "spaces"}
_TOTAL = re.compile(r"\s*((grand )?totals?|sum):?\s*", re.IGNORECASE)
_CELLS_JUDGED = 5_000
# Older parsers read only the first 17 digits by default, and count leading zeros among them.
_EVERY_DIGIT: Any = {}
if tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1):
    _EVERY_DIGIT["float_precision"] = "round_trip"


@dataclass(frozen=True)
class Reading:
    """The options that say how to read a file. None leaves it to be found."""

    names: Sequence[str] | None = None
    header: int | None = None
    sheet: str | None = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str = "utf-8-sig"
    missing: Collection[str] = MISSING
    # These two hold names in lower case.
    text: Collection[str] | None = ()  # the columns to keep as written; None for all
    expected: Collection[str] = ()  # words that tell the header from a title as wide


@dataclass(frozen=True)
class Cells:
    """A file's table. Columns of plain numbers are parsed, and the others are still text."""

    name: str
    frame: pd.DataFrame  # a column with no name is called "column 1" and so on
    conventions: Conventions
    form: Sequence[str] = ()  # what was found about the file, in phrases
    row_names: str | None = None  # the first column, if it has no name

    @property
    def described(self) -> str:
        return f"{self.name} ({'; '.join(self.form)})" if self.form else self.name


def read(path: str, how: Reading) -> Cells:
    name = "stdin" if path == "-" else path
    if path != "-":  # the bytes, the text, the table's rows and its numbers
        require_memory(5 * Path(path).stat().st_size, f"reading {name}", "use Moments in Python")
    suffix = Path(path).suffix.lower()
    try:
        if how.sheet is not None and suffix not in WORKBOOKS:
            raise ValueError(f"--sheet is for workbooks, whose names end in {cited(WORKBOOKS)}")
        if form := TYPED.get(suffix):
            return of_frame(name, read_typed(path, form, how.encoding), how, [form])
        data = sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes()
        if suffix in WORKBOOKS:
            return _workbook(name, data, how)
        data = gzip.decompress(data) if suffix == ".gz" else data
        return _text(name, data.decode(how.encoding), how)
    except UnicodeError:
        raise ValueError(
            f"cannot read {name}: it is not {how.encoding.removesuffix('-sig')} text; give its "
            "encoding, as in --encoding cp1252 or --encoding utf-16"
        ) from None
    except (ValueError, EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise ValueError(f"cannot read {name}: {error}") from None


def of_frame(name: str, frame: pd.DataFrame, how: Reading, form: Sequence[str] = ()) -> Cells:
    frame = frame.set_axis(_checked([str(label) for label in frame.columns]), axis=1)
    conventions = Conventions(how.missing, how.decimal, True, range(1, len(frame) + 1))
    return Cells(name, frame, conventions, form)


def _text(name: str, text: str, how: Reading) -> Cells:
    separator = how.separator or separator_of(text)
    rows = (record.cells for record in records_of(text, separator))
    shown = marks_shown(islice(chain.from_iterable(rows), _CELLS_JUDGED))
    # Between commas, a quoted list such as "1,2" must not turn 1.234 into a thousand.
    decimal = how.decimal or (None if shown == {separator} else _only(shown))
    trust_points = separator != ";" and "," not in shown
    form = f"separated by {_SEPARATED_BY.get(separator, repr(separator))}"
    return _table(name, records_of(text, separator), how, decimal, trust_points, form)


def _workbook(name: str, data: bytes, how: Reading) -> Cells:
    """The sheet as text. Only the cells that were stored as text can leave the mark in doubt."""
    rows, first, form = read_sheet(data, how.sheet)
    texts = {cell for row in rows for cell in row if isinstance(cell, str)}
    decimal = how.decimal or _only(marks_shown(texts))
    in_doubt = not decimal and any(map(_reads_two_ways, texts))

    def spelt(cell: object) -> str:
        if not isinstance(cell, float):
            return str(cell)
        text = str(cell).removesuffix(".0").replace(".", decimal or ".")
        return f"{text}0" if in_doubt and _reads_two_ways(text) else text

    records = (Record(line, list(map(spelt, row))) for line, row in enumerate(rows, first))
    return _table(name, (r for r in records if r.filled), how, decimal, not in_doubt, form)


def _only(marks: set[str]) -> str | None:
    return min(marks) if len(marks) == 1 else None


def _reads_two_ways(text: str) -> bool:
    return len(set(readings(text).values())) > 1


def _table(
    name: str,
    records: Iterator[Record],
    how: Reading,
    decimal: str | None,
    trust_points: bool,
    form: str,
) -> Cells:
    sample = list(islice(records, SAMPLE))
    given, top = names_and_rows(sample, how.names, how.header, how.expected)
    names = _checked(given)
    skipped = [record.line for record in sample if record.line < top + (how.names is not None)]
    lines, body = array("q"), io.TextIOWrapper(io.BytesIO(), "utf-8", newline="")
    writer = csv.writer(body)
    below = chain((record for record in sample if record.line > top), records)
    for number, cells in rows_of(below, given, skipped):
        lines.append(number)
        line = ",".join(cells)
        if line.count(",") == len(names) - 1 and not any(map(line.__contains__, '"\r\n')):
            body.write(f"{line}\n")  # several times faster than the writer
        else:
            writer.writerow(cells)
    if not lines:
        raise ValueError("it has names, but no rows below them")
    body.seek(0)
    conventions = Conventions(how.missing, decimal, trust_points, lines)
    frame = _parsed(body.buffer, names, how, conventions)
    if _ends_with_totals(frame):
        frame = frame.iloc[:-1]
        skipped.append(lines.pop())

    phrases = [form, *["decimal commas"] * (decimal == ",")]
    if skipped:
        phrases.append(f"skipped line{'s' * (len(skipped) > 1)} {listed(sorted(skipped), 8)}")
    unnamed = [own for own, label in zip(names, given, strict=True) if not cleaned(label)]
    frame = frame.drop(columns=[own for own in unnamed if written(frame[own]).eq("").all()])
    row_names = next((own for own in frame.columns[:1] if own in unnamed), None)
    return Cells(name, frame, conventions, phrases, row_names)


def _parsed(body: Any, names: list[str], how: Reading, file: Conventions) -> pd.DataFrame:
    """pandas' parser makes numbers of the rows far faster than Python can."""
    verbatim = how.text is None or not (file.decimal or file.trust_points)
    kinds: Any = str if verbatim else {n: str for n in names if n.lower() in (how.text or ())}
    frame: pd.DataFrame = pd.read_csv(
        body,
        names=names,
        header=None,
        dtype=kinds,
        decimal=file.decimal or ".",
        keep_default_na=False,
        na_values=[] if how.text is None else ["", *how.missing],
        skip_blank_lines=False,
        low_memory=False,
        **_EVERY_DIGIT,
    )
    return frame


def _checked(given: Sequence[str]) -> list[str]:
    """The names without stray spaces, unless only those tell two apart."""
    tidy = Counter(map(cleaned, given))
    names = [name if tidy[cleaned(name)] > 1 else cleaned(name) for name in given]
    names = [name if cleaned(name) else f"column {j}" for j, name in enumerate(names, 1)]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(f"several columns are named {cited(repeated)}; give each its own name")
    return names


def _ends_with_totals(frame: pd.DataFrame) -> bool:
    """Whether the last row is labelled as a total, or holds the sums of the rows above."""
    text, rows_above = frame.select_dtypes(exclude="number"), len(frame) - 1
    for name, cell in zip(text.columns, text.iloc[-1], strict=True):
        if isinstance(cell, str) and _TOTAL.fullmatch(cell):
            return rows_above > 0 and not text[name].iloc[:-1].eq(cell).any()
    numbers = frame.select_dtypes("number").to_numpy(np.float64)
    with np.errstate(invalid="ignore", over="ignore"):
        ends = numbers[-1]
        agree = (np.abs(ends - np.nansum(numbers[:-1], axis=0)) < 1e-9 * np.abs(ends))[
            ~np.isnan(ends)
        ]
    return rows_above > 3 and len(agree) > 1 and bool(agree.all())
