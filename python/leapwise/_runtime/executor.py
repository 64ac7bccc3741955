"""Runs tasks on a Dask client or a `concurrent.futures` executor, which schedules and retries."""

import itertools
import math
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from typing import Any, Generic, Self, TypeVar

from leapwise._runtime.job import Job

Task = TypeVar("Task")
Answer = TypeVar("Answer")

# Past a time limit, an executor that returns nothing for this many seconds is given up.
_GRACE = 1.0


class Workers(Generic[Task, Answer]):
    """The tasks under way on an executor. Leaving the block cancels those that have not begun."""

    def __init__(self, executor: Any, function: Callable[[Task], Answer]) -> None:
        if hasattr(executor, "get_executor") and hasattr(executor, "nthreads"):
            if executor.status in ("closing", "closed"):
                raise RuntimeError("the Dask client is closed; pass one that is connected")
            self.count = max(sum(executor.nthreads().values()), 1)
            self._executor = executor.get_executor(pure=False)
        elif isinstance(executor, Executor):
            self.count = getattr(executor, "_max_workers", None) or os.cpu_count() or 1
            self._executor = executor
        else:
            raise TypeError(
                "executor must be a dask.distributed.Client or a concurrent.futures.Executor, "
                f"not {executor!r}"
            )
        self._function = function
        self.running: dict[Future[Answer], tuple[int, Task]] = {}
        self._numbers = itertools.count()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        for future in self.running:
            future.cancel()

    @property
    def room(self) -> int:
        """How many more tasks to submit, so that each worker has its next one waiting."""
        return 2 * self.count - len(self.running)

    def submit(self, task: Task) -> None:
        self.running[self._executor.submit(self._function, task)] = next(self._numbers), task

    def ended(self) -> list[Future[Answer]]:
        """Wait briefly, and return the tasks that have ended. They stay in `running`."""
        wait(self.running, 0.05, FIRST_COMPLETED)  # which overlooks tasks that a shutdown cancelled
        return [future for future in self.running if future.done()]


def run_tasks(
    executor: Any,
    function: Callable[[Task], Answer],
    tasks: Iterable[Task],
    job: Job,
    seconds_left: float = math.inf,
) -> Iterator[tuple[int, Answer]]:
    """Yield each task's position and answer as it ends, until all have or the job is stopped.

    Tasks must hurry once the time is up. Those that the executor then fails to return are run here.
    """
    waiting, due = enumerate(tasks), job.seconds + seconds_left
    with Workers(executor, function) as workers:
        while job.seconds < due + _GRACE:
            for _, task in itertools.islice(waiting, workers.room):
                workers.submit(task)
            if job.poll(0, 0) or not workers.running:
                return
            for future in workers.ended():
                yield workers.running.pop(future)[0], future.result()
                due = max(due, job.seconds)
    for position, task in itertools.chain(workers.running.values(), waiting):
        yield position, function(task)
