"""Frames, dicts and arrays behind one interface: named columns, read when first asked for."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leapwise._design.column import Column, Labels, is_from, read_column
from leapwise._design.names import Numbered, Numbering, nearest
from leapwise._design.text import not_numbers
from leapwise._types import Floats
from leapwise._words import cited, counted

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
        frame: Any = None,
    ) -> None:
        self.frame = frame  # of pandas or Polars, whose columns come first in `names`
        self.matrix = matrix  # all the columns at once, where they are one array of numbers
        self.argument, self.names, self.n, self.index = argument, names, n, index
        self._source = source
        self._read: dict[str, Column] = {}

    @cached_property
    def _positions(self) -> Mapping[str, int]:
        if isinstance(self.names, Numbered):
            return Numbering(len(self.names))
        return dict(zip(self.names, range(len(self.names)), strict=True))

    @cached_property
    def _repeated(self) -> set[str]:
        if len(self._positions) == len(self.names):
            return set()
        return {name for name, count in Counter(self.names).items() if count > 1}

    def __contains__(self, name: str) -> bool:
        return name in self._positions

    def require(self, names: Iterable[str]) -> None:
        """Refuse names that are not those of exactly one column."""
        wanted, known = dict.fromkeys(names), self._positions
        if absent := [name for name in wanted if name not in known]:
            hint = nearest(absent[0], self.names) or f"; its columns are {cited(self.names)}"
            raise ValueError(f"{self.argument} has no column {cited(absent)}{hint}")
        if self._repeated and (repeated := [name for name in wanted if name in self._repeated]):
            raise ValueError(
                f"{self.argument} has duplicate column names: {cited(repeated)}; "
                "give each column a name of its own"
            )

    def __getitem__(self, name: str) -> Column:
        if name not in self._read:
            self.require([name])
            self._read[name] = read_column(f"column {name!r}", self._source(self._positions[name]))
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

    def with_column(self, name: str, values: Floats, index: Any) -> "Table":
        def source(j: int) -> Any:
            return self._source(j) if j < len(self.names) else values

        return Table(self.argument, (*self.names, name), self.n, source, index, None, self.frame)


def as_frame(argument: str, data: Any) -> Table | None:
    """The table, if the data has named columns."""
    if is_from("pandas", "DataFrame", data):
        labels = data.columns.tolist()
        names = tuple(map(str, labels))
        return Table(argument, names, len(data), lambda j: data[labels[j]], data.index, None, data)
    if is_from("polars", "DataFrame", data):
        return Table(argument, tuple(data.columns), data.height, data.to_series, frame=data)
    if is_from("polars", "LazyFrame", data):
        raise TypeError(f"{argument} is a LazyFrame; call .collect() on it first")
    if isinstance(data, np.ndarray) and data.dtype.names:
        data = {name: data[name] for name in data.dtype.names}
    return _from_dict(argument, data) if isinstance(data, Mapping) else None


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
    return Table(argument, names, len(array), lambda j: array[:, j], None, as_matrix(array))


def is_series(values: object) -> bool:
    return is_from("pandas", "Series", values) or is_from("polars", "Series", values)


def as_array(argument: str, values: Any) -> Any:
    """A NumPy array, unless the values are a series, whose dtype and index must survive."""
    if type(values) is np.ndarray or isinstance(values, np.ma.MaskedArray) or is_series(values):
        return values
    if is_from("pandas", "Categorical", values):
        return values
    if hasattr(values, "toarray"):
        raise TypeError(f"{argument} is sparse, which is not supported; pass {argument}.toarray()")
    try:
        array = np.asarray(values)
    except ValueError:
        raise ValueError(f"the rows of {argument} differ in length") from None
    return np.asarray(values, dtype=object) if array.dtype.kind in "US" else array


def as_matrix(array: Any) -> Matrix | None:
    """The array, if it holds only numbers."""
    if array.dtype.kind not in "fiub":
        return None
    if isinstance(array, np.ma.MaskedArray):
        return np.where(array.mask, np.nan, array.data)
    matrix: Matrix = array
    return matrix


def is_plain(dtype: object) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "fiub"


def frame_matrix(frame: Any) -> Matrix | None:
    """A frame of plain numbers as one array, which the libraries make faster than a loop could."""
    if is_from("pandas", "DataFrame", frame):
        dtypes = set(frame.dtypes.tolist())
        if all(map(is_plain, dtypes)):
            return as_matrix(frame.to_numpy(None if len(dtypes) == 1 else np.float64))
    elif is_from("polars", "DataFrame", frame):
        dtypes = set(frame.dtypes)
        if len(dtypes) == 1 and dtypes.pop().is_float():
            return as_matrix(frame.to_numpy())
    return None


def read_vector(argument: str, values: Any, n: int) -> Floats:
    """One number for each of n rows, NaN where missing."""
    if type(values) is np.ndarray and values.dtype == np.float64 and values.shape == (n,):
        return values
    frame = as_frame(argument, values)
    if frame is not None and len(frame.names) == 1:
        column = frame[frame.names[0]]
    else:
        values = as_array(argument, values)
        if len(values.shape) == 2 and values.shape[1] == 1:
            values = values[:, 0]
        if len(values.shape) != 1:
            shown = f"an array of shape {values.shape}" if values.shape else repr(values.item())
            raise ValueError(f"{argument} must hold one number for each row, not {shown}")
        column = read_column(argument, values)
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
