"""The summary of the rows that every search and every model is computed from."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leapwise import _core
from leapwise._runtime import require_memory
from leapwise._support import Floats


@dataclass(frozen=True, eq=False)
class Triangle:
    """R'R holds the weighted products of `([X y] - mean) / scale`; the response comes last."""

    r: Floats  # in Fortran order; columns have length 1, or 0 if constant
    upper: bool  # false for wide data, where r is dense and has no more rows than the data
    from_gram: bool  # made by Cholesky
    mean: Floats  # zeros without an intercept
    scale: Floats  # 1 for a constant column
    noise: Floats  # the share of each column that may be rounding: see cpp/linalg/rank.hpp
    intercept: bool
    n: float  # rows of positive weight, each counted by its frequency
    distinct: int  # distinct rows of X, counted exactly up to p + 2
    weight_sum: float  # of weight times frequency
    log_weight_sum: float  # of log(weight) times frequency


class NotFinite(ValueError):
    """A column of [X y] holds NaN, infinity, or values so large that their sums overflow."""

    def __init__(self, column: int) -> None:
        super().__init__(column)
        self.column = column

    def __str__(self) -> str:
        return f"column {self.column} of [X y] holds NaN, infinity or values that are too large"


def readable(array: NDArray[Any]) -> NDArray[Any]:
    """The array itself if the core reads its dtype, as it does all common ones, or else a copy."""
    dtype = array.dtype
    if dtype.char in "df?bBhHiIlLqQ" and dtype.byteorder in "=|":
        return array
    return array.astype(np.float64)


def contiguous(weights: Floats | None) -> Floats | None:
    return None if weights is None else np.ascontiguousarray(weights, np.float64)


def require_room(rows: int, columns: int) -> None:
    """For the triangle. Tall data also take a factor, and a summary for each part of the rows."""
    copies = 1 if rows <= columns else 2 + min(max(rows // (4 * columns + 4), 1), 64)
    size = 8.0 * copies * min(rows, columns) * columns
    require_memory(size, "the summary of these columns", "screen them first")


def triangle_of(
    X: NDArray[Any],
    y: NDArray[Any],
    weights: Floats | None,
    frequencies: Floats | None,
    intercept: bool,
    runtime: _core.Runtime,
    epsilon: Floats | None = None,
) -> Triangle:
    """Raises NotFinite, or KeyboardInterrupt if the runtime is stopped."""
    require_room(len(X), X.shape[1])
    weights, frequencies = contiguous(weights), contiguous(frequencies)
    return Triangle(
        *_core.rows.triangle(
            readable(X), readable(y), weights, frequencies, intercept, epsilon, runtime
        )
    )


def triangles_of(
    X: NDArray[Any],
    Y: NDArray[Any],
    weights: Floats | None,
    frequencies: Floats | None,
    intercept: bool,
    runtime: _core.Runtime,
    epsilons: Iterator[Floats | None],
) -> Iterator[Triangle]:
    """The triangle of each column of Y. In a NotFinite, column p + k is response k."""
    X, Y = readable(X), readable(Y)
    weights, frequencies = contiguous(weights), contiguous(frequencies)
    p = X.shape[1]
    kept = np.ones(len(X), bool)
    for factor in (weights, frequencies):
        if factor is not None:
            kept &= factor > 0
    # Wide data have no products to share. Otherwise p responses cost three times what X does.
    wide = np.count_nonzero(kept) <= p
    step = 1 if wide else max(p, 32)
    for first in range(0, Y.shape[1], step):
        batch = Y[:, first : first + step]
        try:
            if wide:
                yield triangle_of(
                    X, batch, weights, frequencies, intercept, runtime, next(epsilons)
                )
            else:
                yield from _share_rows(X, batch, weights, frequencies, intercept, runtime, epsilons)
        except NotFinite as error:
            raise NotFinite(error.column + (first if error.column >= p else 0)) from None


def _share_rows(
    X: NDArray[Any],
    Y: NDArray[Any],
    weights: Floats | None,
    frequencies: Floats | None,
    intercept: bool,
    runtime: _core.Runtime,
    epsilons: Iterator[Floats | None],
) -> Iterator[Triangle]:
    @cache
    def summary(careful: bool) -> _core.rows.Summary:
        return _core.rows.summarize(X, Y, weights, frequencies, intercept, careful, runtime)

    p = X.shape[1]
    require_room(len(X), p + Y.shape[1])
    distinct = len(_core.rows.distinct_rows(X, weights, frequencies, runtime))
    for k, epsilon in zip(range(Y.shape[1]), epsilons, strict=False):
        for careful in (False, True):
            one = summary(careful).select([*range(p), p + k], runtime)
            if fields := one.standardize(distinct, epsilon, runtime):
                yield Triangle(*fields)
                break
