"""The covariance of a model's coefficients, and Wald's statistic under it."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from leapwise._results.solution import Solution
from leapwise._support import Floats

# A robust variance below this share of the usual one is rounding, and a test that has such a
# direction is singular. The second is wider, as an eigenvalue collects the rounding of a matrix.
_NO_VARIANCE, _SINGULAR = 1e-13, 1e-11


@dataclass(frozen=True, eq=False)
class Covariance:
    """`root · meat · root'`, for the coefficients that have an estimate, each over its unit.

    `root · root'` is the classical covariance for a dispersion of 1. So the meat is well scaled
    however nearly the columns depend on each other, and a sandwich loses no digits to that. The
    units keep a variance in range wherever its root is.
    """

    root: Floats
    units: Floats
    meat: Floats | float  # a number stands for that multiple of the identity
    usual: float  # the size of the meat's diagonal, beside which a far smaller value is rounding
    df: float  # of the t and F distributions; infinite for the normal and chi-squared

    @cached_property
    def variances(self) -> Floats:
        """In the units, and NaN where the rows give none."""
        plain = np.einsum("ij,ij->i", self.root, self.root)
        if isinstance(self.meat, float):
            return np.asarray(plain * self.meat)
        variances = np.einsum("ij,ij->i", self.root @ self.meat, self.root)
        return np.where(variances >= _NO_VARIANCE * self.usual * plain, variances, np.nan)

    def matrix(self) -> Floats:
        """In the data's units."""
        product = self._times_meat(self.root) @ self.root.T
        return np.asarray((product + product.T) / 2 * np.outer(self.units, self.units))

    def wald(self, combinations: Floats, coef: Floats) -> float:
        """The statistic for the hypothesis that each row of `combinations` gives 0 with `coef`.

        Both are in the units. It is NaN if the combinations' covariance is singular, as with more
        of them than there are clusters.
        """
        if not len(combinations):
            return 0.0
        basis, factor = np.linalg.qr((combinations @ self.root).T)
        if not np.diagonal(factor).all() or not self.usual > 0:
            return math.nan
        whitened = np.linalg.solve(factor.T, combinations @ coef)
        if isinstance(self.meat, float):
            return float(whitened @ whitened) / self.meat
        values, vectors = np.linalg.eigh(basis.T @ self.meat @ basis)
        if values[0] <= _SINGULAR * self.usual:
            return math.nan
        return float(np.sum((whitened @ vectors) ** 2 / values))

    def _times_meat(self, rows: Floats) -> Floats:
        return rows * self.meat if isinstance(self.meat, float) else rows @ self.meat


def coefficient_root(solution: Solution) -> tuple[Floats, Floats]:
    """The root and the units: `whitening`, with the intercept for the level at the means."""
    root, triangle = solution.whitening.copy(), solution.problem.triangle
    if triangle.intercept:
        root[0] -= triangle.mean[solution.kept] @ root[1:]
    units = np.abs(root).max(axis=1, initial=0)
    units[units == 0] = 1
    return root / units[:, None], units


def classical(solution: Solution) -> Covariance:
    dispersion = float(solution.sigma**2)
    return Covariance(*coefficient_root(solution), dispersion, dispersion, solution.test_df)
