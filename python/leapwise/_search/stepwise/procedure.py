"""Stepwise selection by a criterion, by p-values or by F."""

from dataclasses import replace
from typing import Any, Unpack

from leapwise import _core
from leapwise._design import Names, Options
from leapwise._problem import (
    Criterion,
    Problem,
    Selection,
    criterion_for,
    prepare,
    rss_unit,
    standing,
    start_job,
)
from leapwise._runtime import Job
from leapwise._search.stepwise.paths import require_steps, size_missed
from leapwise._search.stepwise.plan import Direction, Rule, plan_of, rule_of
from leapwise._search.stepwise.steps import Step, Steps


def stepwise(
    X: Any,
    y: Any = None,
    *,
    direction: Direction = "both",
    start: Names | None = None,
    criterion: str | float | None = None,
    p_enter: float | None = None,
    p_remove: float | None = None,
    f_enter: float | None = None,
    f_remove: float | None = None,
    **options: Unpack[Options],
) -> Steps:
    """Add and drop one term at a time, until no step passes the test.

    Parameters
    ----------
    X, y
        A formula and a frame, the predictors and the response, or `Moments` alone.
    direction : {"both", "forward", "backward"}
        Whether terms may enter, leave, or both.
    start : {"empty", "full"} or list of str, optional
        The first model, to which forced and needed terms are added. By default it is full for
        `direction="backward"`, and otherwise empty.
    criterion : {"aic", "aicc", "bic", "ebic", "mbic", "cp", "adj_r2"} or float, optional
        Each step is the one that improves this most, as in R's `step`. A number is a penalty
        for each parameter, in place of AIC's 2. The default is `"aic"`, or `"mbic"` where the
        candidate columns are more than half the rows.
    p_enter, p_remove : float, optional
        Step by F tests instead: drop a term whose p-value is above `p_remove`, or failing that
        add one whose p-value is below `p_enter`. Each defaults to the other.
    f_enter, f_remove : float, optional
        The same with thresholds on F itself (Efroymson's method).
    **options
        The keywords that every search takes. No step leaves `min_size` to `max_size`, and a start
        outside them steps into them first.

    Returns
    -------
    Steps
        Every step, the final `model`, and `stopped_because`.

    Raises
    ------
    ValueError
        If the first model has no residual degrees of freedom.
    """
    named = "aic" if criterion is None else criterion
    rule = rule_of(
        direction, named, p_enter=p_enter, p_remove=p_remove, f_enter=f_enter, f_remove=f_remove
    )
    with start_job("steps", options) as job:
        problem = prepare(X, y, options, job)
        steps = job.finish(walk(problem, rule, start, criterion, job))
    if not problem.min_size <= steps._path[-1].size <= problem.max_size:
        raise size_missed(problem)
    return steps


def walk(
    problem: Problem, rule: Rule, start: Names | None, criterion: str | float | None, job: Job
) -> Steps:
    require_steps(problem, 0, 0)
    if criterion is None and rule.test != "criterion":
        criterion = "aic"
    score = criterion_for(criterion, problem, job, usual="aic")
    plan, allowed = plan_of(rule, start, score, problem), score.narrowed()
    first, last, visited, ending = _core.stepwise.walk(allowed, plan, job.runtime)
    stalled = score.name == "mbic" and plan.start == [] and ending == "threshold"
    if stalled and (size := _better_size_ahead(Step(*visited[-1]), score, job)):
        goal = replace(allowed, min_size=size)
        _, last, visited, _ = _core.stepwise.walk(goal, replace(plan, drops=False), job.runtime)
        _, last, more, ending = _core.stepwise.walk(allowed, replace(plan, start=last), job.runtime)
        visited += more[1:]
    path = tuple(Step(*step) for step in visited)
    return Steps(problem, rule, score, tuple(first), tuple(last), path, ending)


def _better_size_ahead(last: Step, score: Criterion, job: Job) -> int:
    """The size of a larger model on the forward path that scores better, or else 0.

    Among several effects, each can seem too weak to enter while the others are still out.
    """
    problem, unit = score.narrowed(), rss_unit(score.problem)
    require_steps(problem, problem.max_size, 1)
    path = Selection(*_core.stepwise.forward(problem, False, job.runtime))
    scores = standing(path.sizes, path.rss * unit, score)
    better = (path.sizes > last.size) & (scores < score.score(last.size, last.rss * unit))
    if job.failure is not None or not better.any():
        return 0
    return int(path.sizes[better][scores[better].argmin()])
