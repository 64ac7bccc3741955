"""Which rows train and which test, held compactly or drawn when needed.

A partition divides the rows once, and gives a split for each of its folds. It has a code for each
row: f > 0 is tested in fold f - 1 and trains the other folds, -m trains every fold m times, and 0
is not used.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self, overload

import numpy as np
from numpy.typing import NDArray

from leapwise._core.resample import Scheme, draw
from leapwise._splits.order import RowOrder
from leapwise._support import Bools, Floats, Ints, counted

Codes = NDArray[np.int32]


@dataclass(frozen=True, eq=False)
class Units:
    """What a split moves as a whole: the groups, or else the rows of positive weight."""

    n: int  # rows of the design
    n_given: int
    positions: Ints | None  # of the design's rows among those given; None if they are the same
    of_row: Ints | None  # -1 for a row that is not used; None if every row is its own unit
    count: int
    grouped: bool
    classes: Bools | None  # by row of the design, where random folds are stratified
    order: RowOrder

    @property
    def noun(self) -> str:
        return "group" if self.grouped else "row"

    @property
    def used(self) -> Ints:
        """The design's rows that belong to a unit."""
        return np.arange(self.n) if self.of_row is None else np.flatnonzero(self.of_row >= 0)

    def as_given(self, rows: Ints) -> Ints:
        return rows if self.positions is None else self.positions[rows]

    def spread(self, codes: Codes) -> Codes:
        """From partitions by units to partitions by rows."""
        if self.of_row is None:
            return codes
        return codes.take(self.of_row, axis=1) * (self.of_row >= 0)

    def among(self, rows: Ints) -> Self:
        """The units of these rows alone."""
        of_row = np.full(self.n, -1)
        labels = rows if self.of_row is None else self.of_row[rows]
        kept, of_row[rows] = np.unique(labels, return_inverse=True)
        return replace(self, of_row=of_row, count=len(kept))


class Split(NamedTuple):
    """Row positions. A bootstrap sample repeats rows in `train`."""

    train: Ints
    test: Ints


@dataclass(frozen=True, eq=False)
class SplitPlan(ABC):
    units: Units
    folds: Ints  # of each partition

    @abstractmethod
    def codes(self) -> Codes:
        """Partitions by the design's rows."""

    @abstractmethod
    def part(self, start: int, stop: int) -> Self:
        """These partitions alone."""

    @abstractmethod
    def describe(self) -> str: ...

    @cached_property
    def starts(self) -> Ints:
        """The number of each partition's first split, and last the number of splits."""
        return np.concatenate([[0], self.folds.cumsum()])

    def __len__(self) -> int:
        return int(self.starts[-1])

    def partition_of(self, split: int) -> int:
        return int(self.starts.searchsorted(split, side="right")) - 1

    def partition(self, number: int) -> Codes:
        codes: Codes = (self if len(self.folds) == 1 else self.part(number, number + 1)).codes()[0]
        return codes

    def split(self, number: int) -> Split:
        """In the design's rows."""
        within = self.partition_of(number)
        codes = self.partition(within)
        tested = codes == number - self.starts[within] + 1
        copies = np.where(codes > 0, ~tested, -codes)
        return Split(np.repeat(np.arange(len(codes)), copies), np.flatnonzero(tested))

    def alone(self, number: int) -> "GivenPlan":
        """One split, whose training rows the core then reads without dividing them into folds."""
        within = self.partition_of(number)
        codes = self.partition(within)
        tested = codes == number - self.starts[within] + 1
        return GivenPlan.of(self.units, [np.where(codes > 0, 2 * tested - 1, codes)])

    def training_rows(self, frequencies: Floats | None) -> Floats:
        """How many rows each split trains on, with their repeats and frequencies."""
        codes = self.codes()
        counts = np.ones(self.units.n) if frequencies is None else frequencies
        used = np.where(codes > 0, 1, -codes) @ counts
        partitions, rows = np.nonzero(codes > 0)
        splits = self.starts[partitions] + codes[partitions, rows] - 1
        return np.repeat(used, self.folds) - np.bincount(splits, counts[rows], len(self))


