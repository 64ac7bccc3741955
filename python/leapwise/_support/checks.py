"""Checks of plain arguments, each with an error that names the argument."""

import importlib
import math
import numbers
from collections.abc import Collection
from types import ModuleType

import numpy as np

from leapwise._support.advice import keyword


def whole_number(name: str, value: object, least: int = 0, most: float = math.inf) -> int:
    if isinstance(value, bool) or not isinstance(value, (int, numbers.Integral)):
        raise TypeError(keyword(name) + f" must be a whole number, not {value!r}")
    return int(real_number(name, value, least, most))


def real_number(name: str, value: object, least: float = 0, most: float = math.inf) -> float:
    if isinstance(value, bool) or not isinstance(value, (int, float, numbers.Real)):
        raise TypeError(keyword(name) + f" must be a number, not {value!r}")
    if not least <= float(value) <= most:
        allowed = f"at least {least:,}" if most == math.inf else f"from {least:,} to {most:,}"
        raise ValueError(keyword(name) + f" must be {allowed}, not {value}")
    return float(value)


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(keyword(name) + f" must be True or False, not {value!r}")
    return bool(value)


def coverage(level: float) -> float:
    if not 0 < real_number("level", level, -math.inf) < 1:
        raise ValueError(f"level must lie between 0 and 1, such as 0.95, not {level}")
    return float(level)


def one_of(name: str, value: object, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(
            keyword(name) + f" must be one of {', '.join(map(repr, choices))}, not {value!r}"
        )
    return value


def optional_module(name: str, extra: str) -> ModuleType:
    """Import a module that one of the package's extras installs."""
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise ImportError(
            f"this needs {name.partition('.')[0]}: install leapwise with the extra [{extra}]"
        ) from error
