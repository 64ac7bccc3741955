"""The file of any long work that can be resumed: when it is saved, and whose it is."""

import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from leapwise import _core
from leapwise._support import Envelope, keywords, message_of, remove_temporaries

# Fingerprints this close are of the same data: other processors round differently.
_SAME_DATA = 1e-11
# Seconds between saves. Shorter ones lose less work to a crash, and cost more writing.
_FIRST_INTERVAL, _LAST_INTERVAL = 1, 60


class CheckpointFile:
    def __init__(
        self,
        path: str | os.PathLike[str],
        format: str,
        options: dict[str, Any],
        fingerprint: dict[str, list[float]],
    ) -> None:
        if not isinstance(path, str | os.PathLike):
            raise TypeError(f"checkpoint must be a path, not {path!r}")
        self._path = Path(path)
        self._envelope = Envelope(format, 1, lambda content: content["search"])
        self._options, self._data = options, fingerprint
        self._start = self._saved = time.monotonic()

    @property
    def seconds_to_next(self) -> float:
        """The interval grows with the time spent."""
        interval = min(max((self._saved - self._start) / 4, _FIRST_INTERVAL), _LAST_INTERVAL)
        return self._saved + interval - time.monotonic()

    def write(self, state: dict[str, Any]) -> None:
        body = {"options": self._options, "data": self._data} | state
        self._envelope.write(self._path, {"search": body})
        self._saved = time.monotonic()

    def write_first(self, state: dict[str, Any]) -> None:
        """Before any work, so that a path that cannot be written fails now and not in an hour."""
        self.write(state)
        remove_temporaries(self._path)

    def read_into(self, restore: Callable[[dict[str, Any]], None]) -> bool:
        """Hand over any saved state, and return whether there was one."""
        if not self._path.is_file():  # reading a pipe would never end, and saving refuses one
            return False
        try:
            self._restore(self._envelope.read(self._path)["search"], restore)
        except ValueError as error:
            raise ValueError(
                f"cannot resume from checkpoint {str(self._path)!r}: "
                + message_of(error)
                + ". It is left as it was: name another file to start afresh"
            ) from None
        return True

    def _restore(self, body: dict[str, Any], restore: Callable[[dict[str, Any]], None]) -> None:
        reason: str
        try:
            # Either may lack a key, as an unused ridge or max_terms is left out.
            saved, own = body["options"], self._options
            if other := [k for k in own | saved if saved.get(k) != own.get(k)]:
                reason = "it is of a search with other " + keywords(other, ", ")
            elif not all(_agree(body["data"][k], v) for k, v in self._data.items()):
                reason = "it is of other data, or another criterion"
            else:
                return restore(body)
        except (ValueError, TypeError, LookupError, OverflowError):
            reason = "it is damaged"
        raise ValueError(reason)


def _agree(saved: list[float], current: list[float]) -> bool:
    return len(saved) == len(current) and np.allclose(saved, current, _SAME_DATA, _SAME_DATA)


def options_of(problem: _core.Problem) -> dict[str, Any]:
    """The arguments that state a problem's terms, rules and sizes, as JSON values."""
    terms = problem.terms
    return {
        "terms": list(terms.names),
        "columns": terms.of_column.tolist(),
        "include": sorted(terms.forced),
        "requires": sorted(map(list, terms.needs)),
        "at_most_one": sorted(map(sorted, terms.exclusive)),
        "intercept": problem.triangle.intercept,
        "min_size": problem.min_size,
        "max_size": problem.max_size,
    } | ({} if terms.max_terms is None else {"max_terms": terms.max_terms})


def fingerprint_of(triangle: _core.Triangle, **others: ArrayLike) -> dict[str, list[float]]:
    """Figures that tell data apart, with any others."""
    r = triangle.r
    probe = np.cos(np.arange(r.shape[1])) / np.sqrt(r.shape[1])
    figures: dict[str, ArrayLike] = {
        "rows": [triangle.n],
        "log_scale": np.log(triangle.scale),
        "mean": np.arcsinh(triangle.mean / triangle.scale),
        "response": r.T @ r[:, -1],
        "probe": r.T @ (r @ probe),
        **others,
    }
    return {name: np.asarray(values, dtype=float).tolist() for name, values in figures.items()}


def exposure_of(rows: _core.glm.Problem) -> list[float]:
    """Figures of the trials and the offset, of which the triangle knows nothing."""
    n = len(rows.rows.y)
    probes = np.stack([np.ones(n), np.cos(np.arange(n))]) / n
    arrays = (np.zeros(n) if each is None else each for each in (rows.trials, rows.offset))
    return [float(x) for values in arrays for x in probes @ values]
