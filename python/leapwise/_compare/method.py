"""What every method of `compare` does: fit a training set, and predict other rows."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from leapwise._studies import TrainingSet
from leapwise._support import Floats, Ints


class Fitted(NamedTuple):
    model: Any
    predict: Callable[[Ints], Floats]  # of the design's rows
    proved: bool = True


class Method(ABC):
    """A way to fit a training set, which sees no other rows."""

    @abstractmethod
    def __call__(self, training: TrainingSet) -> Fitted: ...


def filled_rows(training: TrainingSet, rows: Ints) -> Floats:
    """These rows for a fit other than least squares, filled in by the rule for absent levels."""
    core, X = training.sample.core, training.sample.rows.X[rows].astype(np.float64, copy=False)
    return core.with_mean_dummies(X, rows, training.rows) if core.cells.size else X
