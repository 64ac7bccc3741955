"""The frame that a search is given, and the account of how each column was read."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from leapwise._command.columns import Column, interpret
from leapwise._command.reading import Cells
from leapwise._display import Description
from leapwise._formula import mentions
from leapwise._support import counted, listed
from leapwise._tables import Table, as_frame, as_labels, cleaned, read_column

_LEFT_OUT = {
    "dates": "dates or times",
    "labels": "different text in every row",
    "empty": "no values",
    "row names": "no name, so taken for row names",
}
_HEADINGS = {"factor": "Factors", "unclear": "Text", "labels": "Text"}
_MOST_NAMED = 300


@dataclass(frozen=True)
class Source:
    cells: Cells
    frame: pd.DataFrame
    columns: Mapping[str, Column]  # those left out too

    def facts(self) -> list[dict[str, Any]]:
        facts = []
        for name, column in self.columns.items():
            kind = "row names" if name == self.cells.row_names else column.kind
            fact = {"name": name, "kind": kind, "left_out": name not in self.frame}
            fact["missing"] = int(pd.isna(column.values).sum())
            if kind == "factor":
                fact["levels"] = as_labels(read_column(name, self.frame[name])).used()
            facts.append(fact)
        return facts

    def describe(self) -> Description:
        groups: dict[str, list[str]] = {}
        for fact in self.facts():
            kind, details = fact["kind"], []
            if fact["left_out"]:
                kind, details = "left out", [_LEFT_OUT[kind]]
            elif kind == "factor":
                details = [listed(fact["levels"], 4)]
            if fact["missing"] and not fact["left_out"]:
                details.append(f"{fact['missing']:,} missing")
            entry = fact["name"] + f" ({'; '.join(details)})" * bool(details)
            groups.setdefault(_HEADINGS.get(kind, kind.capitalize()), []).append(entry)
        shape = f"{counted(len(self.frame), 'row')}, {counted(len(self.columns), 'column')}"
        return Description(
            f"Read {self.cells.name}: {'; '.join([shape, *self.cells.form])}",
            lead=[f"{kind}: {listed(names, _MOST_NAMED)}" for kind, names in groups.items()],
        )


def source_of(
    cells: Cells, factors: Collection[str], named: Collection[str], formula: str
) -> Source:
    """A column of no use to a model is left out, unless an option or the formula names it."""
    require(cells, factors)
    columns = {
        name: interpret(cells.frame[name], cells.conventions, factor=name in factors)
        for name in cells.frame.columns
    }

    def is_kept(name: str) -> bool:
        if columns[name].kind not in _LEFT_OUT and name != cells.row_names:
            return True
        return name in named or name in factors or mentions(formula, name)

    lines = pd.Index(np.asarray(cells.conventions.lines), name="line")
    kept = {name: column.values for name, column in columns.items() if is_kept(name)}
    # A copy joins the columns in one block, which pandas handles faster where they are many.
    frame = pd.DataFrame(kept, copy=len(kept) > len(lines))
    return Source(cells, frame.set_axis(lines), columns)


def as_table(name: str, frame: pd.DataFrame) -> Table:
    table = as_frame(name, frame)
    assert table is not None
    return table


def require(cells: Cells, names: Iterable[str]) -> None:
    as_table(cells.described, cells.frame).require(names)


def refuse_unclear(cells: Cells, name: str, column: Column) -> None:
    if column.doubt:
        raise ValueError(f"column {name!r} of {cells.name} {column.doubt}")


def split_names(given: Sequence[str] | None, known: Collection[str] = ()) -> list[str]:
    """Commas separate names, except within a known name or a term such as `poly(x, 2)`."""
    names: list[str] = []
    for text in map(cleaned, given or ()):
        names += [text] if spelt_as_in(known, text) in known else re.split(r",(?![^(]*\))", text)
    return [spelt_as_in(known, name) for name in names if name.strip()]


def spelt_as_in(known: Collection[str], name: str) -> str:
    """A column may be named in any letter case, where that leaves no doubt."""
    name = name if name in known else cleaned(name)
    alike = [name] if name in known else [own for own in known if own.lower() == name.lower()]
    return alike[0] if len(alike) == 1 else name
