"""All the rows of a study, as the core reads them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from leapwise._core import Runtime
from leapwise._core.resample import StudyData
from leapwise._core.rows import Rows
from leapwise._design import Design, FactorCells, FitRows, Relearning, less_effects, row_copies
from leapwise._moments import Triangle, rows_of, triangle_of
from leapwise._problem import Likelihood, Problem, beside_effects, own_rows
from leapwise._runtime import Job
from leapwise._support import Floats, Ints
from leapwise._tables import product_of, take


@dataclass(frozen=True, eq=False)
class Sample:
    rows: Rows
    core: StudyData
    problem: Problem  # its triangle is that of all the rows
    relearning: Relearning | None = None  # where a transform learns from the rows
    offset: Floats | None = None  # that `rows.y` lacks; kept only where the core cannot score
    unabsorbed: Design | None = None  # with `absorb`, the design that still has its fixed effects

    @property
    def learns(self) -> bool:
        """Whether each training set has columns of its own."""
        return self.relearning is not None or self.unabsorbed is not None

    @classmethod
    def of(cls, design: Design, problem: Problem, relearning: Relearning | None) -> Self:
        return cls(rows := rows_of(design), _study_data(rows, design), problem, relearning)

    def learnt_from(self, positions: Ints, job: Job, effects_from: Ints | None = None) -> Self:
        """The same rows, with transforms and fixed effects that learn from these alone, as given.

        `effects_from` are other rows for the fixed effects.
        """
        given = self.unabsorbed if self.relearning is None else self.relearning.design(positions)
        if given is None:
            return self
        design = less_effects(given, job, positions if effects_from is None else effects_from)
        if design.coding is self.problem.coding:
            return self
        rows, same_terms = rows_of(design), design.terms is self.problem.terms
        core = self.core.replace(rows=rows) if same_terms else _study_data(rows, design)
        # The core takes terms only with a triangle of their width.
        triangle = self.problem.triangle if same_terms else triangle_of(rows, job.runtime)
        triangle, terms = beside_effects(triangle, design.coding), design.terms
        problem = replace(
            self.problem, triangle=triangle, terms=terms, coding=design.coding, fit_rows=None
        )
        offset = self.offset
        if offset is not None and design is not given:
            offset = offset + (self.rows.y - design.y)
        if (likelihood := problem.likelihood) is not None:
            own = own_rows(design, problem.core)
            problem = replace(problem, likelihood=replace(likelihood, rows=own))
        return replace(self, rows=rows, core=core, problem=problem, offset=offset)

    def problem_of(self, rows: Ints, runtime: Runtime) -> Problem:
        """The problem of these rows, which may repeat."""
        if self.problem.likelihood is not None:
            return with_rows(self.problem, rows, runtime)
        part = part_of(self.problem, self.core.triangle(rows, runtime))
        back, given = part.coding.back_transform, self.rows
        if back is None:
            return part
        weight = product_of(given.weights, given.frequencies)
        return replace(part, fit_rows=FitRows(back, given.X, given.y, weight, rows))

    def weight(self, rows: Ints) -> Floats:
        """Weight times frequency."""
        total = product_of(take(self.rows.weights, rows), take(self.rows.frequencies, rows))
        return np.ones(len(rows)) if total is None else total


def _study_data(rows: Rows, design: Design) -> StudyData:
    if not design.factors:
        return StudyData(rows, design.terms)
    factors = FactorCells(design.coding)
    return StudyData(rows, design.terms, factors.layout, factors.of_rows(dict(design.factors)))


def part_of(whole: Problem, triangle: Triangle) -> Problem:
    """The problem of some of the rows, which have this triangle."""
    most, is_whole = whole.max_size, triangle is whole.triangle
    triangle = triangle if is_whole else beside_effects(triangle, whole.coding)
    if not whole.ridge:
        most = min(most, triangle.distinct - triangle.intercept)
    least, rows = min(whole.min_size, most), whole.fit_rows if is_whole else None
    return replace(whole, triangle=triangle, min_size=least, max_size=most, fit_rows=rows)


def with_rows(whole: Problem, chosen: Ints, runtime: Runtime) -> Problem:
    """The same for a problem with a likelihood. The other rows stay in place, with no weight."""
    assert whole.likelihood is not None
    core, likelihood = whole.likelihood.require_rows(), whole.likelihood
    copies = row_copies(len(core.rows.y), None, core.rows.frequencies, chosen)
    rows = core.rows.replace(frequencies=copies)
    part = part_of(whole, triangle_of(rows, runtime))
    dispersion = likelihood.dispersion if likelihood.dispersion_df is None else None
    own = Likelihood.of(core.replace(base=part.core, rows=rows), dispersion, runtime)
    return replace(part, likelihood=own)


def at_ridge(problem: Problem, ridge: float) -> Problem:
    """The same problem with another ridge, which if it is 0 may allow fewer sizes."""
    return part_of(replace(problem, ridge=ridge), problem.triangle)
