"""One column of any library's table, as numbers or as labels."""

import numbers
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from leapwise._support import Bools, Floats, Ints
from leapwise._tables.names import cleaned, matched

DOUBLE = float(np.finfo(np.float64).eps)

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
    return value.decode() if isinstance(value, bytes) else str(value)


def as_labels(column: Column) -> Labels:
    """The column as categories, numbers in ascending order."""
    if isinstance(column, Labels):
        return Labels(column.levels, column.codes, True)
    values, codes = np.unique(column, return_inverse=True)
    levels = [label(value) for value in values[~np.isnan(values)].tolist()]
    return Labels(levels, np.where(np.isnan(column), -1, codes), True)


def respelt(column: Column, known: Sequence[str]) -> Labels:
    """The column as categories, spelt as the known levels are where another reader differs."""
    labels = as_labels(column)
    levels = matched(labels.levels, known, _as_text if isinstance(column, Labels) else _as_number)
    return Labels(levels, labels.codes, True).with_levels(list(dict.fromkeys(levels)))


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


def is_from(library: str, kind: str, value: object) -> bool:
    """`isinstance` that imports nothing: a value cannot come from a library not yet loaded."""
    module = sys.modules.get(library)
    return module is not None and isinstance(value, getattr(module, kind, ()))


def is_series(values: object) -> bool:
    return is_from("pandas", "Series", values) or is_from("polars", "Series", values)


def is_plain(dtype: object) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "fiub"


def as_array(argument: str, values: Any) -> Any:
    """A NumPy array with no mask, or the series or pandas array that keeps the values' type."""
    if type(values) is np.ndarray or is_series(values):
        return values
    if isinstance(values, list | tuple) and np.ma.MaskedArray in set(map(type, values)):
        values = np.ma.array(values)
    if isinstance(values, np.ma.MaskedArray):
        return _unmasked(values)
    if is_from("narwhals", "Series", values):
        return as_array(argument, values.to_native())
    if is_from("pyarrow", "Scalar", values):
        return as_array(argument, values.as_py())
    if is_from("pyarrow", "Array", values) or is_from("pyarrow", "ChunkedArray", values):
        import pandas as pd

        return pd.arrays.ArrowExtensionArray(values)
    if is_from("pandas", "Index", values) and not isinstance(values.dtype, np.dtype):
        return values.array
    if is_from("pandas.api.extensions", "ExtensionArray", values):
        return values
    if hasattr(values, "toarray"):
        raise TypeError(f"{argument} is sparse, which is not supported; pass {argument}.toarray()")
    try:
        array = np.asarray(values)
    except ValueError:
        raise ValueError(f"the rows of {argument} differ in length") from None
    return np.asarray(values, dtype=object) if array.dtype.kind in "US" else array


def _unmasked(array: Any) -> Any:
    """NaN stands for a masked number, and None for any other masked value."""
    data, kind = np.asarray(array.data), array.dtype.kind
    if kind in "mMcV" or not array.mask.any():
        return data
    if kind in "fiu":
        return np.where(array.mask, np.array(np.nan, data.dtype if kind == "f" else None), data)
    return np.where(array.mask, np.array(None), data.astype(object))


def epsilon_of(values: Any) -> float:
    """The machine epsilon of what `as_array` gave: float64's, unless it is a coarser float."""
    dtype = values.dtype
    if not isinstance(dtype, np.dtype):
        if not (dtype.is_float() if is_from("polars", "Series", values) else dtype.kind == "f"):
            return DOUBLE
        dtype = getattr(values, "array", values)[:0].to_numpy().dtype
    return float(np.finfo(dtype).eps) if dtype.kind == "f" and dtype.itemsize < 8 else DOUBLE


def is_boolean(values: Any) -> bool:
    """Whether what `as_array` gave holds true and false, which `read_column` makes 1 and 0."""
    if is_from("polars", "Series", values):
        return str(values.dtype) == "Boolean"
    if isinstance(values.dtype, np.dtype) and values.dtype.kind == "O":
        import pandas as pd

        return pd.api.types.infer_dtype(values) == "boolean"
    return bool(values.dtype.kind == "b")


def read_column(what: str, values: Any) -> Column:
    """Read what `as_array` gave, in one dimension. `what` names it in errors."""
    if is_plain(values.dtype):
        return np.asarray(values, dtype=np.float64)
    try:
        return (_read_polars if is_from("polars", "Series", values) else _read_pandas)(what, values)
    except UnicodeDecodeError as error:
        raise ValueError(
            f"{what} holds the bytes {error.object[:40]!r}, which are not UTF-8 text; "
            "decode them, or leave it out"
        ) from None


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
    if kind in _NUMBER_KINDS or all(map(_is_number, uniques)):
        return np.append(uniques.astype(np.float64), np.nan)[codes]
    if kind not in _LABEL_KINDS:
        raise _unusable(what, kind)
    return _labels(uniques, codes, declared=False, ordered=False)


def _is_number(value: object) -> bool:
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
