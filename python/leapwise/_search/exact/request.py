"""What an exact search is asked, and how far it has come, as plain values."""

from collections.abc import Sequence
from typing import NamedTuple

from leapwise import _core
from leapwise._design import Terms
from leapwise._moments import Triangle

# Terms forced, terms excluded, the smallest open size, and an RSS bound for each open size.
Piece = tuple[list[int], list[int], int, list[float]]


class State(NamedTuple):
    models: list[list[int]]
    pieces: list[Piece]

    @classmethod
    def of(cls, search: _core.exact.Search) -> "State":
        return cls(search.models(), search.pieces())

    def restore(self, search: _core.exact.Search) -> None:
        search.offer(self.models)
        search.set_pieces(self.pieces)


class Score(NamedTuple):
    """A criterion by size. With no entries, each size has a ranking of its own."""

    slope: Sequence[float] = ()
    offset: Sequence[float] = ()
    logarithmic: bool = False
    exact_fits_count: bool = True


class Request(NamedTuple):
    triangle: Triangle
    terms: Terms
    min_size: int
    max_size: int
    n_best: int
    gap: float
    score: Score
    within: float

    def start(self, runtime: _core.Runtime) -> _core.exact.Search:
        return _core.exact.Search(*self, runtime)
