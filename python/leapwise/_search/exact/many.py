"""`best_subsets_many`: one set of predictors, and many responses."""

from collections.abc import Iterator
from typing import Any, Unpack

import numpy as np

from leapwise._design import Options, Responses, less_effects, refuse_family
from leapwise._moments import NotFinite, rows_of, triangles_of
from leapwise._problem import Problem, pose, start_job
from leapwise._results import Subsets
from leapwise._runtime import Job, budget_of
from leapwise._search.exact.one import search
from leapwise._support import FAMILY_KEYWORDS, SearchTooLarge, lists_options, too_large


@lists_options(*FAMILY_KEYWORDS)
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
    n_best, gap
        As in `best_subsets`.
    **options
        The keywords under Other Parameters.

    Returns
    -------
    list of Subsets
        In the order of Y's columns. After an error or Ctrl-C, its `result` lists those reached.

    Examples
    --------
    >>> import leapwise as lw
    >>> homes = lw.load_example()
    >>> X = homes[["Gr_Liv_Area", "Year_Built", "Fireplaces"]]
    >>> fits = lw.best_subsets_many(X, homes[["Sale_Price", "Garage_Cars"]])
    >>> [fit.model(1).terms for fit in fits]
    [('Gr_Liv_Area',), ('Year_Built',)]
    """
    if isinstance(X, str):
        raise TypeError(
            "best_subsets_many takes the predictors as an array or frame, not a formula"
        )
    refuse_family(options, "best_subsets_many")
    responses = Responses(X, Y, options)
    count = len(responses.names)
    results: list[Subsets] = []
    budget = budget_of(time_limit)
    with start_job("responses", options) as job:
        with job.catching():
            for problem in _problems(responses, options, job):
                left = count - len(results)
                until = None if time_limit is None else budget.share(job.seconds, left).time_limit
                try:
                    results.append(search(problem, job, n_best=n_best, gap=gap, time_limit=until))
                except SearchTooLarge as error:
                    results.append(error.result)
                    raise
                needed = job.seconds / len(results) * (left - 1)
                if budget.is_too_slow(job.seconds, needed):
                    raise too_large(needed, results)
                if job.poll(len(results), count, needed):
                    break
        return job.finish(results)


def _problems(responses: Responses, options: Options, job: Job) -> Iterator[Problem]:
    if responses.shared.levels is not None:  # each response has fixed effects of its own
        for k in range(len(responses.names)):
            yield pose(less_effects(responses.design(k), job), options, job)
        return
    # The responses that have no gaps share their rows, and so the work on X.
    alike = {k: responses.design(k) for k, complete in enumerate(responses.complete) if complete}
    Y = np.array([design.y for design in alike.values()]).T
    rows = rows_of(responses.shared).replace(y=Y, epsilon=None)
    triangles = triangles_of(rows, (design.epsilon for design in alike.values()), job.runtime)
    for k in range(len(responses.names)):
        try:
            triangle = next(triangles, None) if k in alike else None
        except NotFinite:
            triangle = None  # pose finds it again, and names the column
        yield pose(alike.get(k) or responses.design(k), options, job, triangle)
