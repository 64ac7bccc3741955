"""A stretch of splits, searched and scored by the core, here or on an executor's worker."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from leapwise import _core
from leapwise._results import Subsets
from leapwise._runtime import Job
from leapwise._splits import SplitPlan
from leapwise._studies.sample import Sample
from leapwise._studies.settings import StudySettings
from leapwise._support import Floats, Ints, too_large

NOT_SEARCHED, UNPROVED = 0, 1  # the core's Status


class Batch(NamedTuple):
    plan: SplitPlan  # the rounds that hold the splits
    first: int  # among the splits of those rounds
    end: int
    offset: int  # the number in the study of the first split of those rounds
    later: int  # the splits that this process is expected to search afterwards
    required: int  # the rounds that are searched even once the time is up


class BatchScores(NamedTuple):
    """Splits by sizes from 0. Size k is the best model of at most k slopes, or NaN if none."""

    numbers: Ints
    mse: Floats
    train_mse: Floats
    se: Floats
    sizes: NDArray[np.int32]  # of the models themselves
    terms: NDArray[np.uint8]  # with a last axis of packed bits
    status: NDArray[np.int8]
    searches: list[Subsets]  # of the splits that were searched


@dataclass(frozen=True, eq=False)
class BatchSearch:
    """How to search each training set, and what to keep of it."""

    sample: Sample
    settings: StudySettings
    row_errors: bool = False
    keep_terms: bool = False
    keep_searches: bool = False

    @property
    def bytes_per_split(self) -> int:
        packed = self.keep_terms * (len(self.sample.terms.names) + 7) // 8
        return (self.sample.problem.max_size + 1) * (28 + packed)

    def __call__(self, batch: Batch, job: Job) -> BatchScores:
        if self.sample.source is None:
            return self.run(self.sample, batch, job)
        parts = []
        for split in range(batch.first, batch.end):
            number = batch.plan.round_of(split)
            plan, start = batch.plan.part(number, number + 1), int(batch.plan.starts[number])
            one = batch._replace(
                plan=plan,
                first=split - start,
                end=split - start + 1,
                offset=batch.offset + start,
                later=batch.later + batch.end - split - 1,
                required=1,
            )
            train = plan.units.as_given(plan.split(one.first).train)
            parts.append(self.run(self.sample.learnt_from(train), one, job))
        *tables, searches = zip(*parts, strict=True)
        return BatchScores._make(
            [*map(np.concatenate, tables), [s for part in searches for s in part]]
        )

    def run(self, sample: Sample, batch: Batch, job: Job) -> BatchScores:
        """With the sample's transforms as they are."""
        plan, count = batch.plan, batch.end - batch.first
        *tables, terms, status, kept, seconds_needed = _core.resample.run(
            sample, self, batch, plan.codes(), plan.folds.tolist(), job.runtime
        )
        if seconds_needed:
            job.failure = too_large(seconds_needed, None)
        shape = (count, sample.problem.max_size + 1)
        mse, train_mse, se, sizes = (table.reshape(shape) for table in tables)
        how, whole = (self.settings.search, self.settings.gap, None), sample.problem
        searches = [
            Subsets(sample.problem_of(triangle), found.models, *how, found.open_sizes, whole)
            for triangle, found in kept
        ]
        numbers = np.arange(batch.first, batch.end) + batch.offset
        terms = terms.reshape(*shape, len(terms) // mse.size)
        return BatchScores(numbers, mse, train_mse, se, sizes, terms, status, searches)
