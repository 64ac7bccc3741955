"""What needs a model's own rows again: residuals, leverage, PRESS and a statsmodels fit."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from leapwise._problem import rss_unit
from leapwise._results.coded_rows import CodedRows
from leapwise._results.contrasts import coefficient_names
from leapwise._results.notes import require_least_squares, require_press
from leapwise._support import Floats, Ints, advice, optional_module

if TYPE_CHECKING:
    import pandas as pd

    from leapwise._results.model import Model

# A row this close to leverage 1 is fitted exactly whatever its response.
_FULL_LEVERAGE = 1e-10
# Larger blocks would leave the cache, and shorter ones would take more calls.
_CELLS_AT_ONCE, _FEWEST_ROWS_AT_ONCE = 1 << 16, 512
# The relative error that another program's fit may have.
_SAME_FIT = 1e-4
# The rows of the fit give the model's root RSS to within these shares of the response's spread and
# of the values that cancel in a residual. Larger shares would let other rows pass for them.
_OF_SPREAD, _OF_CANCELLED = 1e-6, 1e-13


class Residuals:
    """The rows of a fit, coded again. Where frequencies repeat a row, figures are for one copy."""

    def __init__(self, model: "Model", rows: CodedRows, any_rows: bool = False) -> None:
        seen, self.X, offset, self._levels = rows
        ones = np.ones(len(seen.y))
        self.model, self.seen, self.any_rows = model, seen, any_rows
        self.weights = ones if seen.weights is None else seen.weights
        self.frequencies = ones if seen.frequencies is None else seen.frequencies
        self.count = float(len(ones) if seen.frequencies is None else seen.frequencies.sum())
        self._compute(offset)

    def _compute(self, offset: Floats | None) -> None:
        model, seen = self.model, self.seen
        self.target = seen.y if offset is None else seen.y - offset
        self.residuals = self.target - model.solution.fitted(self.X)
        self._refuse_other_rows()
        if model.exact:
            self.residuals[:] = 0

    def _refuse_other_rows(self) -> None:
        model, triangle = self.model, self.model.problem.triangle
        counts = self.frequencies * self.weights
        rss = float(counts @ self.residuals**2)
        cancelled = math.sqrt(counts @ self.seen.y**2) + np.abs(model.slopes) @ triangle.scale[:-1]
        noise = _OF_SPREAD * math.sqrt(rss_unit(model.problem)) + _OF_CANCELLED * cancelled
        self._require_same("RSS", rss, abs(math.sqrt(rss) - math.sqrt(model.rss)) <= float(noise))

    def _require_same(self, name: str, loss: float, agrees: bool) -> None:
        model, n = self.model, self.count
        if not math.isclose(n, model.n):
            difference = f"{n:,.12g} usable rows where the model had {model.n:,.12g}"
        elif not agrees:
            difference = f"the {name} {loss:.8g} where the model had {model.deviance:.8g}"
        else:
            return
        raise ValueError(
            f"data must be the rows that the model was fitted on, but it has {difference}; "
            "for other rows, use predict"
        )

    @property
    def curvature(self) -> Floats:
        """The weight that each row has in the covariance of the coefficients."""
        return self.weights

    def scores(self) -> Floats:
        """A new array of what multiplies each row's columns in the equations of the fit."""
        return self.weights * self.residuals

    def blocks(self, least: int = 0) -> Iterator[slice]:
        """The rows in runs that stay in the cache, and are at least so long."""
        step = max(_CELLS_AT_ONCE // (self.X.shape[1] + 1), _FEWEST_ROWS_AT_ONCE, least)
        return (slice(first, first + step) for first in range(0, len(self.X), step))

    def whitened(
        self, least: int = 0, effects: bool = True
    ) -> Iterator[tuple[slice, Floats, Floats]]:
        """For each of `blocks`: its rows, their `Solution.whitened` columns and their leverages.

        Without `effects`, the leverages lack the part of any fixed effects, which may be costly.
        """
        for rows in self.blocks(least):
            columns = self.model.solution.whitened(self.X[rows])
            ratios = np.einsum("ij,ij->j", columns, columns)
            yield rows, columns, self.leverage_of(ratios, rows, effects)

    def leverage_of(self, variance_ratios: Floats, rows: slice, effects: bool = True) -> Floats:
        """From `Solution.variance_ratio` at these rows, which run along the last axis.

        It is exactly 1 for a row that is fitted exactly whatever its response.
        """
        if effects and self._ratios_of_effects is not None:
            variance_ratios = variance_ratios + self._ratios_of_effects[rows]
        leverage = self.curvature[rows] * variance_ratios
        leverage[leverage >= 1 - _FULL_LEVERAGE] = 1
        return leverage

    @cached_property
    def _ratios_of_effects(self) -> Floats | None:
        """What the fixed effects add to each row's variance ratio, beyond the intercept's part."""
        problem = self.model.problem
        if (absorbed := problem.coding.absorbed) is None:
            return None
        system = absorbed.system(self._levels(), self.weights * self.frequencies)
        return system.variance_ratios() - 1 / problem.triangle.weight_sum

    def nested_df(self, clusterings: Sequence[Ints]) -> int:
        """The degrees of freedom of fixed effects that lie within the clusters."""
        absorbed = self.model.problem.coding.absorbed
        return absorbed.nested_df(self._levels(), clusterings) if absorbed and clusterings else 0

    def _hat(self) -> Floats:
        return np.concatenate([leverage for _, _, leverage in self.whitened()])

    def _leverage(self) -> tuple[Floats, Floats]:
        """h, and 1 - h with NaN where that is 0."""
        leverage = self._hat()
        return leverage, np.where(leverage < 1, 1 - leverage, np.nan)

    def press(self) -> float:
        require_press(self.model.problem)
        left_out = self.residuals / self._leverage()[1]
        total = float((self.frequencies * self.weights) @ left_out**2)
        return math.inf if math.isnan(total) else total

    def quantiles(self, shares: list[float]) -> tuple[float, ...]:
        """Those of the weighted residuals, interpolated as if repeated rows were written out."""
        values = self.residuals * np.sqrt(self.weights)
        at = np.array(shares) * max(self.count - 1, 0)
        ranks = np.array([np.floor(at), np.ceil(at)])
        if self.seen.frequencies is None:
            places = ranks.astype(np.int64)
            values.partition(places.ravel())
            below, above = values[places]
        else:
            order = values.argsort()
            ends = np.cumsum(self.frequencies[order])
            below, above = values[
                order[np.searchsorted(ends, ranks, "right").clip(0, len(ends) - 1)]
            ]
        return tuple((below + (at % 1) * (above - below)).tolist())

    def table(self) -> "pd.DataFrame":
        import pandas as pd

        model, df = self.model, self.model.df_resid
        leverage, spare = self._leverage()
        with np.errstate(divide="ignore", invalid="ignore"):
            standardized = self.residuals * np.sqrt(self.weights / spare) / model.sigma
            shrunk = np.maximum(df - standardized**2, 0) / (df - 1 if df > 1 else np.nan)
            columns = {
                "fitted": self.seen.y - self.residuals,
                "residual": np.where(leverage < 1, self.residuals, 0),
                "leverage": leverage,
                "standardized": standardized,
                "studentized": standardized / np.sqrt(shrunk),
                "cooks_distance": standardized**2 * leverage / spare / (model.n - df),
            }
        if model.ridge:  # both the formula and its t distribution need least squares
            del columns["studentized"]
        return pd.DataFrame(columns, index=self._labels())

    def to_statsmodels(self) -> Any:
        import pandas as pd

        require_least_squares(self.model.problem, "the results of to_statsmodels")
        if self.model.problem.coding.absorbed:
            raise ValueError(
                advice("statsmodels cannot hold the fixed effects of {absorb}; ")
                + "summary(data, cov=...) has robust and clustered errors"
            )
        linear = optional_module("statsmodels.regression.linear_model", "statsmodels")
        model, intercept = self.model, self.model.problem.triangle.intercept
        if (self.frequencies % 1).any():
            raise ValueError("to_statsmodels repeats rows, so frequencies must be whole numbers")
        rows = np.repeat(np.arange(len(self.X)), self.frequencies.astype(np.int64))
        exog = self._exog()
        endog = pd.Series(self.target, exog.index, name=model.problem.coding.response)
        given = endog.iloc[rows], exog.iloc[rows]
        if self.seen.weights is None:
            fit = linear.OLS(*given, hasconst=intercept).fit(method="qr")
        else:
            fit = linear.WLS(*given, self.weights[rows], hasconst=intercept).fit(method="qr")
        if not self._is_same(fit, rows):
            raise ValueError(
                "statsmodels neither centres nor scales the columns, and loses too many digits on "
                "these to give the same fit. Fit again with centred columns of similar spread, "
                "such as scale(x) for x and poly(x, 3) for its powers"
            )
        return fit

    def _exog(self) -> "pd.DataFrame":
        import pandas as pd

        model, intercept = self.model, self.model.problem.triangle.intercept
        X = np.column_stack([np.ones((len(self.X), int(intercept))), self.X])
        estimated = ~np.isnan(model.solution.coefficients())
        if not estimated.any():
            raise ValueError("statsmodels cannot hold a model that has no coefficient")
        return pd.DataFrame(X, self._labels(), coefficient_names(model)).loc[:, estimated]

    def _is_same(self, fit: Any, rows: Ints) -> bool:
        """Robust errors come from two inverses, each of which must give the true leverages."""
        X, leverage = fit.model.wexog, self._leverage()[0][rows]
        inverses = fit.model.pinv_wexog.T, X @ np.asarray(fit.normalized_cov_params)
        misses = [np.abs(np.einsum("ij,ij->i", X, each) - leverage).sum() for each in inverses]
        residuals = (self.residuals * np.sqrt(self.weights))[rows]
        apart = np.linalg.norm(np.asarray(fit.wresid) - residuals)
        return bool(
            fit.df_resid == self.model.df_resid
            and max(misses) <= _SAME_FIT * leverage.sum()
            and (self.model.exact or apart <= _SAME_FIT * math.sqrt(self.model.rss))
        )

    def _labels(self) -> Any:
        """The rows' labels in the data, or else their positions."""
        rows, index = self.seen.rows, self.seen.index
        if index is None:
            return np.arange(len(self.X)) if rows is None else rows
        return index if rows is None else index[rows]
