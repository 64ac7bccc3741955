"""Duan's (1983) smearing: the mean of a response, from a fit to its logarithm or its power.

That mean is the weighted mean, over the residuals e, of the back-transform of `fit + e`. A few
values with the same mean for every `fit` stand in for the residuals, so that no rows are kept.
"""

from dataclasses import dataclass, replace
from types import NoneType
from typing import Any, NamedTuple, Self

import numpy as np

from leapwise._design.gauss_rules import gauss_rule, rule_by_runs
from leapwise._formula import BackTransform
from leapwise._support import Floats, Ints
from leapwise._tables import take

_MOST_EXACT = 16  # the highest degree of a polynomial that gets values of its own
# For other powers, the sorted residuals are cut into so many runs. More would be closer where
# `fit + e` comes near 0, and would slow each prediction. The way back from a power above 1 is
# infinitely steep at 0, so it needs more.
_RUNS, _RUNS_IF_STEEP = 8, 32
_GRID = 4096  # points to interpolate between
_SHARP_BEND = 1e-5  # a second difference of this share of the value costs a line its sixth digit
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
        unit = back.outer.slope
        if back.curve == "log":  # the mean of exp(fit + e) is exp(fit) times that of exp(e)
            return cls(unit * _log_mean_exp(residuals / unit, shares), np.ones((models, 1)))
        if back.curve == "arcsinh":  # two values can match the means of exp(e) and of exp(-e)
            up, down = (_log_mean_exp(residuals / each, shares) for each in (unit, -unit))
            reach = np.arccosh(np.exp(np.maximum(up + down, 0) / 2))
            return cls(unit * ((up - down) / 2 + reach * [-1, 1]), np.full((models, 2), 0.5))
        if back.degree and back.degree <= _MOST_EXACT:
            return cls(*gauss_rule(residuals, shares, back.degree // 2 + 1))
        nodes, shares = rule_by_runs(residuals, shares, _RUNS_IF_STEEP if back.power > 1 else _RUNS)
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
        if self.nodes.shape[1] <= _MOST_EXACT or fit.shape[1] <= 2 * _GRID:
            return self.mean(back, fit)
        models = map(Smearing, self.nodes[:, None], self.shares[:, None])
        return np.array([one._interpolated(back, x) for one, x in zip(models, fit, strict=True)])

    def _interpolated(self, back: BackTransform, fit: Floats) -> Floats:
        """For one model. Fits far from the others, or near a pole, are computed one by one."""
        low, high = np.quantile(fit[:: len(fit) // 1000], [0.01, 0.99])
        low, high = max(fit.min(), 2 * low - high), min(fit.max(), 2 * high - low)
        table = self.mean(back, np.linspace(low, high, _GRID)[None])[0]
        if back.power < 0:
            is_sharp = ~(np.abs(np.diff(table, 2)) <= _SHARP_BEND * np.abs(table[1:-1]))
            table[np.pad(is_sharp, 1, "edge")] = np.nan
        within = fit.clip(low, high)
        place = (within - low) * ((_GRID - 1) / ((high - low) or 1))
        cell = place.astype(np.intp)
        means: Floats = table[cell] + (place - cell) * np.diff(table, append=table[-1])[cell]
        if len(rest := np.flatnonzero((within != fit) | np.isnan(means))):
            means[rest] = self.mean(back, fit[None, rest])[0]
        return means


def _log_mean_exp(values: Floats, shares: Floats) -> Floats:
    """Of each row, as a column."""
    top = values.max(axis=1, keepdims=True)
    return np.asarray(top + np.log(np.exp(values - top) @ shares)[:, None])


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
