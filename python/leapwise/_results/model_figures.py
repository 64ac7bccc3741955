"""The single figures of a fitted model, which follow from its problem and its solution."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from leapwise._problem import (
    Problem,
    criterion_of,
    generalised_cv,
    r_squared,
    residual_df,
    residual_variance,
    rss_unit,
)
from leapwise._results.glm_solution import GlmSolution
from leapwise._results.notes import require_no_family
from leapwise._results.solution import Solution
from leapwise._support import Floats, read_only


class ModelFigures(ABC):
    """The part of `Model` that needs neither the rows nor pandas."""

    problem: Problem
    term_numbers: Sequence[int]

    @property
    @abstractmethod
    def solution(self) -> Solution:
        """The coefficients and their precision, as the package's other results read them."""

    @property
    def terms(self) -> tuple[str, ...]:
        """The names of the model's terms."""
        return tuple(self.problem.terms.names[term] for term in self.term_numbers)

    @property
    def formula(self) -> str:
        """A formula that `ols` or `glm` refits to this model, given the same rows and weights.

        It needs the same `absorb` too, and with a ridge the same `ridge` and `include`.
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
        """The degrees of freedom left by the intercept, any fixed effects and `edf`."""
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
        """R², uncentred where there is no intercept.

        With `absorb` it is the within R²: the share explained of what the fixed effects leave.
        """
        return float(r_squared(self.problem, self.rss))

    @property
    def overall_r2(self) -> float:
        """R² of the slopes and the fixed effects of `absorb` together; without those, `r2`."""
        absorbed = self.problem.coding.absorbed
        return self.r2 if absorbed is None else 1 - self.rss / float(absorbed.spreads[-1]) ** 2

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
        """The intercept; 0 with `intercept=False`, and the mean fixed effect with `absorb`."""
        return self.solution.intercept

    def criterion(self, criterion: str | float) -> float:
        """The value of any criterion.

        Parameters
        ----------
        criterion : str or float
            A name such as `"aicc"`, or a penalty for each parameter in place of AIC's 2.

        Returns
        -------
        float
        """
        rule = criterion_of(criterion, self.problem, self.size, of_fits=True)
        return (
            self.gcv if rule.definition.scores_gcv else float(rule.value(self.size, self.objective))
        )
