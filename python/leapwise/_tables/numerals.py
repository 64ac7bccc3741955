"""Numbers as people write them, with a point or a comma for the decimal mark."""

import re
import unicodedata
from collections.abc import Iterable

_SYMBOLS = re.compile(r"^([-+]?)[$€£¥] ?| ?[$€£¥%]$")
_LONGEST = 400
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
