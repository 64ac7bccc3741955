"""The classifiers, which are logistic regressions of two classes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from leapwise._problem import DISTRIBUTIONS
from leapwise._results import Model
from leapwise._support import Floats, cited
from leapwise._tables import is_missing, read_column
from leapwise.sklearn._base import SubsetEstimator
from leapwise.sklearn._choosing import ByBestSubset, BySteps, ByValidation


class SubsetClassifier(ClassifierMixin, SubsetEstimator):  # type: ignore[misc]
    def decision_function(self, X: Any) -> Floats:
        """The log odds of `classes_[1]`, from a frame matched by name or from an array."""
        return self._linear_predictor(X)

    def predict_proba(self, X: Any) -> Floats:
        """Rows by `classes_`: the probability of each."""
        link = self.decision_function(X)
        return DISTRIBUTIONS["binomial"].mean(np.column_stack([-link, link]))

    def predict_log_proba(self, X: Any) -> Floats:
        """The logarithms of `predict_proba`, which stay finite where it rounds to 0."""
        link = self.decision_function(X)
        return np.asarray(-np.logaddexp(0, np.column_stack([link, -link])))

    def predict(self, X: Any) -> Any:
        """The likelier class of each row."""
        is_event = self.decision_function(X) > 0
        return self.classes_[is_event.astype(np.intp)]

    def _fit(self, X: Any, y: Any, sample_weight: Any, **options: Any) -> Self:
        super()._fit(X, y, sample_weight, family="binomial", **options)
        self.coef_, self.intercept_ = self.coef_[None], np.array([self.intercept_])
        return self

    def _read(self, X: Any, y: Any) -> tuple[Any, Any, Sequence[str]]:
        X, y, names = super()._read(X, y)
        y = column_or_1d(np.asarray(y), warn=True)
        if y.dtype == object and (gaps := is_missing(read_column("y", y))).any():
            raise ValueError(f"y has missing labels, first in row {gaps.argmax()}; drop those rows")
        check_classification_targets(y)
        classes, events = np.unique(y, return_inverse=True)
        if len(classes) > 2:
            raise ValueError(
                f"Only binary classification is supported, and y has {len(classes):,} classes, "
                f"{cited(classes.tolist(), 5)}: wrap the estimator in OneVsRestClassifier"
            )
        if len(classes) < 2:
            raise ValueError(f"y has only one class, {cited(classes.tolist())}, and needs two")
        self.classes_ = classes
        return X, events.astype(np.float64), names

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


@dataclass(eq=False, repr=False, kw_only=True)
class BestSubsetClassifier(SubsetClassifier, ByBestSubset):
    """Logistic regression on the best subset of the features, by a criterion or of a given size.

    Parameters
    ----------
    size : int, optional
        Take the model of least deviance with at most this many features, and ignore `criterion`.
    criterion, gap, time_limit, fit_intercept
        As in `BestSubsetRegressor`.
    min_size, max_size, max_terms, include, exclude, term_groups, requires, at_most_one
        As in every search.
    min_count, threads
        As in every search.
    unseen : {"average", "error"}
        For a level that the fit never saw: the mean over the levels that it saw, or an error.

    Attributes
    ----------
    classes_ : numpy.ndarray
        The two labels in order. The second is the event, which `model_` calls 1.
    coef_ : numpy.ndarray of shape (1, features)
        A slope for every feature, 0 for those left out. A factor has one for each dummy.
    intercept_ : numpy.ndarray of shape (1,)
    support_, size_, model_
        As in `BestSubsetRegressor`.

    Examples
    --------
    >>> import leapwise as lw
    >>> from leapwise.sklearn import BestSubsetClassifier
    >>> homes = lw.load_example()
    >>> X, y = homes[["Gr_Liv_Area", "Year_Built", "Year_Sold"]], homes["Sale_Price"]
    >>> fitted = BestSubsetClassifier().fit(X, y > 200)
    >>> fitted.get_feature_names_out().tolist()
    ['Gr_Liv_Area', 'Year_Built']
    """


@dataclass(eq=False, repr=False, kw_only=True)
class BestSubsetClassifierCV(SubsetClassifier, ByValidation):
    """Logistic regression on the best subset of the size that cross-validation chooses.

    Parameters
    ----------
    scoring : {"deviance", "auc", "brier", "error"} or callable
        What ranks the sizes, as in `cross_validate`.
    cv, rule, search, random_state, gap, time_limit, fit_intercept
        As in `BestSubsetRegressorCV`. A count makes stratified folds.
    min_size, max_size, max_terms, include, exclude, term_groups, requires, at_most_one
        As in every search.
    min_count, threads
        As in every search.
    unseen : {"average", "error"}
        For a level that the fit never saw: the mean over the levels that it saw, or an error.

    Attributes
    ----------
    validation_ : Validation
        The errors of every size.
    classes_, coef_, intercept_, support_, size_, model_
        As in `BestSubsetClassifier`.

    Examples
    --------
    >>> import leapwise as lw
    >>> from leapwise.sklearn import BestSubsetClassifierCV
    >>> homes = lw.load_example()
    >>> X, y = homes[["Gr_Liv_Area", "Year_Built", "Year_Sold"]], homes["Sale_Price"]
    >>> fitted = BestSubsetClassifierCV(cv=3, max_size=2).fit(X, y > 200)
    >>> fitted.get_feature_names_out().tolist()
    ['Gr_Liv_Area', 'Year_Built']
    """

    scoring: Any = "deviance"

    def _select(self, X: Any, y: Any, options: dict[str, Any]) -> Model:
        return super()._select(X, y, options | {"scoring": self.scoring})


@dataclass(eq=False, repr=False, kw_only=True)
class StepwiseClassifier(SubsetClassifier, BySteps):
    """Logistic regression on the features that `stepwise` chooses.

    Parameters
    ----------
    direction, start, criterion, p_enter, p_remove, f_enter, f_remove
        As in `stepwise`.
    fit_intercept : bool
        Whether every model has an intercept.
    min_size, max_size, max_terms, include, exclude, term_groups, requires, at_most_one
        As in every search.
    min_count, threads
        As in every search.
    unseen : {"average", "error"}
        For a level that the fit never saw: the mean over the levels that it saw, or an error.

    Attributes
    ----------
    steps_ : Steps
    classes_, coef_, intercept_, support_, size_, model_
        As in `BestSubsetClassifier`.

    Examples
    --------
    >>> import leapwise as lw
    >>> from leapwise.sklearn import StepwiseClassifier
    >>> homes = lw.load_example()
    >>> X, y = homes[["Gr_Liv_Area", "Year_Built", "Year_Sold"]], homes["Sale_Price"]
    >>> fitted = StepwiseClassifier(p_enter=0.01).fit(X, y > 200)
    >>> fitted.get_feature_names_out().tolist()
    ['Gr_Liv_Area', 'Year_Built']
    """
