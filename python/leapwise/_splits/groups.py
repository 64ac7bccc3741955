"""`groups=` as the name of a column, which is then no candidate."""

from collections.abc import Mapping
from typing import Any

from leapwise._design import as_list, reserved_columns
from leapwise._formula import mentions
from leapwise._tables import as_frame, split_column


def take_groups(X: Any, y: Any, given: Mapping[str, Any], name: str) -> tuple[Any, Any, Any, Any]:
    """X, y and the options without the column, unless they name it too, and its labels."""
    options: Any = dict(given)
    y = options.pop("data", None) if y is None else y
    frame = y if isinstance(X, str) else X
    table = as_frame("the data", frame)
    if table is None:
        raise TypeError(f"groups={name!r} names a column, which needs a frame; pass the labels")
    labels, rest = split_column(table, name)
    if name in reserved_columns(options, table) or (isinstance(X, str) and mentions(X, name)):
        return X, y, options, labels
    if "exclude" in options:
        options["exclude"] = [
            term for term in as_list("exclude", options["exclude"]) if term != name
        ]
    return (X, rest, options, labels) if isinstance(X, str) else (rest, y, options, labels)
