"""The procedure that picks a subset by its size, by a criterion or by cross-validation."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from leapwise._core import Score
from leapwise._core.resample import SplitScores, Wanted
from leapwise._problem import Problem, criterion_for, has_few_rows, ridge_of
from leapwise._results import Model
from leapwise._runtime import Job
from leapwise._splits import DEFAULT_FOLDS, MAX_FOLDS, GivenPlan, SplitPlan, random_folds
from leapwise._studies.batch import Batch, BatchSearch, only_models
from leapwise._studies.choice import (
    best_models,
    least_size,
    search_at_most,
    search_by_criterion,
    standard_errors,
    within_one_se,
)
from leapwise._studies.own_choice import BY_ROWS_ALONE, by_training_rows, own_scores
from leapwise._studies.sample import at_ridge
from leapwise._studies.settings import SEARCHES, StudySettings, ridges_of
from leapwise._studies.training import TrainingSet
from leapwise._support import Bools, Floats, Ints, one_of, whole_number


@dataclass(frozen=True)
class SubsetChoice:
    """The public `BestSubset` explains the fields."""

    size: int | None = None
    criterion: str | float | None = None
    cv: int | None = None
    search: str | None = None
    rule: str = "min"
    ridge: Any = None

    def __post_init__(self) -> None:
        if (self.size is not None) + (self.criterion is not None) + (self.cv is not None) > 1:
            raise ValueError("give only one of size, criterion and cv")
        if self.size is not None:
            whole_number("size", self.size)
        if self.cv is not None:
            whole_number("cv", self.cv, 2, MAX_FOLDS)
        if self.search is not None:
            one_of("search", self.search, SEARCHES)
        if one_of("rule", self.rule, ("min", "1se")) == "1se" and not self.inner_folds:
            raise ValueError("rule='1se' goes with cv, and not with size or criterion")
        if self.ridge is not None:
            object.__setattr__(self, "ridge", ridges_of(self.ridge) or ridge_of(self.ridge))
        if isinstance(self.ridge, tuple):
            self.require_folds()

    def require_folds(self) -> None:
        """For a list of ridges."""
        if not self.inner_folds:
            raise ValueError(
                "only cross-validation can choose among a list of ridges: give one ridge, or "
                "leave out size and criterion"
            )

    @property
    def inner_folds(self) -> int:
        """For the studies' own use: the folds within a training set, or 0 if it uses none."""
        return (self.cv or DEFAULT_FOLDS) if self.size is None and self.criterion is None else 0

    def describe(self, problem: Problem, job: Job, settings: StudySettings) -> str:
        """How the model is chosen, to follow the name of the search."""
        if self.size is not None:
            return f"at size {self.size}"
        if self._is_by_criterion(problem, settings):
            return f"by {criterion_for(self.criterion, problem, job, of_fits=True).label}"
        rule = "the one-standard-error rule" if self.rule == "1se" else "the least error"
        return f"by {rule} in {self.inner_folds:,} folds"

    def choose(self, training: TrainingSet, settings: StudySettings) -> tuple[Model, bool]:
        """The model, and whether every exact search on the way was proved."""
        problem, job, size, proved = training.problem, training.job, self.size, True
        if self._is_by_criterion(problem, settings):
            return self._pick(problem, job, settings)
        if size is None:
            # The search of the whole training set follows, and gets as long as a fold does.
            search = BatchSearch(training.sample, settings, Wanted())
            plan, least = training.inner_plan(self.inner_folds), least_size(problem)
            models, unproved = self._tuned(search, plan, least, job.runtime.threads, job)
            (size, ridge), proved = divmod(int(models[0]), settings.per_size), not unproved[0]
            problem = at_ridge(problem, settings.ridges[ridge]) if settings.ridges else problem
        self._check_size(problem)
        model = search_at_most(size, problem, job, settings)
        return model, proved and (model.proved or settings.search != "exact")

    def scores(self, search: BatchSearch, batch: Batch, job: Job) -> list[SplitScores]:
        """What `choose` would pick in each split."""
        whole, count = search.sample.problem, batch.end - batch.first
        if self.size is not None:
            self._check_size(whole)
            most = min(self.size, whole.max_size)
            scores = up_to(most, search).run(batch, job)
            return [only_models(scores, np.full(count, most))]
        problems = by_training_rows(search.sample, batch) if self.criterion is None else [whole]
        by_criterion = {self._is_by_criterion(problem, search.settings) for problem in problems}
        if len(by_criterion) > 1:
            return [part for one in batch.singles() for part in self.scores(search, one, job)]
        if by_criterion.pop():
            return [own_scores(search, batch, job, self._tabulate, self._pick)]

        plan, folds = batch.plan, self.inner_folds
        inner = [
            random_folds(plan.units, plan.split(i).train, folds, search.seed, batch.offset + i)
            for i in range(batch.first, batch.end)
        ]
        together = GivenPlan.of(plan.units, [each.partition(0) for each in inner])
        later = count + batch.later * (folds + 1)
        plain = search._replace(wanted=Wanted(), chooser=None)
        models, unproved = self._tuned(plain, together, least_size(whole), later, job)
        outer = batch._replace(later=later - count, required=len(plan.folds))
        scores = up_to(int(models.max()) // search.settings.per_size, search).run(outer, job)
        return [only_models(scores, models).replace(unproved=scores.unproved | unproved)]

    def picked(self, errors: Floats, least: int, per_size: int) -> int:
        """The model that the rule takes, from the errors of some folds by models."""
        mean = errors.mean(axis=0)
        best = int(best_models(mean, least * per_size))
        if self.rule == "min":
            return best
        mean[: least * per_size] = np.nan
        se = standard_errors(errors[:, best], len(errors)) if len(errors) > 1 else np.nan
        return within_one_se(mean, best, float(se), np.arange(len(mean)) // per_size)

    def _is_by_criterion(self, problem: Problem, settings: StudySettings) -> bool:
        if self.criterion is not None or self.size is not None:
            return self.size is None
        asks_for_folds = self.cv is not None or self.rule == "1se" or settings.ridges
        return not asks_for_folds and has_few_rows(problem)

    def _check_size(self, problem: Problem) -> None:
        if self.size is not None and self.size > (columns := len(problem.terms.columns)):
            raise ValueError(f"size is {self.size}, but there are only {columns} candidate columns")

    def _pick(self, problem: Problem, job: Job, settings: StudySettings) -> tuple[Model, bool]:
        return search_by_criterion(self.criterion, problem, job, settings)

    def _tabulate(self, problem: Problem, job: Job) -> Score | None:
        criterion = criterion_for(self.criterion, problem, job, of_fits=True)
        if criterion.name not in BY_ROWS_ALONE:
            return None
        return criterion.table_for_search(problem.max_size)

    def _tuned(
        self, search: BatchSearch, plan: SplitPlan, least: int, later: int, job: Job
    ) -> tuple[Ints, Bools]:
        """The model that the folds of each partition choose, and whether any was left unproved."""
        batch = Batch(plan, 0, len(plan), 0, later, len(plan.folds))
        # Fixed effects that had seen a test row would give its response away.
        absorbs = search.sample.unabsorbed is not None
        parts = [s for _, s in search.scores(batch, job)] if absorbs else [search.run(batch, job)]
        if job.failure is not None:
            raise job.failure
        losses = np.concatenate([part.loss for part in parts])
        unproved = np.concatenate([part.unproved for part in parts])
        each = search.settings.per_size
        models = [self.picked(own, least, each) for own in np.split(losses, plan.starts[1:-1])]
        return np.array(models), np.logical_or.reduceat(unproved, plan.starts[:-1])


def up_to(size: int, search: BatchSearch) -> BatchSearch:
    """The same search, with no larger size."""
    whole = search.sample.problem
    problem = replace(whole, min_size=min(whole.min_size, size), max_size=size)
    return search._replace(sample=replace(search.sample, problem=problem))
