"""Deals the pieces of one search to an executor's workers, and gathers what they leave."""

import math
from typing import NamedTuple

from leapwise import _core
from leapwise._runtime import Job, Workers
from leapwise._search.exact.checkpoint import Checkpoint
from leapwise._search.exact.request import Piece, Request, State
from leapwise._support import PATIENCE

# A task runs this many seconds: briefly while workers want pieces, since each task splits its own.
SHORTEST_TASK, LONGEST_TASK = 0.1, 2.0
# With more workers than this, tasks grow in proportion, or one dealer could not keep up.
WORKERS_AT_THAT_PACE = 64


class Task(NamedTuple):
    request: Request
    state: State
    seconds: float


def work_on(task: Task) -> State:
    """Search the task's pieces for its time, and return the models found and the pieces left."""
    job = Job(threads=1)
    search = task.request.start(job.runtime)
    task.state.restore(search)
    search.advance(job.seconds + task.seconds, math.inf)
    known = set(map(tuple, task.state.models))
    return State([model for model in search.models() if tuple(model) not in known], search.pieces())


class Cluster:
    """Takes over the pieces of a search, which keeps the best models."""

    def __init__(
        self, workers: Workers[Task, State], request: Request, search: _core.exact.Search
    ) -> None:
        self._workers, self._request, self._search = workers, request, search
        self._queue = search.pieces()

    def run(self, job: Job, limit: float, checkpoint: Checkpoint | None) -> None:
        """Go on until the search ends, the limit passes or the job is stopped."""
        search, sizes = self._search, self._request.max_size - self._request.min_size + 1
        next_estimate = finish_at = 0.0
        try:
            while (pieces := self.unfinished()) and (now := job.seconds) < limit:
                if now >= next_estimate:
                    search.set_pieces(sorted(pieces, key=_decisions))
                    finish_at = (
                        now + search.estimate_seconds(min(now + 1, limit)) / self._workers.count
                    )
                    next_estimate = max(2 * now, now + 30 * (job.seconds - now))
                out_of_reach = finish_at > min(limit, now + PATIENCE)
                self.deal(limit - now, out_of_reach)
                self.gather()
                if checkpoint is not None and checkpoint.seconds_to_next <= 0:
                    checkpoint.save(State(search.models(), self.unfinished()))
                ranges = {range(lo, lo + len(bounds)) for _, _, lo, bounds in pieces}
                proved = sizes - len(set().union(*ranges))
                if job.poll(proved, sizes, max(min(finish_at, limit) - now, 0)):
                    return
        finally:
            search.set_pieces(self.unfinished())

    def unfinished(self) -> list[Piece]:
        running = self._workers.running.values()
        return self._queue + [piece for _, task in running for piece in task.state.pieces]

    def deal(self, seconds_left: float, smallest_first: bool) -> None:
        workers = self._workers
        if not workers.room or not self._queue:
            return
        ready, later = _smallest_size(self._queue) if smallest_first else (self._queue, [])
        # Every task gets a like mix of large and small pieces, and begins with the small.
        ready, models = sorted(ready, key=_decisions), self._search.models()
        scarce = len(workers.running) + len(ready) < 4 * workers.count
        seconds = SHORTEST_TASK if scarce else LONGEST_TASK
        seconds *= max(workers.count / WORKERS_AT_THAT_PACE, 1)
        seconds = max(min(seconds, seconds_left / 4), SHORTEST_TASK)
        tasks, hands = min(workers.room, len(ready)), workers.room + workers.count
        for hand in range(tasks):
            workers.submit(Task(self._request, State(models, ready[hand::hands]), seconds))
        self._queue = [piece for i, piece in enumerate(ready) if i % hands >= tasks] + later

    def gather(self) -> None:
        for future in self._workers.ended():
            models, pieces = future.result()
            # In this order, so that Ctrl-C between the lines can repeat work but lose none.
            self._search.offer(models)
            self._queue += pieces
            del self._workers.running[future]


def _decisions(piece: Piece) -> int:
    """The fewer, the larger the piece."""
    return len(piece[0]) + len(piece[1])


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
