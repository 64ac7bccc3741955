"""The adapter to formulaic, which is given the formula's operators and nothing else.

Every name and call is first replaced by a stand-in, so formulaic evaluates no code and sees no
rows. Its tree is expanded here, where the number of terms can be bounded.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

from leapwise._formula.expression import TOKEN, Call, Name, Node, parse
from leapwise._formula.other_tools import name_advice, sign_advice
from leapwise._formula.quoting import mentions, quoted
from leapwise._formula.variable import Variable
from leapwise._tables import Table

# Higher limits would allow larger formulas, and let a slip such as `.^9` run for longer.
MAX_EXPANSION = 100_000  # terms of a formula, and columns that factors and formulas create
MAX_ORDER = 10  # variables in one interaction
_MAX_PRODUCTS = 10 * MAX_EXPANSION  # pairs of terms multiplied, most of which may be repeats

Product = tuple[Variable, ...]
_Sum = dict[frozenset[Variable], Product]


@dataclass(frozen=True)
class Formula:
    response: Variable
    terms: list[Product]
    offsets: tuple[Variable, ...] = ()
    intercept: bool = True

    @property
    def variables(self) -> list[Variable]:
        predictors = (variable for term in self.terms for variable in term)
        return list(dict.fromkeys([self.response, *self.offsets, *predictors]))


def read_formula(text: str, table: Table, reserved: Collection[str]) -> Formula:
    """`.` stands for the columns that are neither on the left nor `reserved`."""
    tildes = (token for token in TOKEN.finditer(text) if token["sign"] == "~")
    tilde = next(tildes, None)
    if tilde is None or not text[: tilde.start()].strip() or not text[tilde.end() :].strip():
        raise ValueError(
            f"the formula {text!r} needs a response, a ~ and terms, as in 'y ~ a + b' or 'y ~ .'"
        )
    try:
        return _FormulaReader(text, tilde.start(), table, reserved).formula()
    except RecursionError:
        raise ValueError("the formula nests too many brackets; write it as a sum") from None
    except ValueError as error:
        bare = TOKEN.sub(lambda token: " " if token["text"] or token["quoted"] else token[0], text)
        for name in table.names:
            if name.strip() and name in bare and quoted(name) != name and mentions(bare, name):
                raise ValueError(f"{error} (write the column {name!r} as {quoted(name)})") from None
        if advice := sign_advice(bare):
            raise _error(text, advice) from None
        raise


def _error(text: str, problem: str) -> ValueError:
    shown = text if len(text) < 200 else f"{text[:200]}..."
    return ValueError(f"cannot use the formula {shown!r}: {problem}")


@cache
def _parser() -> Any:
    from formulaic.parser import DefaultFormulaParser

    parser = DefaultFormulaParser()
    operators = parser.operator_resolver.operator_table
    operators["in"][0].precedence = operators["*"][0].precedence + 1  # as in R
    return parser


class _FormulaReader:
    def __init__(self, text: str, tilde: int, table: Table, reserved: Collection[str]) -> None:
        self._text, self._table = text, table
        self._variables: dict[Node, Variable] = {}
        self._columns: dict[str, Variable] = {}
        self._offsets: dict[Variable, Variable] = {}  # from offset(x) to x
        self._intercept, self._products = True, 0
        left = text[:tilde].strip()
        self._response = self._variable(f"I({left[1:-1]})" if left[0] == "{" else left)
        if self._offsets:
            raise self._error("an offset belongs on the right")
        self._reserved = {*reserved, *self._response.sources}
        self._atoms: list[str] = []
        self._skeleton = "".join(self._masked(text[tilde + 1 :]))

    def formula(self) -> Formula:
        terms = sorted(self._expand(self._tree(), False).values(), key=len)
        for term in terms:
            if self._response in term:
                raise self._error(f"the response {self._response.name!r} is also on the right")
            if len(term) > 1 and not self._offsets.keys().isdisjoint(term):
                raise self._error("an offset cannot be part of an interaction")
        return Formula(
            self._response,
            [term for term in terms if term[0] not in self._offsets],
            tuple(self._offsets[term[0]] for term in terms if term[0] in self._offsets),
            self._intercept,
        )

    def _error(self, problem: str) -> ValueError:
        return _error(self._text, problem)

    def _masked(self, text: str) -> Iterator[str]:
        """The pieces of the text, with a stand-in for each name or whole call."""
        start, depth = None, 0
        for token in TOKEN.finditer(text):
            sign = token["sign"]
            if start is None and token.lastgroup in ("number", "space", "sign") and sign != "{":
                yield token[0]
                continue
            start = token.start() if start is None else start
            depth += (sign in ("(", "{")) - (sign in (")", "}"))
            if depth == 0 and token.lastgroup not in ("function", "space"):
                atom, start = text[start : token.end()], None
                self._atoms.append(f"I({atom[1:-1]})" if atom[0] == "{" else atom)
                yield f" v{len(self._atoms) - 1} "
        if start is not None:
            raise self._error(f"the bracket in {text[start:].strip()!r} is not closed")

    def _tree(self) -> Any:
        from formulaic.errors import FormulaicError

        if re.search(r"\([^()|<>=]*\|", self._skeleton):
            raise self._error(
                "random effects, written (1 | g), cannot be fitted; write C(g) for fixed effects, "
                "or I(a | b) for a test of either"
            )
        if stray := re.search(r"[^\w\s.+\-*/:^()]", self._skeleton.replace("%in%", "")):
            if self._skeleton.count("~"):
                raise self._error("it has a second ~, and instruments cannot be fitted")
            advice = "; put a calculation in I(...)" * (stray[0] in "<>=!&%")
            if stray[0] == "|":
                advice = "; name the columns of fixed effects beside it, as in absorb=['g', 'h']"
            raise self._error(f"{stray[0]!r} is not an operator of formulas{advice}")
        try:
            return _parser().get_ast(self._skeleton)
        except FormulaicError as error:
            cause = re.sub(r"\bv(\d+)\b", lambda v: self._atoms[int(v[1])], str(error))
            raise self._error(cause.splitlines()[0]) from None

    def _variable(self, text: str) -> Variable:
        if text in self._table and quoted(text) == text:  # the usual case, which needs no parsing
            self._table.require([text])
            return self._column(text)
        offset = re.fullmatch(r"offset\s*\((.*)\)", text, re.DOTALL)
        if offset:
            inner = self._variable(offset[1].strip())
            key = Call("offset", (inner.expression or Name(inner.name),))
            marker = self._variables.setdefault(key, Variable(text))
            self._offsets[marker] = inner
            return marker
        node = parse(text)
        if not isinstance(node, Name):
            one_line = TOKEN.sub(lambda token: " " if token["space"] else token[0], text)
            variable = Variable(one_line, node)
            if not variable.sources:
                raise self._error(f"{text} uses no column")
            self._require(variable.sources)
            return self._variables.setdefault(node, variable)
        self._require([node.column])
        return self._column(node.column)

    def _require(self, names: Collection[str]) -> None:
        for name in names:
            if name not in self._table and (advice := name_advice(name, self._table.names)):
                raise self._error(f"there is no column {name!r}; {advice}")
        self._table.require(names)

    def _column(self, name: str) -> Variable:
        return self._columns.get(name) or self._columns.setdefault(name, Variable(name))

    def _expand(self, node: Any, negated: bool) -> _Sum:
        # A long sum is a deep tree, so its left edge is walked without recursion.
        steps = []
        while len(getattr(node, "args", ())) == 2 and node.operator.symbol in "+-":
            steps.append((node.operator.symbol == "-", node.args[1]))
            node = node.args[0]
        terms = self._operand(node, negated)
        for minus, right in reversed(steps):
            for key, term in self._expand(right, negated != minus).items():
                if minus:
                    terms.pop(key, None)
                else:
                    terms.setdefault(key, term)
            self._check_count(len(terms))
        return terms

    def _operand(self, node: Any, negated: bool) -> _Sum:
        if not hasattr(node, "args"):
            return self._atom(node.token, negated)
        symbol, minus = node.operator.symbol, node.operator.symbol == "-"
        a = self._expand(node.args[0], negated != minus)
        if len(node.args) == 1:
            return {} if minus else a
        if symbol in ("**", "^"):
            return self._power(a, *(getattr(side, "token", "") for side in node.args))
        b = self._expand(node.args[1], negated)
        if not a or not b:
            raise self._error(f"one side of {symbol!r} has no terms; put arithmetic in I(...)")
        if symbol == ":":
            return self._times(a, b, {})
        if symbol == "*":
            return self._times(a, b, a | {key: b[key] for key in b if key not in a})
        outer, inner = (a, b) if symbol == "/" else (b, a)
        joined = tuple(dict.fromkeys(variable for term in outer.values() for variable in term))
        return self._times({frozenset(joined): joined}, inner, dict(outer) if symbol == "/" else {})

    def _atom(self, token: str, negated: bool) -> _Sum:
        if token == "1":  # formulaic turns 0 into -1
            self._intercept = not negated
            return {}
        if token[0] != "v":
            raise self._error(f"the number {token} is not a term; put arithmetic in I(...)")
        text = self._atoms[int(token[1:])]
        if text == ".":
            variables = [self._column(n) for n in self._table.names if n not in self._reserved]
        else:
            variables = [self._variable(text)]
            if negated and variables[0] in self._offsets:
                raise self._error("an offset cannot be taken away; write + offset(-x)")
        return {frozenset([variable]): (variable,) for variable in variables}

    def _power(self, terms: _Sum, base: str, exponent: str) -> _Sum:
        if not exponent.isdecimal() or not int(exponent):
            raise self._error(
                "terms can be crossed only a whole number of times; write a power as I(x**0.5)"
            )
        if base.startswith("v") and (name := self._atoms[int(base[1:])]) != ".":
            raise self._error(
                f"** and ^ cross terms, which leaves {name!r} as it is; "
                f"write a power of numbers as I({name}**{exponent})"
            )
        result = terms
        for _ in range(min(int(exponent), len(terms), MAX_ORDER + 1) - 1):
            result = self._times(terms, result, {})
        return result

    def _times(self, a: _Sum, b: _Sum, result: _Sum) -> _Sum:
        self._products += len(a) * len(b)
        if self._products > _MAX_PRODUCTS:
            self._check_count(self._products)
        for left_key, left in a.items():
            for right_key, right in b.items():
                if (key := left_key | right_key) not in result:
                    if len(key) > MAX_ORDER:
                        raise self._error(f"an interaction may have at most {MAX_ORDER} variables")
                    result[key] = tuple(dict.fromkeys(left + right))
            self._check_count(len(result))
        return result

    def _check_count(self, count: int) -> None:
        if count > MAX_EXPANSION:
            raise self._error(
                f"it expands past the limit of {MAX_EXPANSION:,} terms; cross fewer variables, "
                "or pass the columns as (X, y)"
            )
