"""The design of an array of numbers, which is neither copied nor scanned unless it must be."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from leapwise._design.coding import Coding
from leapwise._design.design import Design
from leapwise._design.options import Options
from leapwise._design.precision import coarse
from leapwise._design.rules import settle_rules
from leapwise._design.terms import Terms
from leapwise._formula import Variable
from leapwise._runtime import require_memory
from leapwise._support import Floats
from leapwise._tables import (
    INTERCEPT,
    Kept,
    Matrix,
    Numbered,
    Table,
    distinct,
    gaps_of,
    keep_rows,
    not_finite,
    pick,
    read_weighting,
    take,
)


def plain_coding(
    names: Sequence[str], response: str, options: Options
) -> tuple[Sequence[int], Terms, Coding]:
    """For columns of numbers: those that are candidates, their terms and their coding."""
    rules = settle_rules(names, options)
    kept = names if len(rules.units) == len(names) else pick(names, rules.units)
    columns = kept
    if not isinstance(kept, Numbered) and INTERCEPT in kept:
        columns = distinct(kept, lambda: kept, [INTERCEPT])
    coding = Coding(
        Variable(response),
        kept,
        rules.term_of,
        bool(options.get("intercept", True)),
        names,
        weights=options.get("weights") is not None,
        frequencies=options.get("frequencies") is not None,
    )
    return rules.units, rules.terms(columns, rules.term_of), coding


def matrix_design(
    X: Matrix,
    table: Table,
    y: Floats,
    response: str,
    index: Any,
    options: Options,
    epsilon: Floats | None,
) -> Design:
    """`epsilon` has an entry for each column of X and then for y."""
    units, terms, coding = plain_coding(table.names, response, options)
    if len(units) < X.shape[1]:
        _require_copy(X, len(X) * len(units))
        X = X[:, units]
        epsilon = None if epsilon is None else coarse(epsilon[[*units, -1]])
    weights = frequencies = None
    kept = Kept(None, {}, 0)
    drop = options.get("missing") == "drop"
    if drop or coding.weights or coding.frequencies:
        weights, frequencies = weighting = read_weighting(options, table, index)
        counting = weighting.counting(table.n)
        gaps = gaps_of(weighting.named(options))
        if drop or gaps:
            gaps |= gaps_of([(response, y), *not_finite(X, pick(table.names, units))])
        if gaps or not counting.any():
            kept = keep_rows(gaps, counting, drop)
            _require_copy(X, 0 if kept.rows is None else len(kept.rows) * X.shape[1])
            X, y = take(X, kept.rows), take(y, kept.rows)
            weights, frequencies = take(weights, kept.rows), take(frequencies, kept.rows)
            coding = replace(coding, incomplete=tuple(kept.dropped))
    return Design(X, y, weights, frequencies, terms, coding, table.n, index, *kept, epsilon=epsilon)


def _require_copy(X: Matrix, cells: int) -> None:
    what = "a copy of X without the excluded columns or incomplete rows"
    require_memory(cells * X.itemsize, what, "pass the rows to Moments in chunks")
