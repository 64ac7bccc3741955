"""A column once it has been read: numbers, or labels."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from typing import TypeVar

import numpy as np

from leapwise._support import Bools, Floats, Ints, counted, listed
from leapwise._tables.names import cleaned, matched

Values = TypeVar("Values")


@dataclass(frozen=True, eq=False)
class Labels:
    """A column of text or categories."""

    levels: Sequence[str]
    codes: Ints  # -1 where missing
    declared: bool  # the user said that these are categories

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Ints | Bools) -> "Labels":
        return Labels(self.levels, self.codes[rows], self.declared)

    def with_levels(self, levels: Sequence[str]) -> "Labels":
        """The same rows coded by other levels. A value that is not among them becomes missing."""
        position = {level: i for i, level in enumerate(levels)}
        codes = np.array([*(position.get(level, -1) for level in self.levels), -1])
        return Labels(levels, codes[self.codes], self.declared)

    def counts(self) -> Ints:
        return np.bincount(self.codes + 1, minlength=len(self.levels) + 1)[1:]

    def used(self) -> list[str]:
        return [self.levels[i] for i in np.flatnonzero(self.counts()).tolist()]


Column = Floats | Labels  # numbers are NaN where missing


def is_missing(column: Column) -> Bools:
    return column.codes < 0 if isinstance(column, Labels) else np.isnan(column)


def label(value: object) -> str:
    """A level as text, so that 4, 4.0 and "4" are one level in whatever table they come."""
    if isinstance(value, bool | np.bool_ | float | np.floating) and float(value).is_integer():
        return str(int(value))
    return value.decode() if isinstance(value, bytes) else str(value)


def as_labels(column: Column) -> Labels:
    """The column as categories, numbers in ascending order."""
    if isinstance(column, Labels):
        return Labels(column.levels, column.codes, True)
    values, codes = np.unique(column, return_inverse=True)
    levels = [label(value) for value in values[~np.isnan(values)].tolist()]
    return Labels(levels, np.where(np.isnan(column), -1, codes), True)


def respelt(labels: Labels, known: Sequence[str], of_numbers: bool) -> Labels:
    """New rows in the spelling of a factor's levels, which another reader may have changed."""
    spelt = matched(labels.levels, known, _as_number if of_numbers else _as_text)
    return Labels(spelt, labels.codes, True)


def recoded(column: Column, known: Sequence[str]) -> Labels:
    """New rows coded by a factor's levels, which another reader may have spelt differently.

    Any other levels that the rows have follow the known ones.
    """
    labels = respelt(as_labels(column), known, not isinstance(column, Labels))
    return labels.with_levels(list(dict.fromkeys([*known, *labels.used()])))


def _as_text(level: str) -> str:
    """Models saved by leapwise 0.1.0 spell the bytes `a` as `b'a'`."""
    if level.startswith(("b'", 'b"')) and level[-1] == level[1]:
        with suppress(UnicodeError):
            level = level[2:-1].encode().decode("unicode_escape").encode("latin-1").decode()
    return cleaned(level)


def _as_number(level: str) -> float | str:
    """One reader keeps `01`, `1.50` and `TRUE` as text, where another makes numbers of them."""
    try:
        return float({"true": "1", "false": "0"}.get(level.lower(), level))
    except ValueError:
        return level


def take(values: Values, rows: Ints | None) -> Values:
    """These rows of the values. None stands for all the rows, and for no values."""
    return values if rows is None or values is None else values[rows]  # type: ignore[index]


def product_of(*factors: Floats | None) -> Floats | None:
    """That of those given, such as weights and frequencies. A lone one is not copied."""
    given = [factor for factor in factors if factor is not None]
    return reduce(np.multiply, given) if given else None


def refuse_infinite(columns: Iterable[tuple[str, Column]]) -> None:
    counts = {
        name: count
        for name, values in columns
        if not isinstance(values, Labels) and (count := int(np.count_nonzero(np.isinf(values))))
    }
    if counts:
        raise ValueError(
            f"there are infinite values in {rows_by_column(counts)}; "
            "correct them, or drop those rows"
        )


def rows_by_column(counts: Mapping[str, int], most: int = 20) -> str:
    return listed([f"{name!r} ({counted(count, 'row')})" for name, count in counts.items()], most)
