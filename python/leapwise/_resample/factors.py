"""The cells of each factor and interaction, for the core's rule on absent levels."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from leapwise._design import Design
from leapwise._design.blocks import Variable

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
    layout, found = _Layout(design), []
    for variables in layout.kept.values():
        if any(variable.levels for variable in variables):
            # With split factors, excluded dummies can leave a level that no columns describe.
            with suppress(_Incomplete):
                found.append(_factor_term(design, layout, variables))
    return found


class _Incomplete(Exception):
    pass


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
        for block in design.coding.blocks_of(range(len(design.terms.names))):
            ranges = dict(block)
            kept = self.kept.setdefault(frozenset(ranges), defaultdict(set))
            for variable, values in ranges.items():
                kept[variable].update(values)
            for choice in _grid(ranges):
                self._columns[frozenset(choice.items())] = len(self._columns)

    def own_column(self, choice: Choice) -> int | None:
        return self._columns.get(frozenset(choice.items()))

    def combination(self, choice: Choice) -> Counter[int]:
        """The product as multiples of the columns of X, up to a constant."""
        if (own := self.own_column(choice)) is not None:
            return Counter([own])
        if not choice and self._intercept:
            return Counter()
        for variable, kept in self.kept.get(frozenset(choice), {}).items():
            if choice[variable] not in kept and len(variable.levels or ()) == len(kept) + 1:
                # A reference level is the margin less the other levels.
                total = self.combination({v: i for v, i in choice.items() if v is not variable})
                for level in sorted(kept):
                    total.subtract(self.combination({**choice, variable: level}))
                return total
        raise _Incomplete


def _factor_term(design: Design, layout: _Layout, kept: Mapping[Variable, set[int]]) -> FactorTerm:
    factors = {v: range(len(v.levels)) for v in kept if v.levels}
    cells, levels = _grid(factors), [len(each) for each in factors.values()]
    parts = _grid({v: sorted(kept[v]) for v in kept if not v.levels})
    own = [layout.own_column(parts[0] | cell) for cell in cells]
    some = next(column for column in own if column is not None)
    codes = {factor.name: factor.codes for factor in design.factors}
    return FactorTerm(
        -1 if design.coding.split else int(design.terms.of_column[some]),
        levels,
        len(kept) - len(factors),
        np.ravel_multi_index([codes[v.name] for v in factors], levels, order="F").astype(np.int32),
        [[list(layout.combination(part | cell).items()) for cell in cells] for part in parts],
        [column is None for column in own],
    )
