from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leapwise._core import Record, Runtime, Triangle
from leapwise._support import Floats

@dataclass(frozen=True)
class Rows(Record):
    """X and y are copied only if the core cannot read their dtype, as it can all common ones."""

    X: NDArray[Any]
    y: NDArray[Any]
    weights: Floats | None = None
    frequencies: Floats | None = None
    intercept: bool = True
    epsilon: Floats | None = None  # as in a Design

class Route(Enum):
    quick = 0
    careful = 1

class RowMoments:
    """See cpp/linalg/row_moments.hpp."""

    def __init__(
        self,
        r: Floats,
        columns: Floats,
        rows: int,
        n: float,
        weight_sum: float,
        log_weight_sum: float,
    ) -> None:
        """Careful, centred moments. `columns` has three rows: origins, shifts and units."""
    def as_dict(self) -> dict[str, Any]: ...
    @property
    def n(self) -> float: ...
    def added(self, rows: Rows, runtime: Runtime) -> RowMoments: ...
    def merged(self, other: RowMoments, runtime: Runtime) -> RowMoments: ...
    def select(self, columns: Sequence[int], runtime: Runtime) -> RowMoments: ...
    def uncentered(self, runtime: Runtime) -> RowMoments: ...
    def standardize(
        self, distinct: int, epsilon: Floats | None, runtime: Runtime
    ) -> Triangle | None:
        """None if the route is quick, and the columns need the careful one."""

def triangle(rows: Rows, runtime: Runtime) -> Triangle: ...
def triangle_bytes(count: int, width: int) -> float: ...
def triangle_height(rows: Rows) -> int: ...
def moments(rows: Rows, route: Route, runtime: Runtime) -> RowMoments: ...
def distinct_rows(rows: Rows, runtime: Runtime) -> list[int]: ...
def subtract_effects(
    rows: Rows,
    codes: NDArray[np.int32],
    levels: int,
    centres: Floats,
    effects: Floats | None,
    x_left: Floats | None,
    y_left: Floats | None,
    runtime: Runtime,
) -> tuple[Floats, Floats]:
    """The sums and the squares of cpp/linalg/effects.hpp. `x_left` is in Fortran order."""
