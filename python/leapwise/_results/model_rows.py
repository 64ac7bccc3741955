"""The methods of a fitted model that read its rows again."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, cast

from leapwise._problem import Problem
from leapwise._results.model_plots import plot_model
from leapwise._results.residuals import Residuals

if TYPE_CHECKING:
    import pandas as pd

    from leapwise._results.model import Model


class ModelRows(ABC):
    """The part of `Model` that is computed from its residuals."""

    problem: Problem

    @abstractmethod
    def _residuals(
        self, data: Any, y: Any, weights: Any, frequencies: Any, trials: Any, any_rows: bool = False
    ) -> Residuals: ...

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
        row left out of sigma) and `cooks_distance`. A row that is fitted exactly whatever its
        response has a leverage of exactly 1, and NaN for the last three. With a ridge there is no
        `studentized`. With a family, `residual` is the deviance residual, and `link` and `pearson`
        are added.

        Parameters
        ----------
        data, y
            The rows of the fit: a frame after a formula, and otherwise X and the response.
        weights, frequencies, trials : array, optional
            Those of the fit, where they were arrays.

        Returns
        -------
        pandas.DataFrame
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
        """The leave-one-out sum of squares, `Σ w (e / (1 - h))²`; infinite if some h is 1.

        Parameters
        ----------
        data, y
            The rows of the fit: a frame after a formula, and otherwise X and the response.
        weights, frequencies, trials : array, optional
            Those of the fit, where they were arrays.

        Returns
        -------
        float
        """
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
        """The same fit as statsmodels' `OLS` or `WLS` results, for its other tests.

        Aliased columns are left out, an offset is taken off the response, and rows are repeated
        by their frequencies. With a family, the results are those of its `GLM`.

        Parameters
        ----------
        data, y
            The rows of the fit: a frame after a formula, and otherwise X and the response.
        weights, frequencies, trials : array, optional
            Those of the fit, where they were arrays.

        Returns
        -------
        statsmodels results
        """
        return self._residuals(data, y, weights, frequencies, trials).to_statsmodels()

    def plot(
        self,
        data: Any = None,
        y: Any = None,
        *,
        kind: str | None = None,
        ax: Any = None,
        weights: Any = None,
        frequencies: Any = None,
        trials: Any = None,
    ) -> Any:
        """Plot the residuals, the coefficients or the predictions with matplotlib.

        Parameters
        ----------
        data, y, weights, frequencies, trials
            The rows of the fit. With them the default is four plots of the residuals, which name
            the most extreme rows. Without them it is `"coefs"`.
        kind : str, optional
            `"residuals"`, `"qq"`, `"scale"` or `"leverage"` is one of those four. `"predicted"`
            is the response against each row's prediction from the other rows. `"coefs"`, the
            slopes with their intervals, and `"correlations"` need no rows. A family adds
            `"calibration"`, and a binomial one `"roc"`, which also take other rows, such as a
            test set. The kind may come first, as in `plot("coefs")`.
        ax : matplotlib Axes, optional

        Returns
        -------
        matplotlib Axes
            An array of them for several panels.
        """
        return plot_model(cast("Model", self), data, y, kind, ax, (weights, frequencies, trials))
