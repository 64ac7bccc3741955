"""A cached property for long work."""

from collections.abc import Callable
from contextlib import nullcontext
from functools import cached_property
from typing import Any, TypeVar

Value = TypeVar("Value")


def cached_work(function: Callable[[Any], Value]) -> "cached_property[Value]":
    """As `cached_property` is from Python 3.12 on.

    In 3.11 all the instances of a class share one lock, so a call on one thread would hold up every
    other for as long as its search, or its `progress` function, took.
    """
    cached = cached_property(function)
    vars(cached)["lock"] = nullcontext()
    return cached
