"""Runs one exact search within its limits: here or on a cluster, with or without a checkpoint."""

import math
import os
from typing import TYPE_CHECKING, Any

from leapwise import _core
from leapwise._problem import Criterion, Problem, Selection, full_fit
from leapwise._results import Subsets
from leapwise._runtime import Job, require_memory
from leapwise._search.exact.request import Request, Score, State
from leapwise._support import PATIENCE, real_number, remove_temporaries, too_large, whole_number

if TYPE_CHECKING:
    from leapwise._search.exact.checkpoint import Checkpoint

# A cluster is called on only for a search that outlasts this many seconds here.
_HEAD_START = 0.3


def search(
    problem: Problem,
    job: Job,
    *,
    n_best: int = 1,
    gap: float = 0.0,
    time_limit: float | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    executor: Any = None,
    criterion: Criterion | None = None,
    within: float | None = None,
) -> Subsets:
    """The time limit counts from the start of the job. The caller passes the result to `finish`."""
    request = _request(problem, n_best, gap, criterion, within)
    limit = math.inf if time_limit is None else real_number("time_limit", time_limit)
    patience = PATIENCE if time_limit is None and checkpoint is None else math.inf
    _require_room(problem, request.n_best)
    core = request.start(job.runtime)
    store = None if checkpoint is None else _resume(checkpoint, request, core)
    with job.catching():
        if executor is not None:
            _run_on(executor, core, request, job, limit, patience, store)
        elif store is not None:
            _run_with_saves(core, job, limit, store)
        else:
            core.run(limit, patience, math.inf)
    if store is not None:
        with job.catching():
            store.save(State.of(core))
    _require_room(problem, core.model_count)
    found, open_sizes = core.result()
    how = "exact", request.gap, criterion, dict(open_sizes)
    result = Subsets(problem, Selection(*found), *how, finished=core.finished and not job.failure)
    if core.seconds_needed and job.failure is None:
        raise too_large(core.seconds_needed, result)
    return result


def _request(
    problem: Problem, n_best: int, gap: float, criterion: Criterion | None, within: float | None
) -> Request:
    most = _core.exact.max_models
    n_best = whole_number("n_best", n_best, 1, most)
    least, largest = problem.min_size, problem.max_size
    score = Score()
    if criterion is not None:
        slope, offset = criterion.score_table(largest)
        full = full_fit(problem)
        exact = criterion.exact_fits_count
        if full.saturated and full.rss == 0:  # that size is exact, whatever rounding leaves of it
            offset[len(full.columns) :] = math.inf
        score = Score(slope.tolist(), offset.tolist(), criterion.logarithmic, exact)
    elif n_best > 1:
        _check_count(problem, n_best)
    within = 0.0 if within is None else real_number("within", within, 0, 1e300)
    gap = real_number("gap", gap, 0, 1e6)
    return Request(problem.triangle, problem.terms, least, largest, n_best, gap, score, within)


def _require_room(problem: Problem, models: int) -> None:
    size = 9 * models * len(problem.terms.columns)
    require_memory(size, "the coefficients of the models", "lower n_best, within or max_size")


def _check_count(problem: Problem, n_best: int) -> None:
    p, most = len(problem.terms.columns), _core.exact.max_models
    sizes = range(problem.min_size, problem.max_size + 1)
    if sum(min(n_best, math.comb(p, min(k, p - k, 20))) for k in sizes) > most:
        raise ValueError(
            f"n_best={n_best} for each size is more than the limit of {most:,} models: "
            "lower n_best or max_size, or use top_models"
        )


def _resume(
    path: str | os.PathLike[str], request: Request, core: _core.exact.Search
) -> "Checkpoint | None":
    """The file to save to, or None if it holds a finished search."""
    from leapwise._search.exact.checkpoint import Checkpoint

    store = Checkpoint(path, request)
    if (state := store.load()) is not None:
        try:
            state.restore(core)
        except (TypeError, ValueError):
            raise store.refusal("is damaged") from None
        if core.finished:
            return None
    store.save(State.of(core))  # a path that cannot be written fails now, not in an hour
    remove_temporaries(path)
    return store


def _is_going(core: _core.exact.Search, job: Job, limit: float) -> bool:
    return not (core.finished or core.seconds_needed or job.failure) and job.seconds < limit


def _run_with_saves(core: _core.exact.Search, job: Job, limit: float, store: "Checkpoint") -> None:
    core.run(limit, math.inf, job.seconds + store.seconds_to_next)
    while _is_going(core, job, limit):
        store.save(State.of(core))
        core.run(limit, math.inf, job.seconds + store.seconds_to_next)


def _run_on(
    executor: Any,
    core: _core.exact.Search,
    request: Request,
    job: Job,
    limit: float,
    patience: float,
    store: "Checkpoint | None",
) -> None:
    from leapwise._runtime import Workers
    from leapwise._search.exact.cluster import Cluster, work_on

    with Workers(executor, work_on) as workers:
        core.run(limit, math.inf, job.seconds + _HEAD_START)
        # A search that seems too large even for the cluster is judged here, as any other is.
        patience *= workers.count
        if patience < math.inf and core.estimate_seconds(job.seconds + 2) > patience:
            core.run(limit, patience / job.runtime.threads, job.seconds + 25)
        if _is_going(core, job, limit):
            Cluster(workers, request, core).run(job, limit, store)
