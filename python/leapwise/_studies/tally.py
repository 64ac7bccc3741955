"""The figures of a study's splits, gathered as their batches end."""

from collections.abc import Iterator

import numpy as np

from leapwise._core.resample import KeptSearch, SplitScores, Wanted
from leapwise._problem import Problem
from leapwise._splits import SplitPlan, inner_plans
from leapwise._studies.out_of_fold import KeptFits
from leapwise._studies.study import Study
from leapwise._support import Floats, Ints


class Tally:
    """What is kept of the splits. A split has a model for each size and ridge, or just one."""

    def __init__(self, splits: int, models: int, wanted: Wanted) -> None:
        self.figures = np.empty((3, splits, models))
        self.errors, self.mse, self.train_mse = self.figures
        self.se: Floats | None = None  # of a lone split
        self.changed = np.zeros((splits, models), dtype=bool)
        self.searched, self.unproved = np.zeros((2, splits), dtype=bool)
        self.searches: dict[int, tuple[Problem, KeptSearch]] = {}
        self.fits: list[KeptFits] = []
        self.picked: list[SplitScores] = []  # of a procedure
        self.wanted = wanted

    def add(self, parts: list[tuple[Problem, SplitScores]]) -> None:
        for whole, scores in parts:
            numbers, searched = scores.numbers, scores.searched
            at = slice(first := int(numbers[0]), first + len(numbers))
            self.errors[at], self.mse[at] = scores.loss, scores.mse
            self.train_mse[at], self.changed[at] = scores.train_mse, scores.changed
            self.searched[at], self.unproved[at] = searched, scores.unproved
            self.se = scores.se
            for number, kept in zip(numbers[searched].tolist(), scores.searches, strict=False):
                self.searches[number] = whole, kept
            if self.wanted.fits and (fits := scores.fits) is not None:
                self.fits.append(KeptFits(whole.coding, whole.terms, numbers, fits))
            if self.wanted.terms:
                self.picked.append(scores)


def inner_tallies(study: Study, plan: SplitPlan) -> Iterator[tuple[Tally, Ints]]:
    """Cross-validate within the training sets of the plan, a few training sets at a time.

    With each tally comes, for each of its splits, the number of the plan's split that it is within.
    They end early if the job fails, so the caller must look at `study.job.failure`.
    """
    models = (study.sample.problem.max_size + 1) * study.job.settings.per_size
    for part, owners in inner_plans(plan, study.reader.seed):
        tally = Tally(len(part), models, Wanted())
        study.search_all(part, tally.add, tally.wanted)
        if study.job.failure is not None:
            return
        yield tally, np.repeat(owners, part.folds)
