"""From what users pass to a table, or to one value for each row."""

from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import Any

import numpy as np

from leapwise._support import Floats, counted
from leapwise._tables.arrays import as_array, check_index, is_from, is_plain, is_series
from leapwise._tables.dtypes import read_column
from leapwise._tables.frames import frame_of
from leapwise._tables.names import Numbered
from leapwise._tables.numerals import as_numbers
from leapwise._tables.sparse import is_sparse
from leapwise._tables.table import Table


def as_frame(argument: str, data: Any) -> Table | None:
    """The table, if the data has named columns."""
    if isinstance(data, Table):
        return data
    if (type(data) is np.ndarray and not data.dtype.names) or is_series(data):
        return None
    if frame := frame_of(argument, data):
        return Table(argument, frame.names, frame.n, frame.column, frame.index, None, frame)
    columns = _named_columns(data)
    return None if columns is None else _from_dict(argument, columns)


def _named_columns(data: Any) -> Mapping[Any, Any] | None:
    """The columns of a dict, of records, or of any other table that lists its `columns`."""
    if isinstance(data, Mapping):
        return None if is_sparse(data) else data  # SciPy has a sparse dict
    if isinstance(data, tuple) and hasattr(data, "_fields"):
        return dict(zip(data._fields, data, strict=True))
    if isinstance(data, list | tuple):
        rows = list(takewhile(lambda row: row is not None, map(_named_values, data)))
        if not rows or len(rows) < len(data):
            return None
        names = dict.fromkeys(name for row in rows for name in row or ())
        return {name: [row.get(name) if row else None for row in rows] for name in names}
    fields = getattr(getattr(data, "dtype", None), "names", None)
    if not fields and getattr(data, "ndim", 2) != 2:
        return None
    labels = fields or getattr(data, "column_names", getattr(data, "columns", None))
    return None if labels is None else {label: data[label] for label in labels}


def _named_values(row: Any) -> Mapping[Any, Any] | None:
    if is_from("pandas", "Series", row):
        return None if is_from("pandas", "RangeIndex", row.index) else dict(row.to_dict())
    return None if type(row) in (list, tuple) else _named_columns(row)


def _from_dict(argument: str, data: Mapping[Any, Any]) -> Table:
    names = tuple(map(str, data))
    columns = [as_array(f"column {name!r}", values) for name, values in data.items()]
    lengths = {len(column) for column in columns if len(column.shape) == 1}
    if len(lengths) > 1 or any(len(column.shape) > 1 for column in columns):
        raise ValueError(f"the columns of {argument} must be one-dimensional and equally long")
    n = lengths.pop() if lengths else 1
    index = None
    for name, column in zip(names, columns, strict=True):
        index = check_index(f"column {name!r}", column, index)
    columns = [column if column.shape else np.broadcast_to(column, n) for column in columns]
    return Table(argument, names, n, columns.__getitem__, index)


def array_table(argument: str, array: Any, names: Sequence[str] | None = None) -> Table:
    names = Numbered(range(array.shape[1])) if names is None else names
    matrix = array if is_plain(array.dtype) else None
    return Table(argument, names, len(array), lambda j: array[:, j], None, matrix)


def as_table(argument: str, data: Any) -> Table:
    """The table of a frame, an array or a series. Columns without names are x0, x1, ..."""
    if isinstance(data, Table):
        return data
    if type(data) is not np.ndarray or data.dtype.names:
        if is_series(data):
            data = {"x0" if data.name in (None, "") else data.name: data}
        if (table := as_frame(argument, data)) is not None:
            table.require(table.repeated)
            return table
        data = as_array(argument, data)
        if not isinstance(data, np.ndarray) or data.dtype.names:  # one column, or records
            whole = isinstance(data, np.ndarray) or is_series(data)
            return as_table(argument, data if whole else {"x0": data})
    if data.ndim not in (1, 2):
        shown = f"an array of shape {data.shape}" if data.ndim else type(data.item()).__name__
        raise TypeError(
            f"{argument} must be a frame, a two-dimensional array or a formula, not {shown}"
        )
    return array_table(argument, data if data.ndim == 2 else data[:, None])


def as_vector(argument: str, values: Any) -> Any:
    """The values in one dimension and still of their own type, for `read_column`."""
    if type(values) is np.ndarray and values.dtype == np.float64 and values.ndim == 1:
        return values
    frame = as_frame(argument, values)
    if frame is not None and len(frame.names) == 1:
        return frame.source(0)
    values = as_array(argument, values)
    if len(values.shape) == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if len(values.shape) != 1:
        shown = f"an array of shape {values.shape}" if values.shape else repr(values.item())
        hint = f"; for the column of that label, write '{shown}'" * shown.isdecimal()
        raise ValueError(f"{argument} must hold one number for each row, not {shown}{hint}")
    return values


def read_vector(argument: str, values: Any, n: int) -> Floats:
    """One number for each of n rows, NaN where missing."""
    if type(values) is np.ndarray and values.dtype == np.float64 and values.shape == (n,):
        return values
    column = read_column(argument, as_vector(argument, values))
    if len(column) != n:
        raise ValueError(
            f"{argument} has {counted(len(column), 'value')}, but the data has {counted(n, 'row')}"
        )
    return as_numbers(argument, column)


def by_position(argument: str, values: Any) -> Any:
    """The vector without any pandas index, so that its rows are paired by position."""
    vector = None if values is None else as_vector(argument, values)
    return vector.array if vector is not None and is_from("pandas", "Series", vector) else vector
