"""What keeps results immutable, through pickling too."""

from copy import deepcopy
from dataclasses import dataclass, fields, replace
from typing import Any, Self, TypeVar

import numpy as np

Array = TypeVar("Array", bound=np.ndarray[Any, Any])


def read_only(array: Array) -> Array:
    array.setflags(write=False)
    return array


@dataclass(frozen=True, eq=False, repr=False)
class Frozen:
    """Pickles as a call of its constructor, so cached values stay out of the pickle."""

    def __reduce__(self) -> tuple[Any, ...]:
        values = _values(self)
        if hasattr(self, "problem"):  # the candidates are stored anyway, so its models keep theirs
            values = tuple(_Whole(v) if isinstance(v, Frozen) else v for v in values)
        return type(self), values

    def __copy__(self) -> Self:
        return replace(self)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return type(self)(*deepcopy(_values(self), memo))


@dataclass(frozen=True)
class _Whole:
    """Unpickles as the result with all its fields, whatever it leaves out of its own pickle."""

    result: Frozen

    def __reduce__(self) -> tuple[Any, ...]:
        return Frozen.__reduce__(self.result)


def _values(result: Frozen) -> tuple[Any, ...]:
    return tuple(getattr(result, field.name) for field in fields(result))
