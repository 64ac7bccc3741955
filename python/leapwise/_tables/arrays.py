"""The arrays and series of any library, before their values are read."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leapwise._tables.sparse import as_dense, is_sparse

DOUBLE = float(np.finfo(np.float64).eps)

Matrix = NDArray[Any]  # of any real or boolean dtype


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
    if is_sparse(values):
        return as_dense(argument, values)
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
