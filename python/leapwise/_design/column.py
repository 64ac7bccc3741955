"""One column of any library's table, as numbers or as labels."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from leapwise._types import Bools, Floats, Ints

_NUMBER_KINDS = {"integer", "floating", "mixed-integer-float", "decimal", "boolean", "empty"}
_LABEL_KINDS = {"string", "mixed", "mixed-integer", "bytes", "interval"}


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
    return str(value)


def as_labels(column: Column) -> Labels:
    """The column as categories, numbers in ascending order."""
    if isinstance(column, Labels):
        return Labels(column.levels, column.codes, True)
    values, codes = np.unique(column, return_inverse=True)
    levels = [label(value) for value in values[~np.isnan(values)].tolist()]
    return Labels(levels, np.where(np.isnan(column), -1, codes), True)


def is_from(library: str, kind: str, value: object) -> bool:
    """`isinstance` that imports nothing: a value cannot come from a library not yet loaded."""
    module = sys.modules.get(library)
    return module is not None and isinstance(value, getattr(module, kind, ()))


def read_column(what: str, values: Any) -> Column:
    """Read a pandas or Polars series or a one-dimensional array. `what` names it in errors."""
    if is_from("polars", "Series", values):
        return _read_polars(what, values)
    if isinstance(values, np.ma.MaskedArray) and values.dtype.kind in "fiub":
        return np.where(values.mask, np.nan, values.data).astype(np.float64)
    if isinstance(values.dtype, np.dtype) and values.dtype.kind in "fiub":
        return np.asarray(values, dtype=np.float64)
    return _read_pandas(what, values)


def _read_pandas(what: str, values: Any) -> Column:
    import pandas as pd

    if isinstance(values.dtype, pd.CategoricalDtype):
        categorical = pd.Categorical(values)
        return _labels(categorical.categories, categorical.codes, declared=True, ordered=True)
    if values.dtype.kind in "fiub":
        return np.asarray(values.to_numpy(dtype=np.float64, na_value=np.nan))
    if values.dtype.kind in "mMc":
        raise _unusable(what, values.dtype)
    try:
        codes, uniques = pd.factorize(np.asarray(values, dtype=object))
    except TypeError:
        raise _unusable(what, "list or dict") from None
    kind = pd.api.types.infer_dtype(uniques)
    if kind in _NUMBER_KINDS or all(isinstance(value, int | float) for value in uniques):
        return np.append(uniques.astype(np.float64), np.nan)[codes]
    if kind not in _LABEL_KINDS:
        raise _unusable(what, kind)
    return _labels(uniques, codes, declared=False, ordered=False)


def _read_polars(what: str, series: Any) -> Column:
    pl, dtype = sys.modules["polars"], series.dtype
    if dtype.is_numeric() or dtype in (pl.Boolean, pl.Null):
        return np.asarray(series.cast(pl.Float64).to_numpy())
    if dtype not in (pl.String, pl.Categorical, pl.Enum):
        raise _unusable(what, dtype)
    ordered = dtype == pl.Enum
    levels = dtype.categories if ordered else series.cast(pl.String).drop_nulls().unique()
    codes = series.cast(pl.String).cast(pl.Enum(levels)).to_physical().cast(pl.Int64).fill_null(-1)
    return _labels(levels, codes.to_numpy(), declared=dtype != pl.String, ordered=ordered)


def _labels(values: Any, codes: Any, *, declared: bool, ordered: bool) -> Labels:
    names = [label(value) for value in values]
    levels = list(dict.fromkeys(names))
    if not ordered:
        levels.sort(key=lambda level: (level.casefold(), level.swapcase()))  # as R collates
    return Labels(names, codes, declared).with_levels(levels)


def _unusable(what: str, dtype: object) -> TypeError:
    return TypeError(
        f"{what} holds {dtype} values, which are neither real numbers nor categories; "
        "convert it to one of those, or leave it out"
    )
