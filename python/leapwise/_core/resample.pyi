from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from leapwise._core import Runtime
from leapwise._moments import Triangle
from leapwise._studies import Batch, BatchSearch, Sample
from leapwise._support import Floats, Ints

class Scheme:
    folds: ClassVar[Scheme]
    holdout: ClassVar[Scheme]
    bootstrap: ClassVar[Scheme]

def draw(
    scheme: Scheme, count: int, units: int, seed: int, first: int, rounds: int, /
) -> NDArray[np.int32]:
    """Rounds by units. `count` is the number of folds or of test units."""

def run(
    sample: Sample,
    request: BatchSearch,
    batch: Batch,
    codes: NDArray[np.int32],
    folds: Sequence[int],
    runtime: Runtime,
    /,
) -> tuple[Any, ...]:
    """The fields of the core's BatchScores, with flat tables."""

def triangle(sample: Sample, rows: Ints, runtime: Runtime, /) -> Triangle:
    """The Triangle of these rows, which may repeat."""

def fold_triangles(
    sample: Sample, codes: NDArray[np.int32], folds: int, runtime: Runtime, /
) -> list[Triangle]:
    """The fields of a Triangle for each fold of one round."""

def settled_fit(
    sample: Sample, triangle: Triangle, train: Ints, subset: Sequence[int], runtime: Runtime, /
) -> tuple[NDArray[np.int32], Floats]:
    """Columns and scaled coefficients that follow the rule for absent levels."""
