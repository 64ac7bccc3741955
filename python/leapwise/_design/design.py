"""The rows as numbers."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from leapwise._design.coding import Coding
from leapwise._design.terms import Terms
from leapwise._support import Floats, Ints
from leapwise._tables import Matrix, Weighting, gaps_of, keep_rows, not_finite, refuse_infinite


class Factor(NamedTuple):
    name: str
    codes: Ints  # the level of each row of X


@dataclass(frozen=True, eq=False)
class Design:
    """An array of numbers passes through with no copy, and is not yet known to be finite."""

    X: Matrix  # kept rows by candidate columns
    y: Floats  # less any offset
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
    learns: bool = False  # some transform learnt from the rows
    # For each column of [X y], the machine epsilon of the coarsest float that it was made from.
    epsilon: Floats | None = None  # None if none is coarser than float64

    @property
    def intercept(self) -> bool:
        return self.coding.intercept

    def refuse_not_finite(self) -> None:
        """Raise the error that names every column with missing or infinite values, if any has."""
        columns = [(self.coding.response, self.y), *not_finite(self.X, self.terms.columns)]
        counting = Weighting(self.weights, self.frequencies).counting(len(self.y))
        keep_rows(gaps_of(columns), counting, drop=False)
        refuse_infinite((name, values[counting]) for name, values in columns)
