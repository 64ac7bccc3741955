"""Frames, dicts and arrays behind one interface: named columns, read when first asked for."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import takewhile
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leapwise._support import Floats, cited, counted
from leapwise._tables.column import (
    DOUBLE,
    Column,
    Labels,
    epsilon_of,
    is_boolean,
    is_from,
    is_plain,
    read_column,
)
from leapwise._tables.column import as_array as as_array
from leapwise._tables.column import is_series as is_series
from leapwise._tables.frames import Frame, frame_of
from leapwise._tables.names import Numbered, Numbering, matched, nearest
from leapwise._tables.text import not_numbers

Matrix = NDArray[Any]  # of any real or boolean dtype


class Table:
    """`argument` names the table in errors, and `source` gives a column by its position."""

    def __init__(
        self,
        argument: str,
        names: Sequence[str],
        n: int,
        source: Callable[[int], Any],
        index: Any = None,
        matrix: Matrix | None = None,
        frame: Frame | None = None,
    ) -> None:
        self.frame = frame  # whose columns come first in `names`
        self.matrix = matrix  # all the columns at once, where they are one array of numbers
        self.argument, self.names, self.n, self.index = argument, names, n, index
        self.source = source
        self._read: dict[str, Column] = {}

    @cached_property
    def _positions(self) -> Mapping[str, int]:
        if isinstance(self.names, Numbered):
            return Numbering(len(self.names))
        return dict(zip(self.names, range(len(self.names)), strict=True))

    @cached_property
    def repeated(self) -> list[str]:
        if len(self._positions) == len(self.names):
            return []
        return [name for name, count in Counter(self.names).items() if count > 1]

    def __contains__(self, name: str) -> bool:
        return name in self._positions

    def require(self, names: Iterable[str]) -> None:
        """Refuse names that are not those of exactly one column."""
        wanted, known = dict.fromkeys(names), self._positions
        if absent := [name for name in wanted if name not in known]:
            hint = nearest(absent[0], self.names) or f"; its columns are {cited(self.names)}"
            raise ValueError(f"{self.argument} has no column {cited(absent)}{hint}")
        if self.repeated and (repeated := [name for name in self.repeated if name in wanted]):
            raise ValueError(
                f"{self.argument} has duplicate column names: {cited(repeated)}; "
                "give each column a name of its own"
            )

    def __getitem__(self, name: str) -> Column:
        if name not in self._read:
            self.require([name])
            self._read[name] = read_column(f"column {name!r}", self.source(self._positions[name]))
        return self._read[name]

    def positions(self, names: Sequence[str]) -> list[int]:
        self.require(names)
        return list(map(self._positions.__getitem__, names))

    def numbers(self, names: Sequence[str]) -> Floats:
        """These columns of the matrix, gathered in one pass."""
        assert self.matrix is not None
        matrix, positions = self.matrix, np.array(self.positions(names), dtype=np.intp)
        # take is much the faster along rows, but copies an array of any other layout first.
        columns = matrix.take(positions, 1) if matrix.flags.c_contiguous else matrix[:, positions]
        return np.asarray(columns, dtype=np.float64)

    def is_boolean(self, name: str) -> bool:
        """Whether the column holds true and false, although it is read as 1 and 0."""
        (j,) = self.positions([name])
        return j not in self._never_boolean and is_boolean(self.source(j))

    @cached_property
    def _never_boolean(self) -> set[int]:
        """The columns of a frame that their type alone rules out."""
        frame = self.frame
        types = frame.by_type(frame.type_name) if frame else []
        return {j for j, kind in enumerate(types) if kind != "object" and "bool" not in kind}

    def epsilons(self) -> Floats:
        """The machine epsilon of each column as it is stored."""
        if self.matrix is not None:
            return np.full(len(self.names), epsilon_of(self.matrix))
        known = self.frame.by_type(self.frame.epsilon) if self.frame else []
        return np.array([*known, *self._epsilons_from(len(known))])

    def is_coarse(self) -> bool:
        """Whether any of `epsilons` is above that of float64, which is much quicker to tell."""
        if self.matrix is not None:
            return epsilon_of(self.matrix) > DOUBLE
        frame = self.frame
        known = [frame.epsilon(j) for j in frame.typical] if frame else []
        return max([*known, *self._epsilons_from(len(frame.names) if frame else 0)]) > DOUBLE

    def _epsilons_from(self, first: int) -> list[float]:
        return [epsilon_of(self.source(j)) for j in range(first, len(self.names))]

    def with_column(self, name: str, values: Any, index: Any) -> "Table":
        def source(j: int) -> Any:
            return self.source(j) if j < len(self.names) else values

        return Table(self.argument, (*self.names, name), self.n, source, index, None, self.frame)

    def with_names(self, names: Sequence[str]) -> "Table":
        return Table(self.argument, names, self.n, self.source, self.index, self.matrix, self.frame)


def as_frame(argument: str, data: Any) -> Table | None:
    """The table, if the data has named columns."""
    if type(data) is np.ndarray and not data.dtype.names:
        return None
    if frame := frame_of(argument, data):
        return Table(argument, frame.names, frame.n, frame.column, frame.index, None, frame)
    columns = _named_columns(data)
    return None if columns is None else _from_dict(argument, columns)


def _named_columns(data: Any) -> Mapping[Any, Any] | None:
    """The columns of a dict, of records, or of any other table that lists its `columns`."""
    if isinstance(data, Mapping):
        return None if hasattr(data, "toarray") else data  # SciPy has a sparse dict
    if isinstance(data, tuple) and hasattr(data, "_fields"):
        return dict(zip(data._fields, data, strict=True))
    if isinstance(data, list | tuple):
        rows = list(takewhile(lambda row: row is not None, map(_named_values, data)))
        if not rows or len(rows) < len(data):
            return None
        names = dict.fromkeys(name for row in rows for name in row or ())
        return {name: [row.get(name) if row else None for row in rows] for name in names}
    fields = getattr(getattr(data, "dtype", None), "names", None)
    if is_series(data) or (not fields and getattr(data, "ndim", 2) != 2):
        return None
    labels = fields or getattr(data, "column_names", getattr(data, "columns", None))
    return None if labels is None else {label: data[label] for label in labels}


def _named_values(row: Any) -> Mapping[Any, Any] | None:
    if is_from("pandas", "Series", row):
        return None if is_from("pandas", "RangeIndex", row.index) else dict(row.to_dict())
    return None if type(row) in (list, tuple) else _named_columns(row)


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


def split_column(table: Table, name: str) -> tuple[Any, Any]:
    """One column as it was given, and a frame or dict of the others."""
    (position,) = table.positions([name])
    if table.frame is not None:
        return table.source(position), table.frame.without(position)
    rest = {own: table.source(j) for j, own in enumerate(table.names)}
    return rest.pop(name), rest


def as_vector(argument: str, values: Any) -> Any:
    """The values in one dimension and still of their own type, for `read_column`."""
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


def as_numbers(what: str, column: Column) -> Floats:
    if isinstance(column, Labels):
        raise not_numbers(what, column)
    return column


def index_of(values: object) -> Any:
    """The pandas index of the values, or None."""
    if is_from("pandas", "Series", values) or is_from("pandas", "DataFrame", values):
        return values.index  # type: ignore[attr-defined]
    return None


def check_index(argument: str, values: object, index: Any) -> Any:
    """The index that the values share with the rest of the data, or None if neither has one."""
    own = index_of(values)
    if own is None or index is None:
        return index if own is None else own
    if len(own) == len(index) and not own.equals(index):
        raise ValueError(
            f"the index of {argument} differs from that of the other data, so their rows may not "
            "match; align them with .loc or .reindex, or pass .to_numpy() to match by position"
        )
    return index
