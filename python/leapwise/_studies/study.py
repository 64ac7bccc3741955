"""What all resampling calls share: the data, the pace of the work, and the running of batches."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, TypeVar

from leapwise._design import Options, make_design
from leapwise._moments import Moments
from leapwise._problem import pose, rss_unit
from leapwise._runtime import Job, require_memory
from leapwise._splits import SplitPlan, SplitReader, take_groups
from leapwise._studies.batch import Batch, BatchSearch
from leapwise._studies.sample import Sample
from leapwise._studies.settings import StudySettings
from leapwise._support import SearchTooLarge, too_large

_BATCH_BYTES = 16 << 20
_JUDGED_AFTER = 20.0  # seconds of work that show a study's pace
_TASK_SECONDS = 1.0  # an executor's tasks cannot be stopped, so they are kept short

Result = TypeVar("Result")


class StudyJob(Job):
    """Counts splits across batches, and gives up on a study that is clearly too long."""

    def __init__(self, options: Options, settings: StudySettings) -> None:
        progress = options.get("progress", "auto")
        super().__init__("splits", options.get("threads"), progress, options.get("stop"))
        self.settings = settings
        self.done = self.total = 0
        self.under_way = self.runtime.threads  # at most this many splits are partly done
        self.core_counts_splits = False
        self.since = 0.0  # when the work began, on the job's clock

    def poll(self, done: int, total: int, seconds_left: float = -1) -> bool:
        done = min(self.done + done * self.core_counts_splits, self.total)
        seconds = max(self.seconds - self.since, 0)
        least_needed = seconds * self.total / (done + self.under_way)
        if (
            self.failure is None
            and seconds > _JUDGED_AFTER
            and least_needed > self.settings.patience
        ):
            self.failure = too_large(least_needed, None)
        return super().poll(done, self.total, seconds * (self.total / done - 1) if done else -1)

    def finish(self, result: Result) -> Result:
        if isinstance(self.failure, SearchTooLarge):
            advice = " Fewer splits, or search='forward', also shorten a study." * (self.total > 1)
            raise SearchTooLarge(f"{self.failure}{advice}", result)
        return super().finish(result)


class Study:
    def __init__(
        self,
        X: Any,
        y: Any,
        options: Options,
        job: StudyJob,
        seed: int,
        groups: Any,
        executor: Any,
    ) -> None:
        self.job, self._executor = job, executor
        self.reserved = 0  # splits' worth of time to leave for what follows
        if isinstance(X, Moments):
            raise TypeError("resampling needs the rows, which Moments do not hold: pass the data")
        data_options: Any = {k: v for k, v in options.items() if k not in ("progress", "stop")}
        if isinstance(groups, str):
            X, y, data_options, groups = take_groups(X, y, data_options, groups)
        design = make_design(X, y, data_options)
        self.reader = SplitReader(design, groups, seed)
        self.sample = Sample.of(design, pose(design, options, job), (X, y, data_options))
        rss_unit(self.sample.problem)  # refuses a response whose squares would overflow

    def request(self, **keep: bool) -> BatchSearch:
        return BatchSearch(self.sample, self.job.settings, **keep)

    def search_all(
        self, plan: SplitPlan, request: BatchSearch, collect: Callable[[Any], object], **how: bool
    ) -> None:
        """Run the core on every split. Transforms that learn need Python between the splits."""
        learns = self.sample.source is not None
        if self._executor is None:
            size = _working_bytes(self.sample, plan, self.job.runtime.threads)
            require_memory(size, "these splits", "use fewer folds, threads or columns")
        capacity = 1 if learns else _BATCH_BYTES // request.bytes_per_split
        self.job.core_counts_splits = not learns and self._executor is None
        self.run(plan, request, collect, capacity, **how)
        self.job.core_counts_splits = False

    def run(
        self,
        plan: SplitPlan,
        work: Callable[[Batch, Job], Result],
        collect: Callable[[Result], object],
        capacity: int,
        *,
        whole_rounds: bool = False,
        may_end_early: bool = False,
    ) -> None:
        """Hand the result of each batch to `collect`, in any order, until the job is stopped."""
        job = self.job
        workers, done_before, started = 1, job.done, job.seconds
        most_rounds = max(_BATCH_BYTES // (4 * plan.units.n), 1)

        def wanted(left: int) -> int:
            if self._executor is None:
                return capacity
            pace = (job.done - done_before) / max(job.seconds - started, 1e-3) / workers
            return min(int(pace * _TASK_SECONDS), left // (2 * workers), _BATCH_BYTES // 4096)

        def batches() -> Iterator[Batch]:
            first = 0
            while first < len(plan) and (
                job.settings.seconds_left or not (may_end_early and first)
            ):
                end = min(first + max(wanted(len(plan) - first), 1), len(plan))
                start = plan.round_of(first)
                stop = min(plan.round_of(end - 1) + 1, start + most_rounds)
                offset, last = int(plan.starts[start]), int(plan.starts[stop])
                end = last if whole_rounds else min(end, last)
                later = max(job.total - done_before - end, 0) // workers + self.reserved
                required = int(first == 0) if may_end_early else stop - start
                yield Batch(
                    plan.part(start, stop), first - offset, end - offset, offset, later, required
                )
                first = end

        results: Iterator[tuple[int, Result]]
        with job.catching():
            if self._executor is None:
                results = (_counted(work, batch, job) for batch in batches())
            else:
                from leapwise._runtime import Workers, run_tasks

                task = partial(_on_worker, work, job.settings)
                workers = Workers(self._executor, task).count
                job.under_way = workers * (int(plan.folds.max()) if whole_rounds else 1)
                # A cluster may be slow to start. Until a task ends, workers judge their own pace.
                job.since = job.since if job.done else math.inf
                ended = run_tasks(self._executor, task, batches(), job, job.settings.seconds_left)
                results = _unpacked(ended, job)
            for count, result in results:
                collect(result)
                job.done += count
                if job.poll(0, 0):
                    break


def _working_bytes(sample: Sample, plan: SplitPlan, threads: int) -> float:
    """A triangle for each thread, and for tall data two summaries for each block of folds."""
    triangle, (rows, columns) = sample.problem.triangle, sample.X.shape
    copies = min(threads, len(plan))
    if triangle.upper:
        blocks = min(int(plan.folds.max()), rows // (columns + 1)) + 1
        copies = 3 * copies + 2 * blocks * min(threads, len(plan.folds))
    return float(copies * triangle.r.nbytes)


def _counted(work: Callable[[Batch, Job], Result], batch: Batch, job: Job) -> tuple[int, Result]:
    return batch.end - batch.first, work(batch, job)


def _on_worker(
    work: Callable[[Batch, Job], Result], settings: StudySettings, batch: Batch
) -> tuple[tuple[int, Result], BaseException | None]:
    job = StudyJob({"threads": 1, "progress": False}, settings)
    job.total, job.core_counts_splits = batch.end - batch.first + batch.later, True
    return _counted(work, batch, job), job.failure


def _unpacked(
    ended: Iterator[tuple[int, tuple[Result, BaseException | None]]], job: StudyJob
) -> Iterator[Result]:
    for _, (result, failure) in ended:
        job.failure, job.since = job.failure or failure, min(job.since, job.seconds)
        yield result
