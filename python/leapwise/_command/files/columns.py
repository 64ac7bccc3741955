"""Decides what each column of a file is: numbers, a factor, or something of no use to a model."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from leapwise._command.files.table import FileTable, written
from leapwise._support import Floats, Ints
from leapwise._tables import cleaned, readings

_DATE = re.compile(
    r"\d{1,4}([-/.])(\d\d?|[A-Za-z]{3})\1\d{1,4}([ T].*)?|\d\d?:\d\d(:[\d.]+)?( [AP]M)?"
)
_WITH_UNIT = re.compile(r"[-+]?[\d.,]*\d ?([^\d.,][^.,]{0,11})")
_TRUTH = {"true": 1.0, "false": 0.0}
# Each of these trades taking a true factor for something else against missing a faulty column.
_FEWEST_LABELS = 5  # rows, each with different text, that make a column one of labels
_MOST_NUMBERED_LEVELS = 10  # in a factor whose levels are mostly numbers
_FEWEST_WITH_UNIT = 3  # different numbers before the same word that make it a unit

Kind = Literal["numbers", "true/false", "factor", "dates", "labels", "empty", "unclear"]


class ReadColumn(NamedTuple):
    values: Any
    kind: Kind
    doubt: str = ""  # for "unclear": the error if a model needs the column

    def refuse_if_unclear(self, name: str, file: FileTable) -> None:
        if self.doubt:
            raise ValueError(f"column {name!r} of {file.name} {self.doubt}")


def interpret(values: "pd.Series[Any]", file: FileTable, *, factor: bool = False) -> ReadColumn:
    if values.dtype.kind in "mM" and not factor:
        return ReadColumn(values, "dates")
    if values.dtype.kind in "fiu":
        values = values.mask(values.isin(file.missing_codes)) if file.missing_codes else values
        numbers = values.to_numpy() if isinstance(values.dtype, np.dtype) else values
        if pd.isna(numbers).all():
            return ReadColumn(numbers, "empty")
        return (
            ReadColumn(values.astype("category"), "factor")
            if factor
            else ReadColumn(numbers, "numbers")
        )
    if isinstance(values.dtype, pd.CategoricalDtype):
        return ReadColumn(values, "factor")
    text = _DistinctCells(values, file)
    return text.as_factor() if factor else text.as_found()


class _DistinctCells:
    """A column as its distinct cells, so that each is looked at once."""

    def __init__(self, values: "pd.Series[Any]", file: FileTable) -> None:
        codes, cells = pd.factorize(written(values))
        tidy = map(cleaned, cells.tolist())
        present = np.array([c if c and c not in file.missing else None for c in tidy], object)
        merged, distinct = pd.factorize(present)
        self.codes: Ints = merged[codes]
        self.cells: list[str] = list(distinct)
        self.counts = np.bincount(self.codes + 1, minlength=len(self.cells) + 1)[1:]
        self.readings = [readings(cell) for cell in self.cells]
        self.file = file

    def as_factor(self) -> ReadColumn:
        """Whole numbers are put in numeric order, and other levels in alphabetical."""
        if all(re.fullmatch(r"0|-?[1-9][0-9]{0,14}", cell) for cell in self.cells):
            return ReadColumn(pd.Categorical(self._spread(list(map(float, self.cells)))), "factor")
        return ReadColumn(pd.Categorical(self._labels()), "factor")

    def as_found(self) -> ReadColumn:
        cells = self.cells
        if not cells:
            return ReadColumn(self._spread([]), "empty")
        if all(self.readings):
            return self._numbers()
        if all(cell.lower() in _TRUTH for cell in cells):
            return ReadColumn(self._spread([_TRUTH[cell.lower()] for cell in cells]), "true/false")
        if self._most([_DATE.fullmatch(cell) is not None for cell in cells]):
            return ReadColumn(self._labels(), "dates")
        if doubt := self._stray() or self._unit():
            return ReadColumn(self._labels(), "unclear", doubt)
        if len(cells) == self.counts.sum() >= _FEWEST_LABELS:
            return ReadColumn(self._labels(), "labels")
        doubt = self._twins()
        return ReadColumn(self._labels(), "unclear" if doubt else "factor", doubt)

    def _numbers(self) -> ReadColumn:
        marks = [mark for mark in ".," if all(mark in values for values in self.readings)]
        if not marks:
            point, comma = (self._first([m not in r for r in self.readings]) for m in ",.")
            doubt = f"has {point} but {comma}; use one decimal mark throughout"
            return ReadColumn(self._labels(), "unclear", doubt)
        two_ways = [len(set(values.values())) > 1 for values in self.readings]
        if len(marks) > 1 and any(two_ways):
            if self.file.decimal:
                marks = [self.file.decimal]
            elif not self.file.trust_points or any("," in cell for cell in self.cells):
                doubt = (
                    f"has {self._first(two_ways)}, where the mark may be decimal or for thousands; "
                    "give the decimal mark with --decimal . or --decimal ,"
                )
                return ReadColumn(self._labels(), "unclear", doubt)
        return ReadColumn(self._spread([values[marks[0]] for values in self.readings]), "numbers")

    def _stray(self) -> str:
        """The doubt about a few words among numbers, or nothing."""
        numbers = [bool(values) for values in self.readings]
        if not (self._most(numbers) or sum(numbers) > max(_MOST_NUMBERED_LEVELS, len(numbers) / 2)):
            return ""
        return (
            f"is mostly numbers, but has {self._first([not number for number in numbers])}; "
            "correct or delete it, mark it as missing with --na, or name the column in --factor "
            "or --exclude"
        )

    def _unit(self) -> str:
        """The doubt about cells such as "12 kg", or nothing."""
        units = [match[1] if (match := _WITH_UNIT.fullmatch(cell)) else "" for cell in self.cells]
        unit, count = Counter(units).most_common(1)[0]
        if (
            not unit
            or count < _FEWEST_WITH_UNIT
            or not self._most(alike := [own == unit for own in units])
        ):
            return ""
        return (
            f"has numbers with a unit, such as {self._first(alike)}; remove the unit, or name "
            "the column in --factor or --exclude"
        )

    def _twins(self) -> str:
        """The doubt about levels such as "Good" and "GOOD", or nothing."""
        seen: dict[str, int] = {}
        for code, cell in enumerate(self.cells):
            key = unicodedata.normalize("NFKC", cell).casefold().rstrip(".")
            if (twin := seen.setdefault(key, code)) != code:
                return (
                    f"has {self._at(twin)} and {self._at(code)}; spell them alike, or name the "
                    "column in --factor if they are different levels"
                )
        return ""

    def _most(self, chosen: list[bool]) -> bool:
        return bool(2 * self.counts[chosen].sum() > self.counts.sum())

    def _first(self, chosen: list[bool]) -> str:
        return self._at(chosen.index(True))

    def _at(self, code: int) -> str:
        row = int(np.argmax(self.codes == code))
        return f"{self.cells[code][:60]!r} on line {self.file.frame.index[row]}"

    def _spread(self, numbers: Sequence[float]) -> Floats:
        return np.array([*numbers, np.nan])[self.codes]

    def _labels(self) -> Any:
        return np.array([*self.cells, None], dtype=object)[self.codes]
