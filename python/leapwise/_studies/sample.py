"""A design as the core reads it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from leapwise._core.rows import Rows
from leapwise._design import Design, Options, Terms, make_design
from leapwise._moments import Triangle, rows_of
from leapwise._problem import Problem
from leapwise._studies.factors import FactorTerm, factor_terms
from leapwise._support import Floats, Ints


@dataclass(frozen=True, eq=False)
class Sample:
    X: NDArray[Any]
    y: Floats
    weights: Floats | None
    frequencies: Floats | None
    rows: Rows
    terms: Terms
    factors: Sequence[FactorTerm]
    problem: Problem  # its triangle is that of all the rows
    source: tuple[Any, Any, Options] | None  # where a transform learns: make_design's arguments

    @classmethod
    def of(cls, design: Design, problem: Problem, source: tuple[Any, Any, Options]) -> Self:
        rows = rows_of(design)
        return cls(
            rows.X,
            rows.y,
            rows.weights,
            rows.frequencies,
            rows,
            design.terms,
            factor_terms(design),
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
