"""What all resampling calls share: reading the data, and running the splits in batches."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from leapwise._core.resample import SplitScores, Wanted
from leapwise._design import Options, Relearning, less_effects, make_design
from leapwise._moments import Moments
from leapwise._problem import Problem, pose, rss_unit
from leapwise._results import back_transform_for
from leapwise._runtime import Job, Workers, require_memory, run_tasks
from leapwise._splits import SplitPlan, SplitReader, Splits, take_groups
from leapwise._studies.batch import Batch, BatchSearch, Chooser
from leapwise._studies.job import StudyJob
from leapwise._studies.sample import Sample
from leapwise._studies.settings import StudySettings
from leapwise._support import Bools, Ints, read_only

# For a batch's results, and again for its codes. More would save calls, and cost memory.
_BATCH_BYTES = 16 << 20
# An executor's tasks cannot be stopped. Longer ones would save messages, and delay a stop.
_TASK_SECONDS, _MOST_TASK_SPLITS = 1.0, 4096
# A function of probabilities or mean counts may refuse a 0, so it is tried with predictions that go
# only this share of the way from the mean to the truth.
_NEARLY_PERFECT = 0.9

Result = TypeVar("Result")


@contextmanager
def open_study(
    X: Any, y: Any, options: Options, settings: StudySettings, seed: int, groups: Any, executor: Any
) -> "Iterator[Study]":
    """The context of one public call. The block passes its result to `study.job.finish`."""
    with StudyJob(options, settings) as job:
        if isinstance(X, Moments):
            raise TypeError("resampling needs the rows, which Moments do not hold: pass the data")
        data_options: Any = {k: v for k, v in options.items() if k not in ("progress", "stop")}
        if isinstance(groups, str):
            X, y, data_options, groups = take_groups(X, y, data_options, groups)
        design = make_design(X, y, data_options)
        reader = SplitReader(design, groups, seed)
        relearning = Relearning(X, y, data_options, design) if design.learns else None
        given, design = design, less_effects(design, job)
        sample = Sample.of(design, pose(design, options, job), relearning)
        if design is not given:
            sample = replace(sample, unabsorbed=given)
        rss_unit(sample.problem)  # refuses a response whose squares would overflow
        scoring, coding = settings.scoring, design.coding
        back = back_transform_for(coding, scoring.scale)
        if scoring.needs_fits and (coding.offsets or coding.absorbed) and not coding.family:
            offset = given.y - design.y  # the fixed effects of the response, or 0
            if coding.offsets:
                frame = data_options.get("data") if y is None else y
                written = given.coding.columns(frame, [], design.rows)[1]
                assert written is not None
                offset = offset + written
            sample = replace(sample, offset=offset)
        if scoring.function and coding.family:
            rates = design.y if design.trials is None else design.y / design.trials
            scoring.require_loss(rates[design.counting], _NEARLY_PERFECT)
        elif scoring.function:
            left = design.y if sample.offset is None else design.y + sample.offset
            observed = np.asarray(left[design.counting], dtype=float)
            scoring.require_loss(back.inverse(observed) if back else observed)
        yield Study(sample, reader, job, executor)


class Study:
    def __init__(self, sample: Sample, reader: SplitReader, job: StudyJob, executor: Any) -> None:
        self.sample, self.reader, self.job, self._executor = sample, reader, job, executor
        self.reserved = 0  # splits' worth of time to leave for what follows

    def shared_fields(
        self, plan: SplitPlan, done: Ints, unproved: Bools, search: str | None = None
    ) -> tuple[Problem, str, float, Splits, Ints]:
        """The fields of a StudyResult, from the numbers of the splits done and a flag for each."""
        search, gap = search or self.job.settings.search, self.job.settings.gap
        positions = read_only(np.flatnonzero(unproved))
        return self.sample.problem, search, gap, Splits(plan, done), positions

    def search_all(
        self,
        plan: SplitPlan,
        collect: Callable[[list[tuple[Problem, SplitScores]]], object],
        wanted: Wanted,
        chooser: Chooser | None = None,
        *,
        by_repeat: bool = False,
    ) -> None:
        """Run the core on every split. Transforms that learn need Python between the splits."""
        job, learns = self.job, self.sample.learns
        if self._executor is None and self.sample.problem.likelihood is None:
            size = self.sample.core.search_bytes(plan.folds, job.runtime.threads)
            require_memory(size, "these splits", "use fewer folds, threads or columns")
        work = BatchSearch(self.sample, job.settings, wanted, chooser, self.reader.seed)
        folds = chooser.inner_folds if chooser else 0
        # Every inner fold of a batch is searched, so a large batch could overrun a time limit.
        singly = learns or (folds and by_repeat and job.settings.budget.is_limited)
        capacity = 1 if singly else _BATCH_BYTES // work.bytes_per_split
        job.core_unit = 0 if learns or self._executor is not None else 1 / (folds + 1)
        self.run(
            plan,
            work.scores,
            collect,
            capacity,
            whole_partitions=by_repeat,
            may_end_early=by_repeat,
        )
        job.core_unit = 0

    def run(
        self,
        plan: SplitPlan,
        work: Callable[[Batch, Job], Result],
        collect: Callable[[Result], object],
        capacity: int,
        *,
        whole_partitions: bool = False,
        may_end_early: bool = False,
    ) -> None:
        """Hand the result of each batch to `collect`, in any order, until the job is stopped.

        A batch that runs here has about `capacity` splits. With `may_end_early`, only the first
        starts once the time is up.
        """
        job, total = self.job, len(plan)
        workers, done_before, started = 1, job.done, job.seconds
        most_partitions = max(_BATCH_BYTES // (4 * plan.units.n), 1)

        def wanted(left: int) -> int:
            if self._executor is None:
                return capacity
            pace = (job.done - done_before) / max(job.seconds - started, 1e-3) / workers
            return min(int(pace * _TASK_SECONDS), left // (2 * workers), _MOST_TASK_SPLITS)

        def batches() -> Iterator[Batch]:
            first = 0
            while first < total and not (may_end_early and first and not job.settings.seconds_left):
                end = min(first + max(wanted(total - first), 1), total)
                start = plan.partition_of(first)
                stop = min(plan.partition_of(end - 1) + 1, start + most_partitions)
                offset, last = int(plan.starts[start]), int(plan.starts[stop])
                end = last if whole_partitions else min(end, last)
                later = max(job.total - done_before - end, 0) // workers + self.reserved
                required = int(first == 0) if may_end_early else stop - start
                part = plan.part(start, stop)
                yield Batch(part, first - offset, end - offset, offset, later, required)
                first = end

        results: Iterator[tuple[int, Result]]
        with job.catching():
            if self._executor is None:
                results = ((batch.end - batch.first, work(batch, job)) for batch in batches())
            else:
                task = partial(_on_worker, work, job.settings)
                workers = Workers(self._executor, task).count
                job.under_way = workers * (int(plan.folds.max()) if whole_partitions else 1)
                results = self._from_executor(task, batches())
            for count, result in results:
                collect(result)
                job.done += count
                if job.poll(0, 0):
                    break

    def _from_executor(
        self, task: Callable[[Batch], tuple[int, Result, Any]], batches: Iterator[Batch]
    ) -> Iterator[tuple[int, Result]]:
        job = self.job
        # A cluster may be slow to start. Until a task ends, workers judge their own pace.
        job.since = job.since if job.done else math.inf
        ended = run_tasks(self._executor, task, batches, job, job.settings.seconds_left)
        for _, (count, result, failure) in ended:
            job.failure, job.since = job.failure or failure, min(job.since, job.seconds)
            yield count, result


def _on_worker(
    work: Callable[[Batch, Job], Result], settings: StudySettings, batch: Batch
) -> tuple[int, Result, BaseException | None]:
    job, count = StudyJob({"threads": 1, "progress": False}, settings), batch.end - batch.first
    job.total, job.core_unit = count + batch.later, 1
    return count, work(batch, job), job.failure
