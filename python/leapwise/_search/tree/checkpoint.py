"""A search's state in a file. docs/formats.md describes the format."""

import os
from typing import Any

from leapwise._core.search import Piece, TreeSearch
from leapwise._search.tree.checkpoint_file import CheckpointFile
from leapwise._search.tree.request import SearchRequest, SearchState


class Checkpoint(CheckpointFile):
    def __init__(self, path: str | os.PathLike[str], request: SearchRequest) -> None:
        super().__init__(path, "leapwise checkpoint", request.options(), request.fingerprint())

    def save(self, state: SearchState) -> None:
        self.write(_to_json(state))

    def resume(self, search: TreeSearch) -> bool:
        """Restore any saved state, and return whether the file has work left to record."""
        if self.read_into(lambda body: _from_json(body).restore(search)) and search.finished:
            return False
        self.write_first(_to_json(SearchState.of(search)))
        return True


def _to_json(state: SearchState) -> dict[str, Any]:
    pieces = [[each.forced, each.excluded, each.lo, each.bounds] for each in state.pieces]
    return {"models": state.models, "pieces": pieces}


def _from_json(body: dict[str, Any]) -> SearchState:
    pieces = [
        Piece(forced, excluded, lo, bounds) for forced, excluded, lo, bounds in body["pieces"]
    ]
    return SearchState(body["models"], pieces)