@dataclass(frozen=True, eq=False)
class RandomPlan(SplitPlan):
    scheme: str  # "folds", "halves", "holdout" or "bootstrap"
    count: int  # of folds or of test units
    seed: int
    first: int = 0  # the number of the first partition, which picks its stream of random numbers

    def codes(self) -> Codes:
        scheme, units = Scheme[self.scheme], self.units
        streams = units.count, self.seed, self.first, len(self.folds)
        if not self._is_stratified:
            return units.spread(draw(scheme, self.count, *streams))
        # The rows are shuffled, then put in order of class, and dealt out in turn.
        assert units.classes is not None
        shuffled, n = draw(Scheme.folds, units.count, *streams), units.count
        places = (shuffled + n * units.classes[units.used]).argsort().argsort()
        if scheme is Scheme.folds:
            return units.spread((places % self.count + 1).astype(np.int32))
        tested = (places * self.count + n // 2) % n + self.count >= n
        return units.spread(np.where(tested, 1, -1).astype(np.int32))

    @property
    def _is_stratified(self) -> bool:
        return self.units.classes is not None and self.scheme in ("folds", "holdout")

    def part(self, start: int, stop: int) -> Self:
        return replace(self, folds=self.folds[start:stop], first=self.first + start)

    def training_rows(self, frequencies: Floats | None) -> Floats:
        if frequencies is not None or self.units.grouped or len(self.folds) == 1:
            return super().training_rows(frequencies)
        return np.tile(self.part(0, 1).training_rows(None), len(self.folds))  # all are alike

    def describe(self) -> str:
        if self.scheme == "folds":
            what = f"{self.count:,} random folds" + " of whole groups" * self.units.grouped
        elif self.scheme == "halves":
            what = f"two random halves of the {self.units.noun}s"
        elif self.scheme == "holdout":
            what = f"a random test set of {counted(self.count, self.units.noun)}"
        else:
            what = f"a bootstrap sample of the {self.units.noun}s, tested on those left out"
        what += ", stratified" * self._is_stratified
        repeats = f"{len(self.folds):,} repeats of " * (len(self.folds) > 1)
        return f"{repeats}{what} (seed {self.seed})"


@dataclass(frozen=True, eq=False)
class GivenPlan(SplitPlan):
    table: Codes
    description: str = ""

    @classmethod
    def of(cls, units: Units, partitions: Sequence[Codes] | Codes, description: str = "") -> Self:
        table = np.array(partitions, dtype=np.int32)
        return cls(units, table.max(axis=1).astype(np.int64), table, description)

    def codes(self) -> Codes:
        return self.table

    def part(self, start: int, stop: int) -> Self:
        return replace(self, folds=self.folds[start:stop], table=self.table[start:stop])

    def describe(self) -> str:
        if self.description:
            return self.description
        if len(self) == 1:
            return f"a given test set of {counted(int((self.table > 0).sum()), 'row')}"
        if 1 < len(self.folds) < len(self):
            return f"{len(self):,} given folds in {len(self.folds):,} repeats"
        return f"{len(self):,} given {'folds' if len(self.folds) == 1 else 'splits'}"


@dataclass(frozen=True, eq=False, repr=False)
class Splits(Sequence[Split]):
    """The `(train, test)` positions of each split, among the rows as given. Usable as `cv`."""

    plan: SplitPlan
    numbers: Ints  # within the plan; an interrupted study lacks some

    def __len__(self) -> int:
        return len(self.numbers)

    @overload
    def __getitem__(self, index: int) -> Split: ...
    @overload
    def __getitem__(self, index: slice) -> Self: ...
    def __getitem__(self, index: int | slice) -> Split | Self:
        if isinstance(index, slice):
            return replace(self, numbers=self.numbers[index])
        return Split(*map(self.plan.units.as_given, self.plan.split(int(self.numbers[index]))))

    def __repr__(self) -> str:
        return f"<{counted(len(self), 'split')}, each a pair (train, test) of row positions>"
