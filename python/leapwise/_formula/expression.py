"""Expressions such as `log(x)`: parsed to a tree that holds only what may be computed."""

import ast
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from leapwise._formula.functions import FUNCTIONS, METHODS, OPERATORS
from leapwise._formula.other_tools import function_advice
from leapwise._formula.quoting import RESERVED

# Far above what people write, and low enough to keep parsing within Python's recursion limit.
_MAX_LENGTH = 5_000
_MAX_DEPTH = 100
# What may follow a backslash in a string of Python.
_ESCAPES = "\\'\"abfnrtvxuUN0123"

TOKEN = re.compile(
    r"""(?P<text>"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')
      | `(?P<quoted>[^`]+)`
      | (?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?(?![\w.]))
      | (?P<function>[\w.]+)(?=\s*\()
      | (?P<keyword>[\w.]+)(?=\s*=(?!=))
      | (?P<word>[\w.]+)
      | (?P<space>\s+)
      | (?P<sign>%in%|%%|%/%|!=|&&|\|\||.)""",
    re.VERBOSE | re.DOTALL,
)

# R's spellings, and `&` and `|` at the precedence that people mean.
_SIGNS = {"^": "**", "!": " not "}
_SIGNS |= dict.fromkeys(("&", "&&"), " and ") | dict.fromkeys(("|", "||"), " or ")
# Python has no operator that binds tighter than `*`, as these do, so see `_Regrouped`.
_SIGNS |= {"%%": " @ Mod @ ", "%/%": " @ FloorDiv @ ", "%in%": " @ In @ "}


@dataclass(frozen=True)
class Name:
    column: str


@dataclass(frozen=True)
class Call:
    function: str
    arguments: tuple["Node", ...]
    keywords: tuple[tuple[str, "Node"], ...] = ()


Node = Name | Call | float | str | bool


def parse(text: str) -> Node:
    if len(text) > _MAX_LENGTH:
        raise ValueError(f"an expression may have at most {_MAX_LENGTH:,} characters")
    names: dict[str, str] = {}
    code = "".join(_as_python(token, names) for token in TOKEN.finditer(text)).strip()
    try:
        return _convert(_Regrouped().visit(ast.parse(code, mode="eval").body), names, 0)
    except SyntaxError:
        problem = "it is not an expression"
        if any(token["sign"] == ":" for token in TOKEN.finditer(text)):
            problem += "; in place of ':', write a product as a * b, and a range as c(4, 5, 6)"
    except (RecursionError, MemoryError):
        problem = f"it nests more than {_MAX_DEPTH} operations"
    except (ValueError, OverflowError) as error:
        problem = str(error)
    raise ValueError(f"cannot read {text!r} in the formula: {problem}")


def with_replaced(text: str, replacements: Mapping[str, str]) -> str:
    """The expression with some operators and functions replaced, but never a name or a text."""
    return TOKEN.sub(
        lambda token: replacements.get(token["sign"] or token["function"], token[0]), text
    )


class _Regrouped(ast.NodeTransformer):
    """Turns `a * b @ Mod @ c`, which stands for R's `a * b %% c`, into `a * (b % c)`."""

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        match node:
            case ast.BinOp(ast.BinOp(a, ast.MatMult(), ast.Name(name)), ast.MatMult(), b):
                left, right, op = self.visit(a), self.visit(b), getattr(ast, name)()
                # A product in brackets starts after the whole does. A node made here has no start.
                bare = getattr(left, "col_offset", None) == node.col_offset
                if bare and isinstance(left, ast.BinOp) and not isinstance(left.op, ast.Pow):
                    left.right = ast.BinOp(left.right, op, right)
                    return left
                return ast.BinOp(left, op, right)
        return self.generic_visit(node)


