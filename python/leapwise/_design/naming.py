"""The names of terms and their columns: keeping them distinct, and finding terms by them."""

import operator
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from leapwise._support import cited
from leapwise._tables import hint_among

INTERCEPT = "Intercept"


class Lookup:
    """Finds terms by name, however a formula's term is spaced or its variables are ordered."""

    def __init__(
        self, names: Sequence[str], aliases: Mapping[str, Sequence[int]] | None = None
    ) -> None:
        self._names, self._aliases = names, aliases or {}

    @cached_property
    def _exact(self) -> dict[str, Sequence[int]]:
        return {**self._aliases, **{name: (i,) for i, name in enumerate(self._names)}}

    @cached_property
    def _loose(self) -> dict[tuple[str, ...], Sequence[int]]:
        counts = Counter(map(_loosely, self._exact))
        return {key: at for name, at in self._exact.items() if counts[key := _loosely(name)] == 1}

    def get(self, name: object) -> Sequence[int] | None:
        """The positions that a name stands for. A whole number j is short for `xj`."""
        if isinstance(name, str):
            return self._exact.get(name) or self._loose.get(_loosely(name))
        if isinstance(name, bool | np.bool_) or not isinstance(name, int | np.integer):
            return None
        return self._exact.get(str(name)) or self._exact.get(f"x{operator.index(name)}")

    def find(self, argument: str, names: Any) -> list[int]:
        """The positions that one name or several stand for. `argument` names them in errors."""
        positions: list[int] = []
        for name in as_list(argument, names):
            if (found := self.get(name)) is None:
                hint = hint_among(name, list(self._exact))
                hint = hint or f"; the terms are {cited(self._names)}"
                raise ValueError(f"{argument} names {name!r}, which is not a term{hint}")
            positions += found
        return positions


def _loosely(name: str) -> tuple[str, ...]:
    return tuple(sorted(re.sub(r"[\s`]", "", name).replace("^", "**").replace('"', "'").split(":")))


def as_list(argument: str, names: Any) -> list[Any]:
    """One name or several, as a list."""
    if names is None:
        return []
    if isinstance(names, str | int | np.integer):
        return [names]
    if not isinstance(names, Iterable):
        raise TypeError(f"{argument} must be a name or a list of names, not {names!r}")
    return list(names)


def distinct(
    names: Sequence[str], spelt_out: Callable[[], Sequence[str]], taken: Iterable[str] = ()
) -> Sequence[str]:
    """The names, with the longer spelling or else a number wherever two would be the same."""
    seen = set(taken)
    counts = Counter([*names, *seen])
    if len(counts) == len(names) + len(seen):
        return names
    seen.update(name for name in names if counts[name] == 1)
    result = []
    for name, longer in zip(names, spelt_out(), strict=True):
        if counts[name] > 1:
            name, copies = longer, 1
            while name in seen:
                copies += 1
                name = f"{longer}#{copies}"
            seen.add(name)
        result.append(name)
    return result
