"""Text columns that are not factors: numbers that failed to parse, and identifiers."""

import math
import re

import numpy as np

from leapwise._support import cited
from leapwise._tables.column import Labels
from leapwise._tables.names import quoted
from leapwise._tables.numerals import readings

_NEARLY_ALL = 0.8
_MOST_CODES = 20  # up to this many whole numbers, stored as text, are taken for category codes


def check_text(name: str, column: Labels, rows: float) -> None:
    """Refuse text that would make a meaningless factor. `rows` counts each by its frequency."""
    levels = column.used()
    remedy = (
        f"If it is a factor, give it a categorical dtype or write C({quoted(name)}) in a formula"
    )
    if _mostly_numbers(column):
        raise ValueError(
            f"column {name!r} is text, but nearly all numbers: {_obstacle(levels)}. {remedy}"
        )
    if len(levels) >= max(5, 0.9 * rows) or len(levels) >= max(100, 0.5 * rows):
        raise ValueError(
            f"column {name!r} has {len(levels):,} different values in {len(column):,} rows, so it "
            f"looks like an ID; leave it out with exclude=[{name!r}]. {remedy}"
        )
    trimmed: dict[str, str] = {}
    for level in levels:
        if (twin := trimmed.setdefault(level.strip(), level)) != level:
            raise ValueError(
                f"column {name!r} has the values {twin!r} and {level!r}, which differ only in "
                f"spaces; strip them. {remedy}"
            )


def not_numbers(what: str, column: Labels) -> ValueError:
    kind = "categories" if column.declared else "text"
    return ValueError(f"{what} must hold numbers, not {kind}: {_obstacle(column.used())}")


def _is_number(level: str) -> bool:
    """`inf` is as likely to be a level."""
    return any(map(math.isfinite, readings(level).values()))


def _mostly_numbers(column: Labels) -> bool:
    levels, counts = column.used(), column.counts()
    if len(levels) <= _MOST_CODES and all(re.fullmatch(r"-?\d+", level) for level in levels):
        return False
    numbers = np.array([_is_number(level) for level in levels])
    of_rows = np.average(numbers, weights=counts[counts > 0])
    return bool(of_rows >= _NEARLY_ALL or (numbers.mean() >= _NEARLY_ALL and numbers.sum() > 10))


def _obstacle(levels: list[str]) -> str:
    """What keeps the levels from being numbers, and the remedy."""
    if strays := [level for level in levels if not readings(level)]:
        return (
            f"it holds {cited(strays, 3)}; replace such values with numbers or mark them as "
            "missing, for instance with na_values= when reading the file"
        )
    if commas := [level for level in levels if "," in level]:
        return (
            f"it holds {cited(commas, 3)}, with a decimal comma or a thousands separator; "
            "read the file with decimal=',' or thousands=','"
        )
    return f"it holds {cited(levels, 3)}; convert it to a numeric dtype"
