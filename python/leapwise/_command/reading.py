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
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from leapwise._checks import optional_module, suggestion
from leapwise._command.columns import MISSING, Conventions, cleaned, written
from leapwise._command.layout import SAMPLE, Layout, Record, records_of, separator_of
from leapwise._command.numerals import marks_shown
from leapwise._memory import require_memory
from leapwise._words import cited, listed

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_PARQUET = (".parquet", ".pq")
_SEPARATED_BY = {",": "commas", ";": "semicolons", "\t": "tabs", " ": "spaces"}
_TOTAL = re.compile(r"\s*((grand )?totals?|sum):?\s*", re.IGNORECASE)
_CELLS_JUDGED = 5_000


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
    data = sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes()
    suffix = Path(path).suffix.lower()
    try:
        if how.sheet is not None and suffix not in _WORKBOOKS:
            raise ValueError(f"--sheet is for workbooks, whose names end in {cited(_WORKBOOKS)}")
        if suffix in _WORKBOOKS:
            return _workbook(name, data, how)
        if suffix in _PARQUET:
            return of_frame(name, _parquet(data), how, ["Parquet"])
        return _text(name, gzip.decompress(data) if suffix == ".gz" else data, how)
    except (ValueError, EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise ValueError(f"cannot read {name}: {error}") from None


def of_frame(name: str, frame: pd.DataFrame, how: Reading, form: Sequence[str] = ()) -> Cells:
    frame = frame.set_axis(_checked([str(label) for label in frame.columns]), axis=1)
    conventions = Conventions(how.missing, how.decimal, True, range(1, len(frame) + 1))
    return Cells(name, frame, conventions, form)


def _text(name: str, data: bytes, how: Reading) -> Cells:
    try:
        text = data.decode(how.encoding)
    except LookupError:
        raise ValueError(f"--encoding {how.encoding} is not a known text encoding") from None
    except UnicodeError:
        raise ValueError(
            f"it is not {how.encoding.removesuffix('-sig')} text; give its encoding, as in "
            "--encoding cp1252 or --encoding utf-16"
        ) from None
    separator = how.separator or separator_of(text)
    form = f"separated by {_SEPARATED_BY.get(separator, repr(separator))}"
    return _table(name, records_of(text, separator), how, separator, form)


def _workbook(name: str, data: bytes, how: Reading) -> Cells:
    calamine = optional_module("python_calamine", "cli")
    try:
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets, visible = book.sheet_names, calamine.SheetVisibleEnum.Visible
        if how.sheet is not None and how.sheet not in sheets:
            hint = suggestion(how.sheet, sheets) or f"; its sheets are {cited(sheets)}"
            raise ValueError(f"it has no sheet {how.sheet!r}{hint}")
        sheet_named = partial(book.get_sheet_by_name, load_merged_cells=False)
        shown = (sheet.name for sheet in book.sheets_metadata if sheet.visible == visible)
        tables = (title for title in shown if _holds_table(sheet_named(title)))
        title = how.sheet or next(tables, sheets[0])
        sheet = sheet_named(title)
    except calamine.CalamineError as error:
        raise ValueError(f"it is not a readable workbook ({error})") from None
    form = f"sheet {title!r}" + f" of {cited(sheets)} (see --sheet)" * (len(sheets) > 1)
    first = (sheet.start or (0, 0))[0] + 1
    rows = (Record(i, list(map(_typed_in, row))) for i, row in enumerate(sheet.to_python(), first))
    return _table(name, (record for record in rows if record.filled), how, None, form)


def _holds_table(sheet: Any) -> bool:
    """As a cover sheet or a page of notes does not."""
    rows = sheet.to_python(nrows=SAMPLE)
    return sum(any(type(cell) in (int, float) for cell in row) for row in rows) > 2


def _typed_in(cell: object) -> str:
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def _parquet(data: bytes) -> pd.DataFrame:
    arrow = optional_module("pyarrow", "cli")
    try:
        frame = pd.read_parquet(io.BytesIO(data), engine="pyarrow")
    except (arrow.ArrowException, OSError):
        raise ValueError("it is not a readable Parquet file") from None
    return frame.reset_index(drop=not any(frame.index.names), allow_duplicates=True)


def _table(
    name: str, records: Iterator[Record], how: Reading, separator: str | None, form: str
) -> Cells:
    """`separator` is None for a worksheet, whose numbers arrive with points in any locale."""
    sample = list(islice(records, SAMPLE))
    layout = Layout(sample, how.names, how.header, how.expected)
    names = _checked(layout.names)
    lines, body = array("q"), io.TextIOWrapper(io.BytesIO(), "utf-8", newline="")
    writer, first = csv.writer(body), list[str]()
    for record in layout.rows(chain(sample, records)):
        lines.append(record.line)
        line = ",".join(record.cells)
        if line.count(",") == len(names) - 1 and not any(map(line.__contains__, '"\r\n')):
            body.write(f"{line}\n")  # several times faster than the writer
        else:
            writer.writerow(record.cells)
        if len(first) < _CELLS_JUDGED:
            first += record.cells
    if not lines:
        raise ValueError("it has names, but no rows below them")
    body.seek(0)
    conventions = _conventions(how, separator, first, lines)
    frame = _parsed(body.buffer, names, how, conventions, separator)
    if _ends_with_totals(frame):
        frame = frame.iloc[:-1]
        layout.skipped.append(lines.pop())

    phrases = [form, *["decimal commas"] * (conventions.decimal == ",")]
    if layout.skipped:
        plural = "s" * (len(layout.skipped) > 1)
        phrases.append(f"skipped line{plural} {listed(sorted(layout.skipped), 8)}")
    unnamed = [own for own, given in zip(names, layout.names, strict=True) if not cleaned(given)]
    blank = [own for own in unnamed if written(frame[own]).eq("").all()]
    frame = frame.drop(columns=blank)
    row_names = next((own for own in frame.columns[:1] if own in unnamed), None)
    return Cells(name, frame, conventions, phrases, row_names)


def _conventions(
    how: Reading, separator: str | None, cells: Sequence[str], lines: Sequence[int]
) -> Conventions:
    shown = marks_shown(cells) if separator else set()
    decimal = how.decimal or (next(iter(shown)) if len(shown) == 1 else None)
    if separator == "," == decimal and not how.decimal:
        decimal = None  # a quoted list such as "1,2" must not turn 1.234 into a thousand
    trust_points = separator is None or not (separator == ";" or "," in shown)
    return Conventions(how.missing, decimal, trust_points, lines)


def _parsed(
    body: Any, names: list[str], how: Reading, file: Conventions, separator: str | None
) -> pd.DataFrame:
    """pandas' parser makes numbers of the rows far faster than Python can."""
    verbatim = how.text is None or not (file.decimal or file.trust_points)
    kinds: Any = str if verbatim else {n: str for n in names if n.lower() in (how.text or ())}
    return pd.read_csv(
        body,
        names=names,
        header=None,
        dtype=kinds,
        decimal=(separator and file.decimal) or ".",
        keep_default_na=False,
        na_values=[] if how.text is None else ["", *how.missing],
        skip_blank_lines=False,
        low_memory=False,
    )


def _checked(given: Sequence[str]) -> list[str]:
    names = [cleaned(name) or f"column {j}" for j, name in enumerate(given, 1)]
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
