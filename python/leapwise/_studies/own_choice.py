"""Hands a procedure to the core's loop over the splits: see cpp/resample/own_choice.hpp.

The core follows a rule that is tabulated once for each number of training rows. Where a criterion
needs to know more than that, as with few rows, the core's threads call the procedure itself.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from leapwise._core import Budget, Runtime, Score
from leapwise._core.resample import OwnChoice, SplitScores
from leapwise._core.stepwise import Procedure
from leapwise._moments import Triangle
from leapwise._problem import Problem
from leapwise._runtime import Job
from leapwise._studies.batch import Batch, BatchSearch
from leapwise._studies.glm_models import Pick
from leapwise._studies.glm_splits import glm_scores
from leapwise._studies.job import SplitJob
from leapwise._studies.sample import Sample, part_of

# With twice as many rows as columns, these rank models by the number of rows and nothing else.
BY_ROWS_ALONE = ("aic", "aicc", "bic", "ebic", "mbic", "adj_r2", "gic", "pbic", "pmbic")

Tabulate = Callable[[Problem, Job], Score | Procedure | None]  # None if no rule will do


def own_scores(
    search: BatchSearch, batch: Batch, job: Job, tabulate: Tabulate, pick: Pick
) -> SplitScores:
    whole = search.sample.problem
    if whole.likelihood is not None:
        return glm_scores(search, batch, job, pick)
    p, triangle = len(whole.terms.columns), whole.triangle
    rules = {}
    for problem in by_training_rows(search.sample, batch) if triangle.distinct >= p + 2 else ():
        n = problem.triangle.n
        if problem.triangle.freedom >= 2 * p and (rule := tabulate(problem, job)) is not None:
            rules[n] = rule

    def choose(
        training: Triangle, budget: Budget, runtime: Runtime
    ) -> tuple[Sequence[int], bool] | None:
        with job.catching():
            budget = budget.replace(time_limit=time.time() + budget.time_limit)
            settings, own = search.settings._replace(budget=budget), SplitJob(job, runtime)
            with own.noting_rows(training.n):
                model, proved = pick(part_of(whole, training), own, settings)
            return list(model.term_numbers), proved
        return None

    # A Ctrl-C during the core's own work is raised as `choose` begins, before it can be caught.
    return search.run(batch, job, OwnChoice(rules, choose, partial(setattr, job, "failure")))


def by_training_rows(sample: Sample, batch: Batch) -> Iterator[Problem]:
    """The problem of all the rows, as if it had each number of rows that a training set has."""
    whole, plan = sample.problem, batch.plan
    counts = plan.training_rows(sample.rows.frequencies)[batch.first : batch.end]
    for n in np.unique(counts).tolist():
        yield replace(whole, triangle=whole.triangle.replace(n=n))
