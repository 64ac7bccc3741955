"""Names of columns: numbering them, and matching those that are spelt a little differently."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import overload

from leapwise._support import suggestion

_NUMBERED = re.compile(r"x(0|[1-9][0-9]{0,8})")
# Comparing more names would find more misspellings, but delay the error of a wide table.
_MOST_SEARCHED = 5_000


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
        if _NUMBERED.fullmatch(name) and int(name[1:]) < self._count:
            return int(name[1:])
        raise KeyError(name)


def pick(names: Sequence[str], positions: Iterable[int]) -> Sequence[str]:
    if isinstance(names, Numbered):
        return Numbered([names.numbers[i] for i in positions])
    return tuple(names[i] for i in positions)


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


def hint_among(name: object, names: Sequence[str]) -> str:
    """The end of an error that suggests the nearest of the names, or nothing if none is near."""
    return suggestion(name, names[:_MOST_SEARCHED])
