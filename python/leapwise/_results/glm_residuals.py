"""What needs the rows of a logistic or Poisson fit again."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from leapwise._design import check_counts
from leapwise._results.coded_rows import CodedRows
from leapwise._results.residuals import Residuals
from leapwise._support import Floats, optional_module

if TYPE_CHECKING:
    import pandas as pd

    from leapwise._results.model import Model

# The rows of the fit give its deviance to within this share of the null deviance. A larger one
# would let other rows pass for them.
_SAME_DEVIANCE = 1e-6


class GlmResiduals(Residuals):
    """`residuals` are the deviance residuals of rows of weight 1."""

    def _compute(self, offset: Floats | None) -> None:
        model, y, likelihood = self.model, self.seen.y, self.model.problem.likelihood
        assert likelihood is not None
        self.offset, self.family = offset, likelihood.distribution
        self.trials = np.ones(len(y)) if self.seen.trials is None else self.seen.trials
        if self.any_rows:
            name, counting = model.problem.coding.response, np.ones(len(y), dtype=bool)
            check_counts(name, likelihood.family, y, self.seen.trials, counting, self.seen.rows)
        self.link = model.solution.fitted(self.X) + (0 if offset is None else offset)
        self.fitted = self.family.mean(self.link)
        self.misses = y - self.trials * self.fitted
        deviances = self.family.deviance(y, self.link, self.trials, limited=False)
        self.residuals = np.sign(self.misses) * np.sqrt(deviances)
        total = float((self.frequencies * self.weights) @ deviances)
        noise = _SAME_DEVIANCE * (likelihood.null_deviance + 1)
        self.are_fitted = abs(total - model.deviance) <= noise
        if not self.any_rows:
            self._require_same("deviance", total, self.are_fitted)

    def _variance(self) -> Floats:
        return self.trials * self.family.variance(self.link)

    @cached_property
    def curvature(self) -> Floats:
        return self.weights * self._variance()

    def scores(self) -> Floats:
        return self.weights * self.misses

    def _hat(self) -> Floats:
        """NaN for a row that separation predicts surely."""
        return self.leverage_of(self.model.solution.variance_ratio(self.X), slice(None))

    def table(self) -> "pd.DataFrame":
        import pandas as pd

        model, root = self.model, np.sqrt(self.weights)
        leverage, spare = self._leverage()
        variance, dispersion = self._variance(), model.dispersion
        residuals = self.residuals * root
        pearson = root * self.misses / np.sqrt(np.where(variance > 0, variance, np.inf))
        left_out = np.sqrt(residuals**2 + leverage * pearson**2 / spare)  # Williams (1987)
        count = max(model.n - model.df_resid, 1)
        columns = {
            "fitted": self.fitted,
            "link": self.link,
            "residual": residuals,
            "pearson": pearson,
            "leverage": leverage,
            "standardized": residuals / np.sqrt(dispersion * spare),
            "studentized": np.sign(residuals) * left_out / np.sqrt(dispersion),
            "cooks_distance": (pearson / spare) ** 2 * leverage / (dispersion * count),
        }
        return pd.DataFrame(columns, index=self._labels())

    def to_statsmodels(self) -> Any:
        import pandas as pd

        api = optional_module("statsmodels.genmod.api", "statsmodels")
        model, exog = self.model, self._exog()
        if model.separated:
            raise ValueError("statsmodels cannot fit a model that has separated terms")
        endog: Any = pd.Series(self.seen.y, exog.index, name=model.problem.coding.response)
        if self.seen.trials is not None:
            endog = pd.concat([endog, (self.trials - endog).rename("others")], axis=1)
        family = api.families.Binomial if self.family.name == "binomial" else api.families.Poisson
        weights = {"var_weights": self.seen.weights, "freq_weights": self.seen.frequencies}
        glm = api.GLM(endog, exog, family(), offset=self.offset, **weights)
        return glm.fit(model.coef.dropna().to_numpy(), scale=float(model.dispersion))


def residuals_of(model: "Model", rows: CodedRows, any_rows: bool = False) -> Residuals:
    """Those of least squares or of a family. Only `any_rows` allows other rows than the fit's."""
    return (Residuals if model.problem.likelihood is None else GlmResiduals)(model, rows, any_rows)
