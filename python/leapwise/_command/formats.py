"""The readers of workbooks, and of the formats that store a type for each column."""

import io
from typing import Any

import pandas as pd

from leapwise._support import cited, optional_module, suggestion

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
TYPED = {
    ".parquet": "Parquet",
    ".pq": "Parquet",
    ".dta": "Stata",
    ".sas7bdat": "SAS",
    ".xpt": "SAS transport",
    ".sav": "SPSS",
    ".zsav": "SPSS",
}
_ROWS_JUDGED = 100
_TRANSPORT_ZERO = 2.0**-260  # what pandas makes of a 0 in a SAS transport file


def read_typed(path: str, form: str, encoding: str) -> pd.DataFrame:
    """`form` is one of those in TYPED."""
    if module := {"Parquet": "pyarrow", "SPSS": "pyreadstat"}.get(form):
        optional_module(module, "cli")
    try:
        if form == "Parquet":
            frame = pd.read_parquet(path, engine="pyarrow")
            return frame.reset_index(drop=not any(frame.index.names), allow_duplicates=True)
        if form == "SAS":
            return pd.read_sas(path, format="sas7bdat", encoding=encoding)
        if form == "SAS transport":
            return pd.read_sas(path, format="xport", encoding=encoding).replace(_TRANSPORT_ZERO, 0)
        frame = pd.read_stata(path) if form == "Stata" else pd.read_spss(path)
    except Exception as error:  # each reader fails in ways of its own
        if isinstance(error, MemoryError) or (isinstance(error, UnicodeError) and "SAS" in form):
            raise
        cause = " ".join(str(error).split())[:200]
        raise ValueError(f"it is not a readable {form} file ({cause})") from None
    # A label on a few values, such as "refused" on 99, does not make a factor of the rest.
    partly = [
        name
        for name, values in frame.select_dtypes("category").items()
        if values.cat.categories.inferred_type != "string"
    ]
    return frame.astype(dict.fromkeys(partly, object))


def read_sheet(data: bytes, title: str | None) -> tuple[list[list[Any]], int, str]:
    """The rows of the sheet, the line of the first, and a phrase that names the sheet."""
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
    return sheet.to_python(), (sheet.start or (0, 0))[0] + 1, form


def _holds_table(book: Any, title: str) -> bool:
    """As a cover sheet or a page of notes does not."""
    rows = book.get_sheet_by_name(title, load_merged_cells=False).to_python(nrows=_ROWS_JUDGED)
    return sum(any(type(cell) in (int, float) for cell in row) for row in rows) > 2
