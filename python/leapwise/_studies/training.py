"""One training set, and the choice of a subset from its rows alone."""

from dataclasses import dataclass, field
from functools import cached_property

from leapwise._moments import Triangle
from leapwise._problem import Problem, has_few_rows
from leapwise._results import Model
from leapwise._runtime import Job
from leapwise._splits import DEFAULT_FOLDS, MAX_FOLDS, SplitPlan, Units, random_folds
from leapwise._studies.batch import Batch, BatchSearch
from leapwise._studies.choice import best_sizes, least_size, search_at_most, search_once
from leapwise._studies.sample import Sample, part_of
from leapwise._studies.settings import StudySettings
from leapwise._support import Ints, whole_number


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

    @cached_property
    def problem(self) -> Problem:
        return part_of(self.sample.problem, self.sample.core.triangle(self.rows, self.job.runtime))

    def inner_plan(self, folds: int) -> SplitPlan:
        return random_folds(self.units, self.rows, folds, self.seed, self.number)

    def inner_folds(self, folds: int) -> list[tuple[Triangle, Ints]]:
        """The training triangle and the test rows of each fold within this training set."""
        if folds not in self._folds:
            plan = self.inner_plan(folds)
            codes = plan.partition(0)
            made = self.sample.core.fold_triangles(codes, len(plan), self.job.runtime)
            self._folds[folds] = [(t, (codes == i).nonzero()[0]) for i, t in enumerate(made, 1)]
        return self._folds[folds]


@dataclass(frozen=True)
class SubsetChoice:
    """The public `BestSubset` explains the fields."""

    size: int | None = None
    criterion: str | float | None = None
    cv: int | None = None

    def __post_init__(self) -> None:
        if (self.size is not None) + (self.criterion is not None) + (self.cv is not None) > 1:
            raise ValueError("give only one of size, criterion and cv")
        if self.size is not None:
            whole_number("size", self.size)
        if self.cv is not None:
            whole_number("cv", self.cv, 2, MAX_FOLDS)

    def choose(self, training: TrainingSet, settings: StudySettings) -> tuple[Model, bool]:
        # The flag is false if an exact search on the way left something unproved.
        problem, job, size, proved = training.problem, training.job, self.size, True
        by_default = size is None and self.cv is None and has_few_rows(problem)
        if self.criterion is not None or by_default:
            model = search_once(problem, job, settings).best(self.criterion)
        else:
            if size is None:
                size, proved = _cross_validated_size(training, settings, self.cv or DEFAULT_FOLDS)
            elif size > (columns := len(problem.terms.columns)):
                raise ValueError(f"size is {size}, but there are only {columns} candidate columns")
            model = search_at_most(size, problem, job, settings)
        return model, proved and (model.proved or settings.search != "exact")


def _cross_validated_size(
    training: TrainingSet, settings: StudySettings, folds: int
) -> tuple[int, bool]:
    plan, job = training.inner_plan(folds), training.job
    # The search of the whole training set follows, and gets as long as a fold does.
    batch = Batch(plan, 0, len(plan), offset=0, later=job.runtime.threads, required=1)
    scores = BatchSearch(training.sample, settings).scores_on(training.sample, batch, job)
    if job.failure is not None:
        raise job.failure
    size = best_sizes(scores.mse.mean(axis=0), least_size(training.problem))
    return int(size), not scores.unproved.any()
