"""The exact search of one problem, from its arguments to its result."""

import math
import os
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from leapwise import _core
from leapwise._core import glm
from leapwise._core.exact import Search
from leapwise._core.search import Goal, TreeSearch, max_models
from leapwise._problem import Criterion, Problem, found_of
from leapwise._results import Subsets
from leapwise._runtime import Job, budget_of, require_memory
from leapwise._search.tree import exposure_of, fingerprint_of, options_of, run_search
from leapwise._support import advice, real_number, too_large, whole_number

_NO_SCORE = _core.Score()  # each size then has a ranking of its own
_FEWER_MODELS = advice("lower {n_best}, {within} or {max_size}")
# Whether a search for several models is hopeless is judged by a scout: a short search for only one.
_BEFORE_SCOUTING = 0.5  # seconds; a search that ends sooner gets no scout
_SCOUTED_NEED = 1e9  # nor does one that seems to need fewer seconds than this
_SCOUTING = 4.0  # seconds; more would refuse more searches early, and delay the others


class ExactRequest(NamedTuple):
    """The `SearchRequest` of the least-squares tree, or with `rows` of the likelihood's."""

    problem: _core.Problem
    goal: Goal
    rows: glm.Problem | None = None

    @property
    def size_count(self) -> int:
        return self.problem.max_size - self.problem.min_size + 1

    def start(self, runtime: _core.Runtime) -> "Search | glm.Search":
        if self.rows is None:
            return Search(self.problem, self.goal, runtime)
        return glm.Search(self.rows, self.goal, runtime)

    def options(self) -> dict[str, Any]:
        goal, ridge = self.goal, self.problem.ridge
        wanted: dict[str, Any] = {"n_best": goal.n_best, "gap": goal.gap, "within": goal.within}
        wanted |= {} if self.rows is None else {"family": self.rows.family.name}
        return options_of(self.problem) | wanted | ({"ridge": ridge} if ridge else {})

    def fingerprint(self) -> dict[str, list[float]]:
        score = self.goal.score
        offset = np.nan_to_num(np.array(score.offset), posinf=-1)
        others = {} if self.rows is None else {"exposure": exposure_of(self.rows)}
        return fingerprint_of(self.problem.triangle, slope=score.slope, offset=offset, **others)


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
    starts: Sequence[list[int]] = (),
) -> Subsets:
    """The time limit counts from the start of the job. The caller passes the result to `finish`.

    The `starts` are good models that are known already, as lists of term numbers.
    """
    n_best = whole_number("n_best", n_best, 1, max_models)
    if criterion is None and n_best > 1:
        _check_count(problem, n_best)
    score = _NO_SCORE if criterion is None else criterion.table_for_search(problem.max_size)
    within = 0.0 if within is None else real_number("within", within, 0, 1e300)
    gap = real_number("gap", gap, 0, 1e6)
    if n_best > 1:
        _require_room(problem, n_best)
    rows = None if problem.likelihood is None else problem.glm_core
    request = ExactRequest(problem.core, Goal(n_best, gap, score, within), rows)
    tree = request.start(job.runtime)
    if starts:
        tree.offer(list(starts))
    is_unbounded = time_limit is None and checkpoint is None and executor is None
    needed = _hopeless_need(tree, request, job) if n_best > 1 and is_unbounded else 0.0
    if not needed:
        run_search(tree, request, job, time_limit, checkpoint, executor)
        needed = tree.seconds_needed
    _require_room(problem, tree.model_count)
    found, finished = tree.result(), tree.finished and not job.failure
    if isinstance(found, glm.Result):
        models, levels = found_of(problem, found)
    else:
        models, levels = found.models, None
    result = Subsets(
        problem, models, "exact", gap, criterion, found.open_sizes, None, finished, levels
    )
    if needed and job.failure is None:
        raise too_large(needed, result)
    return result


def _hopeless_need(tree: TreeSearch, request: ExactRequest, job: Job) -> float:
    """Begin the search. Return the seconds that even the best alone would take, if far too many.

    Until it has `n_best` models of each size, a search has no cutoffs by which to tell that itself.
    """
    budget = budget_of(None)
    with job.catching():
        tree.run(budget, until=job.seconds + _BEFORE_SCOUTING)
        if tree.finished or job.failure or tree.estimate_seconds(job.seconds + 1) < _SCOUTED_NEED:
            return 0.0
        goal = request.goal.replace(n_best=1, within=0.0)
        scout = request._replace(goal=goal).start(job.runtime)
        scout.run(budget, until=job.seconds + _SCOUTING)
        return scout.seconds_needed
    return 0.0


def _require_room(problem: Problem, models: int) -> None:
    size = _core.selection_bytes(models, len(problem.terms.columns))
    require_memory(size, "the coefficients of the models", _FEWER_MODELS)


def _check_count(problem: Problem, n_best: int) -> None:
    p, sizes = len(problem.terms.columns), range(problem.min_size, problem.max_size + 1)
    # Choosing 20 of 40 or more is far past any n_best, and spares computing a huge number.
    if sum(min(n_best, math.comb(p, min(k, p - k, 20))) for k in sizes) > max_models:
        raise ValueError(
            advice("{n_best}", n_best=n_best)
            + f" for each size is more than the limit of {max_models:,} models: "
            + advice("lower {n_best} or {max_size}, or use {top_models}")
        )
