"""The middle of a sandwich covariance, summed over blocks of rows that come in order.

A block of scores has a row for each coefficient and a column for each row of the data.
"""

from abc import ABC, abstractmethod

import numpy as np

from leapwise._results.inference.clusters import Clusters
from leapwise._support import Floats


class Meat(ABC):
    @abstractmethod
    def add(self, rows: slice, scores: Floats) -> None: ...

    @abstractmethod
    def total(self) -> Floats: ...


class IndependentRows(Meat):
    """`Σ s s'` over the rows."""

    def __init__(self, width: int) -> None:
        self._sum = np.zeros((width, width))

    def add(self, rows: slice, scores: Floats) -> None:
        self._sum += scores @ scores.T

    def total(self) -> Floats:
        return self._sum


class IndependentClusters(Meat):
    """The same over the clusters' sums of scores."""

    def __init__(self, width: int, clusters: Clusters) -> None:
        self._codes, self._sums = clusters.codes, np.zeros((width, clusters.number))

    def add(self, rows: slice, scores: Floats) -> None:
        codes = self._codes[rows]
        for sums, own in zip(self._sums, scores, strict=True):
            np.add.at(sums, codes, own)

    def total(self) -> Floats:
        return self._sums @ self._sums.T


class NeweyWest(Meat):
    """Rows j apart count `1 - j / (lags + 1)`.

    That is the share of the windows of `lags + 1` rows around one that also hold the other. So the
    meat is the sum of squares of the windows' sums, which costs the same for any number of lags.
    """

    def __init__(self, width: int, lags: int) -> None:
        self._windows = IndependentRows(width)
        self._running = np.zeros((width, lags + 1))  # the sums up to each of the latest rows

    def add(self, rows: slice, scores: Floats) -> None:
        span = self._running.shape[1]
        running = np.concatenate([self._running, scores], axis=1)
        np.cumsum(running[:, span - 1 :], axis=1, out=running[:, span - 1 :])
        self._windows.add(rows, running[:, span:] - running[:, :-span])
        self._running = running[:, -span:]

    def total(self) -> Floats:
        past_the_end = self._running[:, -1:] - self._running[:, :-1]
        both = self._windows.total() + past_the_end @ past_the_end.T
        return np.asarray(both / self._running.shape[1])
