"""The way back from a formula's left side, such as `log(y + 1)`, to the column `y` itself."""

import math
from typing import Any, Literal, NamedTuple

import numpy as np

from leapwise._formula.evaluation import constant_of
from leapwise._formula.expression import Call, Name, Node
from leapwise._support import Floats

Curve = Literal["line", "log", "power", "arcsinh"]

_BASES = {"log": math.e, "ln": math.e, "log1p": math.e, "log2": 2.0, "log10": 10.0}
_POWERS = {"sqrt": 1 / 2, "cbrt": 1 / 3, "square": 2.0}


class Line(NamedTuple):
    """The function `slope * x + shift`."""

    slope: float = 1.0
    shift: float = 0.0

    def after(self, slope: float, shift: float = 0.0) -> "Line":
        """The line that applies another first."""
        return Line(self.slope * slope, self.slope * shift + self.shift)

    def undo(self, values: Any) -> Any:
        return values if self == (1, 0) else (values - self.shift) / self.slope


class BackTransform(NamedTuple):
    """A left side of the form `outer(curve(inner(column)))`, which Box and Cox's has too."""

    column: str
    outer: Line
    curve: Curve = "line"
    power: float = 1.0
    inner: Line = Line()

    @property
    def degree(self) -> int | None:
        """That of the way back, where it is a polynomial: 2 for a square root."""
        degree = 1 / self.power
        is_whole = degree > 0 and math.isclose(degree, round(degree), rel_tol=1e-12)
        return round(degree) if self.curve == "power" and is_whole else None

    def loses_sign(self, column: Floats) -> bool:
        """Whether some values lie on the negative branch of a power, such as `y**2` or `1/y`."""
        is_cube_root = (self.degree or 0) > 1 and (self.degree or 0) % 2
        if self.curve != "power" or is_cube_root:
            return False
        return bool((self.inner.slope * column + self.inner.shift < 0).any())

    def inverse(self, left: Floats, *, extended: bool = False) -> Floats:
        """The column's values. Those that a power cannot give count as the nearest that it can.

        With `extended`, an even polynomial is instead continued beyond its turning point.
        """
        values = self.outer.undo(left)
        with np.errstate(over="ignore", divide="ignore"):
            if self.curve == "log":
                values = np.exp(values)
            elif self.curve == "arcsinh":
                values = np.sinh(values)
            elif (degree := self.degree) and (extended or degree % 2):
                values = values**degree
            elif self.curve == "power":
                values = np.maximum(values, 0) ** (1 / self.power)
        return np.asarray(self.inner.undo(values))


def back_transform_of(node: Node) -> BackTransform | None:
    """None if the expression is not of that form."""
    outer, node = _peeled(node)
    if not (outer.slope and math.isfinite(outer.slope + outer.shift)):
        return None
    if isinstance(node, Name):
        return BackTransform(node.column, outer)
    if (step := _outermost(node)) is None:
        return None
    curve, power, factor, argument = step
    if not (factor and power and math.isfinite(factor + power)):
        return None
    if (inside := back_transform_of(argument)) is None:
        return None
    outer = outer.after(factor)
    if inside.curve == "line":
        return BackTransform(inside.column, outer, curve, power, inside.outer)
    if curve == inside.curve == "power" and inside.outer == Line():  # such as 1 / sqrt(y)
        return inside._replace(outer=outer, power=power * inside.power)
    return None


def _peeled(node: Node) -> tuple[Line, Node]:
    """The arithmetic with constants that is applied last, and what it is applied to."""
    line = Line()
    while isinstance(node, Call) and not node.keywords:
        constants = [constant_of(argument) for argument in node.arguments]
        match node.function, constants:
            case (("I" | "UAdd" | "as.numeric"), [None]):
                pass
            case "USub", [None]:
                line = line.after(-1)
            case "Add", ([None, float(c)] | [float(c), None]):
                line = line.after(1, c)
            case "Sub", [None, float(c)]:
                line = line.after(1, -c)
            case "Sub", [float(c), None]:
                line = line.after(-1, c)
            case "Mult", ([None, float(c)] | [float(c), None]):
                line = line.after(c)
            case "Div", [None, float(c)] if c:
                line = line.after(1 / c)
            case _:
                break
        node = node.arguments[constants.index(None)]
    return line, node


def _outermost(node: Node) -> tuple[Curve, float, float, Node] | None:
    """The curve that is applied last, its power, what multiplies it, and its argument."""
    if not isinstance(node, Call) or not node.arguments:
        return None
    name, first = node.function.removeprefix("np.").removeprefix("numpy."), node.arguments[0]
    others = [*node.arguments[1:], *(value for _, value in node.keywords)]
    match name, [constant_of(other) for other in others]:
        case _, [] if name in _BASES:
            argument = Call("Add", (first, 1.0)) if name == "log1p" else first
            return "log", 1, 1 / math.log(_BASES[name]), argument
        case (("log" | "ln"), [float(base)]) if base > 0 and base != 1:
            return "log", 1, 1 / math.log(base), first
        case _, [] if name in _POWERS:
            return "power", _POWERS[name], 1, first
        case (("Pow" | "power"), [float(power)]):
            return "power", power, 1, first
        case "Div", [None] if (numerator := constant_of(first)) is not None:
            return "power", -1, numerator, others[0]
        case (("arcsinh" | "asinh"), []):
            return "arcsinh", 1, 1, first
    return None
