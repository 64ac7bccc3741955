"""Tells the forms of the first two arguments apart, and sends each to its design."""

from dataclasses import replace
from typing import Any

import numpy as np

from leapwise._design.design import Design
from leapwise._design.matrix import matrix_design
from leapwise._design.options import MAX_COLUMNS, Options, check_options
from leapwise._design.precision import epsilons_of
from leapwise._design.tabular import tabular_design
from leapwise._formula import Formula, Variable, read_formula
from leapwise._support import Ints
from leapwise._tables import (
    DOUBLE,
    Matrix,
    NoRows,
    Table,
    array_table,
    as_array,
    as_frame,
    as_vector,
    check_index,
    epsilon_of,
    is_from,
    is_series,
    read_vector,
)

_FORMS = "pass (X, y), or a formula and a frame as in ('y ~ .', frame)"


def make_design(X: Any, y: Any, options: Options, *, learn_from: Ints | None = None) -> Design:
    """The design of `(formula, frame)` or `(X, y)`.

    Transforms learn from the rows `learn_from` alone, which are positions among the rows as given.
    """
    check_options(options)
    if isinstance(X, str):
        return _formula_design(X, y, options, learn_from)
    if is_from("leapwise", "Moments", X):
        raise TypeError(f"this needs the rows, which Moments do not keep; {_FORMS}")
    if options.get("data") is not None:
        raise TypeError(f"data= goes with a formula; {_FORMS}")
    if y is None:
        raise TypeError(f"y is missing; {_FORMS}")
    table, matrix = _read(X)
    _check_shape(table)
    reserved = _weight_columns(options)
    if isinstance(y, str):
        if "~" in y and y not in table:
            raise TypeError(f"the formula comes first; {_FORMS}")
        table.require([response := y])
    else:
        response = _response_name(y, table)
        vector = as_vector("y", y)
        values = read_vector("y", vector, table.n)
        index = check_index("y", y, table.index)
        if matrix is not None and not reserved and not _needs_boolean_marked(table, options):
            epsilon = None
            if table.is_coarse() or epsilon_of(vector) > DOUBLE:
                epsilon = np.append(table.epsilons(), epsilon_of(vector))
            return matrix_design(matrix, table, values, response, index, options, epsilon)
        table = table.with_column(response, vector, index)
    inputs = tuple(name for name in table.names if name != response and name not in reserved)
    formula = Formula(Variable(response), [(Variable(name),) for name in inputs])
    return _with_epsilon(tabular_design(formula, table, inputs, options, learn_from), table)


def _formula_design(text: str, data: Any, options: Options, learn_from: Ints | None) -> Design:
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
    formula = read_formula(text, table, _weight_columns(options))
    return _with_epsilon(tabular_design(formula, table, None, options, learn_from), table)


def _with_epsilon(design: Design, table: Table) -> Design:
    epsilon = epsilons_of(design.coding, table)
    return design if epsilon is None else replace(design, epsilon=epsilon)


def _needs_boolean_marked(table: Table, options: Options) -> bool:
    """Without an intercept a formula gives a boolean two columns, so `model.formula` must know."""
    frame = None if options.get("intercept", True) else table.frame
    return frame is not None and any("bool" in frame.type_name(j) for j in frame.typical)


def _weight_columns(options: Options) -> list[str]:
    given = (options.get("weights"), options.get("frequencies"))
    return [name for name in given if isinstance(name, str)]


def _read(X: Any) -> tuple[Table, Matrix | None]:
    """X as a table, and as one array too if it is all numbers."""
    if type(X) is not np.ndarray or X.dtype.names:
        if is_series(X):
            X = {"x0" if X.name in (None, "") else X.name: X}
        if (table := as_frame("X", X)) is not None:
            table.require(table.repeated)
            frame = table.frame
            plain = frame and table.names and all(map(frame.holds_numbers, frame.typical))
            return table, frame.numbers(None) if frame and plain else None
        X = as_array("X", X)
        if not isinstance(X, np.ndarray) or X.dtype.names:  # one column of any type, or records
            return _read(X if isinstance(X, np.ndarray) or is_series(X) else {"x0": X})
    if X.ndim == 1:
        X = X[:, None]
    if X.ndim != 2:
        shown = f"an array of shape {X.shape}" if X.ndim else type(X.item()).__name__
        raise TypeError(f"X must be a frame, a two-dimensional array or a formula, not {shown}")
    table = array_table("X", X)
    return table, table.matrix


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
