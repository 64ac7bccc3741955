"""The design of a table whose columns need coding: a formula's, or a frame with factors."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from leapwise._design.absorbing import absorbed_sources
from leapwise._design.coding import Coding
from leapwise._design.contrasts import (
    before_splitting,
    lacking_margins,
    margins,
    split_blocks,
    term_names,
    whole_blocks,
)
from leapwise._design.counts import family_of, response_numbers, two_labels
from leapwise._design.design import Design, Factor
from leapwise._design.options import Options
from leapwise._design.precision import coded_epsilon
from leapwise._design.rare_levels import cell_shares, merged
from leapwise._design.rows import Weighting, keep_rows, row_copies
from leapwise._design.rules import resolve_rules
from leapwise._effects import RowLevels
from leapwise._formula import Formula, Memory, Variable
from leapwise._support import Floats, Ints, advice
from leapwise._tables import (
    Bulk,
    Column,
    Labels,
    Table,
    as_labels,
    as_numbers,
    check_text,
    product_of,
    refuse_infinite,
    take,
)

# Transforms learn from rows repeated by their frequencies, which are scaled down to this many rows
# in all. More would keep quantiles exact for larger counts, at 8 bytes each.
_MOST_REPEATED = 10_000_000


def formula_design(
    formula: Formula,
    table: Table,
    inputs: Sequence[str] | None,
    options: Options,
    learn_from: Ints | None,
) -> Design:
    """`inputs` are the columns of X, or None if the user wrote the formula."""
    terms, split = formula.terms, bool(options.get("split_factors", False))
    intercept = formula.intercept and bool(options.get("intercept", True))
    if split:
        rules = before_splitting(terms, options)
    else:
        rules = resolve_rules(term_names(terms), options, margins(terms, options))
    bulk, variables, logical = _needed(formula, rules.units, table, intercept, options)

    # Which rows are used.
    weighting = Weighting.read(options, table, table.index)
    sources = {name: table[name] for variable in variables for name in variable.sources}
    if (absorbed := absorbed_sources(options, table)) and not intercept:
        raise ValueError(
            advice("the effects of {absorb} hold an intercept, so it cannot be left out")
        )
    panel = {name: table.levels(name) for factor in absorbed for name in factor}
    columns = [*sources.items(), *panel.items(), *weighting.named(options)]
    kept = keep_rows(columns, weighting.counting(table.n), options.get("missing") == "drop")
    weights, frequencies, trials = weighting.of_rows(kept.rows)
    refuse_infinite((name, take(column, kept.rows)) for name, column in sources.items())
    n = table.n if kept.rows is None else len(kept.rows)

    # The values of each variable, and what they teach about it.
    computed = any(variable.expression is not None for variable in variables)
    teaching = teaching_rows(table.n, weighting, learn_from) if computed else None
    incomplete = None if kept.rows is None else np.bincount(kept.rows, minlength=table.n) == 0
    count = n if frequencies is None else max(n, frequencies.sum())
    known, values, family = {}, {}, family_of(options)
    labels: tuple[str, ...] | None = None
    for variable in variables:
        memory = Memory(teaching, incomplete=incomplete)
        column = variable.compute(sources, memory, kept.rows)
        if variable is formula.response and isinstance(column, Labels):
            if family == "binomial":
                labels = two_labels(variable.name, column, trials is not None)
                column = column.with_levels(labels).codes.astype(np.float64)
            column = response_numbers(f"the response {variable.name!r}", column, family)
        if variable is formula.response or variable in formula.offsets:
            role = "response" if variable is formula.response else "offset"
            column = variable.as_single(role, column)
        if variable in logical and inputs is None:
            column = as_labels(column)
        levels, width = _levels_and_width(variable, column, count)
        own = Variable(
            variable.name, variable.expression, levels, width, memory.learnt, variable in logical
        )
        least = variable.own_min_count or options.get("min_count") or 0
        if least and isinstance(column, Labels) and not own.logical:
            copies = row_copies(table.n, kept.rows, frequencies, learn_from)
            first = column.levels[0]
            own, column = _with_rare_merged(own, column, copies, int(least))
            # A training set may take another reference, as where it lacks that level.
            if own.has_other and learn_from is None and own.names_reference:
                _require_reference_apart(own, first)
        known[variable] = own
        values[own] = column.with_levels(own.levels or ()) if isinstance(column, Labels) else column

    # The columns.
    if split:
        rules, blocks = split_blocks(terms, rules.units, known, intercept, options, n)
    else:
        blocks = whole_blocks(terms, rules, known, intercept, n)
    outcome = known[formula.response]
    coding = Coding(
        outcome if labels is None else replace(outcome, levels=labels),
        blocks,
        rules.term_of,
        intercept,
        inputs,
        tuple(known[offset] for offset in formula.offsets),
        _remembered(options.get("weights")),
        _remembered(options.get("frequencies")),
        tuple(kept.dropped),
        split,
        family,
        _remembered(options.get("trials")),
        shares=cell_shares(blocks.coded.values(), values, product_of(weights, frequencies)),
    )
    if (back := coding.back_transform) is not None:
        column = as_numbers(back.column, take(sources[back.column], kept.rows))
        coding = replace(coding, loses_sign=back.loses_sign(column))
    y: Any = values[outcome]
    offsets: list[Any] = [values[offset] for offset in coding.offsets]
    for offset in () if family else offsets:
        y = y - offset
    return Design(
        blocks.build(take(bulk.matrix, kept.rows if bulk.names else None), values, n),
        y,
        weights,
        frequencies,
        rules.terms(tuple(blocks.column_names()), coding.of_column),
        coding,
        table.n,
        table.index,
        *kept,
        tuple(Factor(v.name, c.codes) for v, c in values.items() if isinstance(c, Labels)),
        any(variable.learnt or variable.min_count for variable in values),
        coded_epsilon(coding, table.epsilons_of([*sources, *bulk.names])),
        trials,
        np.sum(offsets, axis=0) if family and offsets else None,
        levels=RowLevels.of(absorbed, panel, kept.rows) if absorbed else None,
    )


def _needed(
    formula: Formula, units: Iterable[int], table: Table, intercept: bool, options: Options
) -> tuple[Bulk, list[Variable], set[Variable]]:
    """The variables that these terms of the formula need, with the response and the offsets.

    Gives the plain numbers, which are read together; the others; and the logicals among those that
    must be coded as factors.
    """
    terms = formula.terms
    predictors = dict.fromkeys(variable for unit in units for variable in terms[unit])
    joined = {variable for term in terms if len(term) > 1 for variable in term}
    # In a formula a logical is a factor, as in R. That is one column of 0 and 1 beside its margins.
    doubtful = joined & predictors.keys() if intercept else predictors
    logical = {variable for variable in doubtful if variable.is_logical(table.is_boolean)}
    logical = logical and logical & lacking_margins(terms, intercept, options)
    joined.update(formula.offsets, logical)
    lone = [v.name for v in predictors if v.expression is None and v not in joined]
    bulk = table.read_bulk([] if options.get("split_factors") else lone)
    plain = set(bulk.names)
    others = (v for v in predictors if v.expression or v.name not in plain)
    return bulk, list(dict.fromkeys([formula.response, *others, *formula.offsets])), logical


def _with_rare_merged(
    factor: Variable, column: Labels, copies: Floats, min_count: int
) -> tuple[Variable, Labels]:
    if (fewer := merged(column, copies, min_count)) is None:
        return replace(factor, min_count=min_count), column
    return replace(factor, min_count=min_count, levels=tuple(fewer.levels), has_other=True), fewer


def _require_reference_apart(factor: Variable, reference: str) -> None:
    if reference not in (factor.levels or ())[:-1]:
        raise ValueError(
            f"{reference!r}, the reference level of {factor.name!r}, has too few rows for "
            + advice("{min_count}", min_count=factor.min_count)
            + ", and would be merged with other rare levels; lower that, or choose another ref"
        )


def teaching_rows(n: int, weighting: Weighting, learn_from: Ints | None) -> Ints:
    """The rows that transforms learn from, each as often as it counts.

    As in R, they learn before incomplete rows are dropped.
    """
    rows = np.arange(n) if learn_from is None else learn_from
    rows = rows[weighting.counting(n)[rows]]
    if weighting.frequencies is None:
        return rows
    counts = np.nan_to_num(weighting.frequencies[rows])
    counts = counts * min(1.0, _MOST_REPEATED / max(1.0, counts.sum()))
    return np.repeat(rows, np.ceil(counts).astype(np.int64))


def _levels_and_width(
    variable: Variable, column: Column, rows: float
) -> tuple[tuple[str, ...] | None, int]:
    """The levels that occur in a factor, and the number of columns of anything else."""
    if not isinstance(column, Labels):
        return None, column.shape[1] if column.ndim == 2 else 1
    if not column.declared:
        check_text(variable.name, variable.code, column, rows)
    return tuple(column.used()), 1


def _remembered(weights: object) -> str | bool:
    return weights if isinstance(weights, str) else weights is not None