def _as_python(token: re.Match[str], names: dict[str, str]) -> str:
    """Columns and functions get stand-in names, so that any name parses and none is code."""

    def stand_in(name: str) -> str:
        names[key := f"v{len(names)}"] = name
        return f" {key} "

    kind, text = token.lastgroup, token[token.lastgroup or 0]
    if kind in ("word", "function") and text in RESERVED:
        return f" {RESERVED[text]} "
    if kind == "function" and text not in FUNCTIONS:
        column, dot, method = text.rpartition(".")
        if dot and method in METHODS and column not in ("np", "numpy"):
            return f"{stand_in(column) if column else ''}.{method}"
    if kind in ("word", "quoted", "function", "keyword"):
        return stand_in(text)
    if kind == "text":  # Python warns of a backslash that escapes nothing
        return re.sub(r"\\(.)", lambda m: m[0] if m[1] in _ESCAPES else f"\\{m[0]}", text)
    if kind == "sign" and text in "#@":
        return "?"  # a comment would silently cut the expression short, and @ is taken
    return " " if kind == "space" else _SIGNS.get(text, text)


def _convert(node: ast.expr, names: Mapping[str, str], depth: int) -> Node:
    def call(function: str, *arguments: ast.expr, keywords: Any = ()) -> Call:
        if any(keyword.arg not in names for keyword in keywords):
            raise ValueError("arguments cannot be unpacked")
        return Call(
            function,
            tuple(_convert(argument, names, depth + 1) for argument in arguments),
            tuple((names[word.arg], _convert(word.value, names, depth + 1)) for word in keywords),
        )

    if depth > _MAX_DEPTH:
        raise ValueError(f"it nests more than {_MAX_DEPTH} operations")
    match node:
        case ast.Name(id=key) if key in names:
            return Name(names[key])
        case ast.Constant(value=bool() | str() as value):
            return value
        case ast.Constant(value=int() | float() as number):
            return float(number)
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return call("c", *items)
        case ast.UnaryOp(op=op, operand=x):
            return call(type(op).__name__, x)
        case ast.BinOp(left=a, op=op, right=b) if type(op).__name__ in OPERATORS:
            return call(type(op).__name__, a, b)
        case ast.BoolOp(op=op, values=[a, *rest]):
            return call(type(op).__name__, a, rest[0] if len(rest) == 1 else ast.BoolOp(op, rest))
        case ast.Compare(left=a, ops=[op], comparators=[b]) if type(op).__name__ in OPERATORS:
            return call(type(op).__name__, a, b)
        case ast.Call(func=ast.Attribute(value=x, attr=method)) if method in METHODS:
            return call(
                "np.round" if method == "round" else method, x, *node.args, keywords=node.keywords
            )
        case ast.Call(func=ast.Name(id=key), args=[ast.Constant(value=str() as column)]) if (
            names.get(key) == "Q"
        ):
            return Name(column)
        case ast.Call(func=ast.Name(id=key)) if key in names:
            if names[key] not in FUNCTIONS:
                advice = function_advice(names[key], FUNCTIONS)
                raise ValueError(f"formulas have no function {names[key]!r}; {advice}")
            return _with_min_count_checked(
                call(names[key], *node.args, keywords=node.keywords), depth
            )
        case ast.Compare(ops=[_, _, *_]):
            raise ValueError("comparisons cannot be chained; write (a < x) & (x < b)")
    raise ValueError(
        "formulas take arithmetic, comparisons and a fixed set of functions; "
        "compute anything else as a column of the frame"
    )


def _with_min_count_checked(call: Call, depth: int) -> Call:
    """The design merges the rare levels of a whole variable, so they cannot be computed with."""
    for name, value in call.keywords:
        if name.replace(".", "_") != "min_count":
            continue
        if depth or name != "min_count":
            raise ValueError("write min_count in the outermost call, as in C(g, min_count=10)")
        if type(value) is not float or value < 1 or not value.is_integer():
            raise ValueError("min_count must be a whole number of at least 1")
    return call


def columns_of(node: Node) -> Iterator[str]:
    if isinstance(node, Name):
        yield node.column
    elif isinstance(node, Call):
        for child in (*node.arguments, *(value for _, value in node.keywords)):
            yield from columns_of(child)
