"""scikit-learn estimators. Each is a regressor and a feature selector."""

import numbers
from abc import abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, Self, cast

import numpy as np

import leapwise as lw
from leapwise._checks import one_of, optional_module, whole_number
from leapwise._design.names import Numbered
from leapwise._design.options import Names, Options
from leapwise._design.rules import settle_rules
from leapwise._results.columns import columns_of
from leapwise._stepwise.plan import Direction
from leapwise._types import Bools, Floats

optional_module("sklearn", "sklearn")

from sklearn.base import BaseEstimator, RegressorMixin  # noqa: E402
from sklearn.feature_selection import SelectorMixin  # noqa: E402
from sklearn.utils.validation import check_is_fitted, check_random_state, validate_data  # noqa: E402

__all__ = ["BestSubsetRegressor", "BestSubsetRegressorCV", "StepwiseRegressor"]

_RULES = ("include", "exclude", "term_groups", "requires", "at_most_one")


def _require_counts(frequencies: Any) -> None:
    """Criteria and tests need a number of rows, which weights that are shares have lost."""
    if frequencies is not None and 0 < (total := frequencies.sum()) < 2:
        raise ValueError(
            f"sample_weight counts rows, and sums to only {total:g}; "
            "multiply it so that it sums to the number of rows"
        )


