"""The methods of `compare` that fit by least squares, and any scikit-learn regressor."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from leapwise._problem import full_fit, has_few_rows, residual_df
from leapwise._results import Model
from leapwise._search import Direction, rule_of, walk
from leapwise._splits import MAX_FOLDS
from leapwise._studies import (
    SEARCHES,
    UNPROVED,
    Batch,
    BatchSearch,
    Fitted,
    Method,
    StudySettings,
    TrainingSet,
    best_sizes,
    least_size,
    search_at_most,
    search_once,
)
from leapwise._support import one_of, optional_module, whole_number


@dataclass(frozen=True)
class Ols(Method):
    def _fit(self, training: TrainingSet) -> Fitted:
        problem = training.problem
        return training.least_squares(Model(problem, range(len(problem.terms.names)), False))


@dataclass(frozen=True)
class BestSubset(Method):
    """Best-subset selection, as a method of `compare`. Give one of the first three.

    Parameters
    ----------
    size : int, optional
        Take the best model of at most this size.
    criterion : str or float, optional
        Take the best model by this criterion, as `Subsets.best` does.
    cv : int, optional
        Choose the size by this many folds within the training set. The default is 10, but where
        the candidate columns are more than half the training rows it is the criterion `"mbic"`.
    search : {"exact", "forward", "backward"}, optional
        By default the `search` of the call.
    """

    size: int | None = None
    criterion: str | float | None = None
    cv: int | None = None
    search: str | None = None

    def __post_init__(self) -> None:
        if (self.size is not None) + (self.criterion is not None) + (self.cv is not None) > 1:
            raise ValueError("give only one of size, criterion and cv")
        if self.size is not None:
            whole_number("size", self.size)
        if self.cv is not None:
            whole_number("cv", self.cv, 2, MAX_FOLDS)
        if self.search is not None:
            one_of("search", self.search, SEARCHES)

    def _fit(self, training: TrainingSet) -> Fitted:
        search, job, proved = self.search or training.settings.search, training.job, True
        settings = replace(training.settings, search=search)
        by_default = self.size is None and self.cv is None and has_few_rows(training.problem)
        if self.criterion is not None or by_default:
            model = search_once(training.problem, job, settings).best(self.criterion)
        else:
            size = self.size
            if size is None:
                size, proved = self._cross_validated(training, settings)
            elif size > (columns := len(training.sample.terms.columns)):
                raise ValueError(f"size is {size}, but there are only {columns} candidate columns")
            model = search_at_most(size, training.problem, job, settings)
        return training.least_squares(model, proved and (model.proved or search != "exact"))

    def _cross_validated(self, training: TrainingSet, settings: StudySettings) -> tuple[int, bool]:
        plan, job = training.inner_plan(self.cv or 10), training.job
        batch = Batch(plan, 0, len(plan), 0, job.runtime.threads, 1)
        outcome = BatchSearch(training.sample, settings).run(training.sample, batch, job)
        if job.failure is not None:
            raise job.failure
        size = best_sizes(outcome.mse.mean(axis=0), least_size(training.problem))
        return int(size), UNPROVED not in outcome.status


@dataclass(frozen=True)
class Stepwise(Method):
    """Stepwise selection by a criterion, as a method of `compare`.

    Parameters
    ----------
    criterion : str or float, optional
        By default as in `stepwise`.
    direction : {"backward", "forward", "both"}, optional
        By default backward, or both if the full model leaves no residual degrees of freedom.
    start : {"full", "empty"}, optional
        By default full, unless the direction is forward or the rows are too few for that.
    """

    criterion: str | float | None = None
    direction: Direction | None = None
    start: str | None = None

    def __post_init__(self) -> None:
        rule_of(self.direction or "both", "aic")
        one_of("start", self.start or "full", ("full", "empty"))

    def _fit(self, training: TrainingSet) -> Fitted:
        problem = training.problem
        wide = has_few_rows(problem) and residual_df(problem, len(full_fit(problem).columns)) <= 0
        direction = self.direction or ("both" if wide else "backward")
        grows = direction == "forward" or (wide and direction == "both")
        start = self.start or ("empty" if grows else "full")
        steps = walk(problem, rule_of(direction, "aic"), start, self.criterion, training.job)
        return training.least_squares(steps.model)


@dataclass(frozen=True)
class Regressor(Method):
    """Any scikit-learn regressor, on the design's columns."""

    estimator: Any

    def _fit(self, training: TrainingSet) -> Fitted:
        model, sample = (
            optional_module("sklearn.base", "sklearn").clone(self.estimator),
            training.sample,
        )
        seed = int(np.random.SeedSequence([training.seed, training.number]).generate_state(1)[0])
        unseeded = (k for k, v in model.get_params().items() if v is None)
        model.set_params(**{k: seed for k in unseeded if k.rpartition("__")[2] == "random_state"})
        weighted = sample.weights is not None or sample.frequencies is not None
        extra = {_weight_keyword(model): sample.weight(training.rows)} if weighted else {}
        model.fit(training.columns(training.rows), sample.y[training.rows], **extra)
        return Fitted(model, lambda rows: np.ravel(model.predict(training.columns(rows))))


def _weight_keyword(model: Any) -> str:
    """A pipeline hands the weights to its last step, unless metadata routing decides."""
    routing = optional_module("sklearn", "sklearn").get_config()["enable_metadata_routing"]
    if routing or not hasattr(model, "steps"):
        return "sample_weight"
    name, last = model.steps[-1]
    return f"{name}__{_weight_keyword(last)}"
