"""The rows as numbers, with the terms that their columns belong to."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from leapwise._core import Terms
from leapwise._design.coding import Coding
from leapwise._design.rows import Weighting, keep_rows, not_finite
from leapwise._design.smearing import FitRows
from leapwise._effects import RowLevels
from leapwise._support import Bools, Floats, Ints
from leapwise._tables import Matrix, product_of, refuse_infinite


class Factor(NamedTuple):
    name: str
    codes: Ints  # the level of each row of X


# Nothing changes a design, but freezing it would add a microsecond to every call.
@dataclass(eq=False, slots=True)
class Design:
    """An array of numbers passes through with no copy, and is not yet known to be finite."""

    X: Matrix  # kept rows by candidate columns
    y: Floats  # less any offset, unless there is a family
    weights: Floats | None  # rows of zero weight may remain
    frequencies: Floats | None
    terms: Terms
    coding: Coding
    n_given: int
    index: Any  # the pandas index of the rows as given, or None
    rows: Ints | None  # positions of the kept rows among those given; None if all are kept
    dropped: dict[str, int]  # the rows that each incomplete column cost
    n_dropped: int  # incomplete rows in all
    factors: tuple[Factor, ...] = ()
    learns: bool = False  # some transform learnt from the rows, or a factor counted its levels
    # For each column of [X y], the machine epsilon of the coarsest float that it was made from.
    epsilon: Floats | None = None  # None if none is coarser than float64
    trials: Floats | None = None
    offset: Floats | None = None  # only with a family
    borrowed: bool = False  # X may be the caller's own array, or a view of it
    levels: RowLevels | None = None  # of fixed effects that are still to be taken off X and y

    @property
    def intercept(self) -> bool:
        return self.coding.intercept

    @property
    def counting(self) -> Bools:
        """False for the rows that a weight or frequency of zero deletes."""
        return Weighting(self.weights, self.frequencies).counting(len(self.y))

    def fit_rows(self) -> FitRows | None:
        """The rows, where predictions on the response's own scale will need their residuals."""
        back = self.coding.back_transform
        if back is None or back.curve == "line":
            return None
        weight = product_of(self.weights, self.frequencies)
        X = self.X if self.X.flags.owndata else self.X.copy()  # never a view of the caller's frame
        return FitRows(back, X, self.y, np.array(weight) if weight is not None else None)

    def refuse_not_finite(self) -> None:
        """Raise the error that names every column with missing or infinite values, if any has."""
        columns = [(self.coding.response, self.y), *not_finite(self.X, self.terms.columns)]
        keep_rows(columns, counting := self.counting, drop=False)
        refuse_infinite((name, values[counting]) for name, values in columns)
