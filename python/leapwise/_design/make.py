"""Tells the forms of the first two arguments apart, and sends each to its design."""

from typing import Any

import numpy as np

from leapwise._design.absorbing import absorbed_sources
from leapwise._design.counts import check_classes, check_counts, family_of, response_numbers
from leapwise._design.design import Design
from leapwise._design.from_formula import formula_design
from leapwise._design.from_matrix import matrix_design
from leapwise._design.options import MAX_COLUMNS, Options, check_options
from leapwise._design.rows import NoRows, weight_columns
from leapwise._formula import Formula, Variable, read_formula
from leapwise._support import Floats, Ints
from leapwise._tables import (
    Labels,
    Table,
    as_frame,
    as_table,
    as_vector,
    check_index,
    epsilon_of,
    is_from,
    read_column,
    read_vector,
)

_FORMS = "pass (X, y), or a formula and a frame as in ('y ~ .', frame)"


def make_design(X: Any, y: Any, options: Options, *, learn_from: Ints | None = None) -> Design:
    """The design of `(formula, frame)` or `(X, y)`.

    Transforms learn from the rows `learn_from` alone, which are positions among the rows as given.
    """
    check_options(options)
    design = _design(X, y, options, learn_from)
    if family := design.coding.family:
        counts = design.coding.response, family, design.y, design.trials, design.counting
        check_counts(*counts, design.rows)
        check_classes(*counts)
    return design


def _design(X: Any, y: Any, options: Options, learn_from: Ints | None) -> Design:
    if isinstance(X, str):
        table = formula_table(y, options)
        formula = read_formula(X, table, reserved_columns(options, table))
        return formula_design(formula, table, None, options, learn_from)
    if is_from("leapwise", "Moments", X):
        raise TypeError(f"this needs the rows, which Moments do not keep; {_FORMS}")
    if options.get("data") is not None:
        raise TypeError(f"data= goes with a formula; {_FORMS}")
    if y is None:
        raise TypeError(f"y is missing; {_FORMS}")
    table = as_table("X", X)
    _check_shape(table)
    reserved = reserved_columns(options, table)
    if isinstance(y, str):
        if "~" in y and y not in table:
            raise TypeError(f"the formula comes first; {_FORMS}")
        table.require([response := y])
    else:
        response = _response_name(y, table)
        vector = as_vector("y", y)
        values = _response(vector, table.n, options)
        index = check_index("y", y, table.index)
        if values is not None and not reserved and (matrix := table.as_matrix()) is not None:
            of_y = epsilon_of(vector)
            return matrix_design(matrix, table, values, response, of_y, index, options)
        table = table.with_column(response, vector, index)
    others = {response, *weight_columns(options)}
    inputs = tuple(name for name in table.names if name not in others)
    formula = Formula(Variable(response), [(Variable(n),) for n in inputs if n not in reserved])
    return formula_design(formula, table, inputs, options, learn_from)


def reserved_columns(options: Options, table: Table) -> list[str]:
    """The columns that a keyword names, which are no candidates unless a formula spells them."""
    reserved = weight_columns(options)
    if "absorb" in options:
        reserved += [name for factor in absorbed_sources(options, table) for name in factor]
    return reserved


def _response(vector: Any, n: int, options: Options) -> Floats | None:
    """None for the labels of a binomial response, which are coded as a formula's are."""
    if type(vector) is np.ndarray and vector.dtype == np.float64:
        return read_vector("y", vector, n)
    column = read_column("y", vector)
    if not isinstance(column, Labels):
        return read_vector("y", column, n)
    read_vector("y", column.codes, n)  # for its check of the length
    family = family_of(options)
    return None if family == "binomial" else response_numbers("y", column, family)


def formula_table(data: Any, options: Options) -> Table:
    if data is None:
        data = options.get("data")
    elif options.get("data") is not None:
        raise TypeError("the frame was given twice: as the second argument and as data=")
    if (table := as_frame("the data", data)) is None:
        raise TypeError(
            "a formula needs a pandas or Polars frame, an Arrow table or a dict of columns, "
            f"as the second argument, not {type(data).__name__}"
        )
    _check_shape(table)
    return table


def _check_shape(table: Table) -> None:
    if not table.n:
        raise NoRows(f"{table.argument} has no rows")
    if not table.names:
        raise ValueError(f"{table.argument} has no columns")
    if len(table.names) > MAX_COLUMNS:
        raise ValueError(
            f"{table.argument} has {len(table.names):,} columns, and the limit is "
            f"{MAX_COLUMNS:,}; screen them first"
        )


def _response_name(y: Any, table: Table) -> str:
    """The name of y if it has one, and never that of a column of X."""
    frame = as_frame("y", y)
    own = next(iter(frame.names), None) if frame else getattr(y, "name", None)
    own = None if frame and own == "0" else own  # pandas' label for a column with no name
    name = own if isinstance(own, str) and own and own not in table else "y"
    while name in table:
        name += "_"
    return name
