"""The design of one chunk of rows, whose columns must be those of every other chunk."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from leapwise._design.design import Design
from leapwise._design.make import make_design
from leapwise._design.options import Options
from leapwise._design.rows import weight_columns
from leapwise._support import cited, counted
from leapwise._tables import as_frame, as_table, is_named_column


def chunk_design(
    X: Any, y: Any, names: Sequence[str], options: Options
) -> tuple[Design, Sequence[str]]:
    """The design, and the names of the boolean columns.

    Its columns are `names`, in that order: a frame's by name, and an array's by position.
    """
    if isinstance(X, str):
        raise TypeError("Moments.update takes X and y, not a formula")
    X = X.to_frame() if is_named_column(X, names) else X
    found = names
    if (table := as_frame("X", X)) is not None:
        table.require([*names, *table.repeated])
        wanted, used = set(names), {*weight_columns(options), *([y] if isinstance(y, str) else ())}
        if clash := wanted & used:
            raise ValueError(f"{min(clash)!r} is among the predictors, so it has no other use")
        found = [name for name in table.names if name in wanted]
        others = [name for name in table.names if name not in wanted and name not in used]
        X, options = table, {**options, "exclude": others}
    else:
        table = as_table("X", X)
        X = table.with_names(names) if len(table.names) == len(names) else table
    design = make_design(X, y, options)
    if design.factors:
        raise TypeError(
            f"column {design.factors[0].name!r} is not numeric, and its levels could differ "
            "between chunks; code it as the same dummy columns in every chunk, and join them "
            "with term_groups in the search"
        )
    if design.X.shape[1] != len(names):
        raise ValueError(
            f"X has {counted(design.X.shape[1], 'column')}, but these Moments have "
            f"{len(names)}: {cited(names)}"
        )
    if tuple(found) == tuple(names):
        return design, X.booleans()
    position = {name: j for j, name in enumerate(found)}
    order = [position[name] for name in names]
    epsilon = None if design.epsilon is None else design.epsilon[[*order, -1]]
    terms = design.terms.replace(columns=names)
    return replace(design, X=design.X[:, order], terms=terms, epsilon=epsilon), X.booleans()
