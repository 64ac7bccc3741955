"""Variables and blocks as JSON values, checked as they are read back."""

from collections.abc import Sequence
from typing import Any, TypeVar

from leapwise._formula import (
    MAX_DEGREE,
    MAX_DF,
    MAX_EXPANSION,
    MAX_ORDER,
    Block,
    Call,
    Part,
    Variable,
    parse,
    width_of,
)

Kind = TypeVar("Kind")


def expect(condition: object, what: str) -> None:
    if not condition:
        raise ValueError(f"the saved coding is damaged: {what} is not valid")


def typed(value: Any, kind: type[Kind], what: str) -> Kind:
    expect(type(value) is kind, what)
    return value  # type: ignore[no-any-return]


def list_of(values: Any, kind: type[Kind], what: str) -> tuple[Kind, ...]:
    return tuple(typed(value, kind, what) for value in typed(values, list, what))


def variable_to_json(variable: Variable) -> dict[str, Any]:
    record: dict[str, Any] = {"expression" if variable.expression else "column": variable.name}
    if variable.levels is not None:
        record["levels"] = list(variable.levels)
    if variable.width != 1:
        record["width"] = variable.width
    if variable.learnt:
        record["learnt"] = [list(values) for values in variable.learnt]
    if variable.logical:
        record["logical"] = True
    return record


def variable_from_json(record: Any) -> Variable:
    record = typed(record, dict, "a variable")
    name = typed(record.get("expression", record.get("column")), str, "a variable's name")
    node = parse(name) if "expression" in record else None
    levels = list_of(record["levels"], str, "a level") if "levels" in record else None
    width = typed(record.get("width", 1), int, "a width")
    learnt = list_of(record.get("learnt", []), list, "what was learnt")
    numbers = [value for values in learnt for value in values]
    expect(all(type(x) in (int, float) and abs(x) < 1e308 for x in numbers), "what was learnt")
    logical = typed(record.get("logical", False), bool, "logical")
    floats = tuple(tuple(map(float, values)) for values in learnt)
    variable = Variable(name, node, levels, width, floats, logical)
    expect(node is None or (isinstance(node, Call) and variable.sources), "an expression")
    expect(levels is None or 0 < len(set(levels)) == len(levels), "a list of levels")
    expect(1 <= width <= (MAX_DF + MAX_DEGREE if node and levels is None else 1), "a width")
    return variable


def block_to_json(block: Block, numbers: dict[Variable, int]) -> list[list[int]]:
    """For each part, its variable's number and the first and one past the last of its columns."""
    return [[numbers[variable], kept.start, kept.stop] for variable, kept in block]


def block_from_json(record: Any, variables: Sequence[Variable]) -> Block:
    parts = []
    for part in list_of(record, list, "a block"):
        expect(len(part) == 3, "a block")
        number, start, stop = list_of(part, int, "a block")
        expect(0 <= number < len(variables), "a block")
        variable = variables[number]
        expect(0 <= start < stop <= (len(variable.levels or ()) or variable.width), "a block")
        parts.append(Part(variable, range(start, stop)))
    expect(0 < len(parts) <= MAX_ORDER and width_of(tuple(parts)) <= MAX_EXPANSION, "a block")
    return tuple(parts)
