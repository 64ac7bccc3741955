"""Deals the pieces of one search to an executor's workers, and gathers what they leave."""

from typing import NamedTuple

from leapwise._core import Budget
from leapwise._core.search import Piece, TreeSearch, split_off_size
from leapwise._runtime import PATIENCE, Job, Workers
from leapwise._search.tree.checkpoint import Checkpoint
from leapwise._search.tree.request import SearchRequest, SearchState

# A task runs this many seconds: briefly while workers want pieces, since each task splits its own.
SHORTEST_TASK, LONGEST_TASK = 0.1, 2.0
# With more workers than this, tasks grow in proportion, or one dealer could not keep up.
WORKERS_AT_THAT_PACE = 64
# Pieces are scarce below this many for each worker. More would idle fewer workers, for more tasks.
PIECES_EACH = 4
# Dealing waits while the work left is estimated, so this many times as long passes until the next.
ESTIMATE_SPACING = 30


class SearchTask(NamedTuple):
    request: SearchRequest
    state: SearchState
    seconds: float


def work_on(task: SearchTask) -> SearchState:
    """Search the task's pieces for its time, and return the models found and the pieces left."""
    job = Job(threads=1)
    search = task.request.start(job.runtime)
    task.state.restore(search)
    search.advance(until=job.seconds + task.seconds)
    known = set(map(tuple, task.state.models))
    found = [model for model in search.models() if tuple(model) not in known]
    return SearchState(found, search.pieces())


class Cluster:
    """Takes over the pieces of a search, which keeps the best models."""

    def __init__(
        self, workers: Workers[SearchTask, SearchState], request: SearchRequest, search: TreeSearch
    ) -> None:
        self._workers, self._request, self._search = workers, request, search
        self._queue = search.pieces()

    def run(self, job: Job, budget: Budget, checkpoint: Checkpoint | None) -> None:
        """Go on until the search ends, the limit passes or the job is stopped."""
        search, sizes, limit = self._search, self._request.size_count, budget.time_limit
        next_estimate = finish_at = 0.0
        try:
            while (pieces := self.unfinished()) and (now := job.seconds) < limit:
                if now >= next_estimate:
                    search.set_pieces(sorted(pieces, key=_decisions))
                    needed = search.estimate_seconds(min(now + 1, limit))
                    finish_at = now + needed / self._workers.count
                    next_estimate = max(2 * now, now + ESTIMATE_SPACING * (job.seconds - now))
                out_of_reach = finish_at > min(limit, now + PATIENCE)
                self.deal(limit - now, out_of_reach)
                self.gather()
                if checkpoint is not None and checkpoint.seconds_to_next <= 0:
                    checkpoint.save(SearchState(search.models(), self.unfinished()))
                ranges = {range(piece.lo, piece.hi + 1) for piece in pieces}
                proved = sizes - len(set().union(*ranges))
                if job.poll(proved, sizes, min(finish_at, limit) - now):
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
        ready, later = self._queue, list[Piece]()
        if smallest_first:
            ready, later = split_off_size(ready, min(piece.lo for piece in ready))
        # Every task gets a like mix of large and small pieces, and begins with the small.
        ready, models = sorted(ready, key=_decisions), self._search.models()
        scarce = len(workers.running) + len(ready) < PIECES_EACH * workers.count
        seconds = SHORTEST_TASK if scarce else LONGEST_TASK
        seconds *= max(workers.count / WORKERS_AT_THAT_PACE, 1)
        seconds = max(min(seconds, seconds_left / 4), SHORTEST_TASK)
        # The pieces are dealt into more hands than there are tasks now. The rest go back in line.
        tasks, hands = min(workers.room, len(ready)), workers.room + workers.count
        for hand in range(tasks):
            workers.submit(
                SearchTask(self._request, SearchState(models, ready[hand::hands]), seconds)
            )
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
    return piece.decisions
