from collections.abc import Sequence
from typing import Any, TypeAlias

from numpy.typing import NDArray

from leapwise._core import Runtime
from leapwise._support import Floats

_Fields: TypeAlias = tuple[
    Floats, bool, bool, Floats, Floats, Floats, bool, float, int, float, float
]

class Summary:
    def __init__(
        self, r: Floats, columns: Floats, rows: int, n: float, weight_sum: float, logs: float, /
    ) -> None:
        """A careful, centred summary. `columns` has three rows: origins, shifts and units."""
    def state(self) -> tuple[Floats, Floats, int, float, float, float]: ...
    @property
    def n(self) -> float: ...
    def added(
        self,
        X: NDArray[Any],
        y: NDArray[Any],
        weights: Floats | None,
        frequencies: Floats | None,
        runtime: Runtime,
        /,
    ) -> Summary: ...
    def merged(self, other: Summary, runtime: Runtime, /) -> Summary: ...
    def select(self, columns: Sequence[int], runtime: Runtime, /) -> Summary: ...
    def uncentered(self, runtime: Runtime, /) -> Summary: ...
    def standardize(
        self, distinct: int, epsilon: Floats | None, runtime: Runtime, /
    ) -> _Fields | None:
        """The fields of a Triangle, or None if that needs a careful summary."""

def triangle(
    X: NDArray[Any],
    y: NDArray[Any],
    weights: Floats | None,
    frequencies: Floats | None,
    intercept: bool,
    epsilon: Floats | None,
    runtime: Runtime,
    /,
) -> _Fields: ...
def summarize(
    X: NDArray[Any],
    Y: NDArray[Any],
    weights: Floats | None,
    frequencies: Floats | None,
    intercept: bool,
    careful: bool,
    runtime: Runtime,
    /,
) -> Summary: ...
def distinct_rows(
    X: NDArray[Any], weights: Floats | None, frequencies: Floats | None, runtime: Runtime, /
) -> list[int]: ...
