"""One fitted model."""

import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, overload

from leapwise._design import Smearing
from leapwise._display import Description, Displayed
from leapwise._problem import Problem
from leapwise._results import prediction
from leapwise._results.changes import TermNames, changed_terms, single_changes
from leapwise._results.coded_rows import CodedRows
from leapwise._results.contrasts import coefficient_names
from leapwise._results.glm_residuals import residuals_of
from leapwise._results.inference import (
    Cov,
    Sandwich,
    Thin,
    nearly_dependent,
    read_clusters,
    robust_covariance,
    row_counts,
    thin_parts,
)
from leapwise._results.model_figures import ModelFigures
from leapwise._results.model_rows import ModelRows
from leapwise._results.model_text import describe_model
from leapwise._results.notes import require_no_ridge
from leapwise._results.pointers import Pointing, redirecting
from leapwise._results.residuals import Residuals
from leapwise._results.saved import with_own_terms, write_model
from leapwise._results.solution import Solution
from leapwise._results.solving import solve
from leapwise._results.summary import Summary
from leapwise._results.summary_text import QUANTILES
from leapwise._support import Floats, Frozen, coverage

if TYPE_CHECKING:
    import pandas as pd

Interval = Literal["confidence", "prediction"]
Scale = Literal["response", "link"]
Unseen = Literal["error", "average", "nan"]

_FOR_ALPHA = {"alpha": "give the coverage, as in level=0.95"}
_FOR_ROBUST = 'give the data, and then cov="HC3", cluster="column" or lags=4'
_LIKE_ALPHA = 0.1  # a level up to this was surely meant as statsmodels' alpha


