"""Checks of the JSON values in a file, which anyone may have written. Each raises ValueError."""

import sys
from typing import Any, TypeVar

import numpy as np

from leapwise._support import Floats, real_number

Kind = TypeVar("Kind")

_TINY, _HUGE = 5e-324, sys.float_info.max


def expect(condition: object, what: str) -> None:
    if not condition:
        raise ValueError(f"it is damaged: {what} is not valid")


def typed(value: Any, kind: type[Kind], what: str) -> Kind:
    expect(type(value) is kind, what)
    return value  # type: ignore[no-any-return]


def list_of(values: Any, kind: type[Kind], what: str) -> tuple[Kind, ...]:
    return tuple(typed(value, kind, what) for value in typed(values, list, what))


def distinct_names(values: Any, what: str) -> tuple[str, ...]:
    names = list_of(values, str, what)
    expect(len(set(names)) == len(names), what)
    return names


def finite_number(record: dict[str, Any], key: str, least: float = -_HUGE) -> float:
    return real_number(key, record[key], least, _HUGE)


def positive_number(record: dict[str, Any], key: str) -> float:
    return finite_number(record, key, _TINY)


def finite_numbers(values: Any, what: str, count: int | None = None) -> Floats:
    expect({type(value) for value in typed(values, list, what)} <= {int, float}, what)
    numbers = np.array(values, dtype=np.float64)
    expect(np.isfinite(numbers).all() and count in (None, len(numbers)), what)
    return numbers
