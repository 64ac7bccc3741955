"""One fitted linear model."""

import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, overload

from leapwise import _plots
from leapwise._display import Description, Displayed
from leapwise._plots import is_single
from leapwise._results import prediction, saving, term_tests
from leapwise._results.estimates import Estimates
from leapwise._results.residuals import Residuals
from leapwise._results.summary import QUANTILES, Summary, describe
from leapwise._results.term_tests import TermNames
from leapwise._support import Floats, one_of

if TYPE_CHECKING:
    import pandas as pd

Interval = Literal["confidence", "prediction"]


@dataclass(frozen=True, eq=False, repr=False)
class Model(Estimates, Displayed):
    """A least-squares fit, from `ols` or chosen by a search.

    A method that needs the rows of the fit takes them again: `data` alone after a formula,
    `data, y` after `X, y`, and `weights` or `frequencies` too where those were arrays rather than
    the names of columns. Other rows are an error. A saved or pickled model holds no rows, and its
    only candidates are its own terms.

    Attributes
    ----------
    selected : bool
        Whether the terms were chosen by looking at the response.
    proved : bool
        Whether the search proved that this is what was asked for: the best of its size, or the
        best by a criterion.
    """

    @property
    def coef(self) -> "pd.Series[float]":
        """The coefficients by column, `"Intercept"` first; NaN for an aliased column."""
        import pandas as pd

        return pd.Series(self._coefficients(), self._names(), name="coef")

    def conf_int(self, level: float = 0.95) -> "pd.DataFrame":
        """Classical confidence intervals for the coefficients, as columns `lower` and `upper`."""
        import pandas as pd

        coef, reach = self._coefficients(), self._t_quantile(level) * self._std_errors()
        return pd.DataFrame({"lower": coef - reach, "upper": coef + reach}, self._names())

    @overload
    def predict(self, new: Any, interval: None = None) -> Floats: ...
    @overload
    def predict(
        self, new: Any, interval: Interval, level: float = 0.95, weights: Any = None
    ) -> "pd.DataFrame": ...
    def predict(
        self, new: Any, interval: Interval | None = None, level: float = 0.95, weights: Any = None
    ) -> "Floats | pd.DataFrame":
        """Predict the response, on the scale of the formula's left side.

        Parameters
        ----------
        new : frame, dict or array
            Needs only the columns that the model uses, matched by name. An array has all the
            columns of X. A row gets NaN if it has a missing value, or breaks a dependence
            that made a column aliased.
        interval : {"confidence", "prediction"}, optional
            For the mean response, or for one new observation.
        level : float
            The interval's coverage.
        weights : float, array or str, optional
            The weights of the new rows, which a weighted model's prediction interval needs.

        Returns
        -------
        numpy.ndarray or pandas.DataFrame
            One value a row, or with an interval the columns `fit`, `lower` and `upper`.
        """
        return prediction.predict(self, new, interval, level, weights)

    def summary(
        self, data: Any = None, y: Any = None, *, weights: Any = None, frequencies: Any = None
    ) -> Summary:
        """Standard errors, t, p, sigma, R² and F; given the rows, the residuals' quantiles too."""
        if data is None:
            return Summary(self)
        residuals = Residuals(self, data, y, weights, frequencies)
        return Summary(self, residuals.quantiles(list(QUANTILES.values())))

    def diagnostics(
        self, data: Any, y: Any = None, *, weights: Any = None, frequencies: Any = None
    ) -> "pd.DataFrame":
        """A table of the rows of the fit, indexed as `data` is.

        Its columns are `fitted`, `residual`, `leverage`, `standardized`, `studentized` (with the
        row left out of sigma) and `cooks_distance`. The last three are NaN at leverage 1.
        """
        return Residuals(self, data, y, weights, frequencies).table()

    def press(
        self, data: Any, y: Any = None, *, weights: Any = None, frequencies: Any = None
    ) -> float:
        """The leave-one-out sum of squares, `Σ w (e / (1 - h))²`; infinite if some h is 1."""
        return Residuals(self, data, y, weights, frequencies).press()

    def to_statsmodels(
        self, data: Any, y: Any = None, *, weights: Any = None, frequencies: Any = None
    ) -> Any:
        """The same fit as statsmodels' `OLS` or `WLS` results, for robust errors and more tests.

        Aliased columns are left out, an offset is taken off the response, and rows are repeated
        by their frequencies.
        """
        return Residuals(self, data, y, weights, frequencies).to_statsmodels()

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
            model; and the test's `f` and `p_value`.
        """
        return term_tests.add1(self, terms)

    def drop1(self, terms: TermNames | None = None) -> "pd.DataFrame":
        """The effect of dropping each term that the rules let go, with the columns of `add1`."""
        return term_tests.drop1(self, terms)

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
        kind: Literal["residuals", "qq", "scale", "leverage"] | None = None,
        ax: Any = None,
        weights: Any = None,
        frequencies: Any = None,
    ) -> Any:
        """Plot the residuals of the rows of the fit, naming the three most extreme.

        By default all four kinds are drawn and an array of axes is returned. With a `kind` or a
        single `ax`, one is drawn and its axes returned.
        """
        kinds: tuple[str, ...] = _plots.RESIDUAL_KINDS
        if kind is not None or is_single(ax):
            kinds = (one_of("kind", kind or kinds[0], kinds),)
        table = self.diagnostics(data, y, weights=weights, frequencies=frequencies)
        columns = {name: table[name].to_numpy() for name in table.columns}
        return _plots.residuals(columns, table.index.tolist(), kinds, ax)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as JSON, for `load_model`. The file holds no rows."""
        saving.write(self, path)

    def _changed(self, action: str, terms: tuple[TermNames, ...]) -> "Model":
        numbers = term_tests.numbers_of(self.problem.terms, terms)
        return Model(self.problem, tuple(term_tests.changed(self, action, numbers)), selected=True)

    def _describe(self) -> Description:
        return describe(self)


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
    return Model(*saving.read(path))
