"""New rows for a fitted model, which may also be a single row or a single column."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from leapwise._support import cited, counted
from leapwise._tables.arrays import as_array, is_from, is_plain, is_series
from leapwise._tables.inputs import array_table, as_frame
from leapwise._tables.names import matched
from leapwise._tables.sparse import as_dense, is_sparse
from leapwise._tables.table import Table


def as_new_rows(
    argument: str, data: Any, wanted: Sequence[str], inputs: Sequence[str] | None
) -> Table:
    """Rows for a model that needs the `wanted` columns. An array must have all the `inputs`."""
    if is_from("pandas", "Series", data) and _is_row(data, wanted, inputs or ()):
        data = data.to_dict()
    elif is_series(data) and (str(data.name) in wanted or is_named_column(data, inputs)):
        data = data.to_frame()
    if (table := as_frame(argument, data)) is not None:
        complete = all(map(table.__contains__, wanted))
        return table if complete else table.with_names(matched(table.names, wanted))
    if inputs is None:
        raise TypeError(
            f"{argument} must be a data frame or a dict of columns, since the model was "
            f"fitted by formula, not {type(data).__name__}"
        )
    if is_sparse(data) and data.shape[1:] == (len(inputs),):  # only these columns become dense
        every = Table(argument, inputs, 0, [].__getitem__)
        names = list(filter(every.__contains__, dict.fromkeys(wanted)))
        return array_table(argument, as_dense(argument, data, every.positions(names)), names)
    array = as_array(argument, data)
    if len(array.shape) == 1 == len(inputs) and not is_plain(array.dtype):
        return Table(argument, inputs, len(array), [array].__getitem__)
    shape, array = array.shape, np.asarray(array)
    if array.ndim < 2:
        array = array.reshape((-1, 1) if len(inputs) == 1 else (1, -1))
    if array.ndim != 2 or array.shape[1] != len(inputs):
        raise ValueError(
            f"{argument} has shape {shape}, but needs the {counted(len(inputs), 'column')} "
            f"of X ({cited(inputs, 3)}); a frame or dict needs only the model's columns"
        )
    return array_table(argument, array, inputs)


def named_columns(data: Any, names: Sequence[str]) -> Any:
    """A pandas frame of these columns of new rows, in this order but under any labels."""
    import pandas as pd

    table = as_new_rows("X", data, names, names)
    positions = table.positions(names)
    if isinstance(data, pd.DataFrame):
        return data.iloc[:, positions]
    return pd.DataFrame({j: np.asarray(table.source(j)) for j in positions})


def is_named_column(values: Any, names: Sequence[str] | None) -> bool:
    """Whether the values are a series whose name should match the one column that is expected."""
    named = is_series(values) and isinstance(values.name, str) and values.name != ""
    return named and (names is None or (len(names) == 1 and names[0] != "x0"))


def _is_row(series: Any, wanted: Sequence[str], inputs: Sequence[str]) -> bool:
    """Whether a pandas series is one row of a frame, and not a column or a list of numbers."""
    if series.index.dtype.kind == "O":
        labels = matched(list(map(str, series.index)), wanted)
        is_column = len(inputs) == 1 or str(series.name) in wanted
        return not (is_column and set(wanted).isdisjoint(labels))
    # Whole numbers label the columns of some frames, but the rows of most.
    if len(wanted) > 1:
        return not set(wanted).isdisjoint(map(str, series.index))
    return len(series) == len(inputs) and set(map(str, series.index)) == set(inputs)
