"""The errors of a split's models, from their predictions of its rows.

The core scores the formula's left side. A scoring function, or the response's own scale, needs this
second pass.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from leapwise._core.resample import SplitFits
from leapwise._design import Smearing
from leapwise._formula import BackTransform
from leapwise._results import no_finite_mean
from leapwise._studies.fits import predicted
from leapwise._studies.sample import Sample
from leapwise._studies.scoring import SQUARED, Scoring
from leapwise._support import Floats, Ints, advice
from leapwise._tables import take

_CELLS_AT_ONCE = 1 << 20  # of the training rows' fits. More would save calls, and cost memory.


class SplitErrors(NamedTuple):
    """One split of a sample, with the slopes of its models."""

    sample: Sample
    fits: SplitFits
    split: int  # its place in `fits`
    train: Ints
    test: Ints

    def of(self, models: Ints, scoring: Scoring, back: BackTransform | None) -> Floats:
        """By model, the error and its standard error. With `back`, the test and training mse too.

        Each model smears by its own training residuals alone.
        """
        if back is None:
            return np.stack(self._scored(scoring, self.test, *self._left_side(models, self.test)))
        parts = [self._on_response(some, scoring, back) for some in self._chunks(models)]
        return np.concatenate(parts, axis=1)

    def _chunks(self, models: Ints) -> Iterator[Ints]:
        step = _CELLS_AT_ONCE // (len(self.train) + len(self.test)) + 1
        return (models[first : first + step] for first in range(0, len(models), step))

    def _on_response(self, models: Ints, scoring: Scoring, back: BackTransform) -> Floats:
        train, test, weight = self.train, self.test, self.sample.weight(self.train)
        left, fit = self._left_side(models, train)
        smearing = Smearing.of(back, left - fit, weight)
        train_misses = smearing.near_mean(back, fit) - back.inverse(left)
        train_mse = np.square(train_misses, out=train_misses) @ (weight / weight.sum())

        left, fit = self._left_side(models, test)
        y, means = back.inverse(left), smearing.near_mean(back, fit)
        if lost := int(np.isnan(means).any(axis=0).sum()):
            raise ValueError(
                f"in some split, {no_finite_mean(back, lost)}: use a logarithm, or leave out "
                + advice("{scale}", scale="response")
            )
        loss, se = self._scored(scoring, test, y, means)
        return np.stack([loss, se, self._scored(SQUARED, test, y, means)[0], train_mse])

    def _left_side(self, models: Ints, rows: Ints) -> tuple[Floats, Floats]:
        """As observed, and as each model fits it."""
        y, offset = self.sample.rows.y[rows], take(self.sample.offset, rows)
        fit = predicted(self.fits, self.split, models, self.sample.rows.X, rows)
        return (y, fit) if offset is None else (y + offset, fit + offset)

    def _scored(self, by: Scoring, rows: Ints, y: Floats, fit: Floats) -> tuple[Floats, Floats]:
        given = self.sample.rows
        return by.of_rows(y, fit, take(given.weights, rows), take(given.frequencies, rows))
