"""A coding as JSON values, checked as they are read back."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from leapwise._design import (
    MAX_COLUMNS,
    Block,
    Blocks,
    CellShares,
    Coding,
    Part,
    share_keys,
    width_of,
)
from leapwise._formula import MAX_EXPANSION, MAX_ORDER, MAX_WIDTH, Variable
from leapwise._results.saved.effects_record import absorbed_from_json, absorbed_to_json
from leapwise._results.saved.values import distinct_names, expect, finite_numbers, list_of, typed
from leapwise._tables import Numbered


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
        "loses_sign": coding.loses_sign,
        "shares": [[list(key), own.ravel().tolist()] for key, own in coding.shares.items()],
        **({"absorbed": absorbed_to_json(coding.absorbed)} if coding.absorbed else {}),
    } | ({"family": coding.family, "trials": coding.trials} if coding.family else {})


def coding_from_json(record: Any) -> Coding:
    """The coding that `coding_to_json` wrote. Anything else is a ValueError, and no code is run."""
    get = typed(record, dict, "coding").get
    variables = [_variable_from_json(v) for v in typed(get("variables"), list, "variables")]
    blocks = Blocks.of(_block_from_json(b, variables) for b in typed(get("blocks"), list, "blocks"))
    terms = list_of(get("term_of_block"), int, "term_of_block")
    order = list(dict.fromkeys(terms))
    expect(len(terms) == len(blocks) and order == list(range(len(order))), "term_of_block")
    inputs = get("inputs")
    if type(inputs) is int:
        expect(0 < inputs <= MAX_COLUMNS, "inputs")
        inputs = Numbered(range(inputs))
    elif inputs is not None:
        inputs = list_of(inputs, str, "inputs")
    for key in ("weights", "frequencies"):
        expect(isinstance(get(key), str | bool), key)
    family, trials = get("family"), get("trials", False)
    outcome = _variable_from_json(get("response"))
    expect(family in (None, "binomial", "poisson"), "family")
    expect(isinstance(trials, str | bool) and (family == "binomial" or not trials), "trials")
    labels = outcome.levels
    expect(labels is None or (family == "binomial" and len(labels) == 2), "the response")
    absorbed = get("absorbed")
    expect(absorbed is None or (absorbed and family is None and get("intercept")), "absorbed")
    return Coding(
        outcome,
        blocks,
        np.array(terms, dtype=np.int32),
        typed(get("intercept"), bool, "intercept"),
        inputs,
        tuple(map(_variable_from_json, typed(get("offsets"), list, "offsets"))),
        record["weights"],
        record["frequencies"],
        list_of(get("incomplete"), str, "incomplete"),
        typed(get("split"), bool, "split"),
        family,
        trials,
        loses_sign=typed(get("loses_sign", False), bool, "loses_sign"),
        shares=_shares_from_json(get("shares", []), blocks, variables),
        absorbed=absorbed and absorbed_from_json(absorbed, int(np.sum(blocks.widths))),
    )


def _shares_from_json(record: Any, blocks: Blocks, variables: Sequence[Variable]) -> CellShares:
    """Each entry has the names of some factors, and their cells with the last varying fastest."""
    counts, shares = {v.name: len(v.levels) for v in variables if v.levels}, {}
    for entry in list_of(record, list, "shares"):
        expect(len(entry) == 2, "shares")
        names = list_of(entry[0], str, "shares")
        expect(counts.keys() >= set(names), "shares")
        shape = [counts[name] for name in names]
        values = finite_numbers(entry[1], "shares", math.prod(shape))
        expect((values >= 0).all() and math.isclose(values.sum(), 1), "shares")
        shares[names] = values.reshape(shape)
    expect(not shares or shares.keys() == set(share_keys(blocks)), "shares")
    return shares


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
    if variable.min_count:
        record |= {"min_count": variable.min_count, "has_other": variable.has_other}
    return record


def _variable_from_json(record: Any) -> Variable:
    record = typed(record, dict, "a variable")
    name = typed(record.get("expression", record.get("column")), str, "a variable's name")
    node = Variable.parsed(name).expression if "expression" in record else None
    levels = distinct_names(record["levels"], "a list of levels") if "levels" in record else None
    width = typed(record.get("width", 1), int, "a width")
    learnt = list_of(record.get("learnt", []), list, "what was learnt")
    numbers = [value for values in learnt for value in values]
    expect(all(type(x) in (int, float) and abs(x) < 1e308 for x in numbers), "what was learnt")
    logical = typed(record.get("logical", False), bool, "logical")
    floats = tuple(tuple(map(float, values)) for values in learnt)
    least = typed(record.get("min_count", 0), int, "min_count")
    has_other = typed(record.get("has_other", False), bool, "has_other")
    expect(least >= has_other and (levels or not least), "min_count")
    variable = Variable(name, node, levels, width, floats, logical, least, has_other)
    expect("expression" not in record or (node and variable.sources), "an expression")
    expect(levels != (), "a list of levels")
    expect(1 <= width <= (MAX_WIDTH if node and levels is None else 1), "a width")
    return variable


def _block_to_json(block: Block, numbers: dict[Variable, int]) -> list[list[int]]:
    """For each part, its variable's number and the first and one past the last of its columns."""
    return [[numbers[variable], kept.start, kept.stop] for variable, kept in block]


def _block_from_json(record: Any, variables: Sequence[Variable]) -> Block:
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
