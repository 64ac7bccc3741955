"""The models of a search as NumPy arrays, and what its bounds prove about them."""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from leapwise import _core
from leapwise._problem import (
    Criterion,
    Problem,
    Selection,
    choose,
    criterion_of,
    default_criterion,
    exact_fits_count,
    full_fit,
    has_few_rows,
    over_supported_sizes,
    r_squared,
    residual_variance,
    rss_unit,
)
from leapwise._support import Bools, Floats, Frozen, Ints, read_only

TABLE_CRITERIA = ("adj_r2", "cp", "aic", "bic")


@dataclass(frozen=True, eq=False, repr=False)
class Listing(Frozen):
    """The part of `Subsets` that needs nothing but NumPy."""

    problem: Problem
    selection: Selection
    method: str  # "exact", "forward", "forward with swaps" or "backward"
    gap: float = 0.0
    ranked_by: Criterion | None = None
    # Sizes with no model yet that may have one, with bounds on their scaled RSS.
    open_sizes: dict[int, float] = field(default_factory=dict)
    whole: Problem | None = None  # of all the rows, where these are a training set's models
    finished: bool = False  # the exact search ran to its end

    def __post_init__(self) -> None:
        for array in self.selection:
            read_only(array)

    def __len__(self) -> int:
        return len(self.selection.sizes)

    @property
    def term_names(self) -> tuple[str, ...]:
        """The candidate terms, in the order of the columns of `support`."""
        return tuple(self.problem.terms.names)

    @property
    def column_names(self) -> tuple[str, ...]:
        """The candidate columns, in the order of the columns of `coefs`."""
        return tuple(self.problem.terms.columns)

    @property
    def n(self) -> float:
        """The rows used, each counted by its frequency."""
        return self.problem.triangle.n

    @property
    def dropped(self) -> dict[str, int]:
        """With `missing="drop"`, how many rows each column cost."""
        return dict(self.problem.dropped)

    @property
    def sizes(self) -> Ints:
        """The number of slopes in each model."""
        return self.selection.sizes

    @property
    def support(self) -> Bools:
        """Models by terms: whether the model holds the term."""
        return self.selection.support

    @property
    def proved(self) -> bool:
        """Whether every model is proved to deserve its place, and none is missing."""
        return bool(self.selection.proved.all()) and not self.open_sizes

    @cached_property
    def rss(self) -> Floats:
        """The residual sum of squares of each model; exactly 0 for an exact fit."""
        return read_only(self.selection.rss * rss_unit(self.problem))

    @cached_property
    def coefs(self) -> Floats:
        """Models by columns: the slopes, with 0 for a column that is out or aliased."""
        scale = self.problem.triangle.scale
        return read_only(np.asarray(self.selection.coefs * (scale[-1] / scale[:-1])))

    @cached_property
    def intercepts(self) -> Floats:
        """The intercept of each model; zeros with `intercept=False`."""
        mean = self.problem.triangle.mean
        return read_only(np.asarray(mean[-1] - self.coefs @ mean[:-1]))

    def criterion(self, criterion: str | float) -> Floats:
        """The value of a criterion for each model, such as `"aicc"`, which the table lacks."""
        return criterion_of(criterion, self.problem).value(self.sizes, self.rss)

    @cached_property
    def _columns(self) -> dict[str, Any]:
        """The table's columns."""
        problem, selection, names = self.problem, self.selection, self.problem.terms.names
        seen: Counter[int] = Counter()
        places = []
        for size in self.sizes.tolist():
            seen[size] += 1
            places.append(seen[size])
        columns = {
            "place": np.array(places, dtype=np.int64),
            "terms": [tuple(names[t] for t in row.nonzero()[0].tolist()) for row in self.support],
            "rss": self.rss,
            "r2": r_squared(problem, self.rss),
            **{name: self.criterion(name) for name in TABLE_CRITERIA},
            "sigma": np.sqrt(residual_variance(problem, self.sizes, self.rss)),
            "proved": selection.proved,
            "rss_bound": selection.rss_bound * rss_unit(problem),
            "tied": selection.tied,
        }
        columns |= {name: self.criterion(name) for name in self._marked if name not in columns}
        return columns | (self._ranking(self.ranked_by) if self.ranked_by else {})

    @cached_property
    def _marked(self) -> tuple[str, ...]:
        """The criteria whose winners a printout or a plot marks."""
        return ("ebic", "mbic") if has_few_rows(self.problem) else TABLE_CRITERIA

    @property
    def _shown(self) -> tuple[str, ...]:
        """The four criteria of a printout or a plot."""
        return tuple(dict.fromkeys([*TABLE_CRITERIA, *self._marked]))[-4:]

    def _ranking(self, criterion: Criterion) -> dict[str, Floats]:
        scores = criterion.score(self.sizes, self.rss)
        # An exact fit scores -inf, so the first takes all the weight.
        with np.errstate(invalid="ignore"):
            delta = np.where(np.isnan(scores - scores[:1]), np.inf, scores - scores[:1])
        delta[:1] = 0
        delta = np.maximum(delta, 0)
        columns = {criterion.name: criterion.value(self.sizes, self.rss), "delta": delta}
        if criterion.name != "adj_r2":  # the others are on the scale of a deviance
            columns["weight"] = np.exp(-delta / 2) / np.exp(-delta / 2).sum()
        return columns

    def _term_shares(self) -> Floats:
        return np.asarray(np.einsum("m,mt->t", self._columns["weight"], self.support))

    def _require_models(self) -> None:
        if not len(self):
            raise ValueError("the search found no model: give it more time, or relax its rules")

    def _criterion(self, given: str | float | None) -> Criterion:
        ranked, problem = self.ranked_by, self.problem
        if ranked is not None and (given is None or str(given).lower() == ranked.name):
            return ranked
        name = default_criterion(problem) if given is None else given
        return over_supported_sizes(criterion_of(name, problem), self.selection)

    def _winners(self, criteria: Iterable[Criterion]) -> dict[str, int]:
        """The row that each criterion picks, leaving out those that pick none."""
        winners = {}
        for rule in criteria:
            with suppress(ValueError):
                winners[rule.name] = choose(self.problem, self.sizes, self.rss, rule)
        return winners

    def _proves(self, row: int, criterion: Criterion) -> bool:
        """Whether the bounds show that no allowed model beats this one by the criterion."""
        selection, ranked = self.selection, self.ranked_by
        if ranked is not None:
            same = (ranked.name, ranked.penalty) == (criterion.name, criterion.penalty)
            return same and bool(selection.proved[row])
        bounds = self._open_bounds()
        if self.rss[row] > 0:  # an exact fit that could not win hides the other models of its size
            bounds |= dict.fromkeys(self.sizes[self.rss == 0].tolist(), 0.0)
        sizes = np.array(list(bounds), dtype=np.int64)
        rss = np.array(list(bounds.values())) * rss_unit(self.problem)
        size = self.sizes[row]
        if self.rss[row] == 0:
            return not (rss[sizes < size] == 0).any()
        score = criterion.score(size, self.rss[row]) - criterion.tie_margin(size, self.rss[row])
        if (rss == 0).any() and exact_fits_count(self.problem):
            return False
        return bool((criterion.score(sizes, rss) >= score)[criterion.competes(sizes)].all())

    def _open_bounds(self) -> dict[int, float]:
        """For each size whose best model is unknown, a lower bound on its scaled RSS."""
        problem, selection = self.problem, self.selection
        first = np.unique(self.sizes, return_index=True)[1]
        bounds = dict(self.open_sizes)
        for row in first[~selection.proved[first]]:
            bounds[int(self.sizes[row])] = float(selection.rss_bound[row])
        if self.method != "exact":  # a path steps over sizes that other models may have
            full = full_fit(problem)
            forced = _core.fit(problem.triangle, problem.terms, problem.terms.forced)[0]
            least_rss = min(full.rss, selection.rss_bound.min(initial=1))
            least = max(problem.min_size, len(forced))
            sizes = np.arange(least, min(problem.max_size, len(full.columns)) + 1)
            bounds |= dict.fromkeys(np.setdiff1d(sizes, self.sizes).tolist(), least_rss)
        return bounds


def deciding_criterion(found: Listing, given: str | float | None) -> Criterion:
    """The criterion by which `best(given)` chooses."""
    return found._criterion(given)
