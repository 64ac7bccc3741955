from collections.abc import Sequence
from dataclasses import dataclass

from leapwise._core import Budget, Record, Score

max_models: int

@dataclass(frozen=True)
class Goal(Record):
    """See cpp/search/goal.hpp."""

    n_best: int = 1
    gap: float = 0.0
    score: Score = ...
    within: float = 0.0

@dataclass(frozen=True)
class Piece(Record):
    """The models that hold `forced`, avoid `excluded` and have a size from `lo` to `hi`."""

    forced: list[int]
    excluded: list[int]
    lo: int
    bounds: list[float]  # for each size, a loss that none of these models is below
    @property
    def hi(self) -> int: ...
    @property
    def decisions(self) -> int:
        """The terms forced or excluded. The fewer, the larger the piece."""

class TreeSearch:
    """See cpp/search/tree_search.hpp. Times are seconds on the runtime's clock."""

    def models(self) -> list[list[int]]: ...
    def pieces(self) -> list[Piece]: ...
    def offer(self, models: list[list[int]]) -> None: ...
    def set_pieces(self, pieces: list[Piece]) -> None: ...
    def run(self, budget: Budget, until: float = ...) -> None: ...
    def advance(self, until: float) -> None: ...
    def estimate_seconds(self, deadline: float) -> float: ...
    @property
    def finished(self) -> bool: ...
    @property
    def model_count(self) -> int: ...
    @property
    def seconds_needed(self) -> float: ...

def split_off_size(pieces: Sequence[Piece], size: int) -> tuple[list[Piece], list[Piece]]:
    """The parts of the pieces that have this size, and the parts that have any other."""
