"""scikit-learn estimators. Each is a regressor and a feature selector."""

import numbers
from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self, cast

import numpy as np

import leapwise as lw
from leapwise._design import Incomplete, Names, Options, kept_columns, make_design
from leapwise._display import Description, Displayed, description_of
from leapwise._results import columns_of
from leapwise._search import Direction
from leapwise._support import Bools, Floats, one_of, optional_module, whole_number
from leapwise._tables import (
    Numbered,
    as_array,
    as_frame,
    as_new_rows,
    by_position,
    is_from,
    is_series,
)

optional_module("sklearn", "sklearn")

from sklearn.base import BaseEstimator, RegressorMixin  # noqa: E402
from sklearn.feature_selection import SelectorMixin  # noqa: E402
from sklearn.utils.validation import check_is_fitted, check_random_state, validate_data  # noqa: E402

__all__ = ["BestSubsetRegressor", "BestSubsetRegressorCV", "StepwiseRegressor"]

_RULES = ("include", "exclude", "term_groups", "requires", "at_most_one")
_FILL_IN = "fill them in with an earlier step, such as SimpleImputer, or drop those rows"
# The search results that an estimator may hold, and the attributes of each that a pickle keeps.
_FIGURES = {
    "validation_": "sizes mse se train_mse table best_size size_1se search unproved",
    "steps_": "sizes rss moves table ending stopped_because",
}


class _Figures(Displayed):
    """A search's result without its summary of the rows, from which wide rows could be rebuilt."""

    def __init__(self, result: Displayed, names: Sequence[str], model: lw.Model) -> None:
        vars(self).update({name: getattr(result, name) for name in names})
        self._description = description_of(result)
        if getattr(result, "model", None) is model:
            self.model = model

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"a pickled estimator's search keeps no {name!r}; fit it again")

    def _describe(self) -> Description:
        return self._description


def _unmasked(values: Any) -> Any:
    """scikit-learn would read the values under a mask."""
    return as_array("an array", values) if isinstance(values, np.ma.MaskedArray) else values


