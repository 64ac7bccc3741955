"""Counts and lists within a sentence."""

from collections.abc import Callable, Sequence


def counted(count: float, noun: str) -> str:
    return f"{count:,.12g} {noun}{'' if count == 1 else 's'}"


def listed(names: Sequence[object], most: int = 200, spell: Callable[[object], str] = str) -> str:
    shown = ", ".join(map(spell, names[:most])) or "(none)"
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def cited(names: Sequence[object], most: int = 8) -> str:
    """The first few in quotes, for an error message."""
    return listed(names, most, repr)
