"""What a tree search is asked, and how far it has come, as values that can be stored or sent."""

from typing import Any, NamedTuple, Protocol, Self

from leapwise._core import Runtime
from leapwise._core.search import Piece, TreeSearch


class SearchRequest(Protocol):
    """It must pickle, since each task on a cluster starts a search of its own from it."""

    @property
    def size_count(self) -> int:
        """How many sizes are searched, for reports of progress."""

    def start(self, runtime: Runtime) -> TreeSearch:
        """A search with all its work still to do."""

    def options(self) -> dict[str, Any]:
        """JSON values by argument. A checkpoint is resumed only if all are equal."""

    def fingerprint(self) -> dict[str, list[float]]:
        """Figures of order 1 that tell data apart. A hash would differ between processors."""


class SearchState(NamedTuple):
    """The best models so far, as lists of terms, and the parts of the tree still to search."""

    models: list[list[int]]
    pieces: list[Piece]

    @classmethod
    def of(cls, search: TreeSearch) -> Self:
        return cls(search.models(), search.pieces())

    def restore(self, search: TreeSearch) -> None:
        search.offer(self.models)
        search.set_pieces(self.pieces)
