"""Sends a file to the reader for its format, which the end of its name gives."""

import gzip
import io
import sys
import zlib
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from leapwise._command.files.delimited import read_text
from leapwise._command.files.table import FileTable, ReadingOptions, column_names
from leapwise._command.files.workbook import read_workbook
from leapwise._runtime import require_memory
from leapwise._support import cited, optional_module

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_TYPED = {
    ".parquet": "Parquet",
    ".pq": "Parquet",
    ".dta": "Stata",
    ".sas7bdat": "SAS",
    ".xpt": "SAS transport",
    ".sav": "SPSS",
    ".zsav": "SPSS",
}
_TRANSPORT_ZERO = 2.0**-260  # what pandas makes of a 0 in a SAS transport file


def read_file(path: str, how: ReadingOptions) -> FileTable:
    name = "stdin" if path == "-" else path
    if path != "-":  # the bytes, their lines, the rows twice over and the numbers
        require_memory(5 * Path(path).stat().st_size, f"reading {name}", "use Moments in Python")
    suffix = Path(path).suffix.lower()
    try:
        if how.sheet is not None and suffix not in _WORKBOOKS:
            raise ValueError(f"--sheet is for workbooks, whose names end in {cited(_WORKBOOKS)}")
        if form := _TYPED.get(suffix):
            return table_of_frame(name, _read_typed(path, form, how.encoding), how, [form])
        data = sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes()
        if suffix in _WORKBOOKS:
            return read_workbook(name, data, how)
        data = gzip.decompress(data) if suffix == ".gz" else data
        return read_text(name, io.TextIOWrapper(io.BytesIO(data), how.encoding).readlines(), how)
    except UnicodeError:
        raise ValueError(
            f"cannot read {name}: it is not {how.encoding.removesuffix('-sig')} text; give its "
            "encoding, as in --encoding cp1252 or --encoding utf-16"
        ) from None
    except (ValueError, EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise ValueError(f"cannot read {name}: {error}") from None


def table_of_frame(
    name: str, frame: pd.DataFrame, how: ReadingOptions, form: Sequence[str] = ()
) -> FileTable:
    frame = frame.set_axis(column_names([str(label) for label in frame.columns]), axis=1)
    frame.index = pd.RangeIndex(1, len(frame) + 1, name="line")
    return FileTable(name, frame, how.missing, how.decimal, form=form)


def _read_typed(path: str, form: str, encoding: str) -> pd.DataFrame:
    """A format that stores a type for each column."""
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
