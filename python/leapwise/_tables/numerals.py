"""Which text looks like a number, with a point or a comma for the decimal mark."""

import math
import re
import unicodedata
from collections.abc import Iterable

import numpy as np

from leapwise._support import Floats, advice, cited
from leapwise._tables.column import Column, Labels

_SYMBOLS = re.compile(r"^([-+]?)[$€£¥] ?| ?[$€£¥%]$")
_LONGEST = 400  # characters: enough for any double written in full, and no time is spent on prose
# The share of numbers from which a text column is taken for numbers that failed to parse. A lower
# one would catch more such columns, and refuse more factors that have some numbers as levels.
_NEARLY_ALL = 0.8
_FEWEST_DISTINCT = 11  # different numbers, for that share to be taken of the levels too
_MOST_CODES = 20  # up to this many whole numbers, stored as text, are taken for category codes
# A quick test, which also keeps out 10², as normalising would make it 102.
_MAY_BE_NUMBER = re.compile(r"[\W\deinfty]+", re.IGNORECASE)
_ALIKE = str.maketrans("23456789", "1" * 8)  # no pattern tells these digits apart


def _pattern(mark: str, group: str) -> re.Pattern[str]:
    indian = rf"[1-9]\d?(?:[{group}]\d\d)+[{group}]\d{{3}}|" * (group == ",")
    whole = rf"[1-9]\d{{0,2}}(?:[{group} '’]\d{{3}})+|{indian}\d+"
    digits = rf"(?:(?:{whole})(?:[{mark}]\d*)?|[{mark}]\d+)(?:e[-+]?\d+)?"
    return re.compile(rf"[-+]?(?:{digits}|inf(?:inity)?)", re.IGNORECASE | re.ASCII)


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_PLAIN = {".": str.maketrans("", "", ", '’"), ",": str.maketrans(",", ".", ". '’")}


def readings(text: str) -> dict[str, float]:
    """The value of the text under each decimal mark that makes it a number."""
    if len(text) > _LONGEST or not _MAY_BE_NUMBER.fullmatch(text):
        return {}
    text = unicodedata.normalize("NFKC", text).strip().replace("−", "-")
    divisor = 100 if text.endswith("%") else 1  # as a spreadsheet stores it
    text = _SYMBOLS.sub(r"\1", text)
    return {
        mark: float(text.translate(_PLAIN[mark])) / divisor
        for mark, pattern in _PATTERNS.items()
        if pattern.fullmatch(text)
    }


def marks_shown(cells: Iterable[str]) -> set[str]:
    """The decimal marks that some cell requires, as 1,5 does and 1,500 does not."""
    shapes = {cell.translate(_ALIKE) for cell in cells}
    marked = (readings(cell) for cell in shapes if "," in cell or "." in cell)
    return {mark for values in marked if len(values) == 1 for mark in values}


def mostly_numbers(column: Labels) -> bool:
    """Whether the text is numbers that failed to parse. `inf` is as likely to be a level."""
    levels, counts = column.used(), column.counts()
    if len(levels) <= _MOST_CODES and all(level.removeprefix("-").isdecimal() for level in levels):
        return False
    numbers = np.array([any(map(math.isfinite, readings(level).values())) for level in levels])
    of_levels = numbers.mean() if numbers.sum() >= _FEWEST_DISTINCT else 0
    return bool(max(np.average(numbers, weights=counts[counts > 0]), of_levels) >= _NEARLY_ALL)


def as_numbers(what: str, column: Column) -> Floats:
    """The column, which is refused unless it holds numbers. `what` names it in the error."""
    if isinstance(column, Labels):
        kind = "categories" if column.declared else "text"
        raise ValueError(f"{what} must hold numbers, not {kind}: " + why_not_numbers(column))
    return column


def why_not_numbers(column: Labels) -> str:
    """What keeps the levels from being numbers, and the remedy."""
    levels = column.used()
    if strays := [level for level in levels if not readings(level)]:
        return f"it holds {cited(strays, 3)}" + advice(
            "; replace such values with numbers or mark them as missing, "
            "for instance with {na_values:na_values= when reading the file}"
        )
    if commas := [level for level in levels if "," in level]:
        return (
            f"it holds {cited(commas, 3)}, with a decimal comma or a thousands separator; "
            "read the file with decimal=',' or thousands=','"
        )
    return f"it holds {cited(levels, 3)}; convert it to a numeric dtype"
