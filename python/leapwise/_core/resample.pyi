"""cpp/resample/study_data.hpp and search_splits.hpp explain the fields."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

import numpy as np
from numpy.typing import NDArray

from leapwise._core import Budget, Fit, Record, Runtime, Selection, Terms, Triangle
from leapwise._core.rows import Rows
from leapwise._support import Bools, Floats, Ints

class Scheme(Enum):
    folds = ...
    holdout = ...
    bootstrap = ...

def draw(
    scheme: Scheme, count: int, units: int, seed: int, first: int, partitions: int
) -> NDArray[np.int32]:
    """Partitions by units. `count` is the number of folds or of test units."""

class Strategy(Enum):
    exact = ...
    forward = ...
    backward = ...

@dataclass(frozen=True)
class TrainingSearch(Record):
    strategy: Strategy = ...
    min_size: int = 0
    max_size: int = 0
    gap: float = 0
    row_errors: bool = False
    keep_terms: bool = False
    keep_searches: bool = False

@dataclass(frozen=True)
class KeptSearch(Record):
    triangle: Triangle
    models: Selection
    open_sizes: dict[int, float]

@dataclass(frozen=True)
class SplitScores:
    mse: Floats
    train_mse: Floats
    se: Floats
    changed: Bools
    terms: NDArray[np.uint8]
    searched: Bools
    unproved: Bools
    searches: list[KeptSearch]
    seconds_needed: float

@dataclass(frozen=True)
class FactorTerm(Record):
    term: int
    levels: Sequence[int]
    numeric: int
    columns: Sequence[Sequence[int]]

@dataclass(frozen=True)
class FactorLayout(Record):
    terms: Sequence[FactorTerm] = ()
    references: Sequence[Sequence[tuple[int, float]]] = ()
    split: bool = False

@dataclass(frozen=True)
class StudyData(Record):
    rows: Rows
    terms: Terms
    factors: FactorLayout = ...
    cells: NDArray[np.int32] = ...

    def search(
        self,
        how: TrainingSearch,
        codes: NDArray[np.int32],
        folds: Ints,
        first: int,
        end: int,
        later: int,
        required: int,
        budget: Budget,
        runtime: Runtime,
    ) -> SplitScores: ...
    def search_bytes(self, folds: Ints, threads: int) -> float: ...
    def triangle(self, rows: Ints, runtime: Runtime) -> Triangle:
        """The triangle of these rows, which may repeat."""

    def fold_triangles(
        self, codes: NDArray[np.int32], folds: int, runtime: Runtime
    ) -> list[Triangle]:
        """The training triangle of each fold of one partition."""

    def fit_with_mean_effects(
        self, triangle: Triangle, train: Ints, subset: Sequence[int], runtime: Runtime
    ) -> Fit:
        """The fit to the rows `train`, whose triangle is given, by the rule for absent levels."""

    def with_mean_dummies(self, x: Floats, rows: Ints, train: Ints) -> Floats:
        """`x`, a copy of these rows, with mean dummies for the levels that `train` lacks."""
