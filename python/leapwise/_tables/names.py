"""Names of columns and terms: making them, finding them and writing them down."""

import operator
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, overload

import numpy as np

from leapwise._support import cited, suggestion

INTERCEPT = "Intercept"
# Words that an expression does not read as columns, with what Python is given for them.
RESERVED = {"TRUE": "True", "FALSE": "False", "np.pi": repr(np.pi), "np.e": repr(np.e)}
RESERVED |= {word: word for word in ("True", "False", "and", "or", "not", "in")}
_MOST_SEARCHED = 5_000  # names compared for a suggestion


class Numbered(Sequence[str]):
    """x0, x1, ... for the given numbers, made on demand so that wide arrays cost nothing."""

    def __init__(self, numbers: Sequence[int]) -> None:
        self.numbers = numbers

    def __len__(self) -> int:
        return len(self.numbers)

    def __iter__(self) -> Iterator[str]:
        return (f"x{number}" for number in self.numbers)

    @overload
    def __getitem__(self, at: int) -> str: ...
    @overload
    def __getitem__(self, at: slice) -> Sequence[str]: ...
    def __getitem__(self, at: int | slice) -> str | Sequence[str]:
        return Numbered(self.numbers[at]) if isinstance(at, slice) else f"x{self.numbers[at]}"


class Numbering(Mapping[str, int]):
    """From x0, x1, ... back to 0, 1, ..."""

    def __init__(self, count: int) -> None:
        self._count = count

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[str]:
        return iter(Numbered(range(self._count)))

    def __getitem__(self, name: str) -> int:
        if re.fullmatch(r"x(0|[1-9][0-9]{0,8})", name) and int(name[1:]) < self._count:
            return int(name[1:])
        raise KeyError(name)


def pick(names: Sequence[str], positions: Iterable[int]) -> Sequence[str]:
    if isinstance(names, Numbered):
        return Numbered([names.numbers[i] for i in positions])
    return tuple(names[i] for i in positions)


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

    def find(self, argument: str, name: object) -> Sequence[int]:
        found = self.get(name)
        if found is None:
            hint = nearest(name, list(self._exact)) or f"; the terms are {cited(self._names)}"
            raise ValueError(f"{argument} names {name!r}, which is not a term{hint}")
        return found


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


def nearest(name: object, names: Sequence[str]) -> str:
    return suggestion(name, names[:_MOST_SEARCHED])


def cleaned(text: str) -> str:
    """A name or a level without the differences that cannot be seen, such as spaces around it."""
    return " ".join(unicodedata.normalize("NFC", text).strip("\ufeff\x00").split())


def matched(
    given: Sequence[str], known: Sequence[str], key: Callable[[str], object] = cleaned
) -> list[str]:
    """The given names, each spelt as the one known name that has its key, if that is not given."""
    lacking = set(known).difference(given)
    if not lacking:
        return list(given)
    keys = Counter(map(key, known))
    spelling = {key(name): name for name in lacking if keys[key(name)] == 1}
    return [spelling.get(key(name), name) for name in given]


def mentions(formula: str, name: str) -> bool:
    return re.search(rf"(?<![\w.]){re.escape(name)}(?![\w.])", formula) is not None


def quoted(name: str) -> str:
    """A column's name as a formula has to spell it."""
    if re.fullmatch(r"[^\W\d][\w.]*", name) and name not in RESERVED:
        return name
    return f"`{name}`" if name and "`" not in name else f"Q({name!r})"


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
