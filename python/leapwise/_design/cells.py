"""Which column belongs to each cell of a factor or an interaction.

The core's rule for absent levels needs that: see cpp/resample/study_data.hpp.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from itertools import product

import numpy as np
from numpy.typing import NDArray

from leapwise._core.resample import FactorLayout, FactorTerm
from leapwise._design.coding import Coding
from leapwise._design.rare_levels import factor_names
from leapwise._formula import Variable
from leapwise._support import Floats, Ints

Cell = Mapping[Variable, int]  # a level of each factor in a product, and a column of each number


class FactorCells:
    """The layout of a coding's terms that have factors, and the cells that rows have in them."""

    def __init__(self, coding: Coding) -> None:
        columns, of_column, terms = _CellColumns(coding), coding.of_column, []
        self._coding, self._stand_in = coding, columns.stand_in
        self._factors: list[dict[Variable, list[int]]] = []  # by term: the levels of each
        for kept in columns.kept.values():
            if not (factors := {v: sorted(set(columns.stand_in[v])) for v in kept if v.levels}):
                continue
            numbers = _grid({v: sorted(kept[v]) for v in kept if not v.levels})
            places = [[columns.place(part | cell) for cell in _grid(factors)] for part in numbers]
            term, shape = of_column[min(places[0])], list(map(len, factors.values()))
            terms.append(FactorTerm(term, shape, len(kept) - len(factors), places))
            self._factors.append(factors)
        self.layout = FactorLayout(terms, columns.references, coding.split)

    def of_rows(self, codes: Mapping[str, Ints]) -> NDArray[np.int32]:
        """Terms by rows, from each factor's level in each row."""
        return np.array([self._cells(factors, codes) for factors in self._factors])

    def typical_rows(self) -> tuple[Floats, NDArray[np.int32]]:
        """The weights and the cells of a few rows that give each cell its share of the fit.

        Each term's cells divide the range from 0 to 1, and a row is one piece between any cuts.
        """
        keys = list(map(factor_names, self._factors))
        shares = list(map(self._coding.shares_of, keys))
        ends = [(totals := each.cumsum()) / totals[-1] for each in shares]
        cuts, cells = np.unique(np.concatenate([[0.0], *ends])), []
        for factors, names, each, own in zip(self._factors, keys, shares, ends, strict=True):
            codes = np.unravel_index(own.searchsorted(cuts[:-1], "right"), each.shape)
            cells.append(self._cells(factors, dict(zip(names, codes, strict=True))))
        return np.diff(cuts), np.array(cells)

    def _cells(
        self, factors: Mapping[Variable, list[int]], codes: Mapping[str, Ints]
    ) -> NDArray[np.int32]:
        levels = [np.searchsorted(factors[v], self._stand_in[v])[codes[v.name]] for v in factors]
        shape = list(map(len, factors.values()))
        return np.ravel_multi_index(levels, shape, order="F").astype(np.int32)


def _grid(ranges: Mapping[Variable, Iterable[int]]) -> list[dict[Variable, int]]:
    """Every combination, with the first variable varying fastest."""
    backwards = list(ranges)[::-1]
    choices = product(*(ranges[variable] for variable in backwards))
    return [dict(zip(backwards, choice, strict=True)) for choice in choices]


class _CellColumns:
    def __init__(self, coding: Coding) -> None:
        self.references: list[list[tuple[int, int]]] = []
        # For each product of variables, the levels or columns of each that the coding has.
        self.kept: dict[frozenset[Variable], dict[Variable, set[int]]] = {}
        self._own: dict[frozenset[tuple[Variable, int]], int] = {}
        self._width, self._intercept = len(coding.of_column), coding.intercept
        used: dict[Variable, set[int]] = defaultdict(set)
        starts = coding.blocks.starts
        for at, block in coding.blocks.coded.items():
            kept = self.kept.setdefault(frozenset(dict(block)), defaultdict(set))
            for variable, values in block:
                kept[variable].update(values)
                used[variable].update(values)
            for column, cell in enumerate(_grid(dict(block)), int(starts[at])):
                self._own[frozenset(cell.items())] = column
        # Excluding a dummy joins its level to the reference, so one level stands in for them all.
        self.stand_in: dict[Variable, list[int]] = {}
        for variable, own in used.items():
            levels = range(len(variable.levels or ()))
            reference = next((level for level in levels if level not in own), 0)
            self.stand_in[variable] = [level if level in own else reference for level in levels]

    def place(self, cell: Cell) -> int:
        """The cell's column. One that has none joins `references`, numbered after the columns."""
        if (own := self._own.get(frozenset(cell.items()))) is not None:
            return own
        try:
            self.references.append(list(self._combination(cell).items()))
        except LookupError:
            self.references.append([])
        return self._width + len(self.references) - 1

    def _combination(self, cell: Cell) -> Counter[int]:
        """The multiples of the columns that add up to the cell's column, up to a constant."""
        if (own := self._own.get(frozenset(cell.items()))) is not None:
            return Counter([own])
        if not cell and self._intercept:
            return Counter()
        if not cell:  # without an intercept, a factor with all its dummies adds up to 1
            for variable in self.stand_in:
                dummies = [frozenset([(variable, i)]) for i in range(len(variable.levels or ()))]
                if dummies and all(dummy in self._own for dummy in dummies):
                    return Counter(self._own[dummy] for dummy in dummies)
        for variable, kept in self.kept.get(frozenset(cell), {}).items():
            if set(self.stand_in[variable]) - kept == {cell[variable]}:
                # A reference level is all that the other levels leave: x:ga = x - x:gb - x:gc.
                total = self._combination({v: i for v, i in cell.items() if v is not variable})
                for level in sorted(kept):
                    total.subtract(self._combination({**cell, variable: level}))
                return total
        raise LookupError("excluded dummies leave no columns that describe the cell")
