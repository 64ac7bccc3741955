"""What keeps results immutable, through pickling too."""

from dataclasses import dataclass, fields
from typing import Any, TypeVar

import numpy as np

Array = TypeVar("Array", bound=np.ndarray[Any, Any])


def read_only(array: Array) -> Array:
    array.setflags(write=False)
    return array


@dataclass(frozen=True, eq=False, repr=False)
class Frozen:
    """Pickles as a call of its constructor, so cached values stay out of the pickle."""

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), tuple(getattr(self, field.name) for field in fields(self))
