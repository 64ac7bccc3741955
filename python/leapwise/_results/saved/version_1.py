"""The coding of a version 1 model, rewritten so that it means what it did when it was saved."""

from dataclasses import replace

from leapwise._design import Blocks, Coding, Part
from leapwise._formula import Variable, with_replaced

# Version 1 read R's operators at the precedence of Python's, and rounded as NumPy does.
_MEANT = {"%%": "%", "%in%": " in ", "round": "np.round"}


def from_version_1(coding: Coding) -> Coding:
    """Splines need no change, because version 1 stored their knots without the repeats."""
    blocks = list(coding.blocks)
    # Version 1 read a test as one column of numbers even where R gives it two.
    numbers = {v for block in blocks if len(block) > 1 or not coding.intercept for v, _ in block}
    variables = {part.variable for block in blocks for part in block}
    new = {variable: _respelt(variable, variable in numbers) for variable in variables}
    return replace(
        coding,
        outcome=_respelt(coding.outcome),
        blocks=Blocks.of(tuple(Part(new[v], kept) for v, kept in block) for block in blocks),
        offsets=tuple(map(_respelt, coding.offsets)),
    )


def _respelt(variable: Variable, as_number: bool = False) -> Variable:
    if variable.expression is None:
        return variable
    meant = Variable.parsed(with_replaced(variable.name, _MEANT))
    if meant.expression != variable.expression:
        variable = replace(variable, name=meant.name, expression=meant.expression)
    return replace(variable, logical=as_number and variable.is_logical(lambda _: False))
