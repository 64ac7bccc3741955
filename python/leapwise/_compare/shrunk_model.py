"""The fitted model of ridge, the lasso, PCR or PLS."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from leapwise._design import INTERCEPT, Smearing
from leapwise._display import Description, Displayed, Grid, number
from leapwise._moments import Triangle
from leapwise._problem import Problem
from leapwise._results import (
    Scale,
    Unseen,
    back_transform_for,
    fitted,
    require_smearing,
    rows_used,
    smeared,
)
from leapwise._studies import largest_rows
from leapwise._support import Floats, Frozen

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class ShrunkModel(Frozen, Displayed):
    """A ridge, lasso, PCR or PLS fit from `compare`.

    Attributes
    ----------
    tuning : dict
        Its `alpha` or number of `components`.
    slopes : numpy.ndarray
        One for each candidate column, in the data's units.

    Examples
    --------
    >>> import leapwise as lw
    >>> homes = lw.load_example()
    >>> formula = "Sale_Price ~ Gr_Liv_Area + Year_Built + Year_Sold"
    >>> found = lw.compare(formula, homes, methods={"own": lw.Ridge(alpha=10)}, repeats=2)
    >>> found.models["own"].predict(homes).shape
    (2930,)
    """

    problem: Problem
    method: str
    tuning: dict[str, float]
    slopes: Floats
    smearing: Smearing | None = None  # with a left side such as log(y)

    def __post_init__(self) -> None:
        # Nothing here needs the factor, which for wide data would give back the rows.
        triangle = self.problem.triangle.replace(r=self.problem.triangle.r[:0].copy())
        if (rows := self.problem.fit_rows) is not None:
            slopes, mean = self.slopes[None], triangle.mean
            own = rows.smearing(np.arange(len(self.slopes)), slopes, mean[-1] - slopes @ mean[:-1])
            object.__setattr__(self, "smearing", own)
        object.__setattr__(self, "problem", replace(self.problem, triangle=triangle, fit_rows=None))

    @property
    def coef(self) -> "pd.Series[float]":
        """The coefficients by column, `"Intercept"` first."""
        import pandas as pd

        triangle = self.problem.triangle
        values = dict(zip(self.problem.terms.columns, self.slopes.tolist(), strict=True))
        intercept = {INTERCEPT: triangle.mean[-1] - triangle.mean[:-1] @ self.slopes}
        return pd.Series(intercept | values if triangle.intercept else values, name="coef")

    def predict(self, new: Any, *, scale: Scale | None = None, unseen: Unseen = "error") -> Floats:
        """A prediction for each row of a frame or an array. The keywords are `Model.predict`'s."""
        coding, terms = self.problem.coding, range(len(self.problem.terms.names))
        back = back_transform_for(coding, scale)
        X, offset = coding.columns(new, terms, unseen=unseen)
        values = predictions(self.problem.triangle, self.slopes, X)
        values = values if offset is None else values + offset
        return smeared(back, require_smearing(back, self.smearing), values) if back else values

    def _describe(self) -> Description:
        problem, coef = self.problem, self.coef
        tuning = ", ".join(f"{name} {number(value)}" for name, value in self.tuning.items())
        title = f"{self.method} of {problem.coding.response}: {tuning}, {rows_used(problem)}"
        sizes = np.abs(self.slopes) * problem.triangle.scale[:-1]
        keep = largest_rows(np.append([np.inf] * problem.triangle.intercept, sizes))
        return Description(title, [replace(Grid.of({"": coef.index, "coef": coef}), keep=keep)])


def predictions(triangle: Triangle, slopes: Floats, X: Floats) -> Floats:
    return fitted(triangle, np.arange(len(slopes)), slopes, X)
