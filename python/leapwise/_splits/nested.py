"""The inner splits on which a nested cross-validation chooses each outer split's size."""

from collections.abc import Iterator

import numpy as np

from leapwise._splits.plan import Codes, GivenPlan, SplitPlan, random_folds

_MOST_INNER = 20  # more would cost the square of the folds
_DEFAULT_FOLDS = 10
_CODES_AT_ONCE = 4 << 20


def expected_splits(plan: SplitPlan) -> int:
    """About how many inner splits there are in all."""
    folds = plan.folds
    each = np.where((folds > 2) & (folds <= _MOST_INNER + 1), folds - 1, _DEFAULT_FOLDS)
    return int(each @ folds)


def inner_plans(plan: SplitPlan, seed: int) -> Iterator[tuple[GivenPlan, list[int]]]:
    """Plans of inner rounds, with the outer split that each of their rounds belongs to."""
    rounds: list[Codes] = []
    owners: list[int] = []
    for split in range(len(plan)):
        rounds += _inner_rounds(plan, split, seed)
        owners += [split] * (len(rounds) - len(owners))
        if len(rounds) * plan.units.n >= _CODES_AT_ONCE or split == len(plan) - 1:
            table = np.array(rounds, dtype=np.int32)
            yield GivenPlan(plan.units, table.max(axis=1).astype(np.int64), table), owners
            rounds, owners = [], []


def _inner_rounds(plan: SplitPlan, split: int, seed: int) -> list[Codes]:
    number = plan.round_of(split)
    codes, folds = plan.round(number), int(plan.folds[number])
    if folds > 2:  # the other folds
        label = split - int(plan.starts[number]) + 1
        inner = np.where(codes == label, 0, codes - (codes > label))
        if folds - 1 > _MOST_INNER:
            inner = np.where(inner > 0, (inner - 1) % _DEFAULT_FOLDS + 1, inner)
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
    return [random_folds(units, train, _DEFAULT_FOLDS, seed, split).round(0)]
