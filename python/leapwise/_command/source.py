"""The frame that a search is given, and the account of how each column was read."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from leapwise._command.files import FileTable, ReadColumn, interpret
from leapwise._display import Description
from leapwise._formula import mentions
from leapwise._support import counted, listed
from leapwise._tables import as_labels, read_column

_LEFT_OUT = {
    "dates": "dates or times",
    "labels": "different text in every row",
    "empty": "no values",
    "row names": "no name, so taken for row names",
}
_HEADINGS = {"factor": "Factors", "unclear": "Text", "labels": "Text"}
_MOST_NAMED, _FEW_NAMED = 300, 4  # columns of each kind; the rest are counted


@dataclass(frozen=True)
class Source:
    file: FileTable
    frame: pd.DataFrame
    columns: Mapping[str, ReadColumn]  # those left out too

    def facts(self) -> list[dict[str, Any]]:
        facts = []
        for name, column in self.columns.items():
            kind = "row names" if name == self.file.row_names else column.kind
            fact = {"name": name, "kind": kind, "left_out": name not in self.frame}
            fact["missing"] = int(pd.isna(column.values).sum())
            if kind == "factor":
                fact["levels"] = as_labels(read_column(name, self.frame[name])).used()
            facts.append(fact)
        return facts

    def describe(self, briefly: bool = False) -> Description:
        """`briefly` counts the columns of each kind, and names a few that may be a surprise."""
        groups: dict[str, list[str]] = {}
        for fact in (facts := self.facts()):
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
        title = f"Read {self.file.name}: {'; '.join([shape, *self.file.form])}"
        if not briefly:
            lines = [f"{kind}: {listed(names, _MOST_NAMED)}" for kind, names in groups.items()]
            return Description(title, lead=lines)
        left_out = groups.pop("Left out", [])
        lines = [". ".join(f"{kind}: {len(names):,}" for kind, names in groups.items()) + "."]
        gaps = sorted(
            (f for f in facts if f["missing"] and not f["left_out"]), key=lambda f: -f["missing"]
        )
        missing = [f"{fact['name']} ({fact['missing']:,})" for fact in gaps]
        for heading, names in (("Left out", left_out), ("Missing values", missing)):
            lines[0] += f" {heading}: {listed(names, _FEW_NAMED)}." * bool(names)
        return Description(title, lead=lines)


def source_of(
    file: FileTable, factors: Collection[str], named: Collection[str], formula: str
) -> Source:
    """A column of no use to a model is left out, unless an option or the formula names it."""
    file.require(factors)
    columns: dict[Any, ReadColumn] = {
        name: interpret(values, file, factor=name in factors) for name, values in file.frame.items()
    }

    def is_kept(name: str) -> bool:
        if columns[name].kind not in _LEFT_OUT and name != file.row_names:
            return True
        return name in named or name in factors or mentions(formula, name)

    kept = {name: column.values for name, column in columns.items() if is_kept(name)}
    # A copy joins the columns in one block, which pandas handles faster where they are many.
    frame = pd.DataFrame(kept, copy=len(kept) > len(file.frame))
    return Source(file, frame.set_axis(file.frame.index), columns)
