"""A table's columns of finite numbers, read together rather than one by one."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from leapwise._design.column import is_from
from leapwise._design.table import Table, is_plain
from leapwise._types import Floats, Ints

# Longer columns pay for being read singly, which saves a copy.
_MOST_ROWS = 20_000
_FEWEST_COLUMNS = 8


class Bulk(NamedTuple):
    position: dict[str, int]  # in `matrix`
    matrix: Floats

    def of_rows(self, rows: Ints | None) -> "Bulk":
        return (
            Bulk(self.position, self.matrix[rows]) if rows is not None and self.position else self
        )


NONE = Bulk({}, np.empty((0, 0)))


def read_bulk(table: Table, names: Sequence[str]) -> Bulk:
    """Some of these columns. The caller reads the others, and so finds what is wrong with them."""
    frame = table.frame
    if frame is None or table.n > _MOST_ROWS or len(names) < _FEWEST_COLUMNS:
        return NONE
    in_pandas = is_from("pandas", "DataFrame", frame)
    dtypes = frame.dtypes.tolist() if in_pandas else frame.dtypes
    plain = {dtype for dtype in set(dtypes) if (is_plain if in_pandas else _is_number)(dtype)}
    found = {
        name: j for name, j in zip(names, table.positions(names), strict=True) if dtypes[j] in plain
    }
    if not found:
        return NONE
    if in_pandas:
        matrix = frame.take(list(found.values()), axis=1).to_numpy(np.float64)
    else:
        matrix = frame[:, list(found.values())].to_numpy().astype(np.float64, copy=False)
    finite = np.isfinite(matrix).all(axis=0).tolist()
    return Bulk({name: k for k, name in enumerate(found) if finite[k]}, matrix)


def _is_number(dtype: Any) -> bool:
    """Of the Polars types that convert together with no more loss than one by one."""
    return bool(dtype.is_float() or str(dtype) in ("Int64", "Int32", "Int16", "Int8", "UInt8"))
