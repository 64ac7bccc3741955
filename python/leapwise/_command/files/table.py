"""A file's table, and the options that say how to read one."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from leapwise._support import cited
from leapwise._tables import as_frame, cleaned, readings

_MISSING = ("NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "#N/A", "<NA>", ".")


@dataclass(frozen=True)
class ReadingOptions:
    """The command's options of the same names. None leaves a choice to the file's contents."""

    names: Sequence[str] | None
    header: int | None
    sheet: str | None
    separator: str | None
    decimal: str | None
    encoding: str
    na: Collection[str] | None
    # These two hold names in lower case.
    verbatim: Collection[str] | None  # the columns to keep as written; None for all
    expected: Collection[str]  # columns that are wanted, which tell the header from a title

    @property
    def missing(self) -> Collection[str]:
        return _MISSING if self.na is None else self.na


@dataclass(frozen=True)
class FileTable:
    """Columns of plain numbers are parsed, and the others are still text."""

    name: str
    frame: pd.DataFrame  # indexed by the line of each row
    missing: Collection[str]
    decimal: str | None  # given, or shown by the file's numbers
    trust_points: bool = True  # whether 1.234 may be taken at face value where `decimal` is None
    form: Sequence[str] = ()  # what was found about the file, in phrases
    row_names: str | None = None  # the first column, if it has no name

    @cached_property
    def missing_codes(self) -> list[float]:
        """The marks of a missing value that are numbers, such as -999."""
        return [number for text in self.missing for number in readings(text).values()]

    @property
    def described(self) -> str:
        return f"{self.name} ({'; '.join(self.form)})" if self.form else self.name

    def require(self, names: Iterable[str]) -> None:
        table = as_frame(self.described, self.frame)
        assert table is not None
        table.require(names)


def written(values: "pd.Series[Any]") -> "pd.Series[str]":
    """The cells as text, which is empty where they are missing."""
    return values.astype(str).where(values.notna(), "")


def column_names(given: Sequence[str]) -> list[str]:
    """The names without stray spaces, unless only those tell two apart. Blanks are numbered."""
    tidy = Counter(map(cleaned, given))
    names = [name if tidy[cleaned(name)] > 1 else cleaned(name) for name in given]
    names = [name if cleaned(name) else f"column {j}" for j, name in enumerate(names, 1)]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(f"several columns are named {cited(repeated)}; give each its own name")
    return names
