"""A stretch of splits, searched and scored by the core, here or on an executor's worker."""

import time
from collections.abc import Iterator
from typing import Any, NamedTuple, Protocol

import numpy as np

from leapwise._core.resample import OwnChoice, SplitScores, Strategy, TrainingSearch, Wanted
from leapwise._formula import BackTransform
from leapwise._problem import Problem
from leapwise._results import back_transform_for
from leapwise._runtime import Job
from leapwise._splits import SplitPlan
from leapwise._studies.glm_splits import glm_scores
from leapwise._studies.response_errors import SplitErrors
from leapwise._studies.sample import Sample
from leapwise._studies.scoring import se_of_root
from leapwise._studies.settings import StudySettings
from leapwise._support import Ints, advice, too_large

_BY_MODEL = ("mse", "train_mse", "loss", "se", "sizes", "terms")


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


class Chooser(Protocol):
    """A procedure that picks one model from each training set."""

    @property
    def inner_folds(self) -> int:
        """The most that it cross-validates on, within a training set."""

    def scores(self, search: "BatchSearch", batch: Batch, job: Job) -> list[SplitScores]:
        """With one model for each split."""


class BatchSearch(NamedTuple):
    """How to search each training set, and what to keep of it."""

    sample: Sample
    settings: StudySettings
    wanted: Wanted
    chooser: Chooser | None = None  # without one, each size and ridge has a model
    seed: int = 0  # of the chooser's folds

    @property
    def bytes_per_split(self) -> int:
        """Each model has a few figures, and perhaps a bit for each term and its slopes."""
        problem, wanted = self.sample.problem, self.wanted
        folds = self.chooser.inner_folds if self.chooser else 0
        each = 3 * 8 + 5 + wanted.terms * (len(problem.terms.names) + 7) // 8
        if wanted.fits or self.settings.scoring.needs_fits or problem.likelihood:
            each += 20 + 6 * problem.max_size
        models = (problem.max_size + 1) * self.settings.per_size
        return models * each * (folds + 1) + 4 * len(self.sample.rows.y) * bool(folds)

    def scores(self, batch: Batch, job: Job) -> list[tuple[Problem, SplitScores]]:
        """Each with the problem of all the rows, whose transforms learn from each training set."""
        if not self.sample.learns:
            return self._scores(batch, job)
        parts = []
        for one in batch.singles():
            train = one.plan.units.as_given(one.plan.split(one.first).train)
            alone = Batch(one.plan.alone(one.first), 0, 1, one.offset + one.first, one.later, 1)
            sample = self.sample.learnt_from(train, job)
            if self.wanted.terms and sample.problem.terms.names != self.sample.problem.terms.names:
                raise ValueError(
                    advice("with {split_factors}, the training sets have different terms, as ")
                    + advice("{min_count} or a transform gave them different levels, so their ")
                    + "choices cannot be counted together; merge the levels beforehand"
                )
            parts += self._replace(sample=sample)._scores(alone, job)
        return parts

    def _scores(self, batch: Batch, job: Job) -> list[tuple[Problem, SplitScores]]:
        parts = self.chooser.scores(self, batch, job) if self.chooser else [self.run(batch, job)]
        return [(self.sample.problem, scores) for scores in parts]

    def run(self, batch: Batch, job: Job, own: OwnChoice | None = None) -> SplitScores:
        """One call of the core, with the sample's transforms as they are."""
        if self.sample.problem.likelihood is not None:
            return glm_scores(self, batch, job, None)
        (search, gap, budget, ridges, scoring), whole = self.settings, self.sample.problem
        wanted = self.wanted
        back = back_transform_for(whole.coding, scoring.scale)
        again = bool(scoring.function or back)
        if scoring.loss is not wanted.loss or again:
            wanted = wanted.replace(loss=scoring.loss, fits=wanted.fits or again)
        sizes, plan = (whole.min_size, whole.max_size), batch.plan
        how = TrainingSearch(
            Strategy[search], *sizes, gap, ridges or (whole.ridge,), wanted, whole.triangle.absorbed
        )
        splits = plan.codes(), plan.folds, *batch[1:]
        out = self.sample.core.search(
            how, own, *splits, budget.counted_from(time.time()), job.runtime
        )
        if out.seconds_needed:
            job.failure = too_large(out.seconds_needed, None)
        if again:
            return self._scored_again(out, back, batch, job)
        if scoring.root:
            se = None if out.se is None else se_of_root(out.loss, out.se)
            return out.replace(loss=np.sqrt(out.loss), se=se)
        return out

    def _scored_again(
        self, scores: SplitScores, back: BackTransform | None, batch: Batch, job: Job
    ) -> SplitScores:
        assert scores.fits is not None
        figures = np.full((2 if back is None else 4, *scores.mse.shape), np.nan)
        searched = scores.searched.copy()
        for split in np.flatnonzero(searched).tolist():
            own = SplitErrors(
                self.sample, scores.fits, split, *batch.plan.split(batch.first + split)
            )
            if len(models := np.flatnonzero(~np.isnan(scores.mse[split]))):
                figures[:, split, models] = own.of(models, self.settings.scoring, back)
            if job.poll(0, 0):
                searched[split + 1 :] = False
                break
        changed = dict(zip(("loss", "se", "mse", "train_mse"), figures, strict=False))
        return scores.replace(searched=searched, **changed)


def only_models(scores: SplitScores, models: Ints) -> SplitScores:
    """The scores of one model of each split."""
    at, changes = (np.arange(len(models))[:, None], models[:, None]), dict[str, Any]()
    for name in _BY_MODEL:
        if (values := getattr(scores, name)) is not None:
            changes[name] = values[at]
    if (fits := scores.fits) is not None:
        changes["fits"] = fits.replace(
            intercepts=fits.intercepts[at], first=fits.first[at], count=fits.count[at]
        )
    return scores.replace(changed=np.ones((len(models), 1), bool), **changes)
