"""Text that would make a meaningless factor: numbers that failed to parse, and identifiers."""

from leapwise._support import advice
from leapwise._tables.column import Labels
from leapwise._tables.numerals import mostly_numbers, why_not_numbers

# Text is an ID if it has this many levels and this many for each row. Lower pairs would catch more
# IDs, and refuse more factors that have few rows in each level.
_LIKE_AN_ID = ((5, 0.9), (100, 0.5))


def check_text(name: str, code: str, column: Labels, rows: float) -> None:
    """Refuse such text. `code` is its name in a formula, and `rows` counts each by frequency."""
    if fault := _fault(name, column, rows):
        raise ValueError(
            f"column {name!r} "
            + fault
            + advice(". If it is a factor, {factor:give it a categorical dtype}")
            + f" or write C({code}) in a formula"
        )


def _fault(name: str, column: Labels, rows: float) -> str | None:
    levels = column.used()
    if mostly_numbers(column):
        return "is text, but nearly all numbers: " + why_not_numbers(column)
    if any(len(levels) >= max(least, share * rows) for least, share in _LIKE_AN_ID):
        tally = f"has {len(levels):,} different values in {len(column):,} rows"
        return tally + advice(
            ", so it looks like an ID; leave it out with {exclude}", exclude=[name]
        )
    trimmed: dict[str, str] = {}
    for level in levels:
        if (twin := trimmed.setdefault(level.strip(), level)) != level:
            return f"has the values {twin!r} and {level!r}, which differ only in spaces; strip them"
    return None
