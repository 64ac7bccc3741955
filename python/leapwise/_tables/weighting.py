"""Which rows count, and how much: weights, frequencies and missing values."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from leapwise._support import Bools, Floats, Ints, counted, listed
from leapwise._tables.column import Column, Labels, is_missing
from leapwise._tables.table import Matrix, Table, as_numbers, check_index, read_vector

_BLOCK_CELLS = 1 << 20

Values = TypeVar("Values")
Gaps = dict[str, Ints]  # for each incomplete column, the rows that it lacks


class NoRows(ValueError):
    """No row counts. That is an error in a fit, but not in one chunk of many."""


class Incomplete(ValueError):
    """Values are missing. The one argument says where, so a caller can give its own advice."""

    def __str__(self) -> str:
        return (
            f"{self.args[0]}; pass missing='drop' to drop incomplete rows, "
            "or fill in or exclude those columns"
        )


class Weighting(NamedTuple):
    """The weights and frequencies of the rows as given. NaN is a missing value."""

    weights: Floats | None
    frequencies: Floats | None

    def named(self, options: Mapping[str, Any]) -> list[tuple[str, Column]]:
        return [
            (options[key] if isinstance(options.get(key), str) else key, values)
            for key, values in zip(self._fields, self, strict=True)
            if values is not None
        ]

    def counting(self, n: int) -> Bools:
        """False for the rows that a zero deletes."""
        counts = np.ones(n, dtype=bool)
        for values in self:
            if values is not None:
                counts &= values != 0
        return counts


def read_weighting(options: Mapping[str, Any], table: Table, index: Any) -> Weighting:
    return Weighting(
        *(_read_weights(key, options.get(key), table, index) for key in Weighting._fields)
    )


def _read_weights(argument: str, given: Any, table: Table, index: Any) -> Floats | None:
    if given is None:
        return None
    if isinstance(given, str):
        values = as_numbers(f"{argument}={given!r}", table[given])
    else:
        values = read_vector(argument, given, table.n)
        check_index(argument, given, index)
    if (bad := (values < 0) | (values == np.inf)).any():
        row = int(bad.argmax())
        raise ValueError(
            f"{argument} must be finite and not negative, but row {row} has {values[row]:g}"
        )
    return values


def gaps_of(columns: Iterable[tuple[str, Column]]) -> Gaps:
    masks = ((name, is_missing(column)) for name, column in columns)
    return {name: np.flatnonzero(mask) for name, mask in masks if mask.any()}


def not_finite(X: Matrix, names: Sequence[str]) -> list[tuple[str, Floats]]:
    """The columns that hold NaN or infinity, found in blocks so that X is never copied."""
    finite = np.ones(X.shape[1], dtype=bool)
    step = max(1, _BLOCK_CELLS // max(1, X.shape[1]))
    for start in range(0, len(X), step):
        finite &= np.isfinite(X[start : start + step]).all(axis=0)
    return [(names[j], np.asarray(X[:, j], np.float64)) for j in np.flatnonzero(~finite).tolist()]


class Kept(NamedTuple):
    rows: Ints | None  # None if all are kept
    dropped: dict[str, int]
    n_dropped: int  # incomplete rows; `dropped` counts a row under each column that it lacks


def keep_rows(gaps: Gaps, counting: Bools, drop: bool) -> Kept:
    """The complete rows that count, or the error that names the incomplete columns."""
    dropped = {name: count for name, at in gaps.items() if (count := int(counting[at].sum()))}
    if dropped and not drop:
        raise Incomplete(f"there are missing values (NaN) in {_tally(dropped)}")
    keep = counting.copy()
    for at in gaps.values():
        keep[at] = False
    if not keep.any():
        cause = f"missing values in {_tally(dropped)}" if dropped else "zero weights or frequencies"
        raise NoRows(f"no rows are left, because of {cause}")
    rows = None if keep.all() else np.flatnonzero(keep)
    return Kept(rows, dropped, int(counting.sum() - keep.sum()))


def refuse_infinite(columns: Iterable[tuple[str, Column]]) -> None:
    numbers = ((name, values) for name, values in columns if not isinstance(values, Labels))
    counts = {
        name: count
        for name, values in numbers
        if (count := int(np.count_nonzero(np.isinf(values))))
    }
    if counts:
        raise ValueError(
            f"there are infinite values in {_tally(counts)}; correct them, or drop those rows"
        )


def _tally(counts: dict[str, int], most: int = 20) -> str:
    return listed([f"{name!r} ({counted(count, 'row')})" for name, count in counts.items()], most)


def take(values: Values, rows: Ints | None) -> Values:
    return values if rows is None or values is None else values[rows]  # type: ignore[index]
