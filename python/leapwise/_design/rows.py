"""Which rows count, and how much: weights, frequencies and missing values."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from leapwise._design.faults import Incomplete
from leapwise._support import Bools, Floats, Ints, advice, counted, only_in_command
from leapwise._tables import (
    Column,
    Matrix,
    Table,
    as_numbers,
    check_index,
    is_missing,
    read_vector,
    rows_by_column,
    take,
)

WEIGHT_KEYWORDS = ("weights", "frequencies", "trials")
_SCANNED_CELLS = 1 << 20  # more at once would save calls, and need a larger mask
_COSTLIEST = 8  # the columns that an error names. The rest are counted.
_MOST_ROWS = 0.9  # an error says which columns to give up, to keep this share of the rows

Named = Iterable[tuple[str, Column]]


class NoRows(ValueError):
    """No row counts. That is an error in a fit, but not in one chunk of many."""

    def __init__(
        self, message: str, dropped: dict[str, int] | None = None, n_dropped: int = 0
    ) -> None:
        super().__init__(message)
        self.dropped, self.n_dropped = dropped or {}, n_dropped


class Kept(NamedTuple):
    """The complete rows that count."""

    rows: Ints | None  # their positions among the rows given; None if all are kept
    dropped: dict[str, int]  # the rows that each incomplete column cost
    n_dropped: int  # incomplete rows in all


class Weighting(NamedTuple):
    """The weights, frequencies and binomial trials of the rows. NaN is a missing value."""

    weights: Floats | None
    frequencies: Floats | None
    trials: Floats | None = None

    @classmethod
    def read(cls, options: Mapping[str, Any], table: Table, index: Any) -> "Weighting":
        return cls(*(_read_weights(key, options.get(key), table, index) for key in WEIGHT_KEYWORDS))

    def named(self, options: Mapping[str, Any]) -> Named:
        """Those that were given, each under the name of its column or else of its keyword."""
        return [
            (options[key] if isinstance(options.get(key), str) else key, values)
            for key, values in zip(WEIGHT_KEYWORDS, self, strict=True)
            if values is not None
        ]

    def counting(self, n: int) -> Bools:
        """False for the rows that a zero deletes."""
        counts = np.ones(n, dtype=bool)
        for values in self:
            if values is not None:
                counts &= values != 0
        return counts

    def of_rows(self, rows: Ints | None) -> "Weighting":
        return self if rows is None else Weighting(*(take(values, rows) for values in self))


def _read_weights(argument: str, given: Any, table: Table, index: Any) -> Floats | None:
    if given is None:
        return None
    if argument == "trials" and not isinstance(given, str) and np.ndim(given) == 0:
        given = np.full(table.n, given)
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


def weight_columns(options: Mapping[str, Any]) -> list[str]:
    return [name for key in WEIGHT_KEYWORDS if isinstance(name := options.get(key), str)]


def row_copies(n: int, kept: Ints | None, frequencies: Floats | None, train: Ints | None) -> Floats:
    """How often each of the `kept` rows counts in a training set. Positions are among all n."""
    copies = np.ones(n) if train is None else np.bincount(train, minlength=n).astype(np.float64)
    copies = take(copies, kept)
    return copies if frequencies is None else copies * frequencies


def not_finite(X: Matrix, names: Sequence[str]) -> list[tuple[str, Floats]]:
    """The columns that hold NaN or infinity, found in blocks so that X is never copied."""
    finite = np.ones(X.shape[1], dtype=bool)
    step = max(1, _SCANNED_CELLS // max(1, X.shape[1]))
    for start in range(0, len(X), step):
        finite &= np.isfinite(X[start : start + step]).all(axis=0)
    return [(names[j], np.asarray(X[:, j], np.float64)) for j in np.flatnonzero(~finite).tolist()]


def keep_rows(columns: Named, counting: Bools, drop: bool) -> Kept:
    """The rows that count and are complete in the columns. Others are refused unless `drop`."""
    keep, dropped, columns = counting.copy(), {}, list(columns)
    for name, column in columns:
        if (missing := is_missing(column)).any() and (count := int(counting[missing].sum())):
            dropped[name] = count
            keep &= ~missing
    if dropped and not drop:
        raise _incomplete(dict(columns), dropped, counting, int(keep.sum()))
    n_kept = int(np.count_nonzero(keep))
    n_dropped = int(np.count_nonzero(counting)) - n_kept
    if not n_kept:
        gaps = f"missing values in {_costliest(dropped)}"
        cause = gaps if dropped else "zero weights or frequencies"
        raise NoRows(f"no rows are left, because of {cause}", dropped, n_dropped)
    return Kept(None if n_kept == len(keep) else np.flatnonzero(keep), dropped, n_dropped)


def _costliest(dropped: Mapping[str, int]) -> str:
    return rows_by_column(dict(sorted(dropped.items(), key=lambda cost: -cost[1])), _COSTLIEST)


def _incomplete(
    columns: Mapping[str, Column], dropped: Mapping[str, int], counting: Bools, left: int
) -> Incomplete:
    """It says what dropping the rows would cost, and what giving up a few columns would save."""
    total, names = int(counting.sum()), sorted(dropped, key=lambda name: -dropped[name])
    where = f"there are missing values (NaN) in {_costliest(dropped)}"
    message = where + advice("; {missing} would leave ", missing="drop")
    message += f"{left:,} of {counted(total, 'row')}"
    # For each row, how many of the costliest columns must go before it is complete.
    needed = np.zeros(len(counting), dtype=np.intp)
    for place, name in enumerate(names, 1):
        needed[is_missing(columns[name])] = place
    complete = np.bincount(needed[counting]).cumsum()
    few = int(np.argmax(complete >= _MOST_ROWS * total))
    if 0 < few <= min(_COSTLIEST, len(names) - 1):
        first = "the first" + f" {few}" * (few > 1)
        message += f", or {complete[few]:,} without {first} of those columns"
    remedy = advice(". Drop the incomplete rows, or fill in or {exclude} those columns")
    fault = f"{where}, so {left:,} of {counted(total, 'row')} are complete"
    return Incomplete(message + remedy + only_in_command("na_level"), fault)
