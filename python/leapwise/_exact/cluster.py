"""Deals the pieces of one search to an executor's workers, and gathers what they leave."""

import math
from typing import Any, NamedTuple

from leapwise import _core
from leapwise._exact.checkpoint import Checkpoint
from leapwise._exact.request import Piece, Request, State
from leapwise._executor import Workers
from leapwise._job import Job

# A task runs this many seconds: briefly while workers want pieces, since each task splits its own.
SHORTEST_TASK, LONGEST_TASK = 0.1, 2.0


class Task(NamedTuple):
    request: Request
    state: State
    seconds: float


def work_on(task: Task) -> State:
    """Search the task's pieces for its time, and return the best models and the pieces left."""
    job = Job(threads=1)
    search = task.request.start(job.runtime)
    task.state.restore(search)
    search.advance(job.seconds + task.seconds, math.inf)
    return State.of(search)


class Cluster:
    def __init__(self, executor: Any, request: Request) -> None:
        self._workers = Workers(executor, work_on)
        self._request = request
        self._queue: list[Piece] = []

    @property
    def size(self) -> int:
        return self._workers.count

    def run(
        self, search: _core.exact.Search, job: Job, limit: float, checkpoint: Checkpoint | None
    ) -> None:
        """Go on with the search until it ends, the limit passes or the job is stopped."""
        self._queue = search.pieces()
        sizes = self._request.max_size - self._request.min_size + 1
        next_estimate = finish_at = 0.0
        try:
            with self._workers:
                while (pieces := self._unfinished()) and (now := job.seconds) < limit:
                    if now >= next_estimate:
                        search.set_pieces(pieces)
                        finish_at = now + search.estimate_seconds() / self.size
                        next_estimate = max(2 * now, now + 30 * (job.seconds - now))
                    self._deal(search, min(LONGEST_TASK, (limit - now) / 4), finish_at > limit)
                    self._gather(search)
                    if checkpoint is not None and checkpoint.seconds_to_next <= 0:
                        checkpoint.save(State(search.models(), self._unfinished()))
                    unproved = len({k for *_, lo, rss in pieces for k in range(lo, lo + len(rss))})
                    if job.poll(sizes - unproved, sizes, max(min(finish_at, limit) - now, 0)):
                        return
        finally:
            search.set_pieces(self._unfinished())

    def _gather(self, search: _core.exact.Search) -> None:
        for future in self._workers.ended():
            models, pieces = future.result()
            # In this order, so that Ctrl-C between the lines can repeat work but lose none.
            search.offer(models)
            self._queue += pieces
            del self._workers.running[future]

    def _unfinished(self) -> list[Piece]:
        running = self._workers.running.values()
        return self._queue + [piece for _, task in running for piece in task.state.pieces]

    def _deal(self, search: _core.exact.Search, seconds: float, smallest_first: bool) -> None:
        workers = self._workers
        while workers.room > 0 and self._queue:
            ready, later = _smallest_size(self._queue) if smallest_first else (self._queue, [])
            # Fewer decisions mean a larger piece. Every task gets a like mix, the small ones first.
            ready = sorted(ready, key=lambda piece: len(piece[0]) + len(piece[1]))
            scarce = len(workers.running) + len(ready) < 4 * workers.count
            length = SHORTEST_TASK if scarce else max(seconds, SHORTEST_TASK)
            step = workers.room + workers.count
            workers.submit(Task(self._request, State(search.models(), ready[::step]), length))
            del ready[::step]
            self._queue = ready + later


def _smallest_size(pieces: list[Piece]) -> tuple[list[Piece], list[Piece]]:
    """Split the pieces into their smallest open size and the rest."""
    size = min(lo for _, _, lo, _ in pieces)
    first, rest = [], []
    for forced, excluded, lo, bounds in pieces:
        taken = int(lo == size)
        if taken:
            first.append((forced, excluded, lo, bounds[:1]))
        if bounds[taken:]:
            rest.append((forced, excluded, lo + taken, bounds[taken:]))
    return first, rest
