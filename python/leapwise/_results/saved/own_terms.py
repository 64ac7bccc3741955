"""A model cut down to its own terms, since the triangle of all candidates can hold the rows."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from leapwise._design import Terms
from leapwise._moments import Triangle
from leapwise._problem import candidate_count, error_variance
from leapwise._results.response_scale import smearing_of
from leapwise._support import Ints

if TYPE_CHECKING:
    from leapwise._results.model import Model


def with_own_terms(model: "Model") -> "Model":
    """It keeps what the criteria need of the other candidates: their number, and Cp's variance."""
    problem, solution, columns = model.problem, model.solution, model.solution.columns
    own = replace(
        problem,
        triangle=_triangle_of(problem.triangle, columns),
        terms=_terms_of(problem.terms, model.term_numbers, columns.tolist()),
        coding=problem.coding.restrict(model.term_numbers),
        min_size=min(problem.min_size, len(columns)),
        max_size=min(problem.max_size, len(columns)),
        sigma2=error_variance(problem),
        searched=candidate_count(problem),
        likelihood=problem.likelihood and replace(problem.likelihood, rows=None),
        fit_rows=None,
    )
    numbers = range(len(model.term_numbers))
    restored = replace(solution, problem=own, terms=numbers, kept=solution.estimated)
    always = model.always_aliased and tuple(c for c in model.aliased if c in model.always_aliased)
    return replace(
        model,
        problem=own,
        term_numbers=numbers,
        always_aliased=always,
        restored=restored,
        smearing=smearing_of(model),
    )


def _terms_of(terms: Terms, chosen: Sequence[int], columns: Sequence[int]) -> Terms:
    """The chosen terms, numbered afresh and with the rules among them."""
    number = {term: i for i, term in enumerate(chosen)}
    return Terms(
        names=tuple(terms.names[term] for term in chosen),
        columns=tuple(terms.columns[j] for j in columns),
        of_column=np.array([number[terms.of_column[j]] for j in columns], dtype=np.int32),
        forced=tuple(number[term] for term in terms.forced if term in number),
        needs=tuple((number[a], number[b]) for a, b in terms.needs if {a, b} <= number.keys()),
        max_terms=terms.max_terms,
    )


def _triangle_of(triangle: Triangle, columns: Ints) -> Triangle:
    """The triangle of these columns and the response alone."""
    kept = np.append(columns, -1)
    r = np.asfortranarray(np.linalg.qr(triangle.r[:, kept], mode="r"))
    mean, scale, noise = triangle.mean[kept], triangle.scale[kept], triangle.noise[kept]
    return triangle.replace(r=r, upper=True, mean=mean, scale=scale, noise=noise)
