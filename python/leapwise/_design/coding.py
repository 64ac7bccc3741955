"""How rows become columns: all that a fitted model must remember in order to read new data."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leapwise._design.options import MAX_COLUMNS
from leapwise._design.stored import (
    block_from_json,
    block_to_json,
    expect,
    list_of,
    typed,
    variable_from_json,
    variable_to_json,
)
from leapwise._formula import Block, Part, Variable, build, width_of
from leapwise._support import Floats, Ints
from leapwise._tables import (
    Numbered,
    as_new_rows,
    check_index,
    gaps_of,
    keep_rows,
    read_bulk,
    read_vector,
    read_weighting,
    refuse_infinite,
    take,
)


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
        return [_as_block(self.blocks[i]) for i in self._positions(terms)]

    @property
    def of_column(self) -> NDArray[np.int32]:
        """The term of each column."""
        widths = [width_of(block) for block in self.blocks]
        return np.repeat(self.term_of_block, np.array(widths, dtype=np.intp))

    def _positions(self, terms: Sequence[int]) -> list[int]:
        wanted = np.zeros(len(self.blocks), dtype=bool)
        wanted[np.asarray(terms, dtype=np.intp)] = True
        return np.flatnonzero(wanted[self.term_of_block]).tolist()

    def sources(self, terms: Sequence[int]) -> list[str]:
        """The table's columns that these terms and the offset are computed from."""
        names: list[str] = []
        for block in (self.blocks[i] for i in self._positions(terms)):
            if isinstance(block, str):
                names.append(block)
            else:
                names += (name for part in block for name in part.variable.sources)
        return list(dict.fromkeys([*names, *(name for v in self.offsets for name in v.sources)]))

    def columns(
        self, new: Any, terms: Sequence[int], rows: Ints | None = None
    ) -> tuple[Floats, Floats | None]:
        """The columns of these terms in column order, and the offset. Missing values give NaN."""
        sources = self.sources(terms)
        table = as_new_rows("the new data", new, sources, self.inputs)
        table.require(sources)
        given = [self.blocks[i] for i in self._positions(terms)]
        named = [block for block in given if isinstance(block, str)]
        if table.matrix is not None and len(named) == len(given):
            X = take(table.numbers(sources), rows)
            if np.isinf(X).any():
                refuse_infinite(zip(sources, X.T, strict=True))
            return X, None
        bulk = read_bulk(table, named).of_rows(rows)
        blocks = [b if isinstance(b, str) and b in bulk.position else _as_block(b) for b in given]
        variables = dict.fromkeys(p.variable for b in blocks if not isinstance(b, str) for p in b)
        values = {variable: variable.read(table, rows) for variable in variables}
        offsets = [v.as_single("offset", v.read(table, rows)) for v in self.offsets]
        X = build(blocks, values, bulk, table.n if rows is None else len(rows))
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
        named = [name for name in (self.weights, self.frequencies) if isinstance(name, str)]
        wanted = [*self.sources(terms), *self.outcome.sources, *self.incomplete, *named]
        table = as_new_rows("data", data, wanted, self.inputs)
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
        if table.matrix is None:
            complete = read_bulk(table, names).position
            names = [name for name in names if name not in complete]
        else:
            lacking = np.isnan(table.numbers(names).max(axis=0, initial=0))
            names = [names[j] for j in np.flatnonzero(lacking).tolist()]
        if y is not None:
            columns.append(("y", y := read_vector("y", y, table.n)))
        elif self.inputs is not None and self.response not in table:
            raise ValueError(f"data has no column {self.response!r}; pass the response as y")
        else:
            names += self.outcome.sources
        gaps = gaps_of([*columns, *((name, table[name]) for name in names)])
        rows = keep_rows(gaps, weighting.counting(table.n), drop=True).rows
        if y is None:
            y = self.outcome.as_single("response", self.outcome.read(table, rows))
        else:
            y = take(y, rows)
        refuse_infinite([(self.response, y)])
        return Observed(y, take(weighting[0], rows), take(weighting[1], rows), rows, index)

    def formula(self, terms: Sequence[int]) -> str:
        """A formula that `ols` fits to the same model."""
        parts = [self._code(block) for block in self.blocks_of(terms)]
        parts += [f"offset({offset.code})" for offset in self.offsets]
        if not self.intercept:
            parts.insert(0, "0")
        return f"{self.outcome.code} ~ {' + '.join(parts) or '1'}"

    def _code(self, block: Block) -> str:
        # A test is one column only beside its margins, so elsewhere it is written as a number.
        number = "I" if self.intercept and len(block) == 1 else "as.numeric"

        def code(variable: Variable, kept: range) -> str:
            if variable.levels is None:
                return f"as.numeric({variable.code})" if variable.logical else variable.code
            level = variable.levels[kept[0]]
            return f"{number}({variable.code} == {level!r})" if self.split else variable.code

        return ":".join(code(*part) for part in block)

    def restrict(self, terms: Sequence[int]) -> "Coding":
        """The coding of these terms alone, numbered afresh from 0 in the same order."""
        positions = self._positions(terms)
        numbers = np.unique(self.term_of_block[positions], return_inverse=True)[1]
        blocks = tuple(self.blocks[i] for i in positions)
        return replace(self, blocks=blocks, term_of_block=numbers.astype(np.int32))

    def to_json(self) -> dict[str, Any]:
        blocks = [_as_block(block) for block in self.blocks]
        variables = dict.fromkeys(part.variable for block in blocks for part in block)
        numbers = {variable: i for i, variable in enumerate(variables)}
        inputs: Any = self.inputs
        if inputs is not None:
            inputs = len(inputs) if isinstance(inputs, Numbered) else list(inputs)
        return {
            "response": variable_to_json(self.outcome),
            "variables": [variable_to_json(variable) for variable in variables],
            "blocks": [block_to_json(block, numbers) for block in blocks],
            "term_of_block": self.term_of_block.tolist(),
            "intercept": self.intercept,
            "inputs": inputs,
            "offsets": [variable_to_json(offset) for offset in self.offsets],
            "weights": self.weights,
            "frequencies": self.frequencies,
            "incomplete": list(self.incomplete),
            "split": self.split,
        }

    @classmethod
    def from_json(cls, record: Any) -> "Coding":
        """The coding that `to_json` wrote. Anything else is a ValueError, and no code is run."""
        get = typed(record, dict, "the whole").get
        variables = [variable_from_json(v) for v in typed(get("variables"), list, "variables")]
        blocks = tuple(block_from_json(b, variables) for b in typed(get("blocks"), list, "blocks"))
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
        return cls(
            variable_from_json(get("response")),
            blocks,
            np.array(terms, dtype=np.int32),
            typed(get("intercept"), bool, "intercept"),
            inputs,
            tuple(map(variable_from_json, typed(get("offsets"), list, "offsets"))),
            record["weights"],
            record["frequencies"],
            list_of(get("incomplete"), str, "incomplete"),
            typed(get("split"), bool, "split"),
        )


def _as_block(block: Block | str) -> Block:
    return (Part(Variable(block), range(1)),) if isinstance(block, str) else block
