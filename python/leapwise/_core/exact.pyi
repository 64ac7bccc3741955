from collections.abc import Sequence
from typing import Any, ClassVar, TypeAlias

from leapwise._core import Runtime
from leapwise._design import Terms
from leapwise._moments import Triangle

_Piece: TypeAlias = tuple[list[int], list[int], int, list[float]]

max_models: int

class Bounds:
    automatic: ClassVar[Bounds]
    simple: ClassVar[Bounds]
    dual: ClassVar[Bounds]

class Search:
    """See cpp/exact/search.hpp. Times are seconds on the runtime's clock."""

    def __init__(
        self,
        triangle: Triangle,
        terms: Terms,
        min_size: int,
        max_size: int,
        n_best: int,
        gap: float,
        score: tuple[Sequence[float], Sequence[float], bool, bool],
        within: float,
        runtime: Runtime,
        /,
    ) -> None: ...
    def models(self) -> list[list[int]]: ...
    def use_bounds(self, bounds: Bounds, /) -> None: ...
    def pruned(self) -> dict[str, int]: ...
    def pieces(self) -> list[_Piece]: ...
    def offer(self, models: list[list[int]], /) -> None: ...
    def set_pieces(self, pieces: list[_Piece], /) -> None: ...
    def result(self) -> tuple[tuple[Any, ...], list[tuple[int, float]]]: ...
    def run(self, time_limit: float, patience: float, until: float, /) -> None: ...
    def advance(self, until: float, deadline: float, /) -> None: ...
    def estimate_seconds(self, deadline: float, /) -> float: ...
    @property
    def finished(self) -> bool: ...
    @property
    def model_count(self) -> int: ...
    @property
    def seconds_needed(self) -> float: ...
