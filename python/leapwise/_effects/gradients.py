"""Conjugate gradients for many right-hand sides at once, which SciPy takes only one by one.

A product with a sparse matrix costs little more for thirty columns than for one.
"""

from collections.abc import Callable

import numpy as np

from leapwise._support import Floats

Operator = Callable[[Floats], Floats]


class ConjugateGradients:
    """Solves `times(solution) = right`, for a positive semidefinite operator.

    A column is done once the root sum of its squared residuals, each times its `importance`, is
    within its `tolerance`. `check` is called at each step, and may raise to stop.
    """

    def __init__(
        self,
        times: Operator,
        right: Floats,
        importance: Floats,
        tolerance: Floats,
        check: Callable[[], None],
    ) -> None:
        self.solution, self._times, self._check = np.zeros_like(right), times, check
        self._importance, self._limits = importance, np.square(tolerance)
        self._columns, self._residual = np.arange(right.shape[1]), right.copy()

    def run(self, precondition: Operator, steps: int) -> bool:
        """Goes on from the solution so far, and says whether every column is done."""
        direction, before = np.zeros_like(self._residual), np.ones(len(self._columns))
        for _ in range(steps):
            going = self._importance @ np.square(self._residual) > self._limits[self._columns]
            if not going.any():
                return True
            if not going.all():
                self._columns, self._residual = self._columns[going], self._residual[:, going]
                direction, before = direction[:, going], before[going]
            self._check()
            guess = precondition(self._residual)
            squares = np.einsum("ij,ij->j", guess, self._residual)
            direction = guess + direction * (squares / before)
            product = self._times(direction)
            length = squares / np.einsum("ij,ij->j", direction, product)
            self.solution[:, self._columns] += direction * length
            self._residual -= product * length
            before = squares
        return False
