"""The data frames of every library behind one interface. This file alone tells them apart."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from leapwise._tables.arrays import as_array, epsilon_of, is_from, is_plain

Answer = TypeVar("Answer")

# From the names that Polars and Arrow give these types to those that NumPy does.
_NUMBER_TYPES = {"double": "float64", "float": "float32"} | {
    name: name for name in ("float64", "float32", "int64", "int32", "int16", "int8", "uint8")
}


class Frame(ABC):
    """Columns are given by position."""

    names: tuple[str, ...]
    n: int
    index: Any = None

    @abstractmethod
    def column(self, j: int) -> Any:
        """A series or an array, for `read_column`."""

    @abstractmethod
    def plain_dtype(self, j: int) -> Any:
        """NumPy's dtype for the column, or None unless `numbers` reads it as `read_column` does."""

    @abstractmethod
    def numbers(self, positions: list[int] | None) -> NDArray[Any]:
        """These columns, or all, as one array, which a library makes faster than a loop could."""

    @abstractmethod
    def without(self, j: int) -> Any:
        """The library's own frame of the other columns."""

    @cached_property
    @abstractmethod
    def _dtypes(self) -> Sequence[Any]: ...

    @cached_property
    def _first_alike(self) -> list[int]:
        """For each column, the first that has the same type."""
        first: dict[Any, int] = {}
        return list(map(first.setdefault, self._dtypes, range(len(self.names))))

    @cached_property
    def typical(self) -> set[int]:
        """One column of each type. Asking about these alone keeps wide frames fast."""
        return set(self._first_alike)

    def by_type(self, question: Callable[[int], Answer]) -> list[Answer]:
        """The answer for each column, where it depends only on the type."""
        answers = {j: question(j) for j in self.typical}
        return list(map(answers.__getitem__, self._first_alike))

    def holds_numbers(self, j: int) -> bool:
        return self.plain_dtype(j) is not None

    def type_name(self, j: int) -> str:
        return str(self._dtypes[j]).lower()

    def epsilon(self, j: int) -> float:
        dtype = self.plain_dtype(j)  # fetching a column is slow, and an empty one serves as well
        return epsilon_of(self.column(j) if dtype is None else np.empty(0, dtype))


class _Pandas(Frame):
    """Read directly, as narwhals refuses repeated names even among columns that are not used."""

    def __init__(self, frame: Any) -> None:
        self._frame, self._labels = frame, frame.columns.tolist()
        self.names, self.n, self.index = tuple(map(str, self._labels)), len(frame), frame.index

    def column(self, j: int) -> Any:
        column = self._frame[self._labels[j]]
        return column if column.ndim == 1 else self._frame.iloc[:, j]

    def plain_dtype(self, j: int) -> Any:
        return self._dtypes[j] if is_plain(self._dtypes[j]) else None

    def numbers(self, positions: list[int] | None) -> Any:
        frame = self._frame if positions is None else self._frame.take(positions, axis=1)
        return frame.to_numpy(np.float64 if len(self.typical) > 1 else None)

    def without(self, j: int) -> Any:
        return self._frame.drop(columns=[self._labels[j]])

    @cached_property
    def _dtypes(self) -> Any:
        return self._frame.dtypes.tolist()


class _Narwhals(Frame):
    """A Polars frame or an Arrow table."""

    def __init__(self, frame: Any) -> None:
        self._frame = frame
        self.names, self.n = tuple(frame.columns), len(frame)

    def column(self, j: int) -> Any:
        return as_array("a column", self._frame.get_column(self.names[j]).to_native())

    def plain_dtype(self, j: int) -> Any:
        return _NUMBER_TYPES.get(self.type_name(j))

    def numbers(self, positions: list[int] | None) -> Any:
        # Both libraries select by position, and far faster than narwhals checks the names.
        native = self._frame.to_native()
        if is_from("polars", "DataFrame", native):
            return (native if positions is None else native[:, positions]).to_numpy()
        chosen = native if positions is None else native.select(positions)
        return np.array([column.to_numpy() for column in chosen.columns]).T

    def without(self, j: int) -> Any:
        return self._frame.drop(self.names[j]).to_native()

    @cached_property
    def _dtypes(self) -> Any:
        native = self._frame.to_native()
        return native.dtypes if is_from("polars", "DataFrame", native) else native.schema.types


def frame_of(argument: str, data: Any) -> Frame | None:
    """None unless the data is a frame of a library that narwhals knows, or an Arrow batch."""
    if is_from("pandas", "DataFrame", data):
        return _Pandas(data)
    if not (hasattr(type(data), "columns") or hasattr(type(data), "schema")):
        return None

    import narwhals as nw

    if is_from("pyarrow", "RecordBatch", data):
        data = sys.modules["pyarrow"].Table.from_batches([data])
    frame = nw.from_native(data, pass_through=True)
    if isinstance(frame, nw.LazyFrame) or is_from("pyarrow", "RecordBatchReader", data):
        raise TypeError(
            f"{argument} is a lazy {type(data).__name__}; load its rows first, as with .collect() "
            "in Polars, .compute() in Dask, .read_all() in Arrow or .df() in DuckDB"
        )
    if not isinstance(frame, nw.DataFrame):
        return None
    if frame.implementation.is_polars() or frame.implementation.is_pyarrow():
        return _Narwhals(frame)
    return _Pandas(frame.to_pandas())
