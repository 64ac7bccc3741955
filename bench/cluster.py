"""Time one search on one and two Dask workers, and simulate larger clusters.

The simulation runs the real dealer and the real tasks, one after another, on a virtual clock. Each
task is charged its measured time and that of an empty Dask task, and the dealer its own time.
"""

import argparse
import heapq
import math
import time
from concurrent.futures import Future, ThreadPoolExecutor

from distributed import Client, LocalCluster

import leapwise as lw
from bench.designs import load
from leapwise._core import Budget
from leapwise._core.search import Goal
from leapwise._problem.problem import prepare
from leapwise._runtime.executor import Workers, run_tasks
from leapwise._runtime.job import Job
from leapwise._search.exact.one import ExactRequest
from leapwise._search.tree.cluster import Cluster, SearchTask, work_on
from leapwise._search.tree.request import SearchState


class VirtualWorkers(Workers[SearchTask, SearchState]):
    """A second of a task counts as `stretch` seconds, which stands for a longer search."""

    def __init__(self, count: int, stretch: float, overhead: float) -> None:
        super().__init__(ThreadPoolExecutor(count), work_on)
        self.now, self.outside = 0.0, 0.0  # virtual seconds; real seconds spent in tasks
        self._stretch, self._overhead = stretch, overhead
        self._free = [0.0] * count
        self._ends: dict[Future[SearchState], float] = {}

    def submit(self, task: SearchTask) -> None:
        future: Future[SearchState] = Future()
        start = time.perf_counter()
        future.set_result(work_on(task._replace(seconds=task.seconds / self._stretch)))
        self.outside += (seconds := time.perf_counter() - start)
        self.now += self._overhead  # one scheduler handles the tasks in turn
        end = max(self.now, heapq.heappop(self._free)) + seconds * self._stretch
        heapq.heappush(self._free, end)
        self._ends[future] = end
        self.running[future] = 0, task

    def ended(self) -> list[Future[SearchState]]:
        self.now = max(self.now, min(self._ends[future] for future in self.running))
        return [future for future in self.running if self._ends[future] <= self.now]


def simulate(request: ExactRequest, count: int, stretch: float, overhead: float) -> float:
    job, workers = Job(threads=1), VirtualWorkers(count, stretch, overhead)
    search = request.start(job.runtime)
    search.run(Budget(), until=0.01)
    cluster, start = Cluster(workers, request, search), time.perf_counter()
    while cluster.unfinished():
        cluster.deal(math.inf, False)
        cluster.gather()
        workers.now += time.perf_counter() - start - workers.outside
        start, workers.outside = time.perf_counter(), 0.0
    return workers.now


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench.cluster", description=__doc__)
    parser.add_argument("problem", help="as for python -m bench; choose one of about a minute")
    parser.add_argument("--max-size", type=int)
    settings = parser.parse_args()
    X, y = load(settings.problem, 0)
    problem = prepare(X, y, {"max_size": settings.max_size}, Job())
    request = ExactRequest(problem.core, Goal())

    seconds, fits = {}, []
    for count in (1, 2):
        options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
        with (
            LocalCluster(n_workers=count, threads_per_worker=1, **options) as local,
            Client(local) as client,
        ):
            idle = [SearchTask(request, SearchState([], []), 0)] * 200
            for _ in range(2):  # the first round imports the package
                start = time.perf_counter()
                list(run_tasks(client, work_on, idle, Job()))
            overhead, start = (time.perf_counter() - start) / len(idle), time.perf_counter()
            fits.append(lw.best_subsets(X, y, max_size=settings.max_size, executor=client))
            seconds[count] = time.perf_counter() - start
        print(f"Dask, {count} of 2 workers: {seconds[count]:.1f} s", flush=True)
    same = (fits[0].support == fits[1].support).all()
    print(f"speed-up {seconds[1] / seconds[2]:.2f}; answers {'agree' if same else 'DIFFER'}")
    print(f"a task costs {overhead * 1000:.1f} ms")
    for stretch in (1, 60):
        for count in (16, 256):
            speed_up = stretch * seconds[1] / simulate(request, count, stretch, overhead)
            print(f"simulated, {stretch}x as long, {count} workers: {speed_up:.1f}", flush=True)


if __name__ == "__main__":
    main()
