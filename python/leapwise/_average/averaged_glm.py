"""The averaged model of a yes/no or count response."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from leapwise._average.averaged_model import AveragedModel
from leapwise._average.mixture import Mixture
from leapwise._results import on_scale
from leapwise._support import Bools, Floats

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class AveragedGlm(AveragedModel):
    """Its coefficients are those of the linear predictor.

    The vector u of `AveragedModel` has one more entry: the predictor at the columns' means.

    A slope that has no finite estimate in some model counts there as 0.
    """

    # In the order of `names`: whether such models have too much weight for an average to be given.
    separated: Bools
    mixture: Mixture

    def figures(self, level: float) -> dict[str, Floats]:
        figures = super().figures(level)
        return {name: np.where(self.separated, np.nan, values) for name, values in figures.items()}

    def _scaled(self, X: Floats) -> Floats:
        return np.column_stack([super()._scaled(X), np.ones(len(X))])

    def _on_scale(
        self, X: Floats, offset: Floats | None, link: Floats, scale: str | None
    ) -> Floats:
        """The mean of the models' probabilities is not the probability at their mean link."""
        centred, to_scale = X - self.mean[:-1], on_scale(self.coding, scale)
        if to_scale is not None:
            return self.mixture.mean(centred, offset, to_scale)
        if (rows := self._is_separated(X)).any():
            own = None if offset is None else offset[rows]
            link[rows] = self.mixture.mean(centred[rows], own, np.asarray)
        return link

    def _interval_on_scale(
        self, X: Floats, table: "pd.DataFrame", scale: str | None
    ) -> "pd.DataFrame":
        table.loc[self._is_separated(X), ["lower", "upper"]] = np.nan
        to_scale = on_scale(self.coding, scale)
        return table if to_scale is None else table.transform(to_scale)

    def _is_separated(self, X: Floats) -> Bools:
        """The rows whose linear predictor takes a coefficient that has no average."""
        first = int(self.coding.intercept)
        is_touched = (X[:, self.separated[first:]] != 0).any(axis=1)
        return np.asarray(is_touched | self.separated[:first].any())
