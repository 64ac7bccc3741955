"""The methods of `compare` that fit by least squares, and any scikit-learn regressor."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from leapwise._compare.method import Fitted, Method, filled_rows
from leapwise._core.stepwise import Test
from leapwise._problem import Problem, full_fit, has_few_rows, residual_df
from leapwise._results import Model, as_part, fitted
from leapwise._studies import StepwiseChoice, SubsetChoice, TrainingSet, at_ridge
from leapwise._support import Floats, Ints, optional_module


def _least_squares(training: TrainingSet, model: Model, proved: bool = True) -> Fitted:
    sample, triangle = training.sample, training.problem.triangle

    def predict(rows: Ints) -> Floats:
        fit = sample.core.fit_with_mean_effects(
            triangle, training.rows, model.term_numbers, model.problem.ridge, training.job.runtime
        )
        columns = np.array(fit.columns, dtype=np.int64)
        slopes = fit.coef * (triangle.scale[-1] / triangle.scale[columns])
        return fitted(triangle, columns, slopes, sample.rows.X[np.ix_(rows, columns)])

    # Naming the coefficients takes a fit, and only the first split's models are kept.
    if not training.number:
        model = as_part(model, at_ridge(sample.problem, model.problem.ridge))
    return Fitted(model, predict, proved)


def _at_ridge(training: TrainingSet, ridge: float) -> TrainingSet:
    whole = training.sample.problem
    if ridge == whole.ridge:
        return training
    return replace(training, sample=replace(training.sample, problem=at_ridge(whole, ridge)))


@dataclass(frozen=True)
class Ols(Method):
    def __call__(self, training: TrainingSet) -> Fitted:
        problem = _at_ridge(training, 0).problem
        return _least_squares(training, Model(problem, range(len(problem.terms.names)), False))


@dataclass(frozen=True)
class BestSubset(SubsetChoice, Method):
    """Best-subset selection, as a method of `compare` or the `search` of a study.

    Give at most one of the first three.

    Parameters
    ----------
    size : int, optional
        Take the best model of at most this size.
    criterion : str or float, optional
        Take the best model by this criterion, as `top_models` does.
    cv : int, optional
        Choose the size by this many folds within the training set. The default is 10, but where
        the candidate columns are more than half the training rows it is the criterion `"mbic"`.
    search : {"exact", "forward", "backward", "swap"}, optional
        By default the `search` of `compare`, and otherwise exact.
    rule : {"min", "1se"}
        With folds: the size of least error, or the smallest within one standard error of it.
    ridge : float or list of float, optional
        By default the `ridge` of the call. The folds choose among a list, together with the size.

    Examples
    --------
    >>> import leapwise as lw
    >>> homes = lw.load_example()
    >>> formula = "Sale_Price ~ Gr_Liv_Area + Year_Built + Year_Sold"
    >>> lw.cross_validate(formula, homes, search=lw.BestSubset(size=1)).model.terms
    ('Gr_Liv_Area',)
    """

    def __call__(self, training: TrainingSet) -> Fitted:
        settings = training.settings._replace(search=self.search or training.settings.search)
        if isinstance(self.ridge, tuple):
            settings = settings._replace(ridges=self.ridge)
            training = _at_ridge(training, self.ridge[-1])
        elif self.ridge is not None:
            settings, training = settings._replace(ridges=()), _at_ridge(training, self.ridge)
        elif settings.ridges:
            self.require_folds()
        return _least_squares(training, *self.choose(training, settings))


@dataclass(frozen=True)
class Stepwise(StepwiseChoice, Method):
    """Stepwise selection, as the `search` of a study or a method of `compare`.

    As a `search`, it is `stepwise` with the same arguments. In `compare`, steps by a criterion go
    backward from the full model unless they are told otherwise, or the rows are too few for that.

    Parameters
    ----------
    criterion, direction, start, p_enter, p_remove, f_enter, f_remove
        As in `stepwise`.

    Examples
    --------
    >>> import leapwise as lw
    >>> homes = lw.load_example()
    >>> formula = "Sale_Price ~ Gr_Liv_Area + Year_Built + Year_Sold"
    >>> lw.cross_validate(formula, homes, search=lw.Stepwise(p_enter=0.01)).model.terms
    ('Gr_Liv_Area', 'Year_Built')
    """

    def __call__(self, training: TrainingSet) -> Fitted:
        training, choice = _at_ridge(training, 0), self
        if self.step_rule().test is Test.criterion:
            choice = self._from_the_full_model(training.problem)
        return _least_squares(training, *choice.choose(training, training.settings))

    def _from_the_full_model(self, problem: Problem) -> "Stepwise":
        wide = has_few_rows(problem) and residual_df(problem, len(full_fit(problem).columns)) <= 0
        named = self.start not in (None, "full", "empty")
        direction = self.direction or ("both" if wide or named else "backward")
        grows = direction == "forward" or (wide and direction == "both")
        start = ("empty" if grows else "full") if self.start is None else self.start
        return replace(self, direction=direction, start=start)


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
