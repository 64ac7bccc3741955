"""Predictions for the rows of a file, and the CSV that holds them."""

import csv
import io
import math
from dataclasses import replace
from typing import Any

import pandas as pd

from leapwise._command.columns import interpret, written
from leapwise._command.reading import Cells
from leapwise._command.table import refuse_unclear, require
from leapwise._results import Model
from leapwise._tables import cleaned, matched, readings

_STARTS_FORMULA = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def predict(model: Model, cells: Cells, interval: Any, level: float) -> pd.DataFrame:
    """`fit`, and with an interval `lower` and `upper`, for each row."""
    coding = model.problem.coding
    weighted = interval == "prediction" and isinstance(coding.weights, str)
    weights = str(coding.weights) if weighted else None
    names = [*coding.sources(model.term_numbers), *filter(None, [weights])]
    spelt = matched(list(cells.frame.columns), names)
    cells = replace(cells, frame=cells.frame.set_axis(spelt, axis=1))
    require(cells, names)
    levels = {name: set(own) for name, own in coding.levels(model.term_numbers).items()}
    columns = {name: _values(cells, name, levels.get(name)) for name in names}
    new = pd.DataFrame(columns or {"": 0}, cells.frame.index)
    if interval is None:
        return pd.DataFrame({"fit": model.predict(new)})
    return model.predict(new, interval, level, weights)


def _values(cells: Cells, name: str, levels: set[str] | None) -> Any:
    values, conventions = cells.frame[name], cells.conventions
    if levels is not None:  # a few new rows may hold only those levels that look like numbers
        texts = matched([cleaned(text) for text in written(values)], list(levels))
        if set(texts) <= {*levels, "", *conventions.missing}:
            return [text if text in levels else None for text in texts]
    column = interpret(values, conventions)
    if levels is None:
        refuse_unclear(cells, name, column)
    return column.values


def as_csv(cells: Cells, predictions: pd.DataFrame) -> str:
    """The new rows as they were written, with the predictions beside them."""
    header = ["" if name == cells.row_names else name for name in cells.frame.columns]
    suffix = ""
    while any(name + suffix in header for name in predictions.columns):
        suffix += "_"
    # A spreadsheet that writes decimal commas expects them back, between semicolons.
    mark = cells.conventions.decimal or "."
    columns = [list(map(_as_text, written(values))) for _, values in cells.frame.items()]
    for _, values in predictions.items():
        columns.append(["" if math.isnan(v) else repr(v).replace(".", mark) for v in values])
    text = io.StringIO()
    writer = csv.writer(text, delimiter=";" if mark == "," else ",")
    writer.writerow([*map(_as_text, header), *(name + suffix for name in predictions.columns)])
    writer.writerows(zip(*columns, strict=True))
    return text.getvalue()


def _as_text(cell: str) -> str:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    if cell.lstrip().startswith(_STARTS_FORMULA) and not (cell[0] == "-" and readings(cell)):
        return f"'{cell}"
    return cell
