"""The regressors."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from sklearn.base import RegressorMixin

from leapwise._design import Names
from leapwise._results import Model
from leapwise._support import Floats
from leapwise.sklearn._base import SubsetEstimator
from leapwise.sklearn._choosing import ByBestSubset, BySteps, ByValidation


@dataclass(eq=False, repr=False, kw_only=True)
class SubsetRegressor(RegressorMixin, SubsetEstimator):  # type: ignore[misc]
    absorb: Names | None = None

    def predict(self, X: Any) -> Floats:
        """Predict from a frame, matched by name, or from an array with all the features."""
        return self._linear_predictor(X)

    def _fit(self, X: Any, y: Any, sample_weight: Any, **options: Any) -> Self:
        return super()._fit(X, y, sample_weight, absorb=self.absorb, **options)


@dataclass(eq=False, repr=False, kw_only=True)
class BestSubsetRegressor(SubsetRegressor, ByBestSubset):
    """Least squares on the best subset of the features, by a criterion or of a given size.

    Parameters
    ----------
    size : int, optional
        Take the model of least RSS with at most this many features, and ignore `criterion`.
    criterion : str or float, optional
        The name of a criterion, such as `"aic"` or `"cp"`, or a penalty. By default as in
        `top_models`.
    ridge : float
        Shrink the slopes, as in `best_subsets`. The criterion must then be one that allows it.
    gap, time_limit : float, optional
        As in `best_subsets`. `model_.proved` says whether the choice was proved.
    fit_intercept : bool
        Whether every model has an intercept.
    min_size, max_size, max_terms, include, exclude, term_groups, requires, at_most_one
        As in every search.
    absorb, min_count, threads
        As in every search.
    unseen : {"average", "error"}
        For a level that the fit never saw: the mean over the levels that it saw, or an error.

    Attributes
    ----------
    coef_ : numpy.ndarray
        A slope for every feature, 0 for those left out. A factor has one for each dummy.
    intercept_ : float
    support_ : numpy.ndarray
        Whether each feature was chosen.
    size_ : int
    model_ : Model
        For diagnostics and, with no ridge, standard errors and intervals.

    Examples
    --------
    >>> import leapwise as lw
    >>> from leapwise.sklearn import BestSubsetRegressor
    >>> homes = lw.load_example()
    >>> X, y = homes[["Gr_Liv_Area", "Year_Built", "Year_Sold"]], homes["Sale_Price"]
    >>> fitted = BestSubsetRegressor().fit(X, y)
    >>> fitted.get_feature_names_out().tolist()
    ['Gr_Liv_Area', 'Year_Built']
    """

    ridge: float = 0.0

    def _select(self, X: Any, y: Any, options: dict[str, Any]) -> Model:
        return super()._select(X, y, options | {"ridge": self.ridge})


@dataclass(eq=False, repr=False, kw_only=True)
class BestSubsetRegressorCV(SubsetRegressor, ByValidation):
    """Least squares on the best subset of the size that cross-validation chooses.

    Parameters
    ----------
    cv : int, "loo", splitter or iterable of (train, test)
        A count makes shuffled folds. The search is repeated in every fold.
    rule : {"min", "1se"}
        The size of least error, or the smallest within one standard error of it.
    ridge : float or list of float
        Shrink the slopes, as in `best_subsets`. The folds choose among a list, with the size.
    search : {"exact", "forward", "backward", "swap"}
    random_state : int, RandomState or None
        Seeds the shuffling.
    gap, time_limit : float, optional
        As in `cross_validate`.
    fit_intercept : bool
        Whether every model has an intercept.
    min_size, max_size, max_terms, include, exclude, term_groups, requires, at_most_one
        As in every search.
    absorb, min_count, threads
        As in every search.
    unseen : {"average", "error"}
        For a level that the fit never saw: the mean over the levels that it saw, or an error.

    Attributes
    ----------
    validation_ : Validation
        The errors of every size.
    ridge_ : float
        The ridge of the fit.
    coef_, intercept_, support_, size_, model_
        As in `BestSubsetRegressor`.

    Examples
    --------
    >>> import leapwise as lw
    >>> from leapwise.sklearn import BestSubsetRegressorCV
    >>> homes = lw.load_example()
    >>> X, y = homes[["Gr_Liv_Area", "Year_Built", "Year_Sold"]], homes["Sale_Price"]
    >>> fitted = BestSubsetRegressorCV(rule="1se").fit(X, y)
    >>> fitted.get_feature_names_out().tolist()
    ['Gr_Liv_Area', 'Year_Built']
    """

    ridge: float | Sequence[float] = 0.0

    def _select(self, X: Any, y: Any, options: dict[str, Any]) -> Model:
        model = super()._select(X, y, options | {"ridge": self.ridge})
        self.ridge_ = model.ridge
        return model


@dataclass(eq=False, repr=False, kw_only=True)
class StepwiseRegressor(SubsetRegressor, BySteps):
    """Least squares on the features that `stepwise` chooses.

    Parameters
    ----------
    direction, start, criterion, p_enter, p_remove, f_enter, f_remove
        As in `stepwise`.
    fit_intercept : bool
        Whether every model has an intercept.
    min_size, max_size, max_terms, include, exclude, term_groups, requires, at_most_one
        As in every search.
    absorb, min_count, threads
        As in every search.
    unseen : {"average", "error"}
        For a level that the fit never saw: the mean over the levels that it saw, or an error.

    Attributes
    ----------
    steps_ : Steps
    coef_, intercept_, support_, size_, model_
        As in `BestSubsetRegressor`.

    Examples
    --------
    >>> import leapwise as lw
    >>> from leapwise.sklearn import StepwiseRegressor
    >>> homes = lw.load_example()
    >>> X, y = homes[["Gr_Liv_Area", "Year_Built", "Year_Sold"]], homes["Sale_Price"]
    >>> fitted = StepwiseRegressor().fit(X, y)
    >>> fitted.get_feature_names_out().tolist()
    ['Gr_Liv_Area', 'Year_Built']
    """
