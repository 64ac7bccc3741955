"""Predictions for the rows of a file, and the CSV that holds them."""

import csv
import io
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from leapwise._average import AveragedModel
from leapwise._command.files import FileTable, interpret, written
from leapwise._design import Coding
from leapwise._results import Model, back_transform_for, smearing_of
from leapwise._tables import cleaned, matched, readings

_STARTS_FORMULA = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def inputs_of(model: Model | AveragedModel) -> tuple[Coding, Sequence[int]]:
    """The coding of the model's columns, and its terms there."""
    if isinstance(model, Model):
        return model.problem.coding, model.term_numbers
    return model.coding, model.term_numbers


def scale_of(model: Model | AveragedModel, asked: str | None) -> str | None:
    """By default the response's own, unless the left side or an old file does not allow that."""
    if asked is not None or (back := inputs_of(model)[0].back_transform) is None:
        return asked
    smearing = smearing_of(model) if isinstance(model, Model) else model.smearing
    return "response" if back.curve == "line" or smearing is not None else None


def subject_of(coding: Coding, scale: str | None) -> str:
    """What the predictions are of."""
    name, labels = coding.response, coding.outcome.levels
    if coding.family == "binomial":
        kind = "log odds" if scale == "link" else "probability"
        return f"the {kind} that {name} is {labels[1]!r}" if labels else f"the {kind} of {name}"
    if coding.family and scale == "link":
        return f"the log of the mean of {name}"
    back = back_transform_for(coding, scale)
    return name if back is None else back.column


def predict(
    model: Model | AveragedModel, file: FileTable, interval: Any, level: float, **how: Any
) -> pd.DataFrame:
    """`fit`, and with an interval `lower` and `upper`, for each row. `how` goes to the model."""
    coding, terms = inputs_of(model)
    weighted = interval == "prediction" and isinstance(coding.weights, str)
    weights = str(coding.weights) if weighted else None
    names = [*coding.sources(terms), *filter(None, [weights])]
    spelt = matched(list(file.frame.columns), names)
    file = replace(file, frame=file.frame.set_axis(spelt, axis=1))
    file.require(names)
    levels = {name: set(own) for name, own in coding.levels(terms).items()}
    columns = {name: _values(file, name, levels.get(name)) for name in names}
    new = pd.DataFrame(columns or {"": 0}, file.frame.index)
    if interval is None:
        return pd.DataFrame({"fit": model.predict(new, **how)})
    table: pd.DataFrame = model.predict(new, interval, level, weights, **how)
    return table


def _values(file: FileTable, name: str, levels: set[str] | None) -> Any:
    if levels is not None:  # a few new rows may hold only those levels that look like numbers
        texts = matched([cleaned(text) for text in written(file.frame[name])], list(levels))
        gaps = {"", *file.missing} - levels
        if set(texts) <= levels | gaps or not any(map(readings, levels)):
            return [None if text in gaps else text for text in texts]
    column = interpret(file.frame[name], file)
    if levels is None:
        column.refuse_if_unclear(name, file)
    return column.values


def as_csv(file: FileTable, predictions: pd.DataFrame) -> str:
    """The new rows as they were written, with the predictions beside them."""
    header = ["" if name == file.row_names else name for name in file.frame.columns]
    suffix = ""
    while any(name + suffix in header for name in predictions.columns):
        suffix += "_"
    # A spreadsheet that writes decimal commas expects them back, between semicolons.
    mark = file.decimal or "."
    columns = [list(map(_as_text, written(values))) for _, values in file.frame.items()]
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
