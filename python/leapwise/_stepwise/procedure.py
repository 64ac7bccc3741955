"""Stepwise selection by a criterion, by p-values or by F."""

from typing import Any, Unpack

from leapwise import _core
from leapwise._criteria import criterion_of
from leapwise._design import Options
from leapwise._design.options import Names
from leapwise._problem import prepare, start_job
from leapwise._stepwise.paths import require_steps, size_missed
from leapwise._stepwise.plan import Direction, plan_of, rule_of
from leapwise._stepwise.steps import Step, Steps


def stepwise(
    X: Any,
    y: Any = None,
    *,
    direction: Direction = "both",
    start: Names | None = None,
    criterion: str | float = "aic",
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
    criterion : {"aic", "aicc", "bic", "ebic", "cp", "adj_r2"} or float
        Each step is the one that improves this most, as in R's `step`. A number is a penalty
        for each parameter, in place of AIC's 2.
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
    rule = rule_of(
        direction, criterion, p_enter=p_enter, p_remove=p_remove, f_enter=f_enter, f_remove=f_remove
    )
    with start_job("steps", options) as job:
        problem = prepare(X, y, options, job)
        require_steps(problem, 0, 0)
        score = criterion_of(criterion, problem)
        plan = plan_of(rule, start, score, problem)
        first, last, visited, ending = _core.stepwise.walk(problem, plan, job.runtime)
        path = tuple(Step(*step) for step in visited)
        steps = job.finish(Steps(problem, rule, score, tuple(first), tuple(last), path, ending))
    if not problem.min_size <= path[-1].size <= problem.max_size:
        raise size_missed(problem)
    return steps
