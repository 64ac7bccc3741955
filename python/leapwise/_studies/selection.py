"""`stability_selection`: the terms that most half samples select, with a bound on false ones."""

import math
from dataclasses import replace
from typing import Any, Literal, Unpack

import numpy as np

from leapwise._core.resample import SplitScores, Wanted
from leapwise._design import Options
from leapwise._problem import Problem
from leapwise._splits import SplitPlan
from leapwise._studies.choice import entry_sizes, no_model
from leapwise._studies.false_selections import ASSUMPTIONS, bounds
from leapwise._studies.selection_result import StabilitySelection
from leapwise._studies.settings import StudySettings, ridges_of
from leapwise._studies.study import Study, open_study
from leapwise._studies.term_sets import term_counts
from leapwise._support import (
    Bools,
    advice,
    counted,
    lists_options,
    one_of,
    read_only,
    real_number,
    whole_number,
)

# The default size is the largest that needs no higher threshold than this. A higher one lets each
# half sample hold more true terms, but asks more of each. It is Meinshausen and Bühlmann's choice.
_USUAL_THRESHOLD = 0.9
# With more subsets than this the default search is by swaps. More would keep the exact search for
# larger problems, of which some would take minutes.
_MOST_EXACT_SUBSETS = 1e8


@lists_options()
def stability_selection(
    X: Any,
    y: Any = None,
    *,
    size: int | None = None,
    expected_false: float = 1,
    repeats: int = 100,
    assumption: Literal["none", "unimodal"] = "none",
    search: str | None = None,
    seed: int = 0,
    groups: Any = None,
    gap: float = 0.0,
    time_limit: float | None = None,
    executor: Any = None,
    **options: Unpack[Options],
) -> StabilitySelection:
    """Select the terms that most half samples agree on, with a bound on the false selections.

    This is the complementary pairs stability selection of Shah and Samworth (2013). The threshold
    is the lowest that keeps the bound within `expected_false`.

    Parameters
    ----------
    X, y
        A formula and a frame, or predictors and a response.
    size : int, optional
        Each half sample selects the best model of at most this size. The default is the largest
        that needs a threshold of at most 0.9, and leaves a half sample half of its rows to spare.
    expected_false : float
        How many false selections to allow, on average.
    repeats : int
        How many times the rows are divided into two halves.
    assumption : {"none", "unimodal"}
        The second about halves the bound. It assumes that the share of repeats in which both
        halves select a term of noise has a unimodal distribution.
    search : {"exact", "forward", "backward", "swap"}, optional
        By default exact, or by swaps where there are over 100 million subsets of that size.
    time_limit : float, optional
        Seconds for the whole study. No repeat after the first starts once they are spent.
    seed, groups, gap, executor, **options
        As in `cross_validate`.

    Returns
    -------
    StabilitySelection

    Examples
    --------
    >>> import leapwise as lw
    >>> homes = lw.load_example()
    >>> lw.stability_selection("log(Sale_Price) ~ .", homes, repeats=10).terms
    ('Gr_Liv_Area', 'Year_Built')
    """
    allowed = real_number("expected_false", expected_false, 0, 1e300)
    one_of("assumption", assumption, ASSUMPTIONS)
    if ridges_of(options.get("ridge", 0)):
        raise ValueError("stability_selection takes one ridge; cross_validate can choose it")
    settings = StudySettings.of("exact" if search is None else search, gap, time_limit)
    with open_study(X, y, options, settings, seed, groups, executor) as study:
        job, problem, plan = study.job, study.sample.problem, study.reader.halves(repeats)
        candidates = _Candidates(problem, allowed, assumption)
        size = candidates.size_for(size, plan)
        if search is None and candidates.log_subsets(size) > math.log(_MOST_EXACT_SUBSETS):
            job.settings = settings._replace(search="swap")
        narrowed = replace(problem, min_size=min(problem.min_size, size), max_size=size)
        job.total, study.sample = len(plan), replace(study.sample, problem=narrowed)
        tally = _Selections(len(plan), size + 1, len(problem.terms.names))
        study.search_all(plan, tally.add, Wanted(terms=True), by_repeat=True)
        return job.finish(_result(study, plan, tally, candidates) if tally.done.any() else None)


