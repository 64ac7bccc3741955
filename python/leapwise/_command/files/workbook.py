"""Reads a worksheet, as the CSV that it would be saved as."""

import io
from typing import Any

from leapwise._command.files.delimited import read_lines
from leapwise._command.files.table import FileTable, ReadingOptions
from leapwise._support import cited, optional_module, suggestion
from leapwise._tables import marks_shown, readings

_ROWS_JUDGED = 100  # of each sheet, to tell whether it holds a table


def read_workbook(name: str, data: bytes, how: ReadingOptions) -> FileTable:
    """Only the cells that were stored as text can show the decimal mark, or leave it in doubt."""
    rows, form = _sheet(data, how.sheet)
    texts = {cell for row in rows for cell in row if isinstance(cell, str)}
    shown = marks_shown(texts)
    decimal = how.decimal or (min(shown) if len(shown) == 1 else None)
    in_doubt = not decimal and any(map(_reads_two_ways, texts))

    def field(cell: object) -> str:
        if not isinstance(cell, float):
            return '"' + str(cell).replace('"', '""') + '"'
        text = str(cell).removesuffix(".0").replace(".", decimal or ".")
        return f"{text}0" if in_doubt and _reads_two_ways(text) else text  # 1.2340 has one reading

    lines = [";".join(map(field, row)) + "\n" for row in rows]
    return read_lines(name, lines, how, ";", decimal, not in_doubt, form)


def _reads_two_ways(text: str) -> bool:
    return len(set(readings(text).values())) > 1


def _sheet(data: bytes, title: str | None) -> tuple[list[list[Any]], str]:
    """Its rows from the first, and a phrase that names it."""
    calamine = optional_module("python_calamine", "cli")
    try:
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets, visible = book.sheet_names, calamine.SheetVisibleEnum.Visible
        if title is None:
            shown = (sheet.name for sheet in book.sheets_metadata if sheet.visible == visible)
            title = next((name for name in shown if _holds_table(book, name)), sheets[0])
        elif title not in sheets:
            hint = suggestion(title, sheets) or f"; its sheets are {cited(sheets)}"
            raise ValueError(f"it has no sheet {title!r}{hint}")
        sheet = book.get_sheet_by_name(title, load_merged_cells=False)
    except calamine.CalamineError as error:
        raise ValueError(f"it is not a readable workbook ({error})") from None
    form = f"sheet {title!r}" + f" of {cited(sheets)} (see --sheet)" * (len(sheets) > 1)
    return [[]] * (sheet.start or (0, 0))[0] + sheet.to_python(), form


def _holds_table(book: Any, title: str) -> bool:
    """Whether it has three rows with numbers, as a cover sheet or a page of notes does not."""
    rows = book.get_sheet_by_name(title, load_merged_cells=False).to_python(nrows=_ROWS_JUDGED)
    return sum(any(type(cell) in (int, float) for cell in row) for row in rows) > 2