@dataclass(frozen=True, eq=False, repr=False)
class Model(Frozen, ModelFigures, ModelRows, Pointing, Displayed):
    """A least-squares, ridge, logistic or Poisson fit, from `ols`, `glm` or a search.

    With a ridge, what holds only for least squares raises ValueError: tests, intervals, and the
    criteria that count a degree of freedom for each slope. With a `family`, so do `rss`, `sigma`,
    `r2` and what rests on them.

    A method that needs the rows of the fit takes them again: `data` alone after a formula,
    `data, y` after `X, y`, and `weights`, `frequencies` or `trials` too where those were arrays
    rather than the names of columns. Other rows are an error. A saved or pickled model holds no
    rows, and its only candidates are its own terms.

    Attributes
    ----------
    selected : bool
        Whether the terms were chosen by looking at the response.
    proved : bool
        Whether the search proved that this is what was asked for: the best of its size, or the
        best by a criterion.

    Examples
    --------
    >>> import leapwise as lw
    >>> model = lw.ols("Sale_Price ~ Gr_Liv_Area", lw.load_example())
    >>> model.coef.round(2).to_dict()
    {'Intercept': 13.29, 'Gr_Liv_Area': 0.11}
    >>> model.predict({"Gr_Liv_Area": [1000, 2000]}).round().tolist()
    [125.0, 237.0]
    """

    problem: Problem
    term_numbers: Sequence[int]  # positions among the problem's terms
    selected: bool
    proved: bool = False
    claim: str = ""  # what the model was picked as, such as "the best by bic"
    # For a fit on part of the rows, its columns that have no coefficient on all the rows either.
    always_aliased: tuple[str, ...] | None = None
    restored: Solution | None = None  # where it is known already, as from a file or a pickle
    # What takes a prediction back to the response's own scale, where that is known already.
    smearing: Smearing | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "term_numbers", tuple(sorted(map(int, self.term_numbers))))

    def __reduce__(self) -> tuple[Any, ...]:
        return Frozen.__reduce__(with_own_terms(self))

    @cached_property
    def solution(self) -> Solution:
        """The coefficients and their precision, as the package's other results read them."""
        return self.restored or solve(self.problem, self.term_numbers)

    @property
    def coef(self) -> "pd.Series[float]":
        """The coefficients by column, `"Intercept"` first; NaN for an aliased column."""
        import pandas as pd

        return pd.Series(self.solution.coefficients(), coefficient_names(self), name="coef")

    @property
    def cov(self) -> "pd.DataFrame":
        """The classical covariance of `coef`; NaN for an aliased or a separated column."""
        return Summary(self).cov

    @cached_property
    def thin(self) -> tuple[Thin, ...]:
        """The levels, and the columns of 0 and 1, whose coefficients rest on a row or two.

        Each has its `term`, the level or column as `what`, its `rows`, and `is_reference`. With
        weights, `rows` is their weight in average rows; `summary(data).thin` counts them.
        """
        return thin_parts(self)

    @cached_property
    def nearly_dependent(self) -> tuple[tuple[str, ...], ...]:
        """Groups of terms in which the others explain 99.9% of one; none with a ridge."""
        groups = [] if self.ridge else nearly_dependent(self.solution)
        return tuple(tuple(self.problem.terms.names[term] for term in group) for group in groups)

    @property
    def fixed_effects(self) -> "dict[str, pd.Series[float]]":
        """For each factor of `absorb`, the effect of each level, as a departure from `intercept`.

        Where the rows determine only sums of effects, as for nested factors, these are one choice.
        """
        absorbed, own = self.problem.coding.absorbed, self.solution
        return absorbed.of_model(own.kept, own.slopes) if absorbed else {}

    @redirecting(_FOR_ALPHA | {"cov cluster lags": "summary(data, ...).table has robust intervals"})
    def conf_int(self, level: float = 0.95) -> "pd.DataFrame":
        """Classical confidence intervals for the coefficients, as columns `lower` and `upper`.

        With a family they are Wald intervals, and NaN for a separated column.

        Parameters
        ----------
        level : float
            Their coverage.

        Returns
        -------
        pandas.DataFrame
        """
        import pandas as pd

        require_no_ridge(self.problem, "confidence intervals")
        if coverage(level) <= _LIKE_ALPHA:
            warnings.warn(
                f"level is the coverage, so these are {100 * level:g}% intervals; for "
                f"{100 - 100 * level:g}%, give {1 - level:g}",
                stacklevel=3,
            )
        coef = self.solution.coefficients()
        reach = self.solution.t_quantile(level) * self.solution.std_errors()
        return pd.DataFrame({"lower": coef - reach, "upper": coef + reach}, coefficient_names(self))

    @overload
    def predict(
        self,
        new: Any,
        interval: None = None,
        *,
        scale: Scale | None = None,
        unseen: Unseen = "error",
    ) -> Floats: ...
    @overload
    def predict(
        self,
        new: Any,
        interval: Interval,
        level: float = 0.95,
        weights: Any = None,
        *,
        scale: Scale | None = None,
        unseen: Unseen = "error",
    ) -> "pd.DataFrame": ...
    def predict(
        self,
        new: Any,
        interval: Interval | None = None,
        level: float = 0.95,
        weights: Any = None,
        *,
        scale: Scale | None = None,
        unseen: Unseen = "error",
    ) -> "Floats | pd.DataFrame":
        """Predict the response, on the scale of the formula's left side.

        With a family, that is the probability of the event or the mean count.

        Parameters
        ----------
        new : frame, dict or array
            Needs only the columns that the model uses, matched by name. An array has all the
            columns of X. A row gets NaN if it has a missing value, or breaks a dependence
            that made a column aliased.
        interval : {"confidence", "prediction"}, optional
            For the mean response, or for one new observation. A family has only the first, which
            is NaN for a row that separation predicts surely.
        level : float
            The interval's coverage.
        weights : float, array or str, optional
            The weights of the new rows, which a weighted model's prediction interval needs.
        scale : {"response", "link"}, optional
            Where the left side is a logarithm, a root or a power, `"response"` gives the mean on
            the response's own scale, by Duan's smearing. With a family, `"link"` gives the linear
            predictor: the log odds or the log mean.
        unseen : {"error", "average", "nan"}
            What a row gets if it has a level that the fit never saw: an error, the average of the
            levels that it saw, or NaN.

        Returns
        -------
        numpy.ndarray or pandas.DataFrame
            One value a row, or with an interval the columns `fit`, `lower` and `upper`.
        """
        return prediction.predict(self, new, interval, level, weights, scale, unseen)

    @redirecting(_FOR_ALPHA | {"cov_type cov_kwds vcov robust groups maxlags": _FOR_ROBUST})
    def summary(
        self,
        data: Any = None,
        y: Any = None,
        *,
        cov: Cov | None = None,
        cluster: Any = None,
        lags: int | None = None,
        weights: Any = None,
        frequencies: Any = None,
        trials: Any = None,
        level: float = 0.95,
    ) -> Summary:
        """Standard errors, intervals and tests, classical or robust, and the figures of the fit.

        With a family it has z tests, the deviance, and odds or rate ratios.

        Parameters
        ----------
        data, y : optional
            The rows of the fit, for robust errors and for the quantiles of the residuals.
        cov : {"classical", "HC0", "HC1", "HC2", "HC3"}, optional
            All but the first allow each row its own variance, and `"HC3"` is the usual choice.
            Beside `cluster` or `lags`, `"HC1"` corrects for the degrees of freedom and `"HC0"`
            does not. The default there is `"HC1"` for clustered least squares, and else `"HC0"`.
        cluster : str, array, or a list of two of them, optional
            Rows that share a value of this column of `data` may be correlated. Two give two-way
            clustering.
        lags : int, optional
            Newey-West errors, for rows in time order that may be correlated up to so far apart.
        weights, frequencies, trials : array, optional
            Those of the fit, where they were arrays.
        level : float
            The coverage of the intervals.

        Returns
        -------
        Summary

        Examples
        --------
        >>> import leapwise as lw
        >>> homes = lw.load_example()
        >>> model = lw.ols("log(Sale_Price) ~ Gr_Liv_Area + Year_Built", homes)
        >>> model.summary(homes, cluster="Year_Built").errors
        'clustered by Year_Built (... clusters)'
        """
        level, sandwich = coverage(level), Sandwich.of(self.problem, cov, cluster, lags)
        if isinstance(data, str):
            raise TypeError(f"summary's first argument is the data, not {data!r}: {_FOR_ROBUST}")
        if data is None and sandwich is not None:
            raise TypeError("robust errors need the rows of the fit: give summary the data first")
        if data is None:
            return Summary(self, level=level)
        rows = self._residuals(data, y, weights, frequencies, trials)
        ways = [] if cluster is None else read_clusters(cluster, rows, data)
        robust = sandwich and robust_covariance(rows, sandwich, ways)
        quantiles = rows.quantiles(list(QUANTILES.values()))
        return Summary(self, quantiles, level, robust, row_counts(rows))

    @redirecting({"scope": "give terms, a list of candidates", "test": "its table has the test"})
    def add1(self, terms: TermNames | None = None) -> "pd.DataFrame":
        """The effect of adding each term alone.

        Parameters
        ----------
        terms : str or list of str, optional
            By default, every candidate that the rules let in.

        Returns
        -------
        pandas.DataFrame
            By term: `df` and `sum_sq` of the change; `rss`, `cp`, `aic` and `bic` of the changed
            model; and the test's `f` and `p_value`. With a family: `df`, `deviance`, `aic`, `bic`,
            and the likelihood-ratio test's `lr` and `p_value`.

        Examples
        --------
        The candidates are those of the fit, so start from all of them and keep none:

        >>> import leapwise as lw
        >>> start = lw.ols("Sale_Price ~ .", lw.load_example()).keep()
        >>> start.add1()["aic"].idxmin()
        'Gr_Liv_Area'
        """
        return single_changes(self, "add", terms)

    @redirecting({"scope": "give terms, a list of names", "test": "its table has the test"})
    def drop1(self, terms: TermNames | None = None) -> "pd.DataFrame":
        """The effect of dropping each term alone.

        Parameters
        ----------
        terms : str or list of str, optional
            By default, every term that the rules let go.

        Returns
        -------
        pandas.DataFrame
            With the columns of `add1`.
        """
        return single_changes(self, "drop", terms)

    def add(self, *terms: TermNames) -> "Model":
        """A new model with these candidate terms too. Breaking a rule is an error.

        Parameters
        ----------
        *terms : str or list of str

        Returns
        -------
        Model
        """
        return self._changed("add", terms)

    def drop(self, *terms: TermNames) -> "Model":
        """A new model without these terms. Breaking a rule is an error.

        Parameters
        ----------
        *terms : str or list of str

        Returns
        -------
        Model
        """
        return self._changed("drop", terms)

    def keep(self, *terms: TermNames) -> "Model":
        """A new model with only these of its terms. The others remain candidates for `add`.

        Parameters
        ----------
        *terms : str or list of str

        Returns
        -------
        Model
        """
        return self._changed("keep", terms)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as JSON, for `load_model`. The file holds no rows.

        Parameters
        ----------
        path : str or path
        """
        write_model(with_own_terms(self), path)

    def _residuals(
        self, data: Any, y: Any, weights: Any, frequencies: Any, trials: Any, any_rows: bool = False
    ) -> Residuals:
        rows = CodedRows.read(
            self, data, y, weights=weights, frequencies=frequencies, trials=trials
        )
        return residuals_of(self, rows, any_rows)

    def _changed(self, action: str, terms: tuple[TermNames, ...]) -> "Model":
        numbers = changed_terms(self, action, terms)
        # Another fit to the rows is made at once, as they may be lacking or may later change.
        known = solve(self.problem, sorted(numbers)) if self.problem.likelihood else None
        return Model(
            self.problem, numbers, selected=True, always_aliased=self.always_aliased, restored=known
        )

    def _describe(self) -> Description:
        return describe_model(self)
