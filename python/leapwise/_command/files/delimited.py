"""Reads the lines of a CSV file or the like, by way of pandas."""

import io
import re
from collections.abc import Iterable, Sequence
from itertools import chain, islice, takewhile
from typing import Any

import numpy as np
import pandas as pd

from leapwise._command.files.layout import FileRow, header_of, rows_of, separator_of, trimmed
from leapwise._command.files.table import FileTable, ReadingOptions, column_names, written
from leapwise._support import counted, listed
from leapwise._tables import cleaned, marks_shown

_SEPARATED_BY = {",": "commas", ";": "semicolons", "\t": "tabs", " ": "spaces"}
_TOTAL = re.compile(r"\s*((grand )?totals?|sum):?\s*", re.IGNORECASE)
_CELLS_JUDGED = 5_000  # for the decimal mark; more would resolve more doubts, but take longer
# Older parsers read only the first 17 digits by default, and count leading zeros among them.
_EVERY_DIGIT: Any = {}
if tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1):
    _EVERY_DIGIT["float_precision"] = "round_trip"


def read_text(name: str, lines: Sequence[str], how: ReadingOptions) -> FileTable:
    separator = how.separator or separator_of(lines)
    cells = chain.from_iterable(row.cells for row in rows_of(lines, separator))
    shown = marks_shown(islice(cells, _CELLS_JUDGED))
    # Between commas, a quoted list such as "1,2" must not turn 1.234 into a thousand.
    decimal = how.decimal or (min(shown) if len(shown) == 1 and shown != {separator} else None)
    trust_points = separator != ";" and "," not in shown
    form = f"separated by {_SEPARATED_BY.get(separator, repr(separator))}"
    return read_lines(name, lines, how, separator, decimal, trust_points, form)


def read_lines(
    name: str,
    lines: Sequence[str],
    how: ReadingOptions,
    separator: str,
    decimal: str | None,
    trust_points: bool,
    form: str,
) -> FileTable:
    header = header_of(lines, separator, how)
    skipped = [
        row.line for row in takewhile(lambda row: row.line < header.line, rows_of(lines, separator))
    ]
    body, starts, width = _body(lines, separator, header)
    labels = [*header.cells, *[""] * (width - len(header.cells))]
    names = column_names(labels)
    kinds: Any = str
    if how.verbatim is not None and (decimal or trust_points):
        kinds = {own: str for own in names if own.lower() in how.verbatim}
    try:
        frame: pd.DataFrame = pd.read_csv(
            io.BytesIO("".join(trimmed(body, separator)).encode()),
            sep=separator,
            names=names,
            dtype=kinds,
            decimal=decimal or ".",
            keep_default_na=False,
            na_values=[] if how.verbatim is None else ["", *how.missing],
            skipinitialspace=True,
            skip_blank_lines=False,
            low_memory=False,
            **_EVERY_DIGIT,
        ).set_axis(pd.Index(np.array(starts), name="line"))
    except pd.errors.ParserError:
        raise ValueError(f"line {starts[-1]} cannot be read; is a quote left open?") from None
    if (total := _line_of_totals(frame)) is not None:
        frame = frame.drop(index=total)
        skipped.append(total)

    phrases = [form, *["decimal commas"] * (decimal == ",")]
    if skipped:
        phrases.append(f"skipped line{'s' * (len(skipped) > 1)} {listed(skipped, 8)}")
    unnamed = [own for own, label in zip(names, labels, strict=True) if not cleaned(label)]
    frame = frame.drop(columns=[own for own in unnamed if written(frame[own]).eq("").all()])
    row_names = next((own for own in frame.columns[:1] if own in unnamed), None)
    return FileTable(name, frame, how.missing, decimal, trust_points, phrases, row_names)


def _body(
    lines: Sequence[str], separator: str, header: FileRow
) -> tuple[Iterable[str], list[int], int]:
    """The lines of the rows below the header, the line on which each row starts, and their width.

    pandas would pad a row that lacks a field, and so move its values to the wrong columns. Fields
    may be spare or lacking only where they are empty or have no name.
    """
    body: list[str] = []
    starts, named = [], len(header.cells)
    width = named
    for line, last_line, cells in rows_of(lines, separator):
        if line <= header.last_line:
            continue
        if len(cells) != named:
            if "".join([*cells[named:], *header.cells[len(cells) :]]).strip():
                raise ValueError(
                    f"line {line} has {counted(len(cells), 'field')}, but there are "
                    f"{counted(named, 'name')}; correct it, delete it if it is a note, or give "
                    "--separator, --header or --names"
                )
            width = max(width, len(cells))
        body += lines[line - 1 : last_line]
        starts.append(line)
    if not starts:
        raise ValueError("it has names, but no rows below them")
    return body, starts, width


def _line_of_totals(frame: pd.DataFrame) -> int | None:
    """Of the last row with numbers, if it is labelled as a total or holds the sums of the rest."""
    numbers = frame.select_dtypes("number").to_numpy(np.float64)
    last = len(frame) - 1 - int(np.isnan(numbers).all(axis=1)[::-1].argmin())
    for _, cells in frame.select_dtypes(exclude="number").items():
        if isinstance(label := cells.iloc[last], str) and _TOTAL.fullmatch(label):
            is_level = not last or cells.iloc[:last].eq(label).any()
            return None if is_level else int(frame.index[last])
    ends = numbers[last]
    with np.errstate(invalid="ignore", over="ignore"):
        is_sum = np.abs(ends - np.nansum(numbers[:last], axis=0)) < 1e-9 * np.abs(ends)
    # One column, or a few rows, could add up by chance.
    found = last > 3 and is_sum.sum() > 1 and (is_sum | np.isnan(ends)).all()
    return int(frame.index[last]) if found else None
