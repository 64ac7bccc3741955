"""`best_subsets_many`: one set of predictors, and many responses."""

from collections.abc import Iterator
from typing import Any, Unpack

import numpy as np

from leapwise._design import Options, Responses
from leapwise._moments import NotFinite, triangles_of
from leapwise._problem import Problem, pose, start_job
from leapwise._results import Subsets
from leapwise._runtime import Job
from leapwise._search.exact.driver import search
from leapwise._support import PATIENCE, SearchTooLarge, real_number, too_large

# The pace of the searches so far is trusted after this many seconds.
_TRIAL = 10.0


def best_subsets_many(
    X: Any,
    Y: Any,
    *,
    n_best: int = 1,
    gap: float = 0.0,
    time_limit: float | None = None,
    **options: Unpack[Options],
) -> list[Subsets]:
    """`best_subsets` for each column of Y, with the work on X done once.

    Parameters
    ----------
    X : array or frame
        The predictors.
    Y : array or frame
        One column for each response. With `missing="drop"`, each loses only its own gaps.
    time_limit : float, optional
        Seconds for all the searches together, which share them equally.
    n_best, gap, **options
        As in `best_subsets`.

    Returns
    -------
    list of Subsets
        In the order of Y's columns. After an error or Ctrl-C, its `result` lists those reached.
    """
    if isinstance(X, str):
        raise TypeError(
            "best_subsets_many takes the predictors as an array or frame, not a formula"
        )
    responses = Responses(X, Y, options)
    count = len(responses.names)
    results: list[Subsets] = []
    limit = None if time_limit is None else real_number("time_limit", time_limit)
    with start_job("responses", options) as job:
        with job.catching():
            for problem in _problems(responses, options, job):
                now, left = job.seconds, count - len(results)
                until = None if limit is None else now + max(limit - now, 0) / left
                try:
                    results.append(search(problem, job, n_best=n_best, gap=gap, time_limit=until))
                except SearchTooLarge as error:
                    results.append(error.result)
                    raise
                needed = job.seconds / len(results) * (left - 1)
                if limit is None and job.seconds > _TRIAL and needed > 1.5 * PATIENCE:
                    raise too_large(needed, results)
                if job.poll(len(results), count, needed):
                    break
        return job.finish(results)


def _problems(responses: Responses, options: Options, job: Job) -> Iterator[Problem]:
    shared = responses.shared
    alike = {k: responses.design(k) for k, complete in enumerate(responses.complete) if complete}
    triangles = triangles_of(
        shared.X,
        np.array([design.y for design in alike.values()]).T,
        shared.weights,
        shared.frequencies,
        shared.intercept,
        job.runtime,
        (design.epsilon for design in alike.values()),
    )
    for k in range(len(responses.names)):
        try:
            triangle = next(triangles, None) if k in alike else None
        except NotFinite:
            triangle = None  # pose finds it again, and names the column
        yield pose(alike.get(k) or responses.design(k), options, job, triangle)