def _require_counts(frequencies: Any) -> None:
    """Criteria and tests need a number of rows, which weights that are shares have lost."""
    if frequencies is not None and 0 < (total := np.sum(frequencies)) < 2:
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
            A frame as in the searches, or an array of numbers. Rules name a frame's columns, or
            an array's by position.
        y : array of shape (rows,)
        sample_weight : array of shape (rows,), optional
            How many times each row counts.
        """
        return self._fit(X, y, sample_weight)

    def predict(self, X: Any) -> Floats:
        """Predict from a frame, matched by name, or from an array with all the features."""
        check_is_fitted(self)
        if not self._is_named(X) and not self._has_factors:
            X = validate_data(self, _unmasked(X), reset=False)
            return np.asarray(X @ self.coef_ + self.intercept_)
        columns = self._coding.columns(X, np.unique(self._coding.term_of_block).tolist())[0]
        if len(rows := np.flatnonzero(np.isnan(columns).any(axis=1))):
            raise ValueError(f"X has missing values (NaN), first in row {rows[0]}; {_FILL_IN}")
        return np.asarray(columns @ self.coef_[self._chosen] + self.intercept_)

    def transform(self, X: Any) -> Any:
        """The chosen features of a frame, matched by name, or of an array."""
        check_is_fitted(self)
        if self._is_named(X):
            import pandas as pd

            table = as_new_rows("X", X, self._names, self._names)
            positions = table.positions(self._names)
            if is_from("pandas", "DataFrame", X):
                X = X.iloc[:, positions]
            else:
                X = pd.DataFrame({j: np.asarray(table.source(j)) for j in positions})
            X = X.set_axis(getattr(self, "feature_names_in_", range(len(positions))), axis=1)
        return super().transform(_unmasked(X))

    def _is_named(self, X: Any) -> bool:
        """Whether both X and the fit have names. scikit-learn warns if only one has."""
        table = as_frame("X", X)
        if isinstance(self._names, Numbered):
            return table is not None and all(map(table.__contains__, self._names))
        return table is not None or is_series(X)

    @abstractmethod
    def _select(self, X: Any, y: Any, options: dict[str, Any]) -> lw.Model: ...

    def _fit(self, X: Any, y: Any, sample_weight: Any, **options: Any) -> Self:
        X, y, names = self._read(X, y)
        options |= {name: getattr(self, name) for name in (*_RULES, "min_size", "threads")}
        features = np.arange(len(names))
        if self.exclude is not None:
            features = features[kept_columns(names, cast(Options, options))]
        weights = by_position("sample_weight", sample_weight)
        options |= {
            "intercept": self.fit_intercept,
            "frequencies": None if weights is None else np.asarray(weights, float),
        }
        try:
            options["max_size"] = self._largest(X, y, options, len(features))
            self.model_ = model = self._select(X, y, options)
        except Incomplete as error:
            raise ValueError(f"{error.where}; {_FILL_IN}") from None

        coding = model.problem.coding
        widths, is_candidate = np.ones(len(names), dtype=np.intp), np.zeros(len(names), dtype=bool)
        is_candidate[features] = True
        if not isinstance(names, Numbered):
            widths[features] = coding.blocks.widths
        candidates = np.flatnonzero(np.repeat(is_candidate, widths))
        self.coef_ = np.zeros(widths.sum())
        self.coef_[candidates] = model.slopes
        self.support_ = np.zeros(len(names), dtype=bool)
        self.support_[features] = np.isin(coding.term_of_block, model.term_numbers)
        self.intercept_, self.size_ = model.intercept, model.size
        self._names, self._coding = names, coding.restrict(model.term_numbers)
        self._chosen = candidates[columns_of(model.problem.terms, model.term_numbers)]
        self._has_factors = len(self.coef_) > len(names) or bool(coding.levels(model.term_numbers))
        return self

    def _read(self, X: Any, y: Any) -> tuple[Any, Any, Sequence[str]]:
        """X and y for a search, and the features' names. A frame is left for the search to read."""
        if (table := as_frame("X", X)) is None:
            X, y = _unmasked(X), _unmasked(y)
            X, y = validate_data(self, X, y, y_numeric=True, ensure_min_samples=2)
            return X, y, Numbered(range(X.shape[1]))
        self.n_features_in_ = len(table.names)
        self.feature_names_in_ = np.array(table.names, dtype=object)
        if is_from("pandas", "DataFrame", X) and X.columns.tolist() != list(table.names):
            del self.feature_names_in_  # scikit-learn takes only text for names
        return X, by_position("y", y), table.names

    def _largest(self, X: Any, y: Any, options: Any, features: int) -> int | None:
        """An earlier step of a pipeline may leave fewer columns than a limit allows."""
        given = {name: getattr(self, name, None) for name in ("size", "max_size")}
        limits = [whole_number(name, size) for name, size in given.items() if size is not None]
        if limits and min(limits) > features:  # but a factor has several
            rules: Any = {name: options[name] for name in (*_RULES, "intercept", "frequencies")}
            limits.append(len(make_design(X, y, rules).terms.columns))
        return min(limits, default=None)

    def __getstate__(self) -> dict[str, Any]:
        state: dict[str, Any] = dict(super().__getstate__())
        for name, figures in _FIGURES.items():
            if isinstance(state.get(name), lw.Validation | lw.Steps):
                state[name] = _Figures(state[name], figures.split(), self.model_)
        return state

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
    criterion : {"aic", "aicc", "bic", "ebic", "mbic", "cp", "adj_r2"} or float, optional
        By default as in `top_models`.
    gap, time_limit : float, optional
        As in `best_subsets`. `model_.proved` says whether the choice was proved.
    fit_intercept : bool
    min_size, max_size, include, exclude, term_groups, requires, at_most_one, threads
        As in every search.

    Attributes
    ----------
    coef_ : numpy.ndarray
        A slope for every feature, 0 for those left out. A factor has one for each dummy.
    intercept_ : float
    support_ : numpy.ndarray
        Whether each feature was chosen.
    size_ : int
    model_ : Model
        For standard errors, intervals and diagnostics.
    """

    size: int | None = None
    criterion: str | float | None = None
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
        return self._fit(X, y, sample_weight, groups=by_position("groups", groups))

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
    criterion: str | float | None = None
    p_enter: float | None = None
    p_remove: float | None = None
    f_enter: float | None = None
    f_remove: float | None = None

    def _select(self, X: Any, y: Any, options: dict[str, Any]) -> lw.Model:
        _require_counts(options["frequencies"])
        own = ("direction", "start", "criterion", "p_enter", "p_remove", "f_enter", "f_remove")
        self.steps_ = lw.stepwise(X, y, **{name: getattr(self, name) for name in own}, **options)
        return self.steps_.model
