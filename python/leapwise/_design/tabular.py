"""The design of a table whose columns need coding: a formula's, or a frame with factors."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from leapwise._design.coding import Coding
from leapwise._design.design import Design, Factor
from leapwise._design.options import Options
from leapwise._design.rules import settle_rules
from leapwise._design.units import (
    before_splitting,
    block_names,
    check_expansion,
    lacking_margins,
    margins,
    split_blocks,
    term_names,
    whole_blocks,
)
from leapwise._formula import Block, Formula, Memory, Variable, build, is_logical
from leapwise._support import Ints
from leapwise._tables import (
    Column,
    Labels,
    Table,
    Weighting,
    as_labels,
    check_text,
    gaps_of,
    keep_rows,
    read_bulk,
    read_weighting,
    refuse_infinite,
    take,
)

_MOST_REPEATED = 10_000_000  # rows that a transform learns from, once repeated by frequency


def tabular_design(
    formula: Formula,
    table: Table,
    inputs: Sequence[str] | None,
    options: Options,
    learn_from: Ints | None,
) -> Design:
    terms, split = formula.terms, bool(options.get("split_factors", False))
    intercept = formula.intercept and bool(options.get("intercept", True))
    if split:
        rules = before_splitting(terms, options)
    else:
        rules = settle_rules(term_names(terms), options, margins(terms, options))
    predictors = dict.fromkeys(variable for unit in rules.units for variable in terms[unit])
    joined = {variable for term in terms if len(term) > 1 for variable in term}
    # In a formula a logical is a factor, as in R. That is one column of 0 and 1 beside its margins.
    boolean = table.is_boolean
    logical = {
        v
        for v in (predictors if not intercept else joined & predictors.keys())
        if (is_logical(v.expression, boolean) if v.expression else boolean(v.name))
    }
    logical = logical and logical & lacking_margins(terms, intercept, options)
    joined.update(formula.offsets, logical)
    lone = [v.name for v in predictors if v.expression is None and v not in joined]
    bulk = read_bulk(table, [] if split else lone)
    others = (v for v in predictors if v.expression or v.name not in bulk.position)
    variables = list(dict.fromkeys([formula.response, *others, *formula.offsets]))

    weighting = read_weighting(options, table, table.index)
    sources = {name: table[name] for variable in variables for name in variable.sources}
    gaps = gaps_of([*sources.items(), *weighting.named(options)])
    kept = keep_rows(gaps, weighting.counting(table.n), options.get("missing") == "drop")
    weights, frequencies = (take(values, kept.rows) for values in weighting)
    refuse_infinite((name, take(column, kept.rows)) for name, column in sources.items())
    n = table.n if kept.rows is None else len(kept.rows)

    computed = any(variable.expression is not None for variable in variables)
    teaching = _teaching_rows(table.n, weighting, learn_from) if computed else None
    incomplete = None if kept.rows is None else np.bincount(kept.rows, minlength=table.n) == 0
    count = n if frequencies is None else max(n, frequencies.sum())
    learnt, values = {}, {}
    for variable in variables:
        memory = Memory(teaching, incomplete=incomplete)
        column = variable.compute(sources, memory, kept.rows)
        if variable is formula.response or variable in formula.offsets:
            role = "response" if variable is formula.response else "offset"
            column = variable.as_single(role, column)
        if variable in logical and inputs is None:
            column = as_labels(column)
        known = replace(variable, learnt=memory.learnt, logical=variable in logical)
        learnt[variable], column = _settled(known, column, count)
        values[learnt[variable]] = column

    blocks: Sequence[Block | str]
    if split:
        rules, blocks = split_blocks(terms, rules.units, learnt, intercept, options, n)
    else:
        blocks = whole_blocks(terms, rules, learnt, intercept)
        check_expansion(blocks, n)
    coding = Coding(
        learnt[formula.response],
        tuple(blocks),
        rules.term_of,
        intercept,
        inputs,
        tuple(learnt[offset] for offset in formula.offsets),
        _remembered(options.get("weights")),
        _remembered(options.get("frequencies")),
        tuple(kept.dropped),
        split,
    )
    y: Any = values[coding.outcome]
    for offset in coding.offsets:
        y = y - values[offset]
    return Design(
        build(blocks, values, bulk.of_rows(kept.rows), n),
        y,
        weights,
        frequencies,
        rules.terms(tuple(block_names(blocks)), coding.of_column),
        coding,
        table.n,
        table.index,
        *kept,
        tuple(Factor(v.name, c.codes) for v, c in values.items() if isinstance(c, Labels)),
        any(variable.learnt for variable in values),
    )


def _teaching_rows(n: int, weighting: Weighting, learn_from: Ints | None) -> Ints:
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


def _settled(variable: Variable, column: Column, count: float) -> tuple[Variable, Column]:
    """The variable with its width or with the levels that occur, and its values to match."""
    if not isinstance(column, Labels):
        return replace(variable, width=column.shape[1] if column.ndim == 2 else 1), column
    if not column.declared:
        check_text(variable.name, column, count)
    levels = tuple(column.used())
    return replace(variable, levels=levels), column.with_levels(levels)


def _remembered(weights: object) -> str | bool:
    return weights if isinstance(weights, str) else weights is not None
