"""Tells whether rows that are given again are those of a study, in the same order.

Splits are positions. On shuffled rows they would have a model predict rows that it was fitted on.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np

from leapwise._design import Coding, Design
from leapwise._support import Floats, Ints

# About so many values are read, in rows spread evenly over the table. More would notice a smaller
# change of order, and slow a short study.
_CELLS, _FEWEST_ROWS = 1 << 13, 16
_MOST_TERMS = 20  # that are coded again
_ROUNDING = 1e-6  # of a sum, which allows for rows that were written as text and read back


class RowOrder(NamedTuple):
    rows: Ints  # among those given
    sums: Floats  # of each column of the design in those rows, with a different factor for each

    @classmethod
    def of(cls, design: Design, used: Ints) -> Self:
        """From these rows of the design."""
        wanted = max(_CELLS // max(design.X.shape[1], 1), _FEWEST_ROWS)
        rows = used[:: max(len(used) // wanted, 1)]
        with np.errstate(all="ignore"):  # values that are not finite are refused later
            sums = _factors(len(rows)) @ design.X[rows]
        return cls(rows if design.rows is None else design.rows[rows], sums)

    def require(self, data: Any, coding: Coding, terms: Sequence[int]) -> None:
        """`coding` is the design's, and the data must have the columns of these terms."""
        terms, plain = terms[:_MOST_TERMS], replace(coding, absorbed=None)
        X, factors = plain.columns(data, terms, self.rows, "nan")[0], _factors(len(self.rows))
        misses = np.abs(factors @ X - self.sums[coding.columns_of(terms)])
        if not (misses <= _ROUNDING * np.abs(X).sum(axis=0)).all():
            raise ValueError(
                "data must be the rows that were validated, in the same order, since the splits "
                "are their positions; to predict other rows, use .model.predict"
            )


def _factors(count: int) -> Floats:
    return np.cos(np.arange(count, dtype=np.float64))
