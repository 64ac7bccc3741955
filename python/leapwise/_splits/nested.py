"""Splits within a training set, on which its size or its tuning is chosen."""

from collections.abc import Iterator

import numpy as np

from leapwise._splits.plan import Codes, GivenPlan, RandomPlan, SplitPlan, Units
from leapwise._splits.reader import DEFAULT_FOLDS
from leapwise._support import Ints

_MOST_INNER = 20  # more inner folds would reuse the outer ones longer, at the square of the cost
_CODES_AT_ONCE = 4 << 20  # more would save calls to the core, and cost memory


def random_folds(units: Units, rows: Ints, count: int, seed: int, stream: int) -> RandomPlan:
    """Folds within a training set, as many as its units allow."""
    inner = units.among(rows)
    if inner.count < 2:
        raise ValueError(
            f"a training set has one {units.noun}, too few to cross-validate: make it larger"
        )
    count = min(count, inner.count)
    # Streams from 2**32 on are those of no outer repeat.
    return RandomPlan(inner, np.array([count]), "folds", count, seed, 2**32 + stream)


def expected_splits(plan: SplitPlan) -> int:
    """About how many inner splits there are in all."""
    folds = plan.folds
    each = np.where((folds > 2) & (folds <= _MOST_INNER + 1), folds - 1, DEFAULT_FOLDS)
    return int(each @ folds)


def inner_plans(plan: SplitPlan, seed: int) -> Iterator[tuple[GivenPlan, list[int]]]:
    """Plans of inner partitions, with the outer split that each of their partitions belongs to."""
    partitions: list[Codes] = []
    owners: list[int] = []
    for split in range(len(plan)):
        partitions += _inner_partitions(plan, split, seed)
        owners += [split] * (len(partitions) - len(owners))
        if len(partitions) * plan.units.n >= _CODES_AT_ONCE or split == len(plan) - 1:
            yield GivenPlan.of(plan.units, partitions), owners
            partitions, owners = [], []


def _inner_partitions(plan: SplitPlan, split: int, seed: int) -> list[Codes]:
    number = plan.partition_of(split)
    codes, folds = plan.partition(number), int(plan.folds[number])
    if folds > 2:  # the other folds
        label = split - int(plan.starts[number]) + 1
        inner = np.where(codes == label, 0, codes - (codes > label))
        if folds - 1 > _MOST_INNER:
            inner = np.where(inner > 0, (inner - 1) % DEFAULT_FOLDS + 1, inner)
        return [inner]
    train, test = plan.split(split)
    units = plan.units
    if isinstance(plan, GivenPlan) and folds == 1 and train.max() < test.min():
        # The rows are in time order, so the last third is tested, one part after another.
        unit = train if units.of_row is None else units.of_row[train]
        _, first_rows, unit = np.unique(unit, return_index=True, return_inverse=True)
        place, count = first_rows.argsort().argsort()[unit], len(first_rows)
        edges = np.unique(np.linspace(2 * count // 3, count, 4).astype(int))
        if edges[0] > 0:
            table = np.zeros((len(edges) - 1, units.n), np.int32)
            table[:, train] = np.where(place < edges[:-1, None], -1, place < edges[1:, None])
            return list(table)
    return [random_folds(units, train, DEFAULT_FOLDS, seed, split).partition(0)]
