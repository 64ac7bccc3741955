"""From the dtypes of NumPy, pandas, Arrow and Polars to numbers or labels."""

import numbers
import sys
from contextlib import suppress
from typing import Any

import numpy as np

from leapwise._support import Ints
from leapwise._tables.arrays import is_from, is_plain
from leapwise._tables.column import Column, Labels, label

# What pandas' `infer_dtype` says of a column of objects.
_NUMBER_KINDS = {"integer", "floating", "mixed-integer-float", "decimal", "boolean", "empty"}
_LABEL_KINDS = {"string", "mixed", "mixed-integer", "bytes", "interval"}


def read_column(what: str, values: Any) -> Column:
    """Read what `as_array` gave, in one dimension. `what` names it in errors."""
    if is_plain(values.dtype):  # NumPy is slow to unwrap a pandas series by itself
        return np.asarray(getattr(values, "values", values), dtype=np.float64)
    try:
        return (_read_polars if is_from("polars", "Series", values) else _read_pandas)(what, values)
    except UnicodeDecodeError as error:
        raise ValueError(
            f"{what} holds the bytes {error.object[:40]!r}, which are not UTF-8 text; "
            "decode them, or leave it out"
        ) from None


def read_levels(name: str, values: Any) -> Labels:
    """Any column as categories, which are `declared` unless they were numbers or dates."""
    with suppress(TypeError):  # dates
        if not is_plain(values.dtype) and isinstance(read := read_column(name, values), Labels):
            return Labels(read.levels, read.codes, True)
    codes, uniques = factorized(f"column {name!r}", values, sort=True)
    if uniques.dtype.kind in "iu":
        return Labels(list(map(str, uniques.tolist())), codes, False)
    return Labels([label(each).removesuffix(" 00:00:00") for each in uniques], codes, False)


def factorized(what: str, values: Any, *, sort: bool = False) -> tuple[Ints, Any]:
    """A number for each distinct value, or -1 where it is missing, and an index of those values.

    Unlike `read_column`, it takes dates, and whole numbers that are too long for a float.
    """
    import pandas as pd

    if is_from("polars", "Series", values):
        # NumPy would make floats of whole numbers that have gaps, and would drop a time zone.
        by_list = values.has_nulls() or getattr(values.dtype, "time_zone", None)
        values = pd.array(values.to_list()) if by_list else values.to_numpy()
    try:
        return pd.factorize(pd.Index(values, tupleize_cols=False), sort=sort)
    except TypeError:
        raise _unusable(what, "list or dict") from None


def _read_pandas(what: str, values: Any) -> Column:
    import pandas as pd

    dtype = values.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        categorical = pd.Categorical(values)
        return _labels(categorical.categories, categorical.codes, declared=True, ordered=True)
    if is_from("pyarrow", "DictionaryType", getattr(dtype, "pyarrow_dtype", None)):
        return _read_dictionary(getattr(values, "array", values).__arrow_array__())
    if dtype.kind in "fiub":
        return np.asarray(getattr(values, "array", values).to_numpy(np.float64, na_value=np.nan))
    if dtype.kind in "mMc":
        raise _unusable(what, dtype)
    try:
        codes, uniques = pd.factorize(np.asarray(values, dtype=object))
    except TypeError:
        raise _unusable(what, "list or dict") from None
    kind = pd.api.types.infer_dtype(uniques)
    if kind in _NUMBER_KINDS or all(map(_is_real, uniques)):
        return np.append(uniques.astype(np.float64), np.nan)[codes]
    if kind not in _LABEL_KINDS:
        raise _unusable(what, kind)
    return _labels(uniques, codes, declared=False, ordered=False)


def _is_real(value: object) -> bool:
    real = isinstance(value, numbers.Real | np.bool_) and not isinstance(value, np.timedelta64)
    return real or is_from("decimal", "Decimal", value)


def _read_dictionary(column: Any) -> Labels:
    """Each chunk of an Arrow column has a dictionary of its own, which may hold null or NaN."""
    values: list[Any] = []
    codes = [np.empty(0, np.int64)]
    for chunk in column.chunks:
        indices = chunk.indices.cast("int64").fill_null(-1).to_numpy()
        codes.append(np.where(indices < 0, -1, indices + len(values)))
        values += chunk.dictionary.to_pylist()
    present = np.array([value is not None and value == value for value in values] + [False])
    joined = np.concatenate(codes)
    return _labels(values, np.where(present[joined], joined, -1), declared=True, ordered=True)


def _read_polars(what: str, series: Any) -> Column:
    pl, dtype = sys.modules["polars"], series.dtype
    if dtype.is_numeric() or dtype in (pl.Boolean, pl.Null):
        return np.asarray(series.cast(pl.Float64).to_numpy())
    if dtype in (pl.Binary, pl.Object):
        return _read_pandas(what, series.to_numpy())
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
