"""The logistic or Poisson models of one training set: one for each size, or a procedure's."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from leapwise._core import Runtime
from leapwise._problem import Problem
from leapwise._results import Model, Subsets, solve_glm, with_mean_effects
from leapwise._runtime import Job
from leapwise._studies.choice import entry_sizes, search_once
from leapwise._studies.sample import Sample
from leapwise._studies.settings import StudySettings
from leapwise._support import Bools, Floats, Ints

Pick = Callable[[Problem, Job, StudySettings], tuple[Model, bool]]  # and whether it is proved


class TrainingModels(NamedTuple):
    """Each array has a row for each model."""

    deviances: Floats  # NaN where there is no model
    sizes: Ints
    support: Bools
    intercepts: Floats
    coefs: Floats

    @classmethod
    def blank(cls, count: int, problem: Problem) -> Self:
        return cls(
            np.full(count, np.nan),
            np.zeros(count, dtype=np.int64),
            np.zeros((count, len(problem.terms.names)), dtype=bool),
            np.zeros(count),
            np.zeros((count, len(problem.terms.columns))),
        )

    def enter(self, found: Subsets, least: int, most: int) -> None:
        """Give each size from `least` to `most` the best model found of at most that size."""
        losses = found.objective
        better = np.flatnonzero(losses < np.minimum.accumulate(np.append(np.inf, losses))[:-1])
        places = found.sizes[better].searchsorted(np.arange(least, most + 1), "right") - 1
        rows = better[places[places >= 0]]
        first = most + 1 - len(rows)
        self.deviances[least:first] = np.nan
        given = losses, found.sizes, found.support, found.intercepts, found.coefs
        for own, values in zip(self, given, strict=True):
            own[first : most + 1] = values[rows]


def picked_model(
    problem: Problem, job: Job, settings: StudySettings, pick: Pick
) -> tuple[TrainingModels, bool]:
    model, proved = pick(problem, job, settings)
    fit, own = solve_glm(problem, model.term_numbers, job.runtime), TrainingModels.blank(1, problem)
    own.deviances[0], own.sizes[0], own.intercepts[0] = fit.rss, len(fit.kept), fit.intercept
    own.support[0, list(model.term_numbers)], own.coefs[0, fit.kept] = True, fit.slopes
    return own, proved


def models_by_size(
    problem: Problem, most: int, job: Job, settings: StudySettings
) -> tuple[TrainingModels, bool]:
    """For each size k up to `most`, the model that a search with max_size = k would give."""
    models = TrainingModels.blank(most + 1, problem)

    def searched(part: Problem, least: int, size: int) -> Subsets:
        found = search_once(part, job, settings)
        if not len(found) and part.min_size:  # a smaller model is better than none
            found = search_once(replace(part, min_size=0), job, settings)
        models.enter(found, least, size)
        return found

    def fill_gaps(path: Subsets, lower: int) -> None:
        """A shorter path passes over a term that is too wide for it, and takes other steps."""
        sizes = path.sizes.tolist()
        if sizes and sizes[0] > lower:
            fill_gaps(searched(replace(problem, max_size=sizes[0] - 1), 0, sizes[0] - 1), lower)
        for row in np.flatnonzero(np.diff(path.sizes) > 1).tolist():
            start, end, terms = sizes[row], sizes[row + 1] - 1, problem.terms
            if settings.search == "forward":  # which need not take the earlier steps again
                terms = terms.replace(forced=tuple(path.support[row].nonzero()[0].tolist()))
            part = replace(problem, terms=terms, min_size=start, max_size=end)
            fill_gaps(searched(part, start, end), start)

    found = searched(problem, 0, most)
    if settings.search == "exact":
        return models, found.proved
    forced, entries = entry_sizes(problem)
    lower = max(problem.min_size, forced)
    if settings.search != "backward":
        fill_gaps(found, lower)
        return models, True
    # Backward elimination starts from the terms that fit into max_size, and stops at min_size.
    restarts = {*(entries[entries > forced + 1] - 1).tolist()}
    for size in range(problem.max_size - 1, lower - 1, -1):
        if size in restarts or size < found.sizes.min(initial=most):
            found = searched(replace(problem, max_size=size), 0, size)
    return models, True


def give_mean_effects(
    models: TrainingModels, sample: Sample, problem: Problem, train: Ints, runtime: Runtime
) -> None:
    """A level that the training rows lack gets the mean effect, by the rule of least squares."""
    if not sample.core.factors.terms:
        return
    triangle, widths = problem.triangle, models.support @ np.bincount(problem.terms.of_column)
    for row in np.flatnonzero((widths > models.sizes) | problem.coding.split).tolist():
        coefs, terms = models.coefs[row], models.support[row].nonzero()[0].tolist()
        moved = with_mean_effects(sample.core, triangle, train, terms, coefs, runtime)
        models.intercepts[row] += triangle.mean[:-1] @ (coefs - moved)
        coefs[:] = moved
