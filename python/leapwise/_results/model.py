"""One fitted linear model."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from leapwise._results import summary, term_tests
from leapwise._results.display import Description, Displayed
from leapwise._results.estimates import Estimates
from leapwise._results.term_tests import TermNames

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Model(Estimates, Displayed):
    """A least-squares fit."""

    @property
    def coef(self) -> "pd.Series[float]":
        """The coefficients by column, `"Intercept"` first; NaN for an aliased column."""
        import pandas as pd

        return pd.Series(self._coefficients(), self._names(), name="coef")

    def predict(self, new: Any) -> Any:
        X, offset = self.problem.coding.columns(new, self.term_numbers)
        return self._fitted(X) + (0 if offset is None else offset)

    def summary(self) -> summary.Summary:
        return summary.Summary(self)

    def add1(self, terms: TermNames | None = None) -> "pd.DataFrame":
        return term_tests.add1(self, terms)

    def drop1(self, terms: TermNames | None = None) -> "pd.DataFrame":
        return term_tests.drop1(self, terms)

    def _describe(self) -> Description:
        return summary.describe(self)