# The generated __init__ only stores its arguments, which is what scikit-learn asks for.
@dataclass(eq=False, repr=False, kw_only=True)
class _SubsetRegressor(SelectorMixin, RegressorMixin, BaseEstimator):  # type: ignore[misc]
    fit_intercept: bool = True
    min_size: int = 0
    max_size: int | None = None
    include: Names | None = None
    exclude: Names | None = None
    term_groups: Mapping[str, Names] | None = None
    requires: Mapping[str, Names] | None = None
    at_most_one: Iterable[Names] | None = None
    threads: int | None = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Choose the features and fit them by least squares.

        Parameters
        ----------
        X : array or frame of shape (rows, features)
            Numbers. Rules name a frame's columns, or an array's by position.
        y : array of shape (rows,)
        sample_weight : array of shape (rows,), optional
            How many times each row counts.
        """
        return self._fit(X, y, sample_weight)

    def predict(self, X: Any) -> Floats:
        """Predict from all the features that `fit` was given."""
        check_is_fitted(self)
        X = validate_data(self, X, reset=False)
        return np.asarray(X @ self.coef_ + self.intercept_)

    @abstractmethod
    def _select(self, X: Any, y: Any, options: dict[str, Any]) -> lw.Model: ...

    def _fit(self, X: Any, y: Any, sample_weight: Any, **options: Any) -> Self:
        X, y = validate_data(self, X, y, y_numeric=True, ensure_min_samples=2)
        names = getattr(self, "feature_names_in_", None)
        if names is not None:
            import pandas as pd

            X = pd.DataFrame(X, columns=names, copy=False)
        options |= {name: getattr(self, name) for name in (*_RULES, "min_size", "threads")}
        features = np.arange(self.n_features_in_)
        if self.exclude is not None:
            known = Numbered(range(len(features))) if names is None else names.tolist()
            features = features[settle_rules(known, cast(Options, options)).units]
        options |= {
            "intercept": self.fit_intercept,
            "max_size": self._largest(len(features)),
            # As with X and y, scikit-learn pairs rows by position and not by a pandas index.
            "frequencies": None if sample_weight is None else np.asarray(sample_weight, float),
        }
        self.model_ = model = self._select(X, y, options)

        self.coef_ = np.zeros(self.n_features_in_)
        self.coef_[features] = model.slopes
        self.support_ = np.zeros(self.n_features_in_, dtype=bool)
        self.support_[features[columns_of(model.problem.terms, model.term_numbers)]] = True
        self.intercept_, self.size_ = model.intercept, model.size
        return self

    def _largest(self, candidates: int) -> int | None:
        """An earlier step of a pipeline may leave fewer features than a limit allows."""
        given = {name: getattr(self, name, None) for name in ("size", "max_size")}
        limits = [whole_number(name, size) for name, size in given.items() if size is not None]
        return min(candidates, *limits) if limits else None

    def _get_support_mask(self) -> Bools:
        check_is_fitted(self)
        return self.support_.copy()

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "coef_")


@dataclass(eq=False, repr=False, kw_only=True)
class BestSubsetRegressor(_SubsetRegressor):
    """Least squares on the best subset of the features, by a criterion or of a given size.

    Parameters
    ----------
    size : int, optional
        Take the model of least RSS with at most this many features, and ignore `criterion`.
    criterion : {"aic", "aicc", "bic", "ebic", "cp", "adj_r2"} or float
    gap, time_limit : float, optional
        As in `best_subsets`. `model_.proved` says whether the choice was proved.
    fit_intercept : bool
    min_size, max_size, include, exclude, term_groups, requires, at_most_one, threads
        As in every search.

    Attributes
    ----------
    coef_ : numpy.ndarray
        A slope for every feature, 0 for those left out.
    intercept_ : float
    support_ : numpy.ndarray
        Whether each feature was chosen.
    size_ : int
    model_ : Model
        For standard errors, intervals and diagnostics.
    """

    size: int | None = None
    criterion: str | float = "bic"
    gap: float = 0.0
    time_limit: float | None = None

    def _select(self, X: Any, y: Any, options: dict[str, Any]) -> lw.Model:
        options |= {"gap": self.gap, "time_limit": self.time_limit}
        if self.size is None:
            _require_counts(options["frequencies"])
            return lw.top_models(X, y, criterion=self.criterion, **options).best()
        found = lw.best_subsets(X, y, **options)
        return found.model(found.sizes[found.rss.argmin()])


@dataclass(eq=False, repr=False, kw_only=True)
class BestSubsetRegressorCV(_SubsetRegressor):
    """Least squares on the best subset of the size that cross-validation chooses.

    Parameters
    ----------
    cv : int, "loo", splitter or iterable of (train, test)
        A count makes shuffled folds. The search is repeated in every fold.
    rule : {"min", "1se"}
        The size of least error, or the smallest within one standard error of it.
    search : {"exact", "forward", "backward"}
    random_state : int, RandomState or None
        Seeds the shuffling.
    gap, time_limit : float, optional
        As in `cross_validate`.
    fit_intercept : bool
    min_size, max_size, include, exclude, term_groups, requires, at_most_one, threads
        As in every search.

    Attributes
    ----------
    validation_ : Validation
        The errors of every size.
    coef_, intercept_, support_, size_, model_
        As in `BestSubsetRegressor`.
    """

    cv: Any = 10
    rule: Literal["min", "1se"] = "min"
    search: Literal["exact", "forward", "backward"] = "exact"
    random_state: Any = 0
    gap: float = 0.0
    time_limit: float | None = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """As `BestSubsetRegressor.fit`. Rows with the same label in `groups` share a fold."""
        return self._fit(X, y, sample_weight, groups=None if groups is None else np.asarray(groups))

    def _select(self, X: Any, y: Any, options: dict[str, Any]) -> lw.Model:
        one_of("rule", self.rule, ("min", "1se"))
        seed = self.random_state
        if not isinstance(seed, numbers.Integral):
            seed = check_random_state(seed).randint(2**31 - 1)
        options |= {name: getattr(self, name) for name in ("cv", "search", "gap", "time_limit")}
        self.validation_ = found = lw.cross_validate(X, y, seed=seed, **options)
        if self.rule == "min":
            return found.model
        return found.refit(found.size_1se, time_limit=self.time_limit)


@dataclass(eq=False, repr=False, kw_only=True)
class StepwiseRegressor(_SubsetRegressor):
    """Least squares on the features that `stepwise` chooses.

    Parameters
    ----------
    direction, start, criterion, p_enter, p_remove, f_enter, f_remove
        As in `stepwise`.
    fit_intercept : bool
    min_size, max_size, include, exclude, term_groups, requires, at_most_one, threads
        As in every search.

    Attributes
    ----------
    steps_ : Steps
    coef_, intercept_, support_, size_, model_
        As in `BestSubsetRegressor`.
    """

    direction: Direction = "both"
    start: Names | None = None
    criterion: str | float = "aic"
    p_enter: float | None = None
    p_remove: float | None = None
    f_enter: float | None = None
    f_remove: float | None = None

    def _select(self, X: Any, y: Any, options: dict[str, Any]) -> lw.Model:
        _require_counts(options["frequencies"])
        own = ("direction", "start", "criterion", "p_enter", "p_remove", "f_enter", "f_remove")
        self.steps_ = lw.stepwise(X, y, **{name: getattr(self, name) for name in own}, **options)
        return self.steps_.model
