"""SciPy's sparse matrices and arrays, which are made dense, since centring fills them anyway."""

import math
import sys
from collections.abc import Sequence
from typing import Any

from leapwise._runtime import require_memory


def is_sparse(values: object) -> bool:
    """It imports nothing: a value cannot come from a library that is not yet loaded."""
    module = sys.modules.get("scipy.sparse")
    return module is not None and bool(module.issparse(values))


def as_dense(argument: str, values: Any, columns: Sequence[int] | None = None) -> Any:
    """A NumPy array of all the values, or of these columns of a matrix."""
    shape = values.shape if columns is None else (values.shape[0], len(columns))
    sides = " by ".join(f"{side:,}" for side in shape)
    require_memory(
        float(math.prod(shape) * values.dtype.itemsize),
        f"{argument} is sparse, and a dense copy of its {sides} values",
        "screen the columns or merge rare levels first, or pass the rows to Moments in chunks",
    )
    return (values if columns is None else values.tocsr()[:, columns]).toarray()
