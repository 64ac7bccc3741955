"""The averaged coefficients and their covariance: all that predicting needs, and no rows."""

import math
import os
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from leapwise._average.saved import write_average
from leapwise._design import INTERCEPT, Coding, Smearing
from leapwise._display import Description, Displayed, Grid
from leapwise._results import (
    Interval,
    Scale,
    Unseen,
    back_transform_for,
    check_interval,
    fitted_about,
    require_mean_interval,
    require_smearing,
    smeared,
    smeared_interval,
    t_quantile,
    with_interval,
)
from leapwise._studies import largest_rows
from leapwise._support import Floats, Frozen, Ints, read_only

if TYPE_CHECKING:
    import pandas as pd

# Products are held as a full matrix once this share of them is not 0, as that is then quicker.
_DENSE_SHARE = 0.05
_LEAST_HELD = 1e-10  # the mean slope of models with less weight is lost in the rounding of the sums
_LAST_PLACES = 4 * np.finfo(float).eps  # the rounding of a mean product, as a share of it
_CELLS_AT_ONCE = 1 << 18  # more would take more memory, and fewer would take more calls


@dataclass(frozen=True, eq=False, repr=False)
class AveragedModel(Frozen, Displayed):
    """The part of an `Average` that predicts, which is what `save` and `load_average` keep.

    It holds no rows, and only the terms that some model with weight holds.

    Examples
    --------
    >>> import leapwise as lw
    >>> homes = lw.load_example()
    >>> formula = "Sale_Price ~ Gr_Liv_Area + Year_Built + Year_Sold"
    >>> lw.average(formula, homes).averaged.predict(homes.head(2)).round().tolist()
    [183.0, 112.0]
    """

    coding: Coding
    columns: tuple[str, ...]
    claim: str  # how the models were weighed, such as "by bic"
    mean: Floats  # of the columns and then the response
    scale: Floats  # likewise. The rest is of columns that are centred and divided by this.
    scaled_slopes: Floats
    held: Floats  # the share of the weight that holds each column
    # With u the slopes' distance below some fixed point, these are its mean, and the mean of
    # u[i] u[j] for the pairs i ≥ j where that is not 0. With thousands of columns, few are.
    offsets: Floats
    pairs: Ints
    products: Floats
    noise: float  # the mean of the error variance
    weight_sum: float
    df: float  # an interval reaches `reach` times Student's quantile, in standard errors
    reach: float
    smearing: Smearing | None  # of the averaged fit's residuals, with a left side such as log(y)

    def __post_init__(self) -> None:
        for value in vars(self).values():
            if isinstance(value, np.ndarray):
                read_only(value)

    @property
    def table(self) -> "pd.DataFrame":
        """As `Average.table`, for its own columns."""
        import pandas as pd

        return pd.DataFrame(self.figures(0.95), pd.Index(self.names, name="column"))

    @property
    def names(self) -> list[str]:
        """Those of the coefficients: the intercept, if there is one, and then the columns."""
        return [INTERCEPT] * self.coding.intercept + list(self.columns)

    @property
    def term_numbers(self) -> range:
        """Those of its terms in `coding`."""
        return range(int(self.coding.term_of_block.max(initial=-1)) + 1)

    def figures(self, level: float) -> dict[str, Floats]:
        """The columns of `table` as arrays, with intervals of this coverage."""
        units = self.scale[-1] / self.scale[:-1]
        coef, held = self.scaled_slopes * units, self.held
        squares, (rows, columns) = self._squares, self.pairs
        error = np.sqrt(np.maximum(squares - self.offsets**2, 0))[: len(coef)] * units
        if self.coding.intercept:
            origin = self._scaled(np.zeros((1, len(coef))))[0]
            pairs = (origin[rows] * origin[columns] * (2 - (rows == columns))) @ self.products
            spread = max(pairs - (origin @ self.offsets) ** 2, 0) + self._rounding(origin)
            spread += self.noise / self.weight_sum
            coef = np.append(self.mean[-1] - self.mean[:-1] @ coef, coef)
            error, held = np.append(self.scale[-1] * math.sqrt(spread), error), np.append(1, held)
        reach = self._quantile(level) * error
        return {
            "coef": coef,
            "std_err": error,
            "lower": coef - reach,
            "upper": coef + reach,
            "conditional_coef": coef / np.where(held > _LEAST_HELD, held, np.nan),
        }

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
        """The weighted mean of the models' predictions. It takes what `Model.predict` takes.

        An interval allows for the error within each model and for the spread between them.
        """
        check_interval(interval, weights)
        back = back_transform_for(self.coding, scale)
        smearing = back and require_smearing(back, self.smearing)
        if interval is not None:
            require_mean_interval(self.coding, interval)
        X, offset = self.coding.columns(new, self.term_numbers, unseen=unseen)
        slopes = self.scaled_slopes * (self.scale[-1] / self.scale[:-1])
        fit = fitted_about(self.mean[:-1], self.mean[-1], slopes, X)
        if offset is not None:
            fit += offset
        if interval is None and back and smearing:
            return smeared(back, smearing, fit)
        if interval is None:
            return self._on_scale(X, offset, fit, scale)
        variance = self._slope_variance(X) + self.coding.intercept * self.noise / self.weight_sum
        reach = self._quantile(level) * self.scale[-1]
        table = with_interval(self.coding, new, fit, interval, weights, variance, self.noise, reach)
        if back and smearing:
            return smeared_interval(back, smearing, table, interval)
        table = self._interval_on_scale(X, table, scale)
        table["fit"] = self._on_scale(X, offset, fit, scale)
        return table

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write it as JSON, for `load_average`."""
        write_average(self, path)

    def _scaled(self, X: Floats) -> Floats:
        """The rows as they multiply u."""
        return (X - self.mean[:-1]) / self.scale[:-1]

    def _on_scale(
        self, X: Floats, offset: Floats | None, link: Floats, scale: str | None
    ) -> Floats:
        return link

    def _interval_on_scale(
        self, X: Floats, table: "pd.DataFrame", scale: str | None
    ) -> "pd.DataFrame":
        return table

    def _quantile(self, level: float) -> float:
        return self.reach * t_quantile(self.df, level)

    @cached_property
    def _squares(self) -> Floats:
        squares, (rows, columns) = np.zeros(len(self.offsets)), self.pairs
        squares[rows[rows == columns]] = self.products[rows == columns]
        return np.maximum(squares, 0)

    def _rounding(self, x: Floats) -> Any:
        """What the variance of x'u may have lost, where near twins make its parts cancel.

        It is added to that variance, so that an interval is never too short.
        """
        return _LAST_PLACES * (np.abs(x) @ np.sqrt(self._squares)) ** 2

    @cached_property
    def _upper_products(self) -> Any:
        """A matrix M with x'M x the mean of (x'u)²."""
        from scipy.sparse import csr_array

        (rows, columns), count = self.pairs, len(self.offsets)
        values = self.products * (2 - (rows == columns))
        matrix = csr_array((values, (columns, rows)), shape=(count, count))
        return matrix.toarray() if len(values) >= _DENSE_SHARE * count**2 else matrix

    def _slope_variance(self, X: Floats) -> Floats:
        variance, step = np.empty(len(X)), _CELLS_AT_ONCE // max(X.shape[1], 1) + 1
        for first in range(0, len(X), step):
            rows = slice(first, first + step)
            variance[rows] = self._variance_of(self._scaled(X[rows]))
        return variance

    def _variance_of(self, x: Floats) -> Floats:
        """That of x'u, for each row of x."""
        squares = np.einsum("ij,ij->i", x @ self._upper_products, x)
        return np.asarray(np.maximum(squares - (x @ self.offsets) ** 2, 0) + self._rounding(x))

    def _reach_of(self, contrasts: Floats, level: float) -> Floats:
        """Half the width of the interval for each row's combination of the slopes."""
        x = np.zeros((len(contrasts), len(self.offsets)))
        x[:, : len(self.columns)] = contrasts / self.scale[:-1]
        return np.asarray(self._quantile(level) * self.scale[-1] * np.sqrt(self._variance_of(x)))

    def _describe(self) -> Description:
        title = f"Averaged model for {self.coding.response}, {self.claim}"
        keep = largest_rows(np.append([np.inf] * self.coding.intercept, abs(self.scaled_slopes)))
        table = Grid.of({"column": self.names, **self.figures(0.95)})
        return Description(title, [replace(table, keep=keep)])
