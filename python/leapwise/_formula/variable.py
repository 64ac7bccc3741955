"""A variable of a formula: its values in the fit, and in new rows."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np

from leapwise._formula.evaluation import evaluate, gives_logical
from leapwise._formula.expression import Call, Name, Node, columns_of, parse
from leapwise._formula.functions import FACTOR_CALLS
from leapwise._formula.quoting import quoted
from leapwise._formula.transforms import Learnt, Memory
from leapwise._support import Floats, Ints
from leapwise._tables import (
    Column,
    Labels,
    Table,
    as_numbers,
    is_missing,
    recoded,
    refuse_infinite,
    take,
)

_MIN_COUNT = re.compile(r"(.*),\s*min_count\s*=[^,)]*(.*)", re.DOTALL)


@dataclass(frozen=True, eq=False)
class Variable:
    """A column or an expression, with all that was learnt about it from the rows."""

    name: str
    expression: Node | None = None  # None for a column
    levels: tuple[str, ...] | None = None  # of a factor
    width: int = 1  # of numbers: a spline has several columns
    learnt: Learnt = ()
    logical: bool = False  # true or false, in a place where a formula makes a factor of that
    min_count: int = 0  # of a factor whose levels needed so many rows to stay apart
    has_other: bool = False  # its last level holds those that had fewer, and those never seen

    @classmethod
    def parsed(cls, text: str) -> "Variable":
        """The variable that a formula spells so."""
        node = parse(text)
        return cls(node.column) if isinstance(node, Name) else cls(text, node)

    @property
    def code(self) -> str:
        """The variable as a formula spells it."""
        return quoted(self.name) if self.expression is None else self.name

    @property
    def unmerged_code(self) -> str:
        """The same without any `min_count`, so that it can go inside another call."""
        return _MIN_COUNT.sub(r"\1\2", self.name) if self.own_min_count else self.code

    @property
    def own_min_count(self) -> int:
        """That of `C(x, min_count=10)`, or 0."""
        keywords = self.expression.keywords if isinstance(self.expression, Call) else ()
        return next((int(cast(float, value)) for name, value in keywords if name == "min_count"), 0)

    @property
    def names_reference(self) -> bool:
        """Whether it chooses its first level, as `C(x, ref="b")` does."""
        node = self.expression
        while isinstance(node, Call) and node.function in FACTOR_CALLS:
            if len(node.arguments) > 1 or "ref" in dict(node.keywords):
                return True
            node = next(iter(node.arguments), None)
        return False

    @property
    def sources(self) -> Sequence[str]:
        """The table's columns that it is computed from."""
        if self.expression is None:
            return (self.name,)
        return tuple(dict.fromkeys(columns_of(self.expression)))

    def is_logical(self, is_boolean: Callable[[str], bool]) -> bool:
        """Whether R would give TRUE and FALSE for it. `is_boolean` says so of a column."""
        return gives_logical(self.expression or Name(self.name), is_boolean)

    def compute(
        self, columns: Mapping[str, Column], memory: Memory, kept: Ints | None = None
    ) -> Column:
        """The values in the rows `kept`."""
        if self.expression is None:
            return take(columns[self.name], kept)
        own = {name: columns[name] for name in self.sources}
        return evaluate(self.name, self.expression, own, memory, kept)

    def as_single(self, role: str, values: Column) -> Floats:
        """The values as the one column of numbers that a response or an offset must be."""
        numbers = as_numbers(f"the {role} {self.name!r}", values)
        if numbers.ndim > 1:
            raise ValueError(f"the {role} {self.name!r} must be a single column")
        return numbers

    def read(self, table: Table, rows: Ints | None) -> Column:
        """The values in new rows, coded as they were in the fit. Missing values stay missing.

        A factor's levels that were never seen follow its own, unless `has_other`.
        """
        columns = {name: take(table[name], rows) for name in self.sources}
        refuse_infinite(columns.items())
        values = columns[self.name] if self.expression is None else self._where_complete(columns)
        if self.levels is not None and self.has_other:
            codes = recoded(values, self.levels[:-1]).codes
            return Labels(self.levels, np.minimum(codes, len(self.levels) - 1), True)
        if self.levels is not None:
            return recoded(values, self.levels)
        numbers = as_numbers(repr(self.name), values)
        if math.prod(numbers.shape[1:]) != self.width:
            raise ValueError(f"{self.name!r} no longer gives {self.width} columns")
        return numbers

    def _where_complete(self, columns: Mapping[str, Column]) -> Column:
        complete = ~np.any([is_missing(column) for column in columns.values()], axis=0)
        if not complete.any():
            return np.full((len(complete), self.width)[: 1 + (self.width > 1)], np.nan)
        some = {name: column[complete] for name, column in columns.items()}
        values = self.compute(some, Memory(None, self.learnt))
        if isinstance(values, Labels):
            codes = np.full(len(complete), -1)
            codes[complete] = values.codes
            return Labels(values.levels, codes, values.declared)
        numbers = np.full((len(complete), *values.shape[1:]), np.nan)
        numbers[complete] = values
        return numbers
