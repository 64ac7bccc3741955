"""The cells of each factor and interaction, for the core's rule on absent levels."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from leapwise._design import Design
from leapwise._formula import Variable

Choice = Mapping[Variable, int]  # a level or a column of each variable in a product


class FactorTerm(NamedTuple):
    """See cpp/resample/levels.hpp."""

    term: int
    levels: list[int]
    numeric: int
    cell_of_row: NDArray[np.int32]
    columns: list[list[list[tuple[int, int]]]]
    is_reference: list[bool]


def factor_terms(design: Design) -> list[FactorTerm]:
    if not design.factors:
        return []
    layout = _Layout(design)
    products = (kept for kept in layout.kept.values() if any(v.levels for v in kept))
    return [_factor_term(design, layout, kept) for kept in products]


class _Incomplete(Exception):
    """Excluded dummies of a split factor have left a cell that no columns describe."""


def _grid(ranges: Mapping[Variable, Iterable[int]]) -> list[dict[Variable, int]]:
    """Every combination, with the first variable varying fastest."""
    backwards = list(ranges)[::-1]
    choices = product(*(ranges[variable] for variable in backwards))
    return [dict(zip(backwards, choice, strict=True)) for choice in choices]


class _Layout:
    def __init__(self, design: Design) -> None:
        self._intercept = design.intercept
        self._columns: dict[frozenset[tuple[Variable, int]], int] = {}
        # For each product of variables, the levels or columns of each that X has.
        self.kept: dict[frozenset[Variable], dict[Variable, set[int]]] = {}
        used: dict[Variable, set[int]] = defaultdict(set)
        starts = design.coding.blocks.starts
        for at, block in design.coding.blocks.coded.items():
            width = int(starts[at])
            ranges = dict(block)
            kept = self.kept.setdefault(frozenset(ranges), defaultdict(set))
            for variable, values in ranges.items():
                kept[variable].update(values)
                used[variable].update(values)
            for choice in _grid(ranges):
                self._columns[frozenset(choice.items())] = width
                width += 1
        # Excluding a dummy joins its level to the reference, so one level stands for them all.
        self.stand_in: dict[Variable, list[int]] = {}
        for variable, own in used.items():
            levels = range(len(variable.levels or ()))
            reference = next((level for level in levels if level not in own), 0)
            self.stand_in[variable] = [level if level in own else reference for level in levels]
        self.levels = {v: sorted(set(levels)) for v, levels in self.stand_in.items()}
        self._constant = self._sum_of_a_whole_factor()

    def _sum_of_a_whole_factor(self) -> list[int] | None:
        """Columns that add up to 1, which serve in place of an intercept."""
        for variable, *others in self.kept:
            levels = range(len(variable.levels or ()))
            columns = [self.own_column({variable: level}) for level in levels]
            if columns and not others and None not in columns:
                return [column for column in columns if column is not None]
        return None

    def described(self, choice: Choice) -> list[tuple[int, int]]:
        try:
            return list(self.combination(choice).items())
        except _Incomplete:
            return []

    def own_column(self, choice: Choice) -> int | None:
        return self._columns.get(frozenset(choice.items()))

    def combination(self, choice: Choice) -> Counter[int]:
        """The product as multiples of the columns of X, up to a constant."""
        if (own := self.own_column(choice)) is not None:
            return Counter([own])
        if not choice and self._intercept:
            return Counter()
        if not choice and self._constant is not None:
            return Counter(self._constant)
        for variable, kept in self.kept.get(frozenset(choice), {}).items():
            if choice[variable] not in kept and len(self.levels[variable]) == len(kept) + 1:
                # A reference level is the margin less the other levels.
                total = self.combination({v: i for v, i in choice.items() if v is not variable})
                for level in sorted(kept):
                    total.subtract(self.combination({**choice, variable: level}))
                return total
        raise _Incomplete


def _factor_term(design: Design, layout: _Layout, kept: Mapping[Variable, set[int]]) -> FactorTerm:
    factors = {v: layout.levels[v] for v in kept if v.levels}
    cells, levels = _grid(factors), [len(each) for each in factors.values()]
    parts = _grid({v: sorted(kept[v]) for v in kept if not v.levels})
    own = [layout.own_column(parts[0] | cell) for cell in cells]
    some = next(column for column in own if column is not None)
    codes = {factor.name: factor.codes for factor in design.factors}
    places = [np.searchsorted(factors[v], layout.stand_in[v])[codes[v.name]] for v in factors]
    return FactorTerm(
        -1 if design.coding.split else int(design.terms.of_column[some]),
        levels,
        len(kept) - len(factors),
        np.ravel_multi_index(places, levels, order="F").astype(np.int32),
        [[layout.described(part | cell) for cell in cells] for part in parts],
        [column is None for column in own],
    )
