"""The methods of `compare` that fit by least squares, and any scikit-learn regressor."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from leapwise._compare.method import Fitted, Method, filled_rows
from leapwise._problem import full_fit, has_few_rows, residual_df
from leapwise._results import Model, as_part, fitted
from leapwise._search import Direction, rule_of, walk
from leapwise._studies import SEARCHES, SubsetChoice, TrainingSet
from leapwise._support import Floats, Ints, one_of, optional_module


def _least_squares(training: TrainingSet, model: Model, proved: bool = True) -> Fitted:
    sample, triangle = training.sample, training.problem.triangle

    def predict(rows: Ints) -> Floats:
        fit = sample.core.fit_with_mean_effects(
            triangle, training.rows, model.term_numbers, training.job.runtime
        )
        columns = np.array(fit.columns, dtype=np.int64)
        slopes = fit.coef * (triangle.scale[-1] / triangle.scale[columns])
        return fitted(triangle, columns, slopes, sample.rows.X[np.ix_(rows, columns)])

    # Naming the coefficients takes a fit, and only the first split's models are kept.
    return Fitted(model if training.number else as_part(model, sample.problem), predict, proved)


@dataclass(frozen=True)
class Ols(Method):
    def __call__(self, training: TrainingSet) -> Fitted:
        problem = training.problem
        return _least_squares(training, Model(problem, range(len(problem.terms.names)), False))


@dataclass(frozen=True)
class BestSubset(SubsetChoice, Method):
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

    search: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.search is not None:
            one_of("search", self.search, SEARCHES)

    def __call__(self, training: TrainingSet) -> Fitted:
        settings = training.settings._replace(search=self.search or training.settings.search)
        return _least_squares(training, *self.choose(training, settings))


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

    def __call__(self, training: TrainingSet) -> Fitted:
        problem = training.problem
        wide = has_few_rows(problem) and residual_df(problem, len(full_fit(problem).columns)) <= 0
        direction = self.direction or ("both" if wide else "backward")
        grows = direction == "forward" or (wide and direction == "both")
        start = self.start or ("empty" if grows else "full")
        steps = walk(problem, rule_of(direction, "aic"), start, self.criterion, training.job)
        return _least_squares(training, steps.model)


@dataclass(frozen=True)
class Regressor(Method):
    """Any scikit-learn regressor, on the design's columns."""

    estimator: Any

    def __call__(self, training: TrainingSet) -> Fitted:
        model = optional_module("sklearn.base", "sklearn").clone(self.estimator)
        sample, train = training.sample, training.rows
        seed = int(np.random.SeedSequence([training.seed, training.number]).generate_state(1)[0])
        unseeded = (k for k, v in model.get_params().items() if v is None)
        model.set_params(**{k: seed for k in unseeded if k.rpartition("__")[2] == "random_state"})
        weighted = sample.rows.weights is not None or sample.rows.frequencies is not None
        extra = {_weight_keyword(model): sample.weight(train)} if weighted else {}
        model.fit(filled_rows(training, train), sample.rows.y[train], **extra)
        return Fitted(model, lambda rows: np.ravel(model.predict(filled_rows(training, rows))))


def _weight_keyword(model: Any) -> str:
    """A pipeline hands the weights to its last step, unless metadata routing decides."""
    routing = optional_module("sklearn", "sklearn").get_config()["enable_metadata_routing"]
    if routing or not hasattr(model, "steps"):
        return "sample_weight"
    name, last = model.steps[-1]
    return f"{name}__{_weight_keyword(last)}"
