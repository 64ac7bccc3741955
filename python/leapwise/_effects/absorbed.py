"""The fixed effects of a design's columns, which new rows lose just as the fit's rows did."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import TYPE_CHECKING, Self

import numpy as np

from leapwise._effects.factors import AbsorbedFactor
from leapwise._effects.system import LevelSystem
from leapwise._support import Bools, Floats, Frozen, Ints, advice, cited
from leapwise._tables import Labels, Table, respelt, take

if TYPE_CHECKING:
    import pandas as pd

# Idle effects are random ones, of about size 1, that change no fitted value. In a row that the fit
# determines, they add up to less than this.
DETERMINED = 1e-5


@dataclass(frozen=True, eq=False)
class Absorbed(Frozen):
    """The levels of all the factors are numbered together. The columns are those of [X y]."""

    factors: tuple[AbsorbedFactor, ...]
    effects: Floats  # levels by columns; those of each factor have a weighted mean of 0
    seen: Bools  # by level; a training set may lack some
    idle: Floats | None  # see LevelSystem.idle_effects; None if the fit determines every row
    means: Floats  # by column
    spreads: Floats  # the lengths about those means, before the effects were taken off
    slack: Floats  # by column that the effects span, how far a row may miss its mean; else 0
    df: int  # the rank of the dummies, less one for the intercept
    exact_df: bool  # otherwise it may be too high
    rows: int  # of positive weight

    @property
    def sources(self) -> list[str]:
        return list(dict.fromkeys(name for factor in self.factors for name in factor.sources))

    @property
    def starts(self) -> list[int]:
        """The number of each factor's first level, and then the number of levels."""
        return list(accumulate((len(factor.cells) for factor in self.factors), initial=0))

    def counts(self) -> dict[str, int]:
        """The levels of each factor that the fit saw."""
        seen = np.add.reduceat(self.seen, self.starts[:-1], dtype=np.int64).tolist()
        return {factor.name: count for factor, count in zip(self.factors, seen, strict=True)}

    def restrict(self, columns: Ints) -> Self:
        """Those of these columns of X, and of the response."""
        kept = np.append(columns, -1)
        return replace(
            self,
            effects=self.effects[:, kept],
            means=self.means[kept],
            spreads=self.spreads[kept],
            slack=self.slack[kept],
        )

    def of_model(self, columns: Ints, slopes: Floats) -> "dict[str, pd.Series[float]]":
        """By factor, the fixed effects of the model that has these slopes."""
        import pandas as pd

        effects, found = self.effects[:, -1] - self.effects[:, columns] @ slopes, {}
        for factor, start in zip(self.factors, self.starts, strict=False):
            levels = np.flatnonzero(self.seen[start : start + len(factor.cells)])
            index = pd.Index(factor.names(levels), name=factor.name)
            found[factor.name] = pd.Series(effects[start + levels], index, name="effect")
        return found

    def codes(self, table: Table, rows: Ints | None, unseen: str) -> tuple[Ints, Bools]:
        """The levels of these rows, as factors by rows, and which rows get no prediction.

        A level is -1 where it is missing or was not seen.
        """
        read = {name: take(table.levels(name), rows) for name in self.sources}
        missing: Bools = np.logical_or.reduce([column.codes < 0 for column in read.values()])
        codes = np.empty((len(self.factors), len(missing)), dtype=np.int64)
        for at, (factor, start) in enumerate(zip(self.factors, self.starts, strict=False)):
            given = [read[name] for name in factor.sources]
            pairs = zip(given, factor.labels, strict=True)
            own = factor.codes(
                [respelt(c, known, not c.declared).with_levels(known) for c, known in pairs]
            )
            codes[at] = np.where((own >= 0) & self.seen[start + own], start + own, -1)
            if unseen == "error" and (new := (codes[at] < 0) & ~missing).any():
                raise _never_seen(
                    f"{factor.name!r} has the level {cited(_spelt(given, new))}, whose fixed "
                    "effect the model never saw"
                )
        lacking: Bools = np.logical_or.reduce(codes < 0)
        if self.idle is not None and unseen != "average":
            apart = ~lacking & (np.abs(self.idle[codes].sum(axis=0)) > DETERMINED)
            if unseen == "error" and apart.any():
                raise _never_seen(
                    f"the levels {cited(_spelt(list(read.values()), apart))} of {':'.join(read)!r} "
                    "were each seen, but no rows of the fit link them, so it does not determine "
                    "the sum of their fixed effects"
                )
            lacking |= apart
        return codes, missing if unseen == "average" else lacking

    def system(self, codes: Ints, weights: Floats) -> LevelSystem:
        """That of the rows of the fit, from their `codes`."""
        return LevelSystem(codes.astype(np.int32), np.diff(self.starts).tolist(), weights)

    def nested_df(self, codes: Ints, clusterings: Sequence[Ints]) -> int:
        """The degrees of freedom of the factors whose every level lies within one cluster."""

        def is_nested(levels: Ints, clusters: Ints) -> bool:
            of_level = np.zeros(len(self.seen), dtype=np.int64)
            of_level[levels] = clusters
            return np.array_equal(of_level[levels], clusters)

        nested = (
            count - 1
            for levels, count in zip(codes, self.counts().values(), strict=True)
            if any(is_nested(levels, clusters) for clusters in clusterings)
        )
        return min(sum(nested), self.df)

    def take_off(
        self, X: Floats, columns: Ints, table: Table, rows: Ints | None, unseen: str
    ) -> tuple[Floats, Floats]:
        """X, which holds these columns of these rows, less its effects; and the response's."""
        codes, undefined = self.codes(table, rows, unseen)

        def effect_on(j: int) -> Floats:
            effects = np.append(self.effects[:, j], 0)  # the level -1 has the mean effect
            return np.asarray(effects[codes].sum(axis=0))

        left, is_new = np.array(X, order="F"), (codes < 0).any(axis=0)
        for at, j in enumerate(columns.tolist()):
            left[:, at] -= effect_on(j)
            if self.slack[j]:
                # The mean fixed effect, which a new level gets, holds the mean of such a column.
                agrees = np.abs(left[:, at] - self.means[j]) <= self.slack[j]
                left[agrees | is_new, at] = self.means[j]
        return left, np.where(undefined, np.nan, effect_on(-1))


def _spelt(columns: Sequence[Labels], rows: Bools) -> list[str]:
    """The first few combinations of labels that these rows have."""
    cells = np.unique([column.codes[rows] for column in columns], axis=1)[:, :9]
    return [":".join(c.levels[i] for c, i in zip(columns, cell, strict=True)) for cell in cells.T]


def _never_seen(cause: str) -> ValueError:
    return ValueError(
        cause
        + advice("; pass {unseen} for the mean effect", unseen="average")
        + advice(", or {unseen}", unseen="nan")
    )
