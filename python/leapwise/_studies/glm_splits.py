"""The splits of a logistic or Poisson study, searched and scored side by side.

Least squares needs only moments, which the core merges from those of the folds. A likelihood needs
the rows, and its searches outweigh this loop, so the core's threads call Python for each split.
"""

import time
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from leapwise._core import Runtime
from leapwise._core.resample import SplitFits, SplitScores, for_each
from leapwise._problem import Problem
from leapwise._runtime import Job
from leapwise._studies.glm_models import (
    Pick,
    TrainingModels,
    give_mean_effects,
    models_by_size,
    picked_model,
)
from leapwise._studies.job import SplitJob
from leapwise._studies.scoring import DEVIANCE, Scoring, Tested
from leapwise._support import Ints

if TYPE_CHECKING:
    from leapwise._studies.batch import Batch, BatchSearch

# Each search copies its rows. Where the copies of the splits under way would pass this many bytes,
# fewer splits run at once, on more threads each.
_COPIED_BYTES = 1 << 30
_BYTES_PER_CELL = 12  # a double and a float
# With fewer cells in X, a split is mostly Python, whose threads would only wait for each other. The
# splits then run in turn, and any long search among them has all the threads.
_LEAST_CELLS = 20_000


def glm_scores(search: "BatchSearch", batch: "Batch", job: Job, pick: Pick | None) -> SplitScores:
    """As the core gives for least squares, but `mse` and `train_mse` hold mean deviances."""
    sample, plan, whole = search.sample, batch.plan, search.sample.problem
    count = batch.end - batch.first
    scores = _Scores(count, 1 if pick else whole.max_size + 1, whole, search.settings.scoring)
    cells = sample.rows.X.size
    room = _COPIED_BYTES // (_BYTES_PER_CELL * cells) if cells >= _LEAST_CELLS else 1
    workers = max(min(job.runtime.threads, count, room), 1)

    def work(at: int, runtime: Runtime) -> bool:
        settings, number = search.settings, batch.first + at
        if plan.partition_of(number) >= batch.required and not settings.seconds_left:
            return True
        budget = settings.budget.share(time.time(), -(-(count - at + batch.later) // workers))
        settings, own = settings._replace(budget=budget), SplitJob(job, runtime)
        train, test = plan.split(number)
        with job.catching():
            with own.noting_rows(len(train)):
                problem = sample.problem_of(train, runtime)
                models, proved = (
                    picked_model(problem, own, settings, pick)
                    if pick
                    else models_by_size(problem, whole.max_size, own, settings)
                )
            if job.failure is None:
                give_mean_effects(models, sample, problem, train, runtime)
                scores.enter(at, models, problem, test, proved)
        return job.failure is None

    for_each(count, workers, work, partial(setattr, job, "failure"), job.runtime)
    return scores.record(batch.offset + batch.first, search.wanted.row_errors)


class _Scores:
    """The arrays of a SplitScores, filled split by split in any order."""

    def __init__(self, splits: int, models: int, whole: Problem, scoring: Scoring) -> None:
        shape = splits, models
        self._rows, self._scoring = whole.glm_core, scoring
        self.test, self.train, self.loss, self.se = np.full((4, *shape), np.nan)
        self.changed, self.intercepts = np.zeros(shape, dtype=bool), np.zeros(shape)
        self.sizes, self.counts = np.zeros((2, *shape), dtype=np.int32)
        self.terms = np.zeros((*shape, (len(whole.terms.names) + 7) // 8), dtype=np.uint8)
        self.searched, self.unproved = np.zeros((2, splits), dtype=bool)
        self.columns, self.slopes = [np.zeros(0, dtype=np.int64)] * splits, [np.zeros(0)] * splits

    def enter(
        self, split: int, models: TrainingModels, training: Problem, test: Ints, proved: bool
    ) -> None:
        likelihood, rows, known = training.likelihood, self._rows, ~np.isnan(models.deviances)
        assert likelihood is not None
        coefs, support = models.coefs * known[:, None], models.support & known[:, None]
        if known.any():
            used = np.flatnonzero(coefs.any(axis=0))
            links = coefs[known][:, used] @ rows.rows.X[test[:, None], used].T
            links += models.intercepts[known, None]
            links += 0 if rows.offset is None else rows.offset[test]
            tested, scoring = Tested.of(likelihood.distribution, rows, test), self._scoring
            loss, self.se[split, known] = scoring.of_links(tested, links)
            deviance = loss if scoring == DEVIANCE else DEVIANCE.of_links(tested, links)[0]
            self.loss[split, known], self.test[split, known] = loss, deviance
        self.train[split] = likelihood.shown(models.deviances) / training.triangle.weight_sum
        self.changed[split] = known
        self.changed[split, 1:] &= ~known[:-1] | (support[1:] != support[:-1]).any(axis=1)
        self.terms[split] = np.packbits(support, axis=1, bitorder="little")
        self.sizes[split], self.intercepts[split] = models.sizes, models.intercepts
        held = coefs != 0
        self.counts[split] = held.sum(axis=1)
        self.columns[split], self.slopes[split] = held.nonzero()[1], coefs[held]
        self.searched[split], self.unproved[split] = True, not proved

    def record(self, first: int, with_se: bool) -> SplitScores:
        starts = self.counts.cumsum(dtype=np.int64).reshape(self.counts.shape) - self.counts
        columns, slopes = np.concatenate(self.columns).astype(np.int32), np.concatenate(self.slopes)
        return SplitScores(
            numbers=first + np.arange(len(self.searched)),
            mse=self.test,
            train_mse=self.train,
            loss=self.loss,
            se=self.se if with_se else None,
            changed=self.changed,
            sizes=self.sizes,
            terms=self.terms,
            fits=SplitFits(self.intercepts, starts, self.counts, columns, slopes),
            searched=self.searched,
            unproved=self.unproved,
            searches=[],
            seconds_needed=0.0,
        )
