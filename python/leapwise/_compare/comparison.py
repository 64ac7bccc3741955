"""The result of `compare`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from leapwise import _plots
from leapwise._display import Description, Grid
from leapwise._studies import StudyResult
from leapwise._support import Floats

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(StudyResult):
    """The test errors of several methods on the same splits.

    Attributes
    ----------
    methods : tuple of str
    splits : sequence of (train, test)
        The row positions of each split.
    unproved : numpy.ndarray
        The splits in which `time_limit` or `gap` left an exact search unproved.

    Examples
    --------
    >>> import leapwise as lw
    >>> homes = lw.load_example()
    >>> formula = "Sale_Price ~ Gr_Liv_Area + Year_Built + Year_Sold"
    >>> found = lw.compare(formula, homes, methods=["ols", "stepwise"], repeats=3)
    >>> found.errors.shape, found.table.columns.tolist()
    ((3, 2), ['mse', 'variance', 'difference', 'se'])
    """

    methods: tuple[str, ...]
    _errors: Floats
    _se: Floats
    _models: tuple[Any, ...]
    _scale: str | None = None

    @property
    def errors(self) -> "pd.DataFrame":
        """Splits by methods: the weighted mean squared error on the test rows."""
        return self._errors_frame(self._errors, "split", "method", self.methods)

    @property
    def table(self) -> "pd.DataFrame":
        """By method: the mean `mse`, its `variance` over the splits, and a paired `difference`.

        The difference is from the best method. Its `se` allows for the overlap of the splits, or
        with one split comes from the test rows' losses.
        """
        import pandas as pd

        return pd.DataFrame(self._columns(), pd.Index(self.methods, name="method"), copy=True)

    @property
    def best(self) -> str:
        """The method of least mean error."""
        return self.methods[int(self._errors.mean(axis=0).argmin())]

    @property
    def models(self) -> dict[str, Any]:
        """Each method as fitted on the first split: a `Model`, a `ShrunkModel` or a regressor."""
        return dict(zip(self.methods, self._models, strict=False))

    def plot(self, *, ax: Any = None) -> Any:
        """Plot each method's errors, and return the axes."""
        return _plots.comparison(list(self.methods), self._errors, ax)

    def _columns(self) -> dict[str, Floats]:
        errors, mse = self._errors, self._errors.mean(axis=0)
        variance = errors.var(axis=0, ddof=1) if len(errors) > 1 else np.full(len(mse), np.nan)
        return {"mse": mse, "variance": variance, "difference": mse - mse.min(), "se": self._se}

    def _describe(self) -> Description:
        columns = self._columns()
        order = columns["mse"].argsort(kind="stable").tolist()
        names = {"method": [self.methods[i] for i in order]}
        basis = "allows for the overlap of the splits"
        if len(self.splits.plan) == 1:
            basis = "is from the losses of the test rows"
        note = (
            f"Each difference is from {self.best}, on the same splits, and its se {basis}. "
            "One of under about 2 se may be chance."
        )
        table = Grid.of(names | {name: values[order] for name, values in columns.items()})
        return self._description(
            "Comparison of methods", [table], [*self._scale_notes(self._scale), note]
        )
