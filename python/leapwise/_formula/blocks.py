"""Variables, and the blocks of columns that their products make."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from leapwise._formula.expression import Node, columns_of, evaluate
from leapwise._formula.transforms import Learnt, Memory
from leapwise._runtime import require_memory
from leapwise._support import Floats, Ints, cited
from leapwise._tables import (
    Bulk,
    Column,
    Labels,
    Table,
    as_numbers,
    is_missing,
    quoted,
    refuse_infinite,
    respelt,
    take,
)


@dataclass(frozen=True, eq=False)
class Variable:
    """A column or an expression, with all that was learnt about it from the rows."""

    name: str
    expression: Node | None = None  # None for a column
    levels: tuple[str, ...] | None = None  # of a factor
    width: int = 1  # of numbers: a spline has several columns
    learnt: Learnt = ()
    logical: bool = False  # true or false, in a place where a formula makes a factor of that

    @property
    def code(self) -> str:
        """The variable as a formula spells it."""
        return quoted(self.name) if self.expression is None else self.name

    @property
    def sources(self) -> Sequence[str]:
        """The table's columns that it is computed from."""
        if self.expression is None:
            return (self.name,)
        return tuple(dict.fromkeys(columns_of(self.expression)))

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
        """The values in new rows, coded as they were in the fit. Missing values stay missing."""
        columns = {name: take(table[name], rows) for name in self.sources}
        refuse_infinite(columns.items())
        values = columns[self.name] if self.expression is None else self._where_complete(columns)
        if self.levels is None:
            numbers = as_numbers(repr(self.name), values)
            if math.prod(numbers.shape[1:]) != self.width:
                raise ValueError(f"{self.name!r} no longer gives {self.width} columns")
            return numbers
        labels, known = respelt(values, self.levels), set(self.levels)
        if unknown := [level for level in labels.used() if level not in known]:
            raise ValueError(
                f"{self.name!r} has the level {cited(unknown)}, which the model never saw; "
                f"it knows {cited(self.levels)}"
            )
        return labels.with_levels(self.levels)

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


class Part(NamedTuple):
    """A variable in a product. `kept` are the levels that have an indicator, or the columns."""

    variable: Variable
    kept: range


Block = tuple[Part, ...]


def width_of(block: Block | str) -> int:
    """A name stands for that column of numbers."""
    return 1 if isinstance(block, str) else math.prod(len(part.kept) for part in block)


def column_names(block: Block, spelt_out: bool = False) -> list[str]:
    """R's names, in R's order: the first variable varies fastest."""

    def names(variable: Variable, kept: range) -> list[str]:
        name = variable.code if spelt_out else variable.name
        if variable.levels is None and variable.width == 1:
            return [name]
        suffixes = [variable.levels[i] if variable.levels else i + 1 for i in kept]
        if variable.logical:
            suffixes = ["FALSE" if level == "0" else "TRUE" for level in suffixes]
        return [f"{name}[{suffix}]" if spelt_out else f"{name}{suffix}" for suffix in suffixes]

    return [":".join(parts[::-1]) for parts in product(*(names(*part) for part in block[::-1]))]


def fill(out: Floats, block: Block, values: Mapping[Variable, Column]) -> None:
    """Write the block's columns, in the order of `column_names`."""
    result = None
    for variable, kept in block:
        columns = values[variable]
        if isinstance(columns, Labels):
            codes = columns.codes
            columns = (codes == np.array(kept)[:, None]).T
            if (missing := codes < 0).any():
                columns = np.where(missing[:, None], np.nan, columns)
        else:
            columns = columns[:, None] if columns.ndim == 1 else columns[:, kept.start : kept.stop]
        if result is not None:
            with np.errstate(over="ignore", invalid="ignore"):  # the fit refuses what overflows
                products = columns.T[:, None, :] * result.T[None, :, :]
            columns = products.reshape(columns.shape[1] * result.shape[1], len(out)).T
        result = columns
    out[:] = result


def build(
    blocks: Sequence[Block | str], values: Mapping[Variable, Column], bulk: Bulk, n: int
) -> Floats:
    """The columns of the blocks side by side. Those given by name are in `bulk`."""
    if len(blocks) == bulk.matrix.shape[1] > 0 and list(blocks) == list(bulk.position):
        return bulk.matrix
    widths = [width_of(block) for block in blocks]
    width = sum(widths)
    size = 8.0 * n * (width + max(widths, default=0))  # a block is made before it is copied
    require_memory(size, f"{n:,} rows of {width:,} columns", "use fewer terms, levels or rows")
    X = np.empty((n, width), order="F")
    start, named = 0, {}
    for block, width in zip(blocks, widths, strict=True):
        if isinstance(block, str):
            named[start] = bulk.position[block]
        else:
            fill(X[:, start : start + width], block, values)
        start += width
    to, source = (np.fromiter(places, np.intp) for places in (named, named.values()))
    ends = np.flatnonzero((np.diff(to) != 1) | (np.diff(source) != 1)) + 1
    for first, end in pairwise([0, *ends.tolist(), len(to)] if named else ()):
        X[:, to[first] : to[end - 1] + 1] = bulk.matrix[:, source[first] : source[end - 1] + 1]
    return X