class _Candidates:
    """The terms that are open to selection, and the bound that follows at each size."""

    def __init__(self, problem: Problem, allowed: float, assumption: str) -> None:
        self.problem, self.allowed, self.assumption = problem, allowed, assumption
        terms = problem.terms
        self.forced, self.needs = entry_sizes(problem)
        self.is_free = np.ones(len(terms.names), dtype=bool)
        self.is_free[list(terms.forced)] = False

    def open_at(self, size: int) -> Bools:
        return self.is_free & (self.needs <= size)

    def log_subsets(self, size: int) -> float:
        p = int(self.open_at(size).sum())
        q = min(size - self.forced, p // 2)
        return math.lgamma(p + 1) - math.lgamma(q + 1) - math.lgamma(p - q + 1)

    def threshold(self, size: int, pairs: int) -> tuple[float, float]:
        """The lowest threshold whose bound is allowed, and that bound; or else infinities."""
        p = int(self.open_at(size).sum())
        if not 0 < size - self.forced < p:
            return math.inf, math.inf
        by_count = bounds(size - self.forced, p, pairs, self.assumption)
        count = int(np.argmax(by_count <= self.allowed))
        return (count / (2 * pairs), float(by_count[count])) if count else (math.inf, math.inf)

    def size_for(self, given: int | None, plan: SplitPlan) -> int:
        problem, pairs = self.problem, len(plan.folds)
        least = max(self.forced + 1, problem.min_size)
        if given is not None:
            given = whole_number("size", given, least, max(problem.max_size, least))
            if self.threshold(given, pairs)[0] <= 1:
                return given
        sizes = range(least, problem.max_size + 1)
        thresholds = {size: self.threshold(size, pairs)[0] for size in sizes}
        possible = [size for size in sizes if thresholds[size] <= 1]
        if possible and given is None:
            room = (len(plan.units.used) // 2 - problem.triangle.intercept + self.forced) // 2
            usual = (s for s in possible if thresholds[s] <= _USUAL_THRESHOLD and s <= room)
            return max(usual, default=possible[0])
        count = counted(int(self.is_free.sum()), "term")
        raise ValueError(
            advice("no threshold keeps to {expected_false}", expected_false=self.allowed)
            + f" when half samples select {'any' if given is None else f'a size of {given}'} "
            + f"from {count}: "
            + (f"lower size to {possible[-1]}, or " if possible else "")
            + advice("raise {expected_false}")
        )


class _Selections:
    """How many half samples hold each term at each size. Only whole pairs count."""

    def __init__(self, splits: int, sizes: int, terms: int) -> None:
        self.counts = np.zeros((sizes, terms), dtype=np.int64)
        self.lacking = np.zeros(sizes, dtype=bool)
        self.done, self.unproved = np.zeros((2, splits), dtype=bool)

    def add(self, parts: list[tuple[Problem, SplitScores]]) -> None:
        numbers, searched, unproved, terms, mse = (
            np.concatenate([getattr(scores, name) for _, scores in parts])
            for name in ("numbers", "searched", "unproved", "terms", "mse")
        )
        paired = np.repeat(searched.reshape(-1, 2).all(axis=1), 2)
        self.done[numbers], self.unproved[numbers] = paired, unproved
        self.counts += term_counts(terms[paired], self.counts.shape[1])
        self.lacking |= np.isnan(mse[paired]).any(axis=0)


def _result(
    study: Study, plan: SplitPlan, tally: _Selections, candidates: _Candidates
) -> StabilitySelection:
    done, size = np.flatnonzero(tally.done), len(tally.counts) - 1
    if tally.lacking[-1]:
        raise no_model()
    first = max(candidates.forced, int(np.flatnonzero(tally.lacking).max(initial=-1)) + 1)
    threshold, bound = candidates.threshold(size, len(done) // 2)
    if threshold > 1:  # a study that was cut short keeps the highest threshold, with its bound
        q, p = size - candidates.forced, int(candidates.open_at(size).sum())
        threshold, bound = 1.0, float(bounds(q, p, len(done) // 2, candidates.assumption)[-1])
    return StabilitySelection(
        *study.shared_fields(plan, done, tally.unproved[done]),
        size,
        threshold,
        bound,
        candidates.assumption,
        read_only(tally.counts[first:] / len(done)),
        np.flatnonzero(candidates.is_free & ~candidates.open_at(size)),
    )
