"""A design as the core reads it."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, product
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from leapwise._design import Design, Options, make_design
from leapwise._design.blocks import Block, Variable, width_of
from leapwise._problem import Problem
from leapwise._terms import Terms
from leapwise._triangle import Triangle, contiguous, readable
from leapwise._types import Floats, Ints


class FactorTerm(NamedTuple):
    """See cpp/resample/levels.hpp."""

    term: int
    levels: list[int]
    numeric: int
    cell_of_row: NDArray[np.int32]
    columns: list[list[list[tuple[int, int]]]]
    is_reference: list[bool]


@dataclass(frozen=True, eq=False)
class Sample:
    X: NDArray[Any]
    y: Floats
    weights: Floats | None
    frequencies: Floats | None
    intercept: bool
    terms: Terms
    factors: Sequence[FactorTerm]
    problem: Problem  # its triangle is that of all the rows
    source: tuple[Any, Any, Options] | None  # where a transform learns: make_design's arguments

    @classmethod
    def of(cls, design: Design, problem: Problem, source: tuple[Any, Any, Options]) -> Self:
        return cls(
            readable(design.X),
            readable(design.y),
            contiguous(design.weights),
            contiguous(design.frequencies),
            design.intercept,
            design.terms,
            list(_factor_terms(design)),
            problem,
            source if design.learns else None,
        )

    def learnt_from(self, positions: Ints) -> Self:
        """The same rows, with transforms that learn from these alone, as given."""
        if self.source is None:
            return self
        design = make_design(*self.source, learn_from=positions)
        problem = replace(self.problem, terms=design.terms, coding=design.coding)
        return self.of(design, problem, self.source)

    def problem_of(self, triangle: Triangle) -> Problem:
        """The problem of some of the rows."""
        most = min(self.problem.max_size, triangle.distinct - triangle.intercept)
        least = min(self.problem.min_size, most)
        return replace(self.problem, triangle=triangle, min_size=least, max_size=most)

    def weight(self, rows: Ints) -> Floats:
        """Weight times frequency."""
        total = np.ones(len(rows))
        for factor in (self.weights, self.frequencies):
            if factor is not None:
                total *= factor[rows]
        return total


def _factor_terms(design: Design) -> Iterator[FactorTerm]:
    coding = design.coding
    if not design.factors or coding.split:  # split dummies are ordinary columns
        return
    codes = {factor.name: factor.codes for factor in design.factors}
    blocks = coding.blocks_of(range(len(design.terms.names)))
    layout = _Layout(blocks)
    for block, term in zip(blocks, coding.term_of_block.tolist(), strict=True):
        factors = {v: range(len(v.levels)) for v, _ in block if v.levels}
        if not factors:
            continue
        others = {v: kept for v, kept in block if not v.levels}
        cells, levels = _grid(factors), [len(each) for each in factors.values()]
        cell_of_row = np.ravel_multi_index([codes[v.name] for v in factors], levels, order="F")
        yield FactorTerm(
            term,
            levels,
            len(others),
            cell_of_row.astype(np.int32),
            [
                [list(layout.column(part | cell).items()) for cell in cells]
                for part in _grid(others)
            ],
            [any(cell[v] not in kept for v, kept in block if v.levels) for cell in cells],
        )


def _grid(ranges: Mapping[Variable, range]) -> list[dict[Variable, int]]:
    """Every combination, with the first variable varying fastest."""
    backwards = list(ranges)[::-1]
    choices = product(*(ranges[variable] for variable in backwards))
    return [dict(zip(backwards, choice, strict=True)) for choice in choices]


class _Layout:
    def __init__(self, blocks: Sequence[Block]) -> None:
        starts = accumulate(map(width_of, blocks), initial=0)
        self._blocks = {
            frozenset(variable for variable, _ in block): (start, block)
            for start, block in zip(starts, blocks, strict=False)
        }

    def column(self, chosen: Mapping[Variable, int]) -> Counter[int]:
        """The product of one level or column of each variable, as multiples of columns of X."""
        if not chosen:  # the intercept, which centring removes
            return Counter()
        start, block = self._blocks[frozenset(chosen)]
        for variable, kept in block:
            if chosen[variable] not in kept:  # a reference is its margin less the other levels
                total = self.column({v: i for v, i in chosen.items() if v is not variable})
                for level in kept:
                    total.subtract(self.column({**chosen, variable: level}))
                return total
        offset = sum(
            kept.index(chosen[variable]) * width_of(block[:i])
            for i, (variable, kept) in enumerate(block)
        )
        return Counter([start + offset])
