"""A stretch of splits, searched and scored by the core, here or on an executor's worker."""

import time
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from leapwise._core.resample import KeptSearch, Strategy, TrainingSearch
from leapwise._problem import Problem
from leapwise._runtime import Job
from leapwise._splits import SplitPlan
from leapwise._studies.sample import Sample
from leapwise._studies.settings import StudySettings
from leapwise._support import Bools, Floats, Ints, too_large


class Batch(NamedTuple):
    plan: SplitPlan  # the partitions that hold the splits
    first: int  # among the splits of those partitions
    end: int
    offset: int  # the number in the study of the first split of those partitions
    later: int  # the splits that this process is expected to search afterwards
    required: int  # the partitions that are searched even once the time is up

    def singles(self) -> "Iterator[Batch]":
        """A batch for each split."""
        if self.end - self.first == 1:
            yield self._replace(required=1)
            return
        for split in range(self.first, self.end):
            at, later = self.plan.partition_of(split), self.later + self.end - split - 1
            plan, start = self.plan.part(at, at + 1), int(self.plan.starts[at])
            yield Batch(plan, split - start, split - start + 1, self.offset + start, later, 1)


class BatchScores(NamedTuple):
    """Each has an entry for each split, as in SplitScores of cpp/resample/search_splits.hpp."""

    numbers: Ints  # within the study
    mse: Floats
    train_mse: Floats
    se: Floats
    changed: Bools
    terms: NDArray[np.uint8]
    searched: Bools
    unproved: Bools
    # Of the splits searched, each with the problem of all the rows under its transforms.
    searches: list[tuple[Problem, KeptSearch]]


class BatchSearch(NamedTuple):
    """How to search each training set, and what to keep of it."""

    sample: Sample
    settings: StudySettings
    row_errors: bool = False
    keep_terms: bool = False
    keep_searches: bool = False

    @property
    def bytes_per_split(self) -> int:
        """Each size has three errors, a flag and perhaps a bit for each term."""
        problem = self.sample.problem
        packed = self.keep_terms * (len(problem.terms.names) + 7) // 8
        return (problem.max_size + 1) * (3 * 8 + 1 + packed)

    def scores(self, batch: Batch, job: Job) -> BatchScores:
        """Transforms learn again from each training set."""
        if self.sample.source is None:
            return self.scores_on(self.sample, batch, job)
        parts = []
        for one in batch.singles():
            train = one.plan.units.as_given(one.plan.split(one.first).train)
            parts.append(self.scores_on(self.sample.learnt_from(train), one, job))
        *tables, searches = zip(*parts, strict=True)
        return BatchScores._make([*map(np.concatenate, tables), list(chain(*searches))])

    def scores_on(self, sample: Sample, batch: Batch, job: Job) -> BatchScores:
        """With the sample's transforms as they are."""
        (search, gap, budget), whole, plan = self.settings, sample.problem, batch.plan
        keep = self.row_errors, self.keep_terms, self.keep_searches
        how = TrainingSearch(Strategy[search], whole.min_size, whole.max_size, gap, *keep)
        splits = plan.codes(), plan.folds, batch.first, batch.end, batch.later, batch.required
        out = sample.core.search(how, *splits, budget.counted_from(time.time()), job.runtime)
        if out.seconds_needed:
            job.failure = too_large(out.seconds_needed, None)
        searches = [(whole, kept) for kept in out.searches]
        numbers = np.arange(batch.offset + batch.first, batch.offset + batch.end)
        by_size = out.mse, out.train_mse, out.se, out.changed, out.terms
        return BatchScores(numbers, *by_size, out.searched, out.unproved, searches)
