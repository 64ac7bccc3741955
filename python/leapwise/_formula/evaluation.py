"""Computing an expression from its tree, never by `eval`."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from leapwise._formula.expression import Call, Name, Node, columns_of
from leapwise._formula.functions import FUNCTIONS, OPERATORS, TESTS, Function
from leapwise._formula.transforms import Memory
from leapwise._support import Ints, message_of
from leapwise._tables import Column, Labels, as_numbers, take


def gives_logical(node: Node, is_boolean: Callable[[str], bool]) -> bool:
    """Whether R would give TRUE and FALSE for it. `is_boolean` says so of a column."""
    match node:
        case Name(column):
            return is_boolean(column)
        case Call("I", values) | Call("ifelse" | "where" | "np.where", [_, *values]):
            return all(gives_logical(value, is_boolean) for value in values)
        case Call(function):
            return function in TESTS
    return isinstance(node, bool)


def constant_of(node: Node) -> float | None:
    """The number that an expression gives, if it uses no column and gives one."""
    if next(columns_of(node), None) is not None:
        return None
    try:
        with np.errstate(all="ignore"):
            return float(_value(node, {}, Memory(None)))
    except (ValueError, TypeError):
        return None


def evaluate(
    text: str, node: Node, columns: Mapping[str, Column], memory: Memory, kept: Ints | None
) -> Column:
    """The expression's values in the rows `kept`, in which the columns are complete and finite."""
    try:
        with np.errstate(all="ignore"):
            values = _value(node, columns, memory)
    except ValueError as error:
        raise ValueError(f"cannot compute {text!r}: " + message_of(error)) from None
    except (TypeError, IndexError, OverflowError, AttributeError) as error:
        raise ValueError(
            f"cannot compute {text!r}: one of its arguments is of the wrong kind"
        ) from error
    n = len(next(iter(columns.values())))
    if not isinstance(values, Labels) and (
        not isinstance(values, np.ndarray) or values.shape[:1] != (n,)
    ):
        raise ValueError(f"{text!r} must give a value for each row, not a single one")
    values = take(values, kept)
    if isinstance(values, Labels):
        undefined: Any = values.codes < 0
    else:
        undefined = np.any(~np.isfinite(values.reshape(len(values), -1)), axis=1)
    if undefined.any():
        row = int(undefined.argmax())
        example = ", ".join(
            f"{name} is {take(column, kept)[row]:g}"
            for name, column in columns.items()
            if not isinstance(column, Labels)
        )
        raise ValueError(
            f"{text!r} is infinite or undefined in {undefined.sum():,} of the rows, as where "
            f"{example or 'it first fails'}; change the transform, or drop those rows"
        )
    return values


def _value(node: Node, columns: Mapping[str, Column], memory: Memory) -> Any:
    if isinstance(node, Name):
        return columns[node.column]
    if not isinstance(node, Call):
        return node
    function = OPERATORS.get(node.function) or FUNCTIONS[node.function]

    def argument(child: Node) -> Any:
        value = _value(child, columns, memory)
        if isinstance(value, Labels) and not function.takes_labels:
            as_numbers(" and ".join(map(repr, columns_of(child))), value)
        if isinstance(value, list) and not function.takes_lists:
            raise ValueError(f"{_usage(node.function, function)} takes no list")
        if isinstance(value, np.ndarray) and value.ndim > 1:
            raise ValueError("a transform with several columns cannot be used inside another")
        return value

    keywords = {name.replace(".", "_"): argument(child) for name, child in node.keywords}
    arguments = [memory, *map(argument, node.arguments)]
    try:
        return function.compute(*arguments, **keywords)
    except TypeError:
        try:
            inspect.signature(function.compute).bind(*arguments, **keywords)
        except TypeError as error:
            raise ValueError(f"{error}; it is written {_usage(node.function, function)}") from None
        raise


def _usage(name: str, function: Function) -> str:
    if name in OPERATORS:
        return "an operator"
    _, *parameters = inspect.signature(function.compute).parameters.values()
    shown = (p.name + "=..." * (p.default is not p.empty) for p in parameters)
    # R spells its own keywords with a dot.
    return f"{name}({', '.join(shown)})".replace("_knots", ".knots").replace("na_rm", "na.rm")
