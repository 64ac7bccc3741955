"""From `groups`, `cv`, `test` and `train`, in each of their forms, to a plan."""

import numbers
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from leapwise._design import Design
from leapwise._splits.order import RowOrder
from leapwise._splits.plan import Codes, GivenPlan, RandomPlan, SplitPlan, Units
from leapwise._support import Ints, counted, one_of, whole_number
from leapwise._tables import as_array, check_index, is_from, take

DEFAULT_FOLDS = 10
MAX_REPEATS = 1_000_000
MAX_FOLDS = 1_000_000
MAX_SPLITS = 10_000_000
MAX_GIVEN_CODES = 250_000_000  # rows times partitions, of splits that have to be stored
MAX_SEED = 2**53


class SplitReader:
    """Reads the splits of one design."""

    def __init__(self, design: Design, groups: Any, seed: int) -> None:
        self._design = design
        self.seed = whole_number("seed", seed, 0, MAX_SEED)
        n = count = len(design.y)
        counting = design.counting
        self._unused = np.flatnonzero(~counting)
        of_row = None
        if groups is not None:
            of_row = self._labels("groups", groups)
            count = int(of_row.max()) + 1
        elif len(self._unused):
            of_row, count = np.where(counting, counting.cumsum() - 1, -1), n - len(self._unused)
        grouped = groups is not None
        is_binary = design.coding.family == "binomial" and design.trials is None
        classes = design.y > 0 if is_binary and not grouped else None
        order = RowOrder.of(design, np.flatnonzero(counting))
        self.units = Units(n, design.n_given, design.rows, of_row, count, grouped, classes, order)
        if count < 2:
            raise ValueError(f"there is only one {self.units.noun}, which cannot be split")

    def cv(self, cv: Any, repeats: int = 1) -> SplitPlan:
        units = self.units
        if isinstance(cv, str):
            one_of("cv", cv, ["loo"])
            _check_counts(1, units.count)
            each = units.spread(np.arange(1, units.count + 1, dtype=np.int32)[None])
            return GivenPlan.of(units, each, f"each {units.noun} left out in turn")
        if isinstance(cv, numbers.Number):
            count = whole_number("cv", cv, 2)
            if count > units.count:
                raise ValueError(
                    f"cv is {count:,}, but there are only {counted(units.count, units.noun)}; "
                    "lower it, or use cv='loo'"
                )
            return self._drawn("folds", count, repeats)
        if isinstance(cv, type):
            raise TypeError(f"cv must be an instance, such as {cv.__name__}(), not the class")
        if hasattr(cv, "split"):
            return self._given("cv", self._joined(self._from_splitter(cv)))
        if not isinstance(cv, Iterable):
            raise TypeError(
                "cv must be a count, 'loo', a label for each row, a scikit-learn splitter or "
                f"pairs (train, test), not {cv!r}"
            )
        depth = _depth(cv)
        if depth > 2:
            return self._given("cv", self._joined(map(self._pair, cv)))
        partitions = [cv] if depth == 1 else _rows_of(cv)
        return self._given("cv", (self._labels("cv", labels) + 1 for labels in partitions))

    def holdout(self, test: Any, train: Any = None, repeats: int = 1) -> SplitPlan:
        if train is not None and test is not None:
            if isinstance(train, numbers.Number) or isinstance(test, numbers.Number):
                raise TypeError("give test or train; both together must be positions or masks")
            both = self._holdout(self._copies("train", train), self._copies("test", test))
            return self._given("train and test", [both])
        argument, given = ("test", test) if train is None else ("train", train)
        if isinstance(given, numbers.Number):
            count = self._count(argument, given)
            return self._drawn(
                "holdout", count if train is None else self.units.count - count, repeats
            )
        sign = 1 if train is None else -1
        sets = _rows_of(given) if isinstance(given, Iterable) and _depth(given) == 2 else [given]
        return self._given(argument, (sign * (2 * self._copies(argument, s) - 1) for s in sets))

    def single(self, test: Any, train: Any, usual_test: float) -> SplitPlan:
        plan = self.holdout(usual_test if test is None and train is None else test, train)
        if len(plan) > 1:
            raise ValueError("test and train must give one split here, not a 2-D array of them")
        return plan

    def resamples(self, test: Any, train: Any, repeats: int) -> SplitPlan:
        """As `holdout`, but each row of a 2-D `train` may hold a position more than once."""
        if not isinstance(train, Iterable) or _depth(train) != 2:
            return self.holdout(test, train, repeats)
        samples = (self._sample(positions) for positions in _rows_of(train))
        return self._given("train", (np.where(copies > 0, -copies, 1) for copies in samples))

    def _sample(self, positions: Any) -> Ints:
        array = np.asarray(sorted(positions) if isinstance(positions, set) else positions)
        like_a_mask = array.dtype.kind in "iu" and array.max(initial=0) <= 1
        return self._copies("train", positions, repeats=not like_a_mask)

    def halves(self, repeats: int) -> SplitPlan:
        return self._drawn("halves", 2, repeats)

    def bootstrap(self, repeats: int) -> SplitPlan:
        return self._drawn("bootstrap", 1, repeats)

    def _drawn(self, scheme: str, count: int, repeats: int) -> RandomPlan:
        folds = count if scheme in ("folds", "halves") else 1
        _check_counts(whole_number("repeats", repeats, 1), folds)
        return RandomPlan(self.units, np.full(repeats, folds), scheme, count, self.seed)

    def _count(self, argument: str, value: Any) -> int:
        total, noun = self.units.count, self.units.noun
        if isinstance(value, numbers.Integral):
            if not 0 < (count := whole_number(argument, value, 1)) < total:
                raise ValueError(
                    f"{argument} is {count:,}, but must be below the {total:,} {noun}s"
                )
            return count
        if not 0 < value < 1:
            raise ValueError(
                f"{argument} must be a fraction between 0 and 1 or a whole count, not {value}"
            )
        return min(max(round(float(value) * total), 1), total - 1)

    def _for_each_row(self, argument: str, values: Any) -> Any:
        """The values of the design's rows."""
        array = np.asarray(as_array(argument, values))
        if array.shape != (self._design.n_given,):
            raise ValueError(
                f"{argument} must have one value for each of the {self._design.n_given:,} rows as "
                f"given, incomplete ones included, but has the shape {array.shape}"
            )
        check_index(argument, values, self._design.index)
        return take(array, self._design.rows)

    def _labels(self, argument: str, values: Any) -> Ints:
        """The labels as numbers from 0, in their sorted order; -1 for a row that is not used."""
        array = self._for_each_row(argument, values)
        used = np.delete(np.arange(len(array)), self._unused)
        array = array[used]
        if array.dtype.kind in "iub":
            numbered = np.unique(array, return_inverse=True)[1]
        else:
            import pandas as pd

            numbered = pd.factorize(array, sort=True)[0]
        if missing := int((numbered < 0).sum()):
            raise ValueError(
                f"{argument} has no label for {counted(missing, 'row')}; give each one"
            )
        labels = np.full(len(self._design.y), -1)
        labels[used] = numbered
        return labels

    def _copies(self, argument: str, values: Any, *, repeats: bool = False) -> Ints:
        """How often a mask or a list of positions holds each of the design's rows."""
        array = np.asarray(
            as_array(argument, sorted(values) if isinstance(values, set) else values)
        )
        n, index = self._design.n_given, self._design.index
        if array.dtype.kind == "b":
            return np.asarray(self._for_each_row(argument, values), dtype=np.int64)
        if array.ndim != 1 or (array.dtype.kind not in "iu" and array.size):
            raise TypeError(f"{argument} must hold whole row positions or be a boolean mask")
        labelled = is_from("pandas", "Index", values) and index is not None
        if labelled and not np.array_equal(index, np.arange(n)):
            raise ValueError(
                f"{argument} is an index, whose labels are not the positions of these rows; "
                "pass the mask frame.index.isin(labels)"
            )
        if len(outside := array[(array < 0) | (array >= n)]):
            raise ValueError(
                f"{argument} holds the position {outside[0]}, but positions run from 0 to {n - 1:,}"
            )
        copies = np.bincount(array.astype(np.int64), minlength=n)
        if not repeats and copies.max() > 1:
            raise ValueError(
                f"{argument} holds row {copies.argmax()} more than once; if it is meant as a mask, "
                "convert it to bool"
            )
        return take(copies, self._design.rows)

    def _holdout(self, train: Ints, test: Ints) -> Ints:
        if len(both := np.flatnonzero(train * test)):
            raise ValueError(
                f"the training and test rows of a split overlap in {counted(len(both), 'row')}, "
                f"such as row {self.units.as_given(both)[0]}; a row can only be in one of them"
            )
        codes = test - train
        codes[self._unused] = 0
        return codes

    def _pair(self, pair: Any) -> Ints:
        if not hasattr(pair, "__len__") or len(pair) != 2:
            raise TypeError("cv must yield pairs (train, test) of row positions or masks")
        train, test = pair
        return self._holdout(
            self._copies("cv's train", train, repeats=True), self._copies("cv's test", test)
        )

    def _from_splitter(self, splitter: Any) -> Iterator[Ints]:
        # PredefinedSplit has its own label for each row as given.
        if hasattr(splitter, "test_fold"):
            self._for_each_row("cv.test_fold", splitter.test_fold)
            return map(self._pair, splitter.split())
        units, rows = self.units, self.units.used
        kept = rows if len(self._unused) else None
        groups = take(units.of_row, kept) if units.grouped else None
        data = take(self._design.X, kept), take(self._design.y, kept), groups
        if hasattr(splitter, "get_n_splits"):
            _check_counts(1, splitter.get_n_splits(*data))
        given = units.as_given(rows)
        return (self._pair((given[a], given[b])) for a, b in splitter.split(*data))

    def _joined(self, holdouts: Iterable[Ints]) -> Iterator[Ints]:
        """Consecutive splits that divide all the rows into folds become one partition."""
        used = self.units.n - len(self._unused)
        labels, folds, tested = np.zeros(self.units.n, np.int64), 0, 0

        def apart() -> Iterator[Ints]:
            return (np.where(labels == fold, 1, -1) for fold in range(1, folds + 1))

        for codes in holdouts:
            test = np.flatnonzero(codes > 0)
            is_fold = 0 < len(test) == used - np.count_nonzero(codes == -1)
            if not is_fold or labels[test].any():
                yield from apart()
                labels, folds, tested = np.zeros_like(labels), 0, 0
            if not is_fold:
                yield codes
                continue
            folds, tested = folds + 1, tested + len(test)
            labels[test] = folds
            if tested == used:
                yield labels
                labels, folds, tested = np.zeros_like(labels), 0, 0
        yield from apart()

    def _given(self, argument: str, partitions: Iterable[Ints]) -> GivenPlan:
        table: list[Codes] = []
        for codes in partitions:
            table.append(codes.astype(np.int32))
            table[-1][self._unused] = 0
            self._check_partition(argument, table[-1])
            _check_counts(len(table), int(table[-1].max()))
            if len(table) * len(codes) > MAX_GIVEN_CODES:
                raise ValueError(
                    f"{argument} gives over {len(table) - 1:,} separate splits of {len(codes):,} "
                    f"rows, and the limit on their product is {MAX_GIVEN_CODES:,}; use fewer, or "
                    "random splits, which are not stored"
                )
        if not table:
            raise ValueError(f"{argument} gives no splits; a generator can be used only once")
        return GivenPlan.of(self.units, table)

    def _check_partition(self, argument: str, codes: Codes) -> None:
        if codes.max() < 1 or (codes.max() == 1 and codes.min() >= 0):
            lacking = "test" if codes.max() < 1 else "training"
            raise ValueError(f"{argument} leaves a split with no {lacking} rows that can be used")
        units = self.units
        if units.grouped and units.of_row is not None:
            rows = np.flatnonzero(codes)
            side, of_group = np.maximum(codes[rows], 0), np.empty(units.count, np.int32)
            of_group[units.of_row[rows]] = side
            if len(torn := rows[of_group[units.of_row[rows]] != side]):
                raise ValueError(
                    f"{argument} puts the group of row {units.as_given(torn)[0]} on both sides of "
                    "a split; give splits of whole groups, or leave out groups"
                )


def _check_counts(repeats: int, folds: int) -> None:
    for count, most, noun in (
        (repeats, MAX_REPEATS, "repeats"),
        (folds, MAX_FOLDS, "folds"),
        (repeats * folds, MAX_SPLITS, "splits"),
    ):
        if count > most:
            raise ValueError(
                f"that makes {count:,} {noun}, and the limit is {most:,}; ask for fewer"
            )


def _depth(values: Any) -> int:
    """1 for a list of labels, 2 for a list of such lists, and 3 for pairs or a generator."""
    if hasattr(values, "shape") and np.asarray(values).dtype != object:
        return len(values.shape)
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        return 0
    if not hasattr(values, "__len__"):
        return 3
    return 1 + _depth(next(iter(_rows_of(values)), None))


def _rows_of(values: Any) -> Any:
    """A data frame would iterate over its columns."""
    return np.asarray(values) if hasattr(values, "columns") else values
