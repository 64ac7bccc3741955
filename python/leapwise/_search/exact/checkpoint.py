"""A search's state in a file. docs/large-searches.md describes the format."""

import hashlib
import json
import os
import time
from pathlib import Path
from typing import Any

import numpy as np

from leapwise._search.exact.request import Request, State
from leapwise._support import write_atomically

FORMAT, VERSION = "leapwise checkpoint", 1


class Checkpoint:
    def __init__(self, path: str | os.PathLike[str], request: Request) -> None:
        if not isinstance(path, str | os.PathLike):
            raise TypeError(f"checkpoint must be a path, not {path!r}")
        self._path = Path(path)
        self._options, self._data = _options(request), _fingerprint(request)
        self._start = self._saved = time.monotonic()

    @property
    def seconds_to_next(self) -> float:
        """Saves begin a second apart, and thin out to one a minute."""
        interval = min(max((self._saved - self._start) / 4, 1), 60)
        return self._saved + interval - time.monotonic()

    def save(self, state: State) -> None:
        body = {"options": self._options, "data": self._data, **state._asdict()}
        content = {"format": FORMAT, "version": VERSION, "sha256": _digest(body), "search": body}
        write_atomically(self._path, json.dumps(content).encode())
        self._saved = time.monotonic()

    def load(self) -> State | None:
        """The saved state, or None if there is no file yet."""
        if not self._path.is_file():  # reading a pipe would never end, and saving refuses one
            return None
        try:
            content = json.loads(self._path.read_bytes())
            body = content["search"]
            if content["format"] == FORMAT and content["version"] != VERSION:
                reason = "was written by a later leapwise"
            elif content["format"] != FORMAT or content["sha256"] != _digest(body):
                reason = "is damaged"
            elif other := [k for k, v in self._options.items() if body["options"][k] != v]:
                reason = f"is of a search with other {', '.join(other)}"
            elif not all(_agree(body["data"][k], v) for k, v in self._data.items()):
                reason = "is of other data, or another criterion"
            else:
                return State(body["models"], [tuple(piece) for piece in body["pieces"]])
        except (ValueError, TypeError, LookupError, OverflowError, RecursionError):
            reason = "is damaged, or is not a checkpoint"
        raise self.refusal(reason)

    def refusal(self, reason: str) -> ValueError:
        return ValueError(
            f"checkpoint {str(self._path)!r} {reason}. It is left as it was: "
            "name another file to start afresh"
        )


def _digest(body: object) -> str:
    return hashlib.sha256(json.dumps(body, sort_keys=True).encode()).hexdigest()


def _options(request: Request) -> dict[str, Any]:
    terms = request.terms
    return {
        "terms": list(terms.names),
        "columns": terms.of_column.tolist(),
        "include": sorted(terms.forced),
        "requires": sorted(map(list, terms.needs)),
        "at_most_one": sorted(map(sorted, terms.exclusive)),
        "intercept": bool(request.triangle.intercept),
        "min_size": request.min_size,
        "max_size": request.max_size,
        "n_best": request.n_best,
        "gap": request.gap,
        "within": request.within,
    }


def _fingerprint(request: Request) -> dict[str, list[float]]:
    """Figures of order 1 that tell data apart. A hash would differ between processors."""
    triangle, score = request.triangle, request.score
    r = triangle.r
    probe = np.cos(np.arange(r.shape[1])) / np.sqrt(r.shape[1])
    figures = {
        "rows": [triangle.n],
        "log_scale": np.log(triangle.scale),
        "mean": np.arcsinh(triangle.mean / triangle.scale),
        "response": r.T @ r[:, -1],
        "probe": r.T @ (r @ probe),
        "slope": score.slope,
        "offset": np.nan_to_num(np.array(score.offset), posinf=-1),
    }
    return {name: np.asarray(values, dtype=float).tolist() for name, values in figures.items()}


def _agree(saved: list[float], current: list[float]) -> bool:
    return len(saved) == len(current) and np.allclose(saved, current, rtol=1e-11, atol=1e-11)
