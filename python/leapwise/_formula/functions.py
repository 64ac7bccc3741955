"""The closed set of functions that an expression may call. Nothing else is ever run."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from leapwise._formula import transforms
from leapwise._formula.transforms import Memory, statistic
from leapwise._support import Floats, advice, cited
from leapwise._tables import Column, Labels, as_labels, is_missing, label


class Function(NamedTuple):
    compute: Callable[..., Any]  # takes the memory first
    takes_labels: bool = False
    takes_lists: bool = False


def _elementwise(compute: Callable[..., Any], arity: int = 1) -> Function:
    """The number of arguments is fixed, as NumPy would write its result into one more."""

    def checked(*arguments: object) -> Any:
        if texts := [argument for argument in arguments if isinstance(argument, str)]:
            raise ValueError(
                f"{texts[0]!r} is text where a number is needed; write a column without quotes, "
                "and make a factor from numbers, as in C(ifelse(x > 0, 1, 2))"
            )
        return compute(*arguments)

    calls: list[Callable[..., Any]] = [
        lambda _, x: checked(x),
        lambda _, x, y: checked(x, y),
        lambda _, test, yes, no: checked(test, yes, no),
    ]
    return Function(calls[arity - 1])


def _test(compare: Callable[..., Any], arity: int = 2) -> Function:
    """1 or 0, and NaN where an argument is undefined."""
    return _elementwise(lambda *xs: np.where(np.isnan(sum(xs)), np.nan, compare(*xs)), arity)


def _where(condition: Floats, yes: Floats, no: Floats) -> Floats:
    return np.where(np.isnan(condition), np.nan, np.where(condition, yes, no))


def _log(_: Memory, x: Floats, base: float = math.e) -> Any:
    return np.log(x) / np.log(base)


def _clip(_: Memory, x: Floats, lower: float = -np.inf, upper: float = np.inf) -> Floats:
    return np.clip(x, lower, upper)


def _round(_: Memory, x: Floats, digits: float = 0) -> Floats:
    """As in R, the nearer neighbour as doubles measure it, so that 0.15 gives 0.1."""
    up, down = 10.0 ** max(int(digits), 0), 10.0 ** max(-int(digits), 0)
    scaled = x * up / down
    below, above = np.floor(scaled) * down / up, np.ceil(scaled) * down / up
    tie = (x - below == above - x) & (np.floor(scaled) % 2 == 0)
    return np.where((x - below < above - x) | tie, below, above)


def _list(_: Memory, *values: object) -> list[object]:
    if not all(isinstance(value, str | int | float) for value in values):
        raise ValueError("a list may hold only numbers or quoted text")
    return list(values)


def _position(memory: Memory, x: Labels, level: object) -> int | None:
    """Where the level is. New rows may lack it, but in the fit that would be a slip."""
    if label(level) in x.levels:
        return x.levels.index(label(level))
    if memory.rows is not None:
        raise ValueError(f"there is no level {label(level)!r} among {cited(x.levels)}")
    return None


def _isin(memory: Memory, x: Column, values: list[object] | float | str) -> Floats:
    values = values if isinstance(values, list) else _list(memory, values)
    if not isinstance(x, Labels) and not any(isinstance(value, str) for value in values):
        return np.where(np.isnan(x), np.nan, np.isin(x, np.array(values)))
    x = as_labels(x)
    positions = [at for value in values if (at := _position(memory, x, value)) is not None]
    return np.where(x.codes < 0, np.nan, np.isin(x.codes, positions))


def _equal(memory: Memory, a: Any, b: Any) -> Any:
    if not isinstance(a, Labels | np.ndarray):
        a, b = b, a
    if isinstance(b, str | int | float):
        return _isin(memory, a, [b])
    if isinstance(a, Labels) or isinstance(b, Labels):
        a = as_labels(a)
        same = a.codes == as_labels(b).with_levels(a.levels).codes
        return np.where(is_missing(a) | is_missing(b), np.nan, same)
    return _test(np.equal).compute(memory, a, b)


def _factor(memory: Memory, x: Column, ref: object = None, *, min_count: float = 1) -> Labels:
    """Rare levels are merged later, by the design, which knows the rows that count."""
    if not isinstance(x, Labels) and np.any((np.abs(x) >= 2**53) & np.isfinite(x)):
        raise ValueError(
            advice("codes this long would be rounded; {factor:give the column a categorical dtype}")
        )
    x = as_labels(x)
    if ref is None or (first := _position(memory, x, ref)) is None:
        return x
    return x.with_levels([x.levels[first], *x.levels[:first], *x.levels[first + 1 :]])


FACTOR_CALLS = ("C", "factor", "as.factor", "relevel")
_UNARY = (
    *("abs", "sign", "sqrt", "cbrt", "square", "exp", "exp2", "expm1", "log2", "log10", "log1p"),
    *("sin", "cos", "tan", "arcsin", "arccos", "arctan", "sinh", "cosh", "tanh", "arcsinh"),
    *("floor", "ceil", "trunc"),
)

# These may also be written with `np.` in front.
_NUMPY = {
    **{name: _elementwise(getattr(np, name)) for name in _UNARY},
    **{name: _elementwise(getattr(np, name), 2) for name in ("power", "minimum", "maximum")},
    **{name: Function(statistic(getattr(np, name))) for name in ("mean", "median", "min", "max")},
    "log": Function(_log),
    "clip": Function(_clip),
    "round": Function(lambda _, x, digits=0: np.round(x, int(digits))),
    "where": _elementwise(_where, 3),
    "quantile": Function(transforms.quantile, takes_lists=True),
    "isin": Function(_isin, takes_labels=True, takes_lists=True),
}

FUNCTIONS = {
    **_NUMPY,
    **{f"{module}.{name}": f for module in ("np", "numpy") for name, f in _NUMPY.items()},
    **dict.fromkeys(("np.std", "numpy.std"), Function(statistic(np.std))),
    **dict.fromkeys(("sd", "std"), Function(statistic(np.std, ddof=1))),
    **dict.fromkeys(FACTOR_CALLS, Function(_factor, True)),
    **{name: _NUMPY[f"arc{name[1:]}"] for name in ("asin", "acos", "atan", "asinh")},
    "I": Function(lambda _, x: x, takes_labels=True),
    "c": Function(_list, takes_labels=True),
    "as.numeric": _elementwise(np.asarray),
    "as.integer": _NUMPY["trunc"],
    "ceiling": _NUMPY["ceil"],
    "ln": _NUMPY["log"],
    "round": Function(_round),
    "ifelse": _NUMPY["where"],
    "pmin": _NUMPY["minimum"],
    "pmax": _NUMPY["maximum"],
    "center": Function(transforms.center),
    "scale": Function(transforms.scale),
    "poly": Function(transforms.poly),
    "bs": Function(transforms.bs, takes_lists=True),
    "ns": Function(transforms.ns, takes_lists=True),
    "cr": Function(transforms.cr, takes_lists=True),
}

# `x.mean()` is `mean(x)`.
METHODS = ("mean", "median", "min", "max", "std", "quantile", "abs", "round", "clip", "isin")

# Operators go by the names of their classes in Python's syntax tree.
_ARITHMETIC = {
    "Add": _elementwise(np.add, 2),
    "Sub": _elementwise(np.subtract, 2),
    "Mult": _elementwise(np.multiply, 2),
    "Div": _elementwise(np.divide, 2),
    "FloorDiv": _elementwise(np.floor_divide, 2),
    "Mod": _elementwise(np.mod, 2),
    "Pow": _NUMPY["power"],
    "USub": _elementwise(np.negative),
    "UAdd": _elementwise(np.positive),
}
_LOGICAL = {
    "Lt": _test(np.less),
    "LtE": _test(np.less_equal),
    "Gt": _test(np.greater),
    "GtE": _test(np.greater_equal),
    "And": _test(np.logical_and),
    "Or": _test(np.logical_or),
    "Not": _test(np.logical_not, 1),
    "Invert": _test(np.logical_not, 1),
    "Eq": Function(_equal, takes_labels=True),
    "NotEq": Function(lambda memory, a, b: 1 - _equal(memory, a, b), takes_labels=True),
    "In": _NUMPY["isin"],
    "NotIn": Function(lambda memory, x, values: 1 - _isin(memory, x, values), True, True),
}
OPERATORS = _ARITHMETIC | _LOGICAL
TESTS = {*_LOGICAL, "isin", "np.isin", "numpy.isin"}
