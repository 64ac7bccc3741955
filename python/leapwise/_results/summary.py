"""A model's standard errors, tests and intervals."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from leapwise._display import Description, Displayed
from leapwise._problem import rss_unit
from leapwise._results import glm_text, inference, notes
from leapwise._results.changes import f_test
from leapwise._results.coded_rows import CodedRows
from leapwise._results.contrasts import coefficient_names
from leapwise._results.glm_residuals import residuals_of
from leapwise._results.inference import Covariance, Robust, RowCounts, Thin
from leapwise._results.model_plots import plot_coefficients
from leapwise._results.pointers import Pointing, from_summary
from leapwise._results.solution import t_quantile
from leapwise._results.summary_text import describe_summary
from leapwise._support import Floats, Frozen, Ints

if TYPE_CHECKING:
    import pandas as pd

    from leapwise._results.model import Model


@cache
def _headers(*names: str) -> "pd.Index[str]":
    """Making an index of text takes as long as a small fit. Copy it, as a user may write to it."""
    import pandas as pd

    return pd.Index(names)


@dataclass(frozen=True, eq=False, repr=False)
class Summary(Frozen, Pointing, Displayed):
    """Standard errors, intervals and tests of a model, classical or robust, from `Model.summary`.

    With a ridge none of those holds, so it has only the coefficients and the figures of the fit.
    With a family it has z tests, odds or rate ratios, and the overall likelihood-ratio test.

    Attributes
    ----------
    model : Model
    residual_quantiles : tuple of float or None
        The minimum, quartiles and maximum of the residuals, each times the root of its weight.
        None unless `summary` was given the data.
    level : float
        The coverage of the intervals.

    Examples
    --------
    >>> import leapwise as lw
    >>> homes = lw.load_example()
    >>> model = lw.ols("log(Sale_Price) ~ Gr_Liv_Area + Year_Built", homes)
    >>> summary = model.summary(homes, cov="HC3")
    >>> summary.errors
    'robust (HC3)'
    >>> list(summary.table)
    ['coef', 'std_err', 't', 'p_value', 'lower', 'upper', 'std_coef', 'vif']
    """

    model: "Model"
    residual_quantiles: tuple[float, ...] | None = None
    level: float = 0.95
    robust: Robust | None = None  # None for the classical errors
    counts: RowCounts | None = None  # from the rows, where it was given them

    @property
    def table(self) -> "pd.DataFrame":
        """By coefficient: `coef`, `std_err`, `t`, `p_value`, `lower`, `upper`, `std_coef`, `vif`.

        `lower` and `upper` are the interval at `level`. `std_coef` is the change in the response's
        standard deviations for one of the column's. `vif` is the variance inflation factor of the
        column's term, generalised where that has several columns. An aliased column has NaN.

        With a family, `z` stands for `t` unless the dispersion was estimated, and `std_coef` is in
        the units of the linear predictor. `odds_ratio` or `rate_ratio` follows the interval, with
        `ratio_lower` and `ratio_upper`. With a ridge there are only `coef` and `std_coef`.
        """
        import pandas as pd

        solution, columns = self.model.solution, {**self._estimates, "std_coef": self._standard()}
        if not self.model.ridge:
            by_slope = self._inflation[self.model.problem.terms.of_column[solution.kept]]
            columns["vif"] = solution.by_name(np.nan, by_slope)
        values = np.array(list(columns.values())).T
        return pd.DataFrame(
            values, coefficient_names(self.model), _headers(*columns).copy(deep=True), copy=False
        )

    @property
    def term_tests(self) -> "pd.DataFrame":
        """By term: `df`, a statistic, its `p_value`, and `vif`, as R's `car::Anova` and `vif` give.

        Each term is tested after all the others but the interactions that hold it. The statistic
        is `f` for least squares, by the summary's covariance. With a family it is the likelihood
        ratio `lr`, or `wald` where the errors are robust or the model no longer has its rows.
        The printout has Wald's tests, which like its z tests take no further fits.
        """
        import pandas as pd

        terms = list(self.model.term_numbers)
        columns = self._tests_of(terms, may_refit=True) | {"vif": self._inflation[terms]}
        return pd.DataFrame(columns, pd.Index(self.model.terms, name="term"))

    @property
    def cov(self) -> "pd.DataFrame":
        """The covariance of the coefficients that the errors come from; NaN where one has none."""
        import pandas as pd

        solution, covariance = self.model.solution, self._covariance
        names = coefficient_names(self.model)
        known = ~(solution.unsure() | np.isnan(covariance.variances))
        at = np.flatnonzero(solution.named(known.astype(np.float64)) == 1)
        matrix = np.full((len(names), len(names)), np.nan)
        matrix[np.ix_(at, at)] = covariance.matrix()[np.ix_(known, known)]
        return pd.DataFrame(matrix, names, names, copy=False)

    @property
    def errors(self) -> str:
        """The kind of standard errors in words, such as `"classical"` or `"robust (HC3)"`."""
        return "classical" if self.robust is None else self.robust.words

    @cached_property
    def thin(self) -> tuple[Thin, ...]:
        """As `Model.thin`. Given the rows, it counts them whatever their weights and values."""
        return inference.thin_parts(self.model, self.counts)

    @property
    def sigma(self) -> float:
        """The residual standard error."""
        return self.model.sigma

    @property
    def r2(self) -> float:
        """R²."""
        return self.model.r2

    @property
    def adj_r2(self) -> float:
        """Adjusted R²."""
        return self.model.adj_r2

    @property
    def f(self) -> float:
        """The F statistic for the hypothesis that every slope is 0, by the summary's covariance."""
        return self._overall_f[0]

    @property
    def f_df(self) -> tuple[int, float]:
        """The degrees of freedom of `f`. With clusters, the second is one less than the fewest."""
        notes.require_least_squares(self.model.problem, "F tests")
        return self.model.size, self.model.df_resid if self.robust is None else self.robust.df

    @property
    def f_p_value(self) -> float:
        """The p-value of `f`."""
        return self._overall_f[1]

    @property
    def lr(self) -> float:
        """With a family, the likelihood ratio for the hypothesis that every slope is 0."""
        return self._overall_ratio()[0]

    @property
    def lr_p_value(self) -> float:
        """The p-value of `lr`."""
        return self._overall_ratio()[1]

    @property
    def wald(self) -> float:
        """With a family, Wald's statistic for the same hypothesis, by the summary's covariance."""
        return self._overall_wald[0]

    @property
    def wald_p_value(self) -> float:
        """The p-value of `wald`."""
        return self._overall_wald[1]

    def plot(self, *, ax: Any = None) -> Any:
        """Plot the coefficients with the summary's intervals, as `Model.plot(kind="coefs")` does.

        Parameters
        ----------
        ax : matplotlib Axes, optional

        Returns
        -------
        matplotlib Axes
        """
        return plot_coefficients(self, ax)

    @cached_property
    def _covariance(self) -> Covariance:
        notes.require_no_ridge(self.model.problem, "standard errors and tests")
        return self.robust or inference.classical(self.model.solution)

    @cached_property
    def _inflation(self) -> Floats:
        return inference.inflation(self.model.solution)

    def _tests_of(self, terms: Sequence[int], may_refit: bool) -> dict[str, Any]:
        return inference.term_tests(self.model, self._covariance, terms, may_refit)

    def _require_family(self, test: str) -> None:
        if self.model.problem.likelihood is None:
            raise ValueError(f"the {test} test is for a family; least squares has f")

    def _overall_ratio(self) -> tuple[float, float]:
        self._require_family("likelihood-ratio")
        if self.robust is not None:
            raise ValueError("the likelihood-ratio test has no robust form; use wald")
        return glm_text.overall_test(self.model)

    @cached_property
    def _overall_wald(self) -> tuple[float, float]:
        self._require_family("Wald")
        return inference.slopes_test(self.model, self._covariance)

    @cached_property
    def _overall_f(self) -> tuple[float, float]:
        model = self.model
        notes.require_least_squares(model.problem, "F tests")
        if self.robust is not None:
            return inference.slopes_test(model, self.robust)
        explained = max(model.r2, 0) * rss_unit(model.problem)
        f, p = f_test(explained, model.size, model.rss, model.df_resid)
        return float(f), float(p)

    @cached_property
    def _estimates(self) -> dict[str, Floats]:
        """A separated coefficient is arbitrarily large, so it has none of the other figures."""
        from scipy.special import stdtr

        solution, likelihood = self.model.solution, self.model.problem.likelihood
        coef = solution.coefficients()
        if self.model.ridge:
            return {"coef": coef}
        if self.robust is None:
            std_err, df = solution.std_errors(), solution.test_df
        else:
            variances = np.where(solution.unsure(), np.nan, self.robust.variances)
            std_err, df = solution.named(self.robust.units * np.sqrt(variances)), self.robust.df
        # An exact fit has no noise to test against: its t would be rounding error over zero.
        statistic = coef / np.where(std_err > 0, std_err, np.nan)
        reach = t_quantile(df, self.level) * std_err
        columns = {
            "coef": coef,
            "std_err": std_err,
            "z" if df == np.inf else "t": statistic,
            "p_value": 2 * stdtr(df, -np.abs(statistic)),
            "lower": coef - reach,
            "upper": coef + reach,
        }
        if likelihood is None:
            return columns
        with np.errstate(over="ignore"):
            ratios = np.exp([coef + 0 * reach, coef - reach, coef + reach])
        names = likelihood.distribution.ratio, "ratio_lower", "ratio_upper"
        return columns | dict(zip(names, ratios, strict=True))

    def _standard(self) -> Floats:
        """The slopes of columns whose weighted standard deviation is 1."""
        solution, triangle = self.model.solution, self.model.problem.triangle
        unit = float(triangle.scale[-1])
        if self.model.problem.likelihood is not None:
            unit = (triangle.weight_sum * max(1 - triangle.intercept / triangle.n, 0)) ** 0.5
        slopes = solution.slopes * triangle.scale[solution.kept] / (unit or np.nan)
        slopes[solution.unsure()[int(triangle.intercept) :]] = np.nan
        return solution.by_name(np.nan, slopes)

    def _pointer(self, name: str) -> str | None:
        return from_summary(name)

    def _describe(self) -> Description:
        return describe_summary(self, self._estimates)


def clustered_summary(model: "Model", rows: CodedRows, clusters: Ints) -> Summary:
    """For a caller that holds the rows of the fit as columns, and a cluster's number for each."""
    asked = inference.Sandwich.of(model.problem, None, clusters, None)
    assert asked is not None
    ways = [inference.numbered("", clusters)]
    return Summary(
        model, robust=inference.robust_covariance(residuals_of(model, rows), asked, ways)
    )
