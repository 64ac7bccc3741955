"""What the estimators share: reading X, and giving a model in scikit-learn's terms."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self, cast

import numpy as np
from sklearn.base import BaseEstimator, is_classifier
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from leapwise._design import (
    Incomplete,
    Names,
    Options,
    TwoLabels,
    absorbed_sources,
    kept_columns,
    make_design,
)
from leapwise._results import Model, average_new_cells, columns_of
from leapwise._support import Bools, Floats, Ints, one_of, whole_number
from leapwise._tables import (
    Numbered,
    as_array,
    as_frame,
    by_position,
    is_from,
    is_series,
    is_sparse,
    named_columns,
)
from leapwise.sklearn._pickling import without_rows

_RULES = ("include", "exclude", "term_groups", "requires", "at_most_one", "min_count")
_FILL_IN = "fill them in with an earlier step, such as SimpleImputer, or drop those rows"


# The generated __init__ only stores its arguments, which is what scikit-learn asks for.
@dataclass(eq=False, repr=False, kw_only=True)
class SubsetEstimator(SelectorMixin, BaseEstimator):  # type: ignore[misc]
    fit_intercept: bool = True
    min_size: int = 0
    max_size: int | None = None
    max_terms: int | None = None
    include: Names | None = None
    exclude: Names | None = None
    term_groups: Mapping[str, Names] | None = None
    requires: Mapping[str, Names] | None = None
    at_most_one: Iterable[Names] | None = None
    min_count: int | None = None
    unseen: Literal["average", "error"] = "average"
    threads: int | None = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Choose the features and fit them.

        Parameters
        ----------
        X : frame, array or sparse matrix of shape (rows, features)
            A frame's text and categories are factors. A sparse matrix is made dense. Rules name a
            frame's columns, or an array's by position.
        y : array of shape (rows,)
        sample_weight : array of shape (rows,), optional
            How many times each row counts.
        """
        return self._fit(X, y, sample_weight)

    def _linear_predictor(self, X: Any) -> Floats:
        check_is_fitted(self)
        coef = np.ravel(self.coef_)
        if not self._is_named(X) and not self._has_factors:
            X = validate_data(self, _unmasked(X), reset=False, accept_sparse=("csr", "csc"))
            return np.asarray(X @ coef + self.intercept_)
        terms = np.unique(self._coding.term_of_block).tolist()
        columns, effects = self._coding.columns(X, terms, unseen=self._unseen())
        effects = np.zeros(len(columns)) if effects is None else effects
        if len(rows := np.flatnonzero(np.isnan(columns).any(axis=1) | np.isnan(effects))):
            raise ValueError(f"X has missing values (NaN), first in row {rows[0]}; {_FILL_IN}")
        link = np.asarray(columns @ coef[self._chosen] + self.intercept_)
        if self._has_factors and self.unseen == "average":
            average_new_cells(link, self.model_, columns)
        return np.asarray(link + effects)

    def _unseen(self) -> str:
        return one_of("unseen", self.unseen, ("average", "error"))

    def inverse_transform(self, X: Any) -> Any:
        """The chosen features in their places among all, with zeros for the others."""
        if not self.get_support().any() and np.shape(X)[1:] == (0,):  # which scikit-learn refuses
            return np.zeros((len(X), self.n_features_in_), dtype=np.asarray(X).dtype)
        return super().inverse_transform(X)

    def transform(self, X: Any) -> Any:
        """The chosen features of a frame, matched by name, or of an array."""
        check_is_fitted(self)
        if self._is_named(X):
            labels = getattr(self, "feature_names_in_", range(len(self._names)))
            X = named_columns(X, self._names).set_axis(labels, axis=1)
        return super().transform(_unmasked(X))

    def _is_named(self, X: Any) -> bool:
        """Whether both X and the fit have names. scikit-learn warns if only one has."""
        table = as_frame("X", X)
        if isinstance(self._names, Numbered):
            return table is not None and all(map(table.__contains__, self._names))
        return table is not None or is_series(X)

    @abstractmethod
    def _select(self, X: Any, y: Any, options: dict[str, Any]) -> Model: ...

    def _fit(self, X: Any, y: Any, sample_weight: Any, **options: Any) -> Self:
        self._unseen()
        X, y, names = self._read(X, y)
        options |= {
            name: getattr(self, name) for name in (*_RULES, "min_size", "max_terms", "threads")
        }
        features = _candidates(X, names, cast(Options, options))
        weights = by_position("sample_weight", sample_weight)
        options |= {
            "intercept": self.fit_intercept,
            "frequencies": None if weights is None else np.asarray(weights, float),
        }
        try:
            options["max_size"] = self._largest(X, y, options, len(features))
            self.model_ = self._select(X, y, options)
        except Incomplete as error:
            raise ValueError(f"{error.fault}; {_FILL_IN}") from None
        except TwoLabels as error:
            raise ValueError(
                f"{error.fault}: use a classifier, such as BestSubsetClassifier"
            ) from None
        self._describe_features(self.model_, names, features)
        return self

    def _describe_features(self, model: Model, names: Sequence[str], features: Ints) -> None:
        """The model counts only the `features` that were candidates, and scikit-learn all of X."""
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
        self.intercept_: Any = model.intercept
        self.size_ = model.size
        self._names, self._coding = names, coding.restrict(model.term_numbers)
        self._chosen = candidates[columns_of(model.problem.terms, model.term_numbers)]
        self._has_factors = len(self.coef_) > len(names) or bool(coding.levels(model.term_numbers))

    def _read(self, X: Any, y: Any) -> tuple[Any, Any, Sequence[str]]:
        """X and y for a search, and the features' names. A frame is left for the search to read."""
        if (table := as_frame("X", X)) is None:
            X, y = as_array("X", X) if is_sparse(X) else _unmasked(X), _unmasked(y)
            X, y = validate_data(
                self, X, y, y_numeric=not is_classifier(self), ensure_min_samples=2
            )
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
            keys = (*_RULES, "intercept", "frequencies", "absorb")
            rules: Any = {key: options[key] for key in keys if key in options}
            limits.append(len(make_design(X, y, rules).terms.columns))
        return min(limits, default=None)

    def __getstate__(self) -> dict[str, Any]:
        return without_rows(super().__getstate__())

    def _get_support_mask(self) -> Bools:
        check_is_fitted(self)
        return self.support_.copy()

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "coef_")


def _candidates(X: Any, names: Sequence[str], options: Options) -> Ints:
    """The positions of the features that are neither absorbed nor excluded."""
    features = np.arange(len(names))
    if options.get("absorb") is not None:
        if (table := as_frame("X", X)) is None:
            raise TypeError(
                "absorb names the columns of a frame; in a pipeline, keep the names with "
                "set_output(transform='pandas')"
            )
        absorbed = [name for factor in absorbed_sources(options, table) for name in factor]
        features = np.delete(features, table.positions(absorbed))
        names = [names[j] for j in features.tolist()]
    return features if options.get("exclude") is None else features[kept_columns(names, options)]


def _unmasked(values: Any) -> Any:
    """scikit-learn would read the values under a mask."""
    return as_array("an array", values) if isinstance(values, np.ma.MaskedArray) else values
