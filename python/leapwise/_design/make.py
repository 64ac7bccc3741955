"""Tells the forms of the first two arguments apart, and sends each to its design."""

from typing import Any

import numpy as np

from leapwise._design.design import Design
from leapwise._design.matrix import matrix_design
from leapwise._design.names import Numbered
from leapwise._design.options import MAX_COLUMNS, Options, check_options
from leapwise._design.table import (
    Matrix,
    Table,
    array_table,
    as_array,
    as_frame,
    as_matrix,
    check_index,
    frame_matrix,
    is_series,
    read_vector,
)
from leapwise._types import Ints


def make_design(X: Any, y: Any, options: Options, *, learn_from: Ints | None = None) -> Design:
    """The design of `(formula, frame)` or `(X, y)`.

    Transforms learn from the rows `learn_from` alone, which are positions among the rows as given.
    """
    check_options(options)
    if options.get("data") is not None:
        raise TypeError("data= goes with a formula, such as 'y ~ .'; otherwise pass X and y")
    table, matrix = _read(X)
    if y is None:
        raise TypeError("y is missing: pass (X, y), or a formula and a frame: ('y ~ .', frame)")
    _check_shape(table)
    response = _response_name(y, table)
    values = read_vector("y", y, table.n)
    index = None if type(y) is np.ndarray and X is matrix else check_index("y", y, table.index)
    if matrix is None:
        raise TypeError("X must hold numbers")
    return matrix_design(matrix, table, values, response, index, options)


def _read(X: Any) -> tuple[Table, Matrix | None]:
    """X as a table, and as one array too if it is all numbers."""
    if type(X) is not np.ndarray or X.dtype.names:
        if is_series(X):
            X = X.to_frame(X.name or "x0")
        if (table := as_frame("X", X)) is not None:
            table.require(table.names)
            return table, frame_matrix(X)
        X = as_array("X", X)
    if X.ndim == 1:
        X = X[:, None]
    if X.ndim != 2:
        shown = f"an array of shape {X.shape}" if X.ndim else type(X.item()).__name__
        raise TypeError(f"X must be a frame, a two-dimensional array or a formula, not {shown}")
    return array_table("X", X), as_matrix(X)


def _check_shape(table: Table) -> None:
    if not table.n or not table.names:
        raise ValueError(f"{table.argument} has no {'columns' if table.n else 'rows'}")
    if len(table.names) > MAX_COLUMNS:
        raise ValueError(
            f"{table.argument} has {len(table.names):,} columns, and the limit is "
            f"{MAX_COLUMNS:,}; screen them first"
        )


def _response_name(y: Any, table: Table) -> str:
    """The name of y if it has one, and never that of a column of X."""
    name = getattr(y, "name", None)
    if name is None and isinstance(table.names, Numbered):
        return "y"
    if not isinstance(name, str) or not name or name in table:
        name = "y"
    while name in table:
        name += "_"
    return name
