"""The levels and columns of a model that rest on a row or two."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from leapwise._formula import Variable
from leapwise._results.notes import is_weighted
from leapwise._results.residuals import Residuals
from leapwise._support import Floats

if TYPE_CHECKING:
    from leapwise._results.model import Model

_FEW = 2  # rows
_ROUNDING = 1e-6  # of a count of rows that is worked out from means
_OF_SQUARES = 1e-10  # the further share of rounding in a sum of squares
_FIRST_ROWS = 32  # a column that varies in so many rows is not read further


class Thin(NamedTuple):
    """A level or a column whose coefficient rests on a row or two.

    Attributes
    ----------
    term : str
    what : str
        The level, the levels of a cell of an interaction, or the name of a column of numbers.
    rows : float
        The rows that have the level, or that differ from all the rest of the column.
    is_reference : bool
        Whether the term's other levels are measured against this one, so that all rest on it.
    by_weight : bool
        Whether `rows` is their weight in average rows, as a weighted model knows no more.
    """

    term: str
    what: str
    rows: float
    is_reference: bool = False
    by_weight: bool = False


class RowCounts(NamedTuple):
    """By the model's column, with each row counted by its frequency."""

    ones: Floats | None  # the rows where an indicator is 1; None if the moments give them
    odd: Floats  # the rows that differ from its usual value; NaN or large unless they are few


def row_counts(rows: Residuals) -> RowCounts | None:
    """Exact counts, whatever the weights and the values, or None where the moments must do."""
    if rows.model.problem.coding.absorbed:  # whose columns are no longer 0 and 1
        return None
    X, odd = rows.X, np.full(rows.X.shape[1], np.nan)
    if len(X) > 2 * _FEW:
        usual = np.sort(X[: 2 * _FEW + 1], axis=0)[_FEW]
        for j in np.flatnonzero((X[:_FIRST_ROWS] != usual).sum(axis=0) <= _FEW).tolist():
            odd[j] = rows.frequencies[X[:, j] != usual[j]].sum()
    return RowCounts(None if rows.seen.weights is None else rows.frequencies @ X, odd)


def _from_moments(model: "Model") -> tuple[Floats, Floats]:
    """The fields of `RowCounts`. A column of 0 and 1 is known by a sum equal to its squares'."""
    triangle, columns = model.problem.triangle, model.solution.columns
    mean, varies = triangle.mean[columns], triangle.r[:, columns].any(axis=0)
    absorbed = model.problem.coding.absorbed
    spreads = absorbed.spreads[columns] if absorbed else varies * triangle.scale[columns]
    with np.errstate(over="ignore"):
        squares = spreads**2 / triangle.weight_sum + mean**2
        ones = triangle.n * squares
    if triangle.intercept:
        sums = triangle.n * mean  # which have the less rounding of the two
        ones = np.where(np.abs(ones - sums) <= _ROUNDING + _OF_SQUARES * sums, sums, np.nan)
    odd = np.minimum(ones, triangle.n - ones) if triangle.intercept else ones * np.nan
    return ones, odd


def thin_parts(model: "Model", counts: RowCounts | None = None) -> tuple[Thin, ...]:
    """In the order of the terms. Without `counts`, they come from the columns' moments."""
    if model.problem.coding.trials:  # a row then stands for many outcomes
        return ()
    ones, odd = _from_moments(model)
    if counts is not None:
        ones, odd = ones if counts.ones is None else counts.ones, counts.odd
    terms, by_weight = model.problem.terms, counts is None and is_weighted(model.problem)
    of_factors, tables = _cell_tables(model, ones)
    found = [cell for table in tables for cell in _thin_cells(model, table)]
    for j in np.flatnonzero(_is_few(model, odd) & ~of_factors).tolist():
        own = int(model.solution.columns[j])
        found.append((int(terms.of_column[own]), terms.columns[own], float(odd[j]), False))
    return tuple(
        Thin(terms.names[term], what, round(float(rows), 5), is_reference, by_weight)
        for term, what, rows, is_reference in sorted(found, key=lambda each: each[0])
    )


def _is_few(model: "Model", rows: Floats) -> np.ndarray:
    return (rows > _ROUNDING) & (rows < min(_FEW + _ROUNDING, model.n / 2 - _ROUNDING))


class _Cells(NamedTuple):
    """The combinations of the levels of some factors, with an axis for each."""

    factors: tuple[Variable, ...]
    rows: Floats  # NaN where unknown
    term: np.ndarray  # that has the cell's column, or -1


def _cell_tables(model: "Model", ones: Floats) -> tuple[np.ndarray, list[_Cells]]:
    """Which columns are those of cells, and a table for each set of factors that has any."""
    coding = model.problem.coding.restrict(model.term_numbers)
    starts, of_factors = coding.blocks.starts, np.zeros(len(ones), dtype=bool)
    tables: dict[tuple[Variable, ...], _Cells] = {}
    for at, block in coding.blocks.coded.items():
        factors = tuple(dict.fromkeys(variable for variable, _ in block if variable.levels))
        if len(factors) < len(block):
            continue
        shape = [len(factor.levels or ()) for factor in factors]
        if factors not in tables:
            tables[factors] = _Cells(factors, np.full(shape, np.nan), np.full(shape, -1))
        widths = [len(kept) for _, kept in block]
        own = slice(starts[at], starts[at] + math.prod(widths))
        cells = tuple(slice(kept.start, kept.stop) for _, kept in block)
        tables[factors].rows[cells] = ones[own].reshape(widths, order="F")
        tables[factors].term[cells] = model.term_numbers[coding.term_of_block[at]]
        of_factors[own] = True
    margins = {frozenset(factors): table for factors, table in tables.items()}
    for factors in sorted(tables, key=len):
        _fill_references(tables[factors], margins, model.n)
    return of_factors, list(tables.values())


def _fill_references(table: _Cells, margins: dict[frozenset[Variable], _Cells], n: float) -> None:
    """A cell that has no column holds what the others of its line leave of their margin."""
    for axis, factor in enumerate(table.factors):
        others = [other for other in table.factors if other is not factor]
        if not others:
            margin = np.array(n)
        elif (below := margins.get(frozenset(others))) is not None:
            margin = below.rows.transpose([below.factors.index(other) for other in others])
        else:
            continue
        unknown = np.isnan(table.rows)
        left = np.expand_dims(margin - np.nansum(table.rows, axis), axis)
        np.copyto(table.rows, left, where=unknown & (unknown.sum(axis, keepdims=True) == 1))


def _thin_cells(model: "Model", table: _Cells) -> Iterator[tuple[int, str, float, bool]]:
    for cell in map(tuple, np.argwhere(_is_few(model, table.rows)).tolist()):
        levels = [_level(factor, i) for factor, i in zip(table.factors, cell, strict=True)]
        term = int(table.term[cell])
        yield (
            int(table.term.max()) if term < 0 else term,
            ":".join(levels),
            table.rows[cell],
            term < 0,
        )


def _level(factor: Variable, i: int) -> str:
    level = (factor.levels or ())[i]
    return {"0": "FALSE", "1": "TRUE"}.get(level, level) if factor.logical else level
