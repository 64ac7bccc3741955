"""Runs one search within its budget: here or on a cluster, with or without a checkpoint."""

import math
import os
from typing import TYPE_CHECKING, Any

from leapwise._core import Budget
from leapwise._core.search import TreeSearch
from leapwise._runtime import Job, Workers, budget_of
from leapwise._search.tree.request import SearchRequest, SearchState

if TYPE_CHECKING:
    from leapwise._search.tree.checkpoint import Checkpoint

# A cluster is called on only for a search that outlasts this many seconds here.
_HEAD_START = 0.3
# Seconds for a first estimate of the work, and for the core's own verdict if that looks too large.
# More would judge better, while the cluster waits.
_ESTIMATING, _JUDGING = 2, 25


def run_search(
    search: TreeSearch,
    request: SearchRequest,
    job: Job,
    time_limit: float | None,
    checkpoint: str | os.PathLike[str] | None,
    executor: Any,
) -> None:
    """Work on the search that `request` started. The limit counts from the start of the job.

    An error during the work is held by the job, so that the caller can gather the work so far.
    """
    # With a checkpoint no work is lost, so no search is too large.
    budget = budget_of(math.inf if time_limit is None and checkpoint is not None else time_limit)
    store = None
    if checkpoint is not None:
        from leapwise._search.tree.checkpoint import Checkpoint

        store = Checkpoint(checkpoint, request)
        if not store.resume(search):
            store = None
    with job.catching():
        if executor is not None:
            _run_on(executor, search, request, job, budget, store)
        elif store is not None:
            _run_with_saves(search, job, budget, store)
        else:
            search.run(budget)
    if store is not None:
        with job.catching():
            store.save(SearchState.of(search))


def _is_going(search: TreeSearch, job: Job, budget: Budget) -> bool:
    has_ended = search.finished or search.seconds_needed or job.failure
    return not has_ended and budget.seconds_left(job.seconds) > 0


def _run_with_saves(search: TreeSearch, job: Job, budget: Budget, store: "Checkpoint") -> None:
    search.run(budget, until=job.seconds + store.seconds_to_next)
    while _is_going(search, job, budget):
        store.save(SearchState.of(search))
        search.run(budget, until=job.seconds + store.seconds_to_next)


def _run_on(
    executor: Any,
    search: TreeSearch,
    request: SearchRequest,
    job: Job,
    budget: Budget,
    store: "Checkpoint | None",
) -> None:
    from leapwise._search.tree.cluster import Cluster, work_on

    with Workers(executor, work_on) as workers:
        search.run(budget.replace(patience=math.inf), until=job.seconds + _HEAD_START)
        # A search that seems too large even for the cluster is judged here, as any other is, but
        # with the patience that the cluster's threads would buy.
        if budget.patience < math.inf:
            needed = search.estimate_seconds(job.seconds + _ESTIMATING) / workers.count
            if needed > budget.patience:
                here = budget.share_patience(job.runtime.threads / workers.count)
                search.run(here, until=job.seconds + _JUDGING)
        if _is_going(search, job, budget):
            Cluster(workers, request, search).run(job, budget, store)
