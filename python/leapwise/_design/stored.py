"""A coding as JSON values, checked as they are read back."""

from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np

from leapwise._design.blocks import Block, Blocks, Part, width_of
from leapwise._design.coding import Coding
from leapwise._design.options import MAX_COLUMNS
from leapwise._design.upgrade import from_version_1
from leapwise._formula import MAX_EXPANSION, MAX_ORDER, MAX_WIDTH, Variable
from leapwise._tables import Numbered

Kind = TypeVar("Kind")


def coding_to_json(coding: Coding) -> dict[str, Any]:
    blocks = list(coding.blocks)
    variables = dict.fromkeys(part.variable for block in blocks for part in block)
    numbers = {variable: i for i, variable in enumerate(variables)}
    inputs: Any = coding.inputs
    if inputs is not None:
        inputs = len(inputs) if isinstance(inputs, Numbered) else list(inputs)
    return {
        "response": _variable_to_json(coding.outcome),
        "variables": [_variable_to_json(variable) for variable in variables],
        "blocks": [_block_to_json(block, numbers) for block in blocks],
        "term_of_block": coding.term_of_block.tolist(),
        "intercept": coding.intercept,
        "inputs": inputs,
        "offsets": [_variable_to_json(offset) for offset in coding.offsets],
        "weights": coding.weights,
        "frequencies": coding.frequencies,
        "incomplete": list(coding.incomplete),
        "split": coding.split,
    }


def coding_from_json(record: Any, version: int) -> Coding:
    """The coding that `coding_to_json` wrote. Anything else is a ValueError, and no code is run."""
    get = _typed(record, dict, "the whole").get
    variables = [_variable_from_json(v) for v in _typed(get("variables"), list, "variables")]
    blocks = Blocks.of(
        _block_from_json(b, variables) for b in _typed(get("blocks"), list, "blocks")
    )
    terms = _list_of(get("term_of_block"), int, "term_of_block")
    order = list(dict.fromkeys(terms))
    _expect(len(terms) == len(blocks) and order == list(range(len(order))), "term_of_block")
    inputs = get("inputs")
    if type(inputs) is int:
        _expect(0 < inputs <= MAX_COLUMNS, "inputs")
        inputs = Numbered(range(inputs))
    elif inputs is not None:
        inputs = _list_of(inputs, str, "inputs")
    for key in ("weights", "frequencies"):
        _expect(isinstance(get(key), str | bool), key)
    coding = Coding(
        _variable_from_json(get("response")),
        blocks,
        np.array(terms, dtype=np.int32),
        _typed(get("intercept"), bool, "intercept"),
        inputs,
        tuple(map(_variable_from_json, _typed(get("offsets"), list, "offsets"))),
        record["weights"],
        record["frequencies"],
        _list_of(get("incomplete"), str, "incomplete"),
        _typed(get("split"), bool, "split"),
    )
    return from_version_1(coding) if version == 1 else coding


def _expect(condition: object, what: str) -> None:
    if not condition:
        raise ValueError(f"the saved coding is damaged: {what} is not valid")


def _typed(value: Any, kind: type[Kind], what: str) -> Kind:
    _expect(type(value) is kind, what)
    return value  # type: ignore[no-any-return]


def _list_of(values: Any, kind: type[Kind], what: str) -> tuple[Kind, ...]:
    return tuple(_typed(value, kind, what) for value in _typed(values, list, what))


def _variable_to_json(variable: Variable) -> dict[str, Any]:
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


def _variable_from_json(record: Any) -> Variable:
    record = _typed(record, dict, "a variable")
    name = _typed(record.get("expression", record.get("column")), str, "a variable's name")
    node = Variable.parsed(name).expression if "expression" in record else None
    levels = _list_of(record["levels"], str, "a level") if "levels" in record else None
    width = _typed(record.get("width", 1), int, "a width")
    learnt = _list_of(record.get("learnt", []), list, "what was learnt")
    numbers = [value for values in learnt for value in values]
    _expect(all(type(x) in (int, float) and abs(x) < 1e308 for x in numbers), "what was learnt")
    logical = _typed(record.get("logical", False), bool, "logical")
    floats = tuple(tuple(map(float, values)) for values in learnt)
    variable = Variable(name, node, levels, width, floats, logical)
    _expect("expression" not in record or (node and variable.sources), "an expression")
    _expect(levels is None or 0 < len(set(levels)) == len(levels), "a list of levels")
    _expect(1 <= width <= (MAX_WIDTH if node and levels is None else 1), "a width")
    return variable


def _block_to_json(block: Block, numbers: dict[Variable, int]) -> list[list[int]]:
    """For each part, its variable's number and the first and one past the last of its columns."""
    return [[numbers[variable], kept.start, kept.stop] for variable, kept in block]


def _block_from_json(record: Any, variables: Sequence[Variable]) -> Block:
    parts = []
    for part in _list_of(record, list, "a block"):
        _expect(len(part) == 3, "a block")
        number, start, stop = _list_of(part, int, "a block")
        _expect(0 <= number < len(variables), "a block")
        variable = variables[number]
        _expect(0 <= start < stop <= (len(variable.levels or ()) or variable.width), "a block")
        parts.append(Part(variable, range(start, stop)))
    _expect(0 < len(parts) <= MAX_ORDER and width_of(tuple(parts)) <= MAX_EXPANSION, "a block")
    return tuple(parts)
