"""The likeliest models of an average, as a kind of `Subsets`."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from leapwise._core.average import ModelSpace
from leapwise._display import SHORT_ROWS, Description, Grid, GridColumn, column, number
from leapwise._results import Model, Subsets, deciding_criterion, rows_used
from leapwise._support import Floats, read_only
from leapwise._weights import Shares, Summed, WeightScheme, ranked

_TERMS_WIDTH = 75  # about the characters that a line of the table has left for the terms


@dataclass(frozen=True, eq=False, repr=False)
class LikeliestModels(Subsets):
    """They are in order of weight, which `best()` follows unless it is given a criterion."""

    label: str = ""  # of the weights
    log_weights: Floats = field(default_factory=lambda: np.zeros(0))
    shares: Shares | None = None

    def __iter__(self) -> Iterator[Model]:
        for row, proved in enumerate(self.selection.proved.tolist()):
            yield self._model(row, proved, f"in place {row + 1} by {self.label}")

    def best(self, criterion: str | float | None = None, *rows: Any, **keywords: Any) -> Model:
        if rows or keywords or criterion == "press":  # which claims no more than it compared
            return super().best(criterion, *rows, **keywords)
        if criterion is None:
            claim = f"the likeliest by {self.label}"
            return self._model(0, bool(self.selection.proved[0]), claim)
        claim = f"the best by {deciding_criterion(self, criterion).label} of the likeliest models"
        return replace(super().best(criterion), proved=False, claim=claim)

    def model(self, size: int, place: int = 1) -> Model:
        claim = f"in place {place} of size {size} by {self.label}"
        return replace(super().model(size, place), claim=claim)

    @property
    def _shows_weights(self) -> bool:
        return True

    @property
    def _has_weights(self) -> bool:
        return True

    @cached_property
    def _weighed(self) -> tuple[Shares, Floats]:
        assert self.shares is not None
        return self.shares, read_only(self.shares.of_models(self.log_weights))

    def grid(self, count: int, caption: str = "") -> Grid:
        """The first models, with their weights."""
        names, held = self.term_names, [row.nonzero()[0].tolist() for row in self.support[:count]]
        weights = GridColumn("weight", [number(w, 3) for w in self.weight[:count].tolist()])
        terms = column("terms", [tuple(names[t] for t in model) for model in held])
        return Grid([weights, column("size", self.sizes[:count]), terms], caption)

    def _describe(self) -> Description:
        title = f"Likeliest models for {self.problem.coding.response} by {self.label}"
        notes = self._weighed[0].accuracy(self.term_names)
        if self.proved:
            notes.append("The ranking is proved: no other model deserves a place in it.")
        else:
            notes.append("These are the likeliest of the models that were met.")
        if math.isfinite(together := float(self.weight.sum())):
            notes.append(f"Together they have {100 * together:.3g}% of the weight.")
        title += f": {rows_used(self.problem)}"
        table = self.grid(len(self))
        # A model of many terms takes several lines.
        lines = np.cumsum([len(cell) // _TERMS_WIDTH + 1 for cell in table.columns[-1].cells])
        keep = range(max(int((lines <= SHORT_ROWS).sum()), 1))
        return Description(title, [replace(table, keep=keep)], notes)


def likeliest_of(scheme: WeightScheme, space: ModelSpace, summed: Summed) -> LikeliestModels:
    """An exact sum lists only those that no skipped model could outweigh, if there are any."""
    sums, shares = summed.sums, summed.shares
    sure = [model for model in sums.likeliest if model.log_weight > sums.heaviest_skipped]
    found, levels = ranked(scheme.problem, space, sure or sums.likeliest)
    proved = np.full(len(found.sizes), shares.exact and bool(sure))
    found = found.replace(proved=proved, rss_bound=np.where(proved, found.rss, 0))
    log_weights = space.log_weight(found.sizes, found.support.sum(axis=1), found.rss)
    return LikeliestModels(
        scheme.problem,
        found,
        "average",
        levels=levels,
        label=scheme.label,
        log_weights=log_weights,
        shares=shares,
    )
