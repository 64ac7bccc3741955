"""One fitted model."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, overload

import numpy as np

from leapwise._display import Description, Displayed
from leapwise._problem import (
    Problem,
    criterion_of,
    generalised_cv,
    r_squared,
    residual_df,
    residual_variance,
    rss_unit,
)
from leapwise._results import prediction
from leapwise._results.changes import TermNames, changed_terms, single_changes
from leapwise._results.contrasts import coefficient_names
from leapwise._results.glm_residuals import GlmResiduals
from leapwise._results.glm_solution import GlmSolution
from leapwise._results.notes import require_no_family, require_no_ridge
from leapwise._results.residuals import Residuals
from leapwise._results.saved import read_model, with_own_terms, write_model
from leapwise._results.solution import Solution
from leapwise._results.solving import solve
from leapwise._results.summary import QUANTILES, Summary, describe_model
from leapwise._support import Floats, Frozen, coverage, read_only

if TYPE_CHECKING:
    import pandas as pd

Interval = Literal["confidence", "prediction"]
Scale = Literal["response", "link"]
Unseen = Literal["error", "average", "nan"]


@dataclass(frozen=True, eq=False, repr=False)
class Model(Frozen, Displayed):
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
    smearing: tuple[float, ...] | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "term_numbers", tuple(sorted(map(int, self.term_numbers))))

    def __reduce__(self) -> tuple[Any, ...]:
        return Frozen.__reduce__(with_own_terms(self))

    @cached_property
    def solution(self) -> Solution:
        return self.restored or solve(self.problem, self.term_numbers)

    @property
    def terms(self) -> tuple[str, ...]:
        """The names of the model's terms."""
        return tuple(self.problem.terms.names[term] for term in self.term_numbers)

    @property
    def formula(self) -> str:
        """A formula that `ols` or `glm` refits to this model, given the same rows and weights.

        With a ridge it needs the same `ridge` and `include` too.
        """
        return self.problem.coding.formula(self.term_numbers)

    @property
    def size(self) -> int:
        """The number of slopes estimated: the rank of the model's columns."""
        return len(self.solution.kept)

    @property
    def n(self) -> float:
        """The rows used, each counted by its frequency."""
        return self.problem.triangle.n

    @property
    def df_resid(self) -> float:
        """The residual degrees of freedom: the rows, less the intercept and `edf`."""
        return float(residual_df(self.problem, self.edf))

    @property
    def ridge(self) -> float:
        """The ridge of the fit; 0 for least squares."""
        return self.problem.ridge

    @property
    def edf(self) -> float:
        """The effective degrees of freedom of the slopes: `size`, or less with a ridge."""
        return self.solution.edf

    @property
    def objective(self) -> float:
        """What the fit minimises: `deviance`, plus the penalty if there is a ridge."""
        return self.solution.objective

    @property
    def gcv(self) -> float:
        """Generalised cross-validation's mean squared error, `n rss / df_resid²`."""
        return float(generalised_cv(self.problem, self.edf, self.rss))

    @property
    def rss(self) -> float:
        """The weighted residual sum of squares."""
        require_no_family(self.problem, "sums of squares")
        return self.solution.rss

    @property
    def family(self) -> str:
        """`"gaussian"`, `"binomial"` or `"poisson"`."""
        return self.problem.coding.family or "gaussian"

    @property
    def deviance(self) -> float:
        """The residual deviance, or its infimum under separation; for least squares, `rss`."""
        likelihood, loss = self.problem.likelihood, self.solution.rss
        return loss if likelihood is None else float(likelihood.shown(loss))

    @property
    def null_deviance(self) -> float:
        """The deviance of the intercept and the offset alone."""
        likelihood = self.problem.likelihood
        return rss_unit(self.problem) if likelihood is None else likelihood.null_deviance

    @property
    def dispersion(self) -> float:
        """What the standard errors take it to be: 1 or that of `dispersion=`, or else `sigma²`."""
        likelihood = self.problem.likelihood
        return self.sigma**2 if likelihood is None else likelihood.dispersion

    @property
    def pearson_dispersion(self) -> float:
        """Pearson's statistic over `df_resid`. For counts, well above 1 shows overdispersion."""
        own = self.solution
        squares = own.pearson if isinstance(own, GlmSolution) else own.rss
        return float(residual_variance(self.problem, self.edf, squares))

    @property
    def separated(self) -> tuple[str, ...]:
        """The terms that have no finite estimate, as they predict some rows with certainty."""
        own, terms = self.solution, self.problem.terms
        if not isinstance(own, GlmSolution):
            return ()
        columns = own.kept[own.separated[int(self.problem.triangle.intercept) :]]
        return tuple(terms.names[t] for t in np.unique(terms.of_column[columns]).tolist())

    @property
    def exact(self) -> bool:
        """Whether the model fits every row, to within rounding."""
        return self.deviance == 0

    @property
    def sigma(self) -> float:
        """The residual standard error; NaN with no residual degrees of freedom."""
        require_no_family(self.problem, "sigma and the sums of squares")
        return self.solution.sigma

    @property
    def r2(self) -> float:
        """R², uncentred where there is no intercept."""
        return float(r_squared(self.problem, self.rss))

    @property
    def adj_r2(self) -> float:
        """Adjusted R²."""
        return self.criterion("adj_r2")

    @property
    def aic(self) -> float:
        """AIC, as R's `AIC()` gives it."""
        return self.criterion("aic")

    @property
    def bic(self) -> float:
        """BIC, as R's `BIC()` gives it."""
        return self.criterion("bic")

    @property
    def cp(self) -> float:
        """Mallows' Cp, with the variance from the model of all candidates or from `sigma2`."""
        return self.criterion("cp")

    @property
    def aliased(self) -> tuple[str, ...]:
        """The model's columns that depend on earlier ones, and so have no coefficient."""
        dependent = self.solution.columns[self.solution.aliased]
        return tuple(self.problem.terms.columns[j] for j in dependent.tolist())

    @cached_property
    def slopes(self) -> Floats:
        """A slope for every candidate column, 0 where it is out or aliased, as a NumPy array."""
        slopes = np.zeros(len(self.problem.terms.columns))
        slopes[self.solution.kept] = self.solution.slopes
        return read_only(slopes)

    @property
    def intercept(self) -> float:
        """The intercept; 0 with `intercept=False`."""
        return self.solution.intercept

    def criterion(self, criterion: str | float) -> float:
        """The value of any criterion, such as `"aicc"`, or of AIC with another penalty."""
        rule = criterion_of(criterion, self.problem, self.size, of_fits=True)
        return (
            self.gcv if rule.definition.scores_gcv else float(rule.value(self.size, self.objective))
        )

    @property
    def coef(self) -> "pd.Series[float]":
        """The coefficients by column, `"Intercept"` first; NaN for an aliased column."""
        import pandas as pd

        return pd.Series(self.solution.coefficients(), coefficient_names(self), name="coef")

    def conf_int(self, level: float = 0.95) -> "pd.DataFrame":
        """Classical confidence intervals for the coefficients, as columns `lower` and `upper`.

        With a family they are Wald intervals, and NaN for a separated column.
        """
        import pandas as pd

        require_no_ridge(self.problem, "confidence intervals")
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
            Where the left side is `log`, `log1p`, `sqrt` or a power, `"response"` gives the mean on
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
        more: dict[str, Any] = {} if unseen == "error" else {"unseen": unseen}
        return prediction.predict(self.solution, new, interval, level, weights, scale, **more)

    def summary(
        self,
        data: Any = None,
        y: Any = None,
        *,
        weights: Any = None,
        frequencies: Any = None,
        trials: Any = None,
        level: float = 0.95,
    ) -> Summary:
        """Standard errors, t, p, sigma, R² and F; given the rows, the residuals' quantiles too.

        With a family it has z tests, the deviance, and odds or rate ratios with intervals that
        cover `level`.
        """
        if data is None:
            return Summary(self, level=coverage(level))
        residuals = self._residuals(data, y, weights, frequencies, trials)
        return Summary(self, residuals.quantiles(list(QUANTILES.values())), coverage(level))

    def diagnostics(
        self,
        data: Any,
        y: Any = None,
        *,
        weights: Any = None,
        frequencies: Any = None,
        trials: Any = None,
    ) -> "pd.DataFrame":
        """A table of the rows of the fit, indexed as `data` is.

        Its columns are `fitted`, `residual`, `leverage`, `standardized`, `studentized` (with the
        row left out of sigma) and `cooks_distance`. The last three are NaN at leverage 1. With
        a ridge there is no `studentized`. With a family, `residual` is the deviance residual,
        and `link` and `pearson` are added.
        """
        return self._residuals(data, y, weights, frequencies, trials).table()

    def press(
        self,
        data: Any,
        y: Any = None,
        *,
        weights: Any = None,
        frequencies: Any = None,
        trials: Any = None,
    ) -> float:
        """The leave-one-out sum of squares, `Σ w (e / (1 - h))²`; infinite if some h is 1."""
        return self._residuals(data, y, weights, frequencies, trials).press()

    def to_statsmodels(
        self,
        data: Any,
        y: Any = None,
        *,
        weights: Any = None,
        frequencies: Any = None,
        trials: Any = None,
    ) -> Any:
        """The same fit as statsmodels' `OLS` or `WLS` results, for robust errors and more tests.

        Aliased columns are left out, an offset is taken off the response, and rows are repeated
        by their frequencies. With a family, the results are those of its `GLM`.
        """
        return self._residuals(data, y, weights, frequencies, trials).to_statsmodels()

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
        """
        return single_changes(self, "add", terms)

    def drop1(self, terms: TermNames | None = None) -> "pd.DataFrame":
        """The effect of dropping each term that the rules let go, with the columns of `add1`."""
        return single_changes(self, "drop", terms)

    def add(self, *terms: TermNames) -> "Model":
        """A new model with these candidate terms too. Breaking a rule is an error."""
        return self._changed("add", terms)

    def drop(self, *terms: TermNames) -> "Model":
        """A new model without these terms. Breaking a rule is an error."""
        return self._changed("drop", terms)

    def keep(self, *terms: TermNames) -> "Model":
        """A new model with only these of its terms. The others remain candidates for `add`."""
        return self._changed("keep", terms)

    def plot(
        self,
        data: Any,
        y: Any = None,
        *,
        kind: str | None = None,
        ax: Any = None,
        weights: Any = None,
        frequencies: Any = None,
        trials: Any = None,
    ) -> Any:
        """Plot the residuals of the rows of the fit, naming the three most extreme.

        By default all kinds are drawn and an array of axes is returned. With a single `ax`, or a
        `kind` among `"residuals"`, `"qq"`, `"scale"` and `"leverage"`, one is drawn and its axes
        returned. A family adds the kind `"calibration"`, and a binomial one `"roc"`; four of the
        kinds are then the default. Either of those two also takes other rows, such as a test set.
        """
        any_rows = kind in ("calibration", "roc") and self.problem.likelihood is not None
        return self._residuals(data, y, weights, frequencies, trials, any_rows).plot(kind, ax)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as JSON, for `load_model`. The file holds no rows."""
        write_model(with_own_terms(self), path)

    def _residuals(
        self, data: Any, y: Any, weights: Any, frequencies: Any, trials: Any, any_rows: bool = False
    ) -> Residuals:
        kind = Residuals if self.problem.likelihood is None else GlmResiduals
        return kind(
            self, data, y, any_rows, weights=weights, frequencies=frequencies, trials=trials
        )

    def _changed(self, action: str, terms: tuple[TermNames, ...]) -> "Model":
        numbers = changed_terms(self, action, terms)
        # Another fit to the rows is made at once, as they may be lacking or may later change.
        known = solve(self.problem, sorted(numbers)) if self.problem.likelihood else None
        return Model(
            self.problem, numbers, selected=True, always_aliased=self.always_aliased, restored=known
        )

    def _describe(self) -> Description:
        return describe_model(self)


def load_model(path: str | os.PathLike[str]) -> Model:
    """Read a model that `Model.save` wrote. Neither loading nor predicting runs code from the file.

    Parameters
    ----------
    path : str or path

    Returns
    -------
    Model
        With the same predictions, summary and intervals. Its only candidates are its own terms.

    Raises
    ------
    ValueError
        If the file is damaged, is not a saved model, or comes from a newer version.
    """
    return Model(**read_model(path))
