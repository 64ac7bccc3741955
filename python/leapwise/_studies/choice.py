"""From test errors to a size, and from a size to a model."""

import math
from dataclasses import replace

import numpy as np

from leapwise import _core
from leapwise._problem import Problem
from leapwise._results import Model, Subsets
from leapwise._runtime import Job
from leapwise._search import search
from leapwise._studies.settings import StudySettings
from leapwise._support import Bools, Floats, Ints, advice


def least_size(problem: Problem) -> int:
    """A training set that lacks a level has smaller models, which all the rows do not."""
    forced = problem.terms.forced
    rank = _core.fit(problem.triangle, problem.terms, forced).size if forced else 0
    return max(problem.min_size, rank)


def best_sizes(errors: Floats, least: int) -> Ints:
    """The size of least error along the last axis, which counts from size 0."""
    eligible = errors[..., least:]
    lacking = np.isnan(eligible)
    if lacking.all(axis=-1).any():
        raise no_model()
    return np.asarray(np.where(lacking, np.inf, eligible).argmin(axis=-1) + least)


def no_model() -> ValueError:
    return ValueError(
        advice("a training set has no model within {min_size} and {max_size} that obeys the rules")
        + "; widen the sizes, or use larger training sets"
    )


def distinct_sizes(changed: Bools, least: int) -> Ints:
    """The sizes worth listing: the least, and those at which some split's model changed."""
    return np.concatenate([[least], np.flatnonzero(changed[least + 1 :]) + least + 1])


def search_once(problem: Problem, job: Job, settings: StudySettings) -> Subsets:
    if settings.search == "exact":
        insists = settings.budget.patience == math.inf  # any time limit does, even an infinite one
        limit = job.seconds + settings.seconds_left if insists else None
        return search(problem, job, gap=settings.gap, time_limit=limit)
    if settings.search == "forward":
        return Subsets(problem, _core.stepwise.forward(problem.core, False, job.runtime), "forward")
    return Subsets(problem, _core.stepwise.backward(problem.core, job.runtime), "backward")


def best_of_at_most(found: Subsets, size: int) -> Model | None:
    """The listed model of least RSS with at most `size` slopes. Ties go to the smaller.

    A path passes over the terms that do not fit its `max_size`, so it must have run to `size`.
    """
    listed = zip(found.rss.tolist(), found.sizes.tolist(), strict=True)
    best = min((model for model in listed if model[1] <= size), default=None)
    return None if best is None else found.model(best[1])


def search_at_most(size: int, problem: Problem, job: Job, settings: StudySettings) -> Model:
    """Search for the best model of at most `size` slopes."""
    terms, size = problem.terms, min(size, problem.max_size)
    # With single columns and no rules, a smaller model can win only by fitting exactly.
    plain = len(terms.names) == len(terms.columns) and not (terms.needs or terms.exclusive)
    starts = [size] * (plain and settings.search == "exact") + [min(problem.min_size, size), 0]
    for least in dict.fromkeys(starts):
        narrowed = replace(problem, min_size=least, max_size=size)
        found = search_once(narrowed, job, settings)
        if job.failure is not None:
            raise job.failure
        model = best_of_at_most(found, size)
        if model is not None and (least <= problem.min_size or found.rss.min() > 0):
            return replace(model, problem=problem)
    raise ValueError(f"no model of size {size} or less obeys the rules; choose a larger size")
