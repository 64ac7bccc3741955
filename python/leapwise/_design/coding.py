"""How rows become columns: all that a fitted model must remember in order to read new data."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leapwise._design.blocks import Block, Blocks
from leapwise._design.rows import Weighting, keep_rows, weight_columns
from leapwise._formula import BackTransform, Variable, back_transform_of
from leapwise._support import Floats, Ints
from leapwise._tables import (
    Labels,
    as_new_rows,
    as_vector,
    check_index,
    read_column,
    read_vector,
    recoded,
    refuse_infinite,
    take,
)


class Observed(NamedTuple):
    """The complete rows of positive weight."""

    y: Floats  # as observed: the offset is not taken off
    weights: Floats | None
    frequencies: Floats | None
    trials: Floats | None
    rows: Ints | None  # their positions among the rows given; None if all are kept
    index: Any  # the pandas index of the rows given, or None


@dataclass(frozen=True, eq=False)
class Coding:
    """The candidate columns as functions of a table. It holds no rows."""

    outcome: Variable
    blocks: Blocks
    term_of_block: NDArray[np.int32]
    intercept: bool
    inputs: Sequence[str] | None  # the columns of X, which an array must match; None for a formula
    offsets: tuple[Variable, ...] = ()
    weights: str | bool = False  # a column's name, or whether there were any
    frequencies: str | bool = False
    incomplete: tuple[str, ...] = ()  # the columns that cost rows
    split: bool = False
    family: str | None = None  # "binomial" or "poisson". The outcome's levels are any two labels.
    trials: str | bool = False
    loses_sign: bool = False  # the left side is a power, such as y**2, of values that are negative

    @property
    def response(self) -> str:
        return self.outcome.name

    @property
    def back_transform(self) -> BackTransform | None:
        """For least squares, the way from a computed left side to its column, if there is one."""
        if self.outcome.expression is None or self.family or self.loses_sign:
            return None
        return back_transform_of(self.outcome.expression)

    @property
    def of_column(self) -> NDArray[np.int32]:
        """The term of each column."""
        return np.repeat(self.term_of_block, self.blocks.widths)

    def _positions(self, terms: Sequence[int]) -> list[int]:
        wanted = np.zeros(len(self.blocks), dtype=bool)
        wanted[np.asarray(terms, dtype=np.intp)] = True
        return np.flatnonzero(wanted[self.term_of_block]).tolist()

    def _blocks_of(self, terms: Sequence[int]) -> Blocks:
        return self.blocks.pick(self._positions(terms))

    def sources(self, terms: Sequence[int]) -> list[str]:
        """The table's columns that these terms and the offset are computed from."""
        return self._sources(self._blocks_of(terms))

    def _sources(self, blocks: Blocks) -> list[str]:
        offsets = (name for offset in self.offsets for name in offset.sources)
        return list(dict.fromkeys([*blocks.sources(), *offsets]))

    def levels(self, terms: Sequence[int]) -> dict[str, tuple[str, ...]]:
        """For each column that a factor among these terms is computed from, the factor's levels."""
        parts = (part for block in self._blocks_of(terms).coded.values() for part in block)
        return {name: v.levels for v, _ in parts if v.levels for name in v.sources}

    def columns(
        self, new: Any, terms: Sequence[int], rows: Ints | None = None
    ) -> tuple[Floats, Floats | None]:
        """The columns of these terms in column order, and the offset. Missing values give NaN."""
        blocks = self._blocks_of(terms)
        sources = self._sources(blocks)
        table = as_new_rows("the new data", new, sources, self.inputs)
        table.require(sources)
        bulk = table.read_bulk(plain := blocks.plain, rows)
        if len(bulk.names) < len(plain):
            blocks = blocks.plain_only(bulk.names)
        variables = dict.fromkeys(v for block in blocks.coded.values() for v, _ in block)
        values = {variable: variable.read(table, rows) for variable in variables}
        offsets = [v.as_single("offset", v.read(table, rows)) for v in self.offsets]
        X = blocks.build(bulk.matrix, values, table.n if rows is None else len(rows))
        return X, np.sum(offsets, axis=0) if offsets else None

    def observed(
        self,
        data: Any,
        y: Any = None,
        *,
        terms: Sequence[int] = (),
        weights: Any = None,
        frequencies: Any = None,
        trials: Any = None,
    ) -> Observed:
        """The response and weights of `data`, less the rows that the fit would have dropped."""
        given = {"weights": weights, "frequencies": frequencies, "trials": trials}
        if trials is not None and not self.trials:
            raise ValueError("the model was fitted without trials; leave them out here")
        for key in given:
            fitted = getattr(self, key)
            if given[key] is None and fitted is True:
                raise ValueError(f"the model was fitted with {key}; pass the same {key}= here")
            if given[key] is None and fitted:
                given[key] = fitted
        sources = self.sources(terms)
        wanted = [*sources, *self.outcome.sources, *self.incomplete, *weight_columns(given)]
        table = as_new_rows("data", data, wanted, self.inputs)
        index = check_index("y", y, table.index)
        weighting = Weighting.read(given, table, index)
        names = list(dict.fromkeys([*sources, *filter(table.__contains__, self.incomplete)]))
        complete = set(table.read_bulk(names).names)
        names = [name for name in names if name not in complete]
        columns = [*weighting.named(given)]
        if y is not None and (labels := self.outcome.levels):
            y = _events(recoded("y", read_column("y", as_vector("y", y)), labels))
        if y is not None:
            columns.append(("y", y := read_vector("y", y, table.n)))
        elif self.inputs is not None and self.response not in table:
            raise ValueError(f"data has no column {self.response!r}; pass the response as y")
        else:
            names += self.outcome.sources
        columns += [(name, table[name]) for name in names]
        rows = keep_rows(columns, weighting.counting(table.n), drop=True).rows
        if y is None:
            y = self.outcome.read(table, rows)
            y = _events(y) if isinstance(y, Labels) else self.outcome.as_single("response", y)
        else:
            y = take(y, rows)
        refuse_infinite([(self.response, y)])
        return Observed(y, *weighting.of_rows(rows), rows, index)

    def formula(self, terms: Sequence[int]) -> str:
        """A formula that `ols` or `glm` fits to the same model."""
        parts = [self._code(block) for block in self._blocks_of(terms)]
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
        blocks = self.blocks.pick(positions)
        return replace(self, blocks=blocks, term_of_block=numbers.astype(np.int32))


def _events(labels: Labels) -> Floats:
    return np.where(labels.codes < 0, np.nan, labels.codes)
