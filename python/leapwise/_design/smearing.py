"""Duan's (1983) smearing: the mean of a response, from a fit to its logarithm or its power.

That mean is the weighted mean, over the residuals e, of the back-transform of `fit + e`. A few
values with the same mean for every `fit` stand in for the residuals, so that no rows are kept.
"""

from dataclasses import dataclass, replace
from types import NoneType
from typing import Any, NamedTuple, Self

import numpy as np

from leapwise._formula import BackTransform
from leapwise._support import Floats, Ints
from leapwise._tables import take

# Where no few values are exact, the sorted residuals are cut into so many runs, and each run has so
# many values. More would be closer where `fit + e` comes near 0, and would slow each prediction.
_RUNS, _NODES_PER_RUN = 8, 8
_MOST_EXACT = 16  # the highest degree of a polynomial that gets values of its own
# Residuals that are within this share of their range of some values have no others.
_SETTLED = 1e-12
_GRID = 4096  # points to interpolate between
_CELLS_AT_ONCE = 1 << 20  # of residuals. More would save calls, and cost memory.


class Smearing(NamedTuple):
    """The values that stand in for the residuals. Each array has a row for each model."""

    nodes: Floats
    shares: Floats

    @classmethod
    def of(cls, back: BackTransform, residuals: Floats, weight: Floats | None) -> Self:
        """From the residuals, as models by rows."""
        models, n = residuals.shape
        if back.curve == "line":
            return cls(np.zeros((models, 1)), np.ones((models, 1)))
        shares = np.full(n, 1 / n) if weight is None else weight / weight.sum()
        if back.curve == "log":  # the mean of exp(fit + e) is exp(fit) times that of exp(e)
            logs = residuals / back.outer.slope
            top = logs.max(axis=1, keepdims=True)
            node = top + np.log(np.exp(logs - top) @ shares)[:, None]
            return cls(node * back.outer.slope, np.ones_like(node))
        if back.degree and back.degree <= _MOST_EXACT:
            return cls(*_gauss_rule(residuals, shares, back.degree // 2 + 1))
        nodes, shares = _by_runs(residuals, shares)
        if back.power < 0:  # the extremes have no share, but show where the mean is infinite
            ends = residuals.min(axis=1), residuals.max(axis=1)
            return cls(np.column_stack([nodes, *ends]), np.pad(shares, ((0, 0), (0, 2))))
        return cls(nodes, shares)

    def mean(self, back: BackTransform, fit: Floats) -> Floats:
        """For fits as models by rows. It is NaN where a negative power gives no finite mean."""
        if self.nodes.shape[1] == 1:
            return back.inverse(fit + self.nodes)
        total = np.zeros(fit.shape)
        with np.errstate(invalid="ignore"):
            for node, share in zip(self.nodes.T, self.shares.T, strict=True):
                total += share[:, None] * back.inverse(fit + node[:, None], extended=True)
        return total

    def near_mean(self, back: BackTransform, fit: Floats) -> Floats:
        """The same to about six digits, by interpolation where that is much quicker."""
        is_quick = self.nodes.shape[1] < _RUNS * _NODES_PER_RUN
        if is_quick or fit.shape[1] <= _GRID or back.power < 0:
            return self.mean(back, fit)
        grid = np.linspace(fit.min(axis=1), fit.max(axis=1), _GRID, axis=1)
        return np.array(list(map(np.interp, fit, grid, self.mean(back, grid))))


def _by_runs(values: Floats, shares: Floats) -> tuple[Floats, Floats]:
    """A Gauss rule for each run of each row of `values`, which also suits a curve with a kink."""
    (models, n), order = values.shape, values.argsort(axis=1)
    spare = (0, 0), (0, -n % _RUNS)  # copies of the greatest, with no share, fill the last runs
    runs = np.pad(np.take_along_axis(values, order, 1), spare, "edge").reshape(models * _RUNS, -1)
    nodes, own = _gauss_rule(runs, np.pad(shares[order], spare).reshape(runs.shape), _NODES_PER_RUN)
    return nodes.reshape(models, -1), own.reshape(models, -1)


def _gauss_rule(values: Floats, shares: Floats, count: int) -> tuple[Floats, Floats]:
    """For each row of `values`, so many nodes and shares with its first `2 count - 1` moments.

    Lanczos' recurrence gives the tridiagonal matrix whose eigenvalues are the nodes, as in Golub
    and Welsch (1969).
    """
    low, total = values.min(axis=1, keepdims=True), shares.sum(axis=-1, keepdims=True)
    unit = values.max(axis=1, keepdims=True) - low
    scaled = (values - low) / np.where(unit > 0, unit, 1)
    now = np.broadcast_to(np.sqrt(shares / np.where(total > 0, total, 1)), values.shape)
    matrix = np.zeros((len(values), count, count))
    before, length = np.zeros_like(now), np.zeros((len(values), 1))
    for k in range(count):
        after = scaled * now - length * before
        matrix[:, k, k] = centre = np.einsum("ij,ij->i", after, now)
        after -= centre[:, None] * now
        length = np.linalg.norm(after, axis=1, keepdims=True)
        length[length < _SETTLED] = 0
        before, now = now, after / np.where(length > 0, length, np.inf)
        matrix[:, k + 1 : k + 2, k] = length
    nodes, vectors = np.linalg.eigh(matrix)
    return low + nodes * unit, total * vectors[:, 0] ** 2


@dataclass(frozen=True, eq=False)
class FitRows:
    """The rows of a design, from which any of its models gets its residuals.

    They are never pickled: None takes their place.
    """

    back: BackTransform
    X: Floats
    y: Floats  # less any offset
    weight: Floats | None  # times frequency
    rows: Ints | None = None  # those of a training set, which may repeat

    def __reduce__(self) -> tuple[Any, ...]:
        return NoneType, ()

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self

    def only(self, rows: Ints) -> Self:
        return replace(self, rows=rows)

    def smearing(self, columns: Ints, slopes: Floats, intercepts: Floats) -> Smearing:
        """That of some models, whose slopes are given as models by these columns of X."""
        X = self.X[:, columns] if self.rows is None else self.X[np.ix_(self.rows, columns)]
        y, weight = take(self.y, self.rows), take(self.weight, self.rows)
        step, parts = _CELLS_AT_ONCE // len(y) + 1, []
        for first in range(0, len(slopes), step):
            fit = slopes[first : first + step] @ X.T + intercepts[first : first + step, None]
            parts.append(Smearing.of(self.back, y - fit, weight))
        return Smearing(*map(np.concatenate, zip(*parts, strict=True)))
