"""Reads the coefficients that the core keeps of each split's models."""

from typing import NamedTuple

import numpy as np

from leapwise._core.resample import SplitFits
from leapwise._support import Floats, Ints


class SparseSlopes(NamedTuple):
    """Those of several models, end to end. A slope that is not here is 0."""

    counts: Ints  # by model
    columns: Ints
    values: Floats

    @classmethod
    def of(cls, fits: SplitFits, splits: Ints | int, models: Ints) -> "SparseSlopes":
        """Of the pairs of a split and one of its models."""
        first, counts = fits.first[splits, models], fits.count[splits, models].astype(np.int64)
        at = np.arange(counts.sum()) + np.repeat(first - (counts.cumsum() - counts), counts)
        return cls(counts, fits.columns[at].astype(np.int64), fits.slopes[at])

    def dense(self, columns: Ints) -> Floats:
        """Models by these columns, which ascend."""
        table, wanted = np.zeros((len(self.counts), len(columns))), np.isin(self.columns, columns)
        models = np.repeat(np.arange(len(self.counts)), self.counts)
        table[models[wanted], columns.searchsorted(self.columns[wanted])] = self.values[wanted]
        return table


def predicted(
    fits: SplitFits, split: int, models: Ints, X: Floats, rows: Ints, held: Ints | None = None
) -> Floats:
    """These models of one split, by these rows of X, without any offset.

    X has the design's columns, or only those that `held` lists.
    """
    slopes = SparseSlopes.of(fits, split, models)
    used = np.unique(slopes.columns)
    at = used if held is None else held.searchsorted(used)
    if 2 * len(rows) > len(X):  # whole columns are much quicker to copy than scattered values
        values = (slopes.dense(used) @ X[:, at].T).take(rows, axis=1)
    else:
        values = slopes.dense(used) @ X[np.ix_(rows, at)].T
    return np.asarray(values + fits.intercepts[split, models, None])
