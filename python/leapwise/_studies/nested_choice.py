"""The validation of a size that cross-validation chose, with each split's terms and predictions.

Each training set chooses as it does under `cross_validate(nested=True)`: by the other folds, or by
forward steps where the rows are in time order.
"""

from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np

from leapwise._core.resample import SplitScores
from leapwise._design import Options
from leapwise._problem import Problem
from leapwise._results import Model
from leapwise._runtime import Job
from leapwise._splits import SplitPlan, expected_splits
from leapwise._studies.batch import Batch, BatchSearch, only_models
from leapwise._studies.choice import least_size
from leapwise._studies.request import StudyRequest
from leapwise._studies.settings import StudySettings
from leapwise._studies.study import Study, open_study
from leapwise._studies.subset_choice import SubsetChoice, up_to
from leapwise._studies.tally import inner_tallies
from leapwise._studies.training import TrainingSet
from leapwise._studies.validating import validate_procedure
from leapwise._studies.validation import Validation


@dataclass(frozen=True)
class _MadeChoices(SubsetChoice):
    """A procedure whose choices are known already."""

    final: Model | None = None  # of all the rows
    models: tuple[int, ...] = ()  # by split: the place of its choice among the sizes and ridges
    unproved: tuple[bool, ...] = ()  # by split: whether a search that chose it was

    def describe(self, problem: Problem, job: Job, settings: StudySettings) -> str:
        rule = "the one-standard-error rule" if self.rule == "1se" else "the least error"
        return f"by {rule} within each training set"

    def choose(self, training: TrainingSet, settings: StudySettings) -> tuple[Model, bool]:
        assert self.final is not None
        return self.final, True

    def scores(self, search: BatchSearch, batch: Batch, job: Job) -> list[SplitScores]:
        own = slice(batch.offset + batch.first, batch.offset + batch.end)
        models, unproved = np.array(self.models[own]), np.array(self.unproved[own])
        scores = up_to(int(models.max()) // search.settings.per_size, search).run(batch, job)
        return [only_models(scores, models).replace(unproved=scores.unproved | unproved)]


def validate_nested(
    X: Any,
    y: Any,
    *,
    final: Model,
    rule: str,
    cv: Any,
    search: str,
    seed: int,
    groups: Any,
    time_limit: float | None,
    scoring: Any = None,
    scale: str | None = None,
    gap: float = 0.0,
    executor: Any = None,
    **options: Unpack[Options],
) -> Validation:
    """`final` is what `rule`, "min" or "1se", chose from all the rows."""
    request = StudyRequest.of(search, gap, time_limit, options, scoring=scoring, scale=scale)
    with open_study(X, y, request.options, request.settings, seed, groups, executor) as study:
        plan, job = study.reader.cv(cv), study.job
        job.total = len(plan) + expected_splits(plan)
        models, unproved = _choices(study, plan, SubsetChoice(rule=rule))
        job.done = 0  # the outer splits are counted afresh
        made = _MadeChoices(rule=rule, final=final, models=models, unproved=unproved)
        return validate_procedure(study, request._replace(choice=made), made, plan)


def _choices(
    study: Study, plan: SplitPlan, rule: SubsetChoice
) -> tuple[tuple[int, ...], tuple[bool, ...]]:
    """The last two fields of `_MadeChoices`."""
    problem, each = study.sample.problem, study.job.settings.per_size
    least, models, unproved = least_size(problem), [], []
    for tally, owner in inner_tallies(study, plan):
        for split in np.unique(owner):
            models.append(rule.picked(tally.errors[owner == split], least, each))
            unproved.append(bool(tally.unproved[owner == split].any()))
    if study.job.failure is not None:
        raise study.job.failure
    return tuple(models), tuple(unproved)
