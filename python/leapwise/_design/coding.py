"""How rows become columns: all that a fitted model must remember in order to read new data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leapwise._design.blocks import Block, Part, Variable, build, plain_block
from leapwise._design.column import is_from
from leapwise._design.names import Numbered, counted, listed
from leapwise._design.rows import gaps_of, keep_rows, read_weighting, refuse_infinite, take
from leapwise._design.table import (
    Table,
    array_table,
    as_array,
    as_frame,
    as_numbers,
    check_index,
    read_vector,
)
from leapwise._types import Floats, Ints


class Observed(NamedTuple):
    """The complete rows of positive weight."""

    y: Floats  # as observed: the offset is not taken off
    weights: Floats | None
    frequencies: Floats | None
    rows: Ints | None  # their positions among the rows given; None if all are kept
    index: Any  # the pandas index of the rows given, or None


@dataclass(frozen=True, eq=False)
class Coding:
    """The candidate columns as functions of a table. It holds no rows."""

    outcome: Variable
    blocks: Sequence[Block | str]  # in column order; a name stands for that column of numbers
    term_of_block: NDArray[np.int32]
    intercept: bool
    inputs: Sequence[str] | None  # the columns of X, which an array must match; None for a formula
    offsets: tuple[Variable, ...] = ()
    weights: str | bool = False  # a column's name, or whether there were any
    frequencies: str | bool = False
    incomplete: tuple[str, ...] = ()  # the columns that cost rows
    split: bool = False

    @property
    def response(self) -> str:
        return self.outcome.name

    def blocks_of(self, terms: Sequence[int]) -> list[Block]:
        blocks = (self.blocks[i] for i in self._positions(terms))
        return [plain_block(block) if isinstance(block, str) else block for block in blocks]

    def _positions(self, terms: Sequence[int]) -> list[int]:
        wanted = np.zeros(len(self.blocks), dtype=bool)
        wanted[np.asarray(terms, dtype=np.intp)] = True
        return np.flatnonzero(wanted[self.term_of_block]).tolist()

    def sources(self, terms: Sequence[int]) -> list[str]:
        """The table's columns that these terms and the offset are computed from."""
        variables = [part.variable for block in self.blocks_of(terms) for part in block]
        return list(dict.fromkeys(name for v in (*variables, *self.offsets) for name in v.sources))

    def columns(
        self, new: Any, terms: Sequence[int], rows: Ints | None = None
    ) -> tuple[Floats, Floats | None]:
        """The columns of these terms in column order, and the offset. Missing values give NaN."""
        table = self._table("the new data", new)
        table.require(self.sources(terms))
        blocks = self.blocks_of(terms)
        variables = dict.fromkeys(part.variable for block in blocks for part in block)
        values = {variable: variable.read(table, rows) for variable in variables}
        offsets = [as_numbers("the offset", v.read(table, rows)) for v in self.offsets]
        X = build(blocks, values, table.n if rows is None else len(rows))
        return X, np.sum(offsets, axis=0) if offsets else None

    def observed(
        self,
        data: Any,
        y: Any = None,
        *,
        terms: Sequence[int] = (),
        weights: Any = None,
        frequencies: Any = None,
    ) -> Observed:
        """The response and weights of `data`, less the rows that the fit would have dropped."""
        table = self._table("data", data)
        given = {"weights": weights, "frequencies": frequencies}
        for key, fitted in (("weights", self.weights), ("frequencies", self.frequencies)):
            if given[key] is None and fitted is True:
                raise ValueError(f"the model was fitted with {key}; pass the same {key}= here")
            if given[key] is None and fitted:
                given[key] = fitted
        index = check_index("y", y, table.index)
        weighting = read_weighting(given, table, index)
        names = [*self.sources(terms), *(name for name in self.incomplete if name in table)]
        columns = weighting.named(given)
        if y is not None:
            columns.append(("y", y := read_vector("y", y, table.n)))
        elif self.inputs is not None and self.response not in table:
            raise ValueError(f"data has no column {self.response!r}; pass the response as y")
        else:
            names += self.outcome.sources
        gaps = gaps_of([*columns, *((name, table[name]) for name in names)])
        rows = keep_rows(gaps, weighting.counting(table.n), drop=True).rows
        y = self.outcome.read(table, rows) if y is None else take(y, rows)
        refuse_infinite([(self.response, y)])
        return Observed(y, take(weighting[0], rows), take(weighting[1], rows), rows, index)

    def _table(self, argument: str, data: Any) -> Table:
        if is_from("pandas", "Series", data) and self._is_row(data):
            data = data.to_dict()
        if isinstance(data, list) and data and all(isinstance(row, Mapping) for row in data):
            data = {name: [row.get(name) for row in data] for name in data[0]}
        if (table := as_frame(argument, data)) is not None:
            return table
        if self.inputs is None:
            raise TypeError(
                f"{argument} must be a data frame or a dict of columns, since the model was "
                f"fitted by formula, not {type(data).__name__}"
            )
        array, width = as_array(argument, data), len(self.inputs)
        if len(array.shape) == 1:
            array = np.asarray(array).reshape((-1, 1) if width == 1 else (1, -1))
        if array.ndim != 2 or array.shape[1] != width:
            raise ValueError(
                f"{argument} has shape {np.shape(data)}, but needs the {counted(width, 'column')} "
                f"of X ({listed(self.inputs, 3)}); a frame or dict needs only the model's columns"
            )
        return array_table(argument, array, self.inputs)

    def _is_row(self, series: Any) -> bool:
        if self.inputs is None:
            return True
        return len(self.inputs) > 1 and not isinstance(self.inputs, Numbered)

    def formula(self, terms: Sequence[int]) -> str:
        """A formula that `ols` fits to the same model."""
        parts = [":".join(map(self._code, block)) for block in self.blocks_of(terms)]
        parts += [f"offset({offset.code})" for offset in self.offsets]
        if not self.intercept:
            parts.insert(0, "0")
        return f"{self.outcome.code} ~ {' + '.join(parts) or '1'}"

    def _code(self, part: Part) -> str:
        variable, kept = part
        if self.split and variable.levels is not None:
            return f"I({variable.code} == {variable.levels[kept[0]]!r})"
        return variable.code

    def restrict(self, terms: Sequence[int]) -> "Coding":
        """The coding of these terms alone, numbered afresh from 0 in the same order."""
        positions = self._positions(terms)
        numbers = np.unique(self.term_of_block[positions], return_inverse=True)[1]
        blocks = tuple(self.blocks[i] for i in positions)
        return replace(self, blocks=blocks, term_of_block=numbers.astype(np.int32))
