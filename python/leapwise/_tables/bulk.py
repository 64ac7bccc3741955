"""A table's columns of finite numbers, read together rather than one by one."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from leapwise._support import Floats, Ints
from leapwise._tables.table import Table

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
    plain = frame.by_type(frame.holds_numbers)
    found = {name: j for name, j in zip(names, table.positions(names), strict=True) if plain[j]}
    if not found:
        return NONE
    matrix = frame.numbers(list(found.values())).astype(np.float64, copy=False)
    finite: Any = np.isfinite(matrix).all(axis=0).tolist()
    return Bulk({name: k for k, name in enumerate(found) if finite[k]}, matrix)
