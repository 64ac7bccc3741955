"""Counts, lists and suggestions within a sentence."""

import difflib
from collections.abc import Callable, Iterable, Sequence


def counted(count: float, noun: str) -> str:
    return f"{count:,.12g} {noun}{'' if count == 1 else 's'}"


def listed(names: Sequence[object], most: int = 200, spell: Callable[[object], str] = str) -> str:
    shown = ", ".join(map(spell, names[:most])) or "(none)"
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def cited(names: Sequence[object], most: int = 8) -> str:
    """The first few in quotes, for an error message."""
    return listed(names, most, repr)


def suggestion(word: object, known: Iterable[str]) -> str:
    """The end of an error message that offers the nearest known name, or nothing."""
    by_lower = {name.lower(): name for name in known}
    nearest = difflib.get_close_matches(str(word).lower(), by_lower, n=1)
    return f"; did you mean {by_lower[nearest[0]]!r}?" if nearest else ""
