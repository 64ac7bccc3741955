"""The factors whose effects are absorbed, and the level that each row has of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from leapwise._support import Ints, advice
from leapwise._tables import Labels, Table, take


@dataclass(frozen=True, eq=False)
class AbsorbedFactor:
    """A column, or the combinations that occur of several."""

    sources: Sequence[str]
    labels: Sequence[Sequence[str]]  # of each source
    cells: Ints  # each level's place in the table of all combinations of labels, ascending

    @property
    def name(self) -> str:
        return ":".join(self.sources)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(map(len, self.labels))

    def names(self, levels: Ints) -> list[str]:
        places = np.unravel_index(self.cells[levels], self.shape)
        parts = ([own[i] for i in at.tolist()] for own, at in zip(self.labels, places, strict=True))
        return list(map(":".join, zip(*parts, strict=True)))

    def codes(self, columns: Sequence[Labels]) -> Ints:
        """The level of rows whose columns are coded by `labels`; -1 where there is none."""
        given = [column.codes for column in columns]
        cells = np.ravel_multi_index(given, self.shape, mode="clip")
        levels = np.minimum(self.cells.searchsorted(cells), len(self.cells) - 1)
        return np.where((self.cells[levels] == cells) & (np.min(given, axis=0) >= 0), levels, -1)


class RowLevels(NamedTuple):
    factors: tuple[AbsorbedFactor, ...]
    codes: NDArray[np.int32]  # factors by rows, with the levels of all factors numbered together

    @classmethod
    def of(
        cls, sources: Sequence[Sequence[str]], columns: Mapping[str, Labels], rows: Ints | None
    ) -> Self:
        """From these rows of the columns, which must be complete there."""
        used = {name: _without_unused(take(column, rows)) for name, column in columns.items()}
        n = len(used[sources[0][0]])
        factors, codes, start = [], np.empty((len(sources), n), dtype=np.int32), 0
        for at, names in enumerate(sources):
            labels = tuple(used[name].levels for name in names)
            if len(names) == 1:
                cells, own = np.arange(len(labels[0])), used[names[0]].codes
            else:
                places = [used[name].codes for name in names]
                joint = np.ravel_multi_index(places, tuple(map(len, labels)))
                cells, own = np.unique(joint, return_inverse=True)
            codes[at], start = own + start, start + len(cells)
            factors.append(AbsorbedFactor(tuple(names), labels, cells))
        return cls(tuple(factors), codes)


def factor_sources(names: Sequence[object], table: Table) -> list[tuple[str, ...]]:
    """The columns behind each name. `a:b` joins two, and a whole number j is short for `xj`."""
    found = []
    for name in names:
        if isinstance(name, int | np.integer) and not isinstance(name, bool):
            name = str(name) if str(name) in table else f"x{name}"
        if not isinstance(name, str):
            raise TypeError(
                advice("{absorb} takes the names of columns, not ") + type(name).__name__
            )
        parts = [name] if name in table else [part.strip() for part in name.split(":")]
        table.require(parts)
        found.append(tuple(dict.fromkeys(parts)))
    return list(dict.fromkeys(found))


def _without_unused(column: Labels) -> Labels:
    return column if column.counts().all() else column.with_levels(column.used())
