"""How rows become columns: all that a fitted model must remember in order to read new data."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leapwise._design.blocks import Block, Blocks
from leapwise._design.rare_levels import CellShares, share_keys
from leapwise._design.rows import Weighting, keep_rows, weight_columns
from leapwise._effects import Absorbed
from leapwise._formula import BackTransform, Variable, back_transform_of
from leapwise._support import Bools, Floats, Ints, advice, cited, one_of
from leapwise._tables import (
    Column,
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

UNSEEN = ("error", "average", "nan")
_FOR_UNSEEN = (
    advice(". Predict with {unseen} for the mean over the known levels or ", unseen="average")
    + advice("{unseen} for no prediction, or fit with ", unseen="nan")
    + advice("{min_count} to merge rare and new levels", min_count=10)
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
    shares: CellShares = field(default_factory=dict)  # none in a model that version 0.1 saved
    absorbed: Absorbed | None = None  # fixed effects, which the columns and the response lose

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

    @property
    def has_factor(self) -> Bools:
        """Whether each column is an indicator of a level, or a product with one."""
        by_block = self.blocks.each(lambda _: False, lambda b: [any(v.levels for v, _ in b)])
        return np.repeat(np.array(by_block, dtype=bool), self.blocks.widths)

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
        absorbed = self.absorbed.sources if self.absorbed else ()
        return list(dict.fromkeys([*blocks.sources(), *offsets, *absorbed]))

    def columns_of(self, terms: Sequence[int]) -> Ints:
        """The positions of these terms' columns among all the candidates."""
        return np.flatnonzero(np.isin(self.of_column, terms))

    def levels(self, terms: Sequence[int]) -> dict[str, tuple[str, ...]]:
        """For each column behind a fixed effect or a factor among these terms, its levels."""
        parts = (part for block in self._blocks_of(terms).coded.values() for part in block)
        levels = {name: v.levels for v, _ in parts if v.levels for name in v.sources}
        for factor in self.absorbed.factors if self.absorbed else ():
            levels |= dict(zip(factor.sources, map(tuple, factor.labels), strict=True))
        return levels

    def shares_of(self, factors: tuple[str, ...]) -> Floats:
        """One entry of `shares`."""
        if factors not in self.shares:
            raise ValueError(
                advice("{unseen} needs the share of each level, ", unseen="average")
                + "which leapwise 0.1 did not save; fit the model again"
            )
        return self.shares[factors]

    def columns(
        self,
        new: Any,
        terms: Sequence[int],
        rows: Ints | None = None,
        unseen: str = "error",
        borrow: bool = False,
    ) -> tuple[Floats, Floats | None]:
        """The columns of these terms in column order, and the offset. Missing values give NaN.

        Any fixed effects are taken off the columns, and those of the response join the offset.
        With `borrow`, the columns may be a read-only view of an array that `new` is.
        """
        one_of("unseen", unseen, UNSEEN)
        blocks = self._blocks_of(terms)
        sources = self._sources(blocks)
        table = as_new_rows("the new data", new, sources, self.inputs)
        table.require(sources)
        bulk = table.read_bulk(plain := blocks.plain, rows, borrow)
        if len(bulk.names) < len(plain):
            blocks = blocks.plain_only(bulk.names)
        variables = dict.fromkeys(v for block in blocks.coded.values() for v, _ in block)
        values = {v: self._with_unseen(v, v.read(table, rows), unseen) for v in variables}
        offsets = [v.as_single("offset", v.read(table, rows)) for v in self.offsets]
        X = blocks.build(bulk.matrix, values, table.n if rows is None else len(rows))
        if self.absorbed:
            X, effects = self.absorbed.take_off(X, self.columns_of(terms), table, rows, unseen)
            offsets.append(effects)
        return X, np.sum(offsets, axis=0) if offsets else None

    def _with_unseen(self, variable: Variable, values: Column, unseen: str) -> Column:
        """The mean over a factor's levels has their shares in place of their indicators."""
        known = variable.levels or ()
        if not isinstance(values, Labels) or len(values.levels) == len(known):
            return values
        if unseen == "nan":
            return values.with_levels(known)
        # With min_count, the user has asked to take in such levels, but no Other was fitted.
        if unseen == "error" and not variable.min_count:
            raise ValueError(_never_seen(variable.name, values, known) + _FOR_UNSEEN)
        indicators: Floats = (values.codes[:, None] == np.arange(len(known))).astype(np.float64)
        indicators[values.codes >= len(known)] = self.shares_of((variable.name,))
        indicators[values.codes < 0] = np.nan
        return indicators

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
        complete = set(table.finite(names))
        names = [name for name in names if name not in complete]
        columns = [*weighting.named(given)]
        if y is not None and (labels := self.outcome.levels):
            y = _events("y", recoded(read_column("y", as_vector("y", y)), labels))
        if y is not None:
            columns.append(("y", y := read_vector("y", y, table.n)))
        elif self.inputs is not None and self.response not in table:
            raise ValueError(f"data has no column {self.response!r}; pass the response as y")
        else:
            names += self.outcome.sources
        panel = self.absorbed.sources if self.absorbed else ()
        columns += [(name, table[name]) for name in names if name not in panel]
        columns += [(name, table.levels(name)) for name in panel]
        rows = keep_rows(columns, weighting.counting(table.n), drop=True).rows
        if y is None:
            y = self.outcome.read(table, rows)
            is_events = isinstance(y, Labels)
            y = _events(self.response, y) if is_events else self.outcome.as_single("response", y)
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
            if not self.split:
                is_shared = variable.has_other and not variable.own_min_count
                if is_shared:
                    return f"C({variable.code}, min_count={variable.min_count})"
                return variable.code
            *apart, _ = levels = variable.levels
            if variable.has_other and kept[0] == len(apart):
                return f"{number}({variable.unmerged_code} not in {apart!r})"
            return f"{number}({variable.unmerged_code} == {levels[kept[0]]!r})"

        return ":".join(code(*part) for part in block)

    def restrict(self, terms: Sequence[int]) -> "Coding":
        """The coding of these terms alone, numbered afresh from 0 in the same order."""
        positions = self._positions(terms)
        numbers = np.unique(self.term_of_block[positions], return_inverse=True)[1]
        blocks = self.blocks.pick(positions)
        keys = share_keys(blocks.coded.values()) if self.shares else ()
        shares = {key: self.shares[key] for key in keys}
        absorbed = self.absorbed and self.absorbed.restrict(self.columns_of(terms))
        return replace(
            self,
            blocks=blocks,
            term_of_block=numbers.astype(np.int32),
            shares=shares,
            absorbed=absorbed,
        )


def _events(name: str, labels: Labels) -> Floats:
    if len(labels.levels) > 2:
        raise ValueError(_never_seen(name, labels, labels.levels[:2]))
    return np.where(labels.codes < 0, np.nan, labels.codes)


def _never_seen(name: str, labels: Labels, known: Sequence[str]) -> str:
    unknown = cited(labels.levels[len(known) :])
    return f"{name!r} has the level {unknown}, which the model never saw; it knows {cited(known)}"
