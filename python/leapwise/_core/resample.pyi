"""The headers of cpp/resample/ and cpp/bindings/split_scores.hpp explain the fields."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum

import numpy as np
from numpy.typing import NDArray

from leapwise._core import Budget, Fit, Record, Runtime, Score, Terms, Triangle
from leapwise._core.exact import ExactResult
from leapwise._core.rows import Rows
from leapwise._core.stepwise import Procedure
from leapwise._support import Bools, Floats, Ints

class Scheme(Enum):
    folds = ...
    holdout = ...
    bootstrap = ...
    halves = ...

def draw(
    scheme: Scheme, count: int, units: int, seed: int, first: int, partitions: int
) -> NDArray[np.int32]:
    """Partitions by units. `count` is the number of folds or of test units."""

def for_each(
    count: int,
    workers: int,
    work: Callable[[int, Runtime], bool],
    fail: Callable[[BaseException], object],
    runtime: Runtime,
) -> None:
    """Call `work` for 0 to `count - 1` on so many threads, until it returns False or raises.

    Each call gets a runtime with its share of the threads, which must not outlive the call. An
    exception goes to `fail`.
    """

class Strategy(Enum):
    exact = ...
    forward = ...
    backward = ...
    swap = ...

class Loss(Enum):
    squared = ...
    absolute = ...

@dataclass(frozen=True)
class Wanted(Record):
    loss: Loss = ...
    row_errors: bool = False
    terms: bool = False
    fits: bool = False
    searches: bool = False

@dataclass(frozen=True)
class TrainingSearch(Record):
    strategy: Strategy = ...
    min_size: int = 0
    max_size: int = 0
    gap: float = 0
    ridges: Sequence[float] = ...
    wanted: Wanted = ...
    absorbed: int = 0

@dataclass(frozen=True)
class OwnChoice(Record):
    rules: dict[float, Score | Procedure]
    choose: Callable[[Triangle, Budget, Runtime], tuple[Sequence[int], bool] | None]
    fail: Callable[[BaseException], object]

@dataclass(frozen=True)
class KeptSearch(Record):
    triangle: Triangle
    found: list[ExactResult]  # by ridge

@dataclass(frozen=True)
class SplitFits(Record):
    intercepts: Floats
    first: Ints
    count: NDArray[np.int32]
    columns: NDArray[np.int32]
    slopes: Floats

@dataclass(frozen=True)
class SplitScores(Record):
    numbers: Ints
    mse: Floats
    train_mse: Floats
    loss: Floats
    se: Floats | None
    changed: Bools
    sizes: NDArray[np.int32]
    terms: NDArray[np.uint8]
    fits: SplitFits | None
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
        own: OwnChoice | None,
        codes: NDArray[np.int32],
        folds: Ints,
        first: int,
        end: int,
        offset: int,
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
        self, triangle: Triangle, train: Ints, subset: Sequence[int], ridge: float, runtime: Runtime
    ) -> Fit:
        """The fit to the rows `train`, whose triangle is given, by the rule for absent levels."""

    def with_mean_dummies(self, x: Floats, rows: Ints, train: Ints) -> Floats:
        """`x`, a copy of these rows, with mean dummies for the levels that `train` lacks."""
