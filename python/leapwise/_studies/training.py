"""One training set, which is all that a procedure may see."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from leapwise._moments import Triangle
from leapwise._problem import Problem
from leapwise._runtime import Job
from leapwise._splits import RandomPlan, Units, random_folds
from leapwise._studies.sample import Sample
from leapwise._studies.settings import StudySettings
from leapwise._support import Ints, cached_work


@dataclass(frozen=True, eq=False)
class TrainingSet:
    sample: Sample  # its transforms have learnt from `rows`
    units: Units
    rows: Ints
    seed: int
    number: int  # of the split
    settings: StudySettings
    job: Job
    _folds: dict[int, list[tuple[Triangle, Ints]]] = field(default_factory=dict)

    @cached_work
    def problem(self) -> Problem:
        return self.sample.problem_of(self.rows, self.job.runtime)

    def inner_plan(self, folds: int) -> RandomPlan:
        return random_folds(self.units, self.rows, folds, self.seed, self.number)

    def inner_folds(self, folds: int) -> Iterator[tuple[Sample, Triangle, Ints]]:
        """The columns, the training triangle and the test rows of each fold within this set."""
        if self.sample.unabsorbed is not None:  # a test row must have no part in the fixed effects
            plan = self.inner_plan(folds)
            for train, test in map(plan.split, range(len(plan))):
                own = self.sample.learnt_from(self.units.as_given(train), self.job)
                yield own, own.core.triangle(train, self.job.runtime), test
            return
        if folds not in self._folds:
            plan = self.inner_plan(folds)
            codes = plan.partition(0)
            made = self.sample.core.fold_triangles(codes, len(plan), self.job.runtime)
            self._folds[folds] = [(t, (codes == i).nonzero()[0]) for i, t in enumerate(made, 1)]
        yield from ((self.sample, *fold) for fold in self._folds[folds])


class AllRows(TrainingSet):
    """For the final model. Its folds are those that `cross_validate` draws with the same seed."""

    @cached_work
    def problem(self) -> Problem:
        return self.sample.problem

    def inner_plan(self, folds: int) -> RandomPlan:
        return replace(super().inner_plan(folds), first=0)
