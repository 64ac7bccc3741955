"""Stepwise selection by a criterion, by p-values or by F."""

from dataclasses import replace
from typing import Any, Unpack

from leapwise._core.stepwise import Ending, Step, Test
from leapwise._design import Names, Options
from leapwise._problem import (
    Criterion,
    Problem,
    criterion_for,
    prepare,
    rss_unit,
    standing,
    start_job,
    walk_of,
)
from leapwise._results import Model
from leapwise._runtime import Job
from leapwise._search.first_tries import refuse_first_tries
from leapwise._search.stepwise.arguments import Direction, StepRule, procedure_of, rule_of
from leapwise._search.stepwise.paths import forward_path, require_steps, size_missed
from leapwise._search.stepwise.steps import Steps
from leapwise._support import advice, lists_options


@lists_options("ridge")
def stepwise(
    X: Any,
    y: Any = None,
    *,
    direction: Direction = "both",
    start: Names | Model | None = None,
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
    start : {"empty", "full"}, list of str or Model, optional
        The first model, to which forced and needed terms are added. By default it is full for
        `direction="backward"`, and otherwise empty.
    criterion : str or float, optional
        The name of a criterion, such as `"aic"` or `"cp"`. Each step is the one that improves
        it most, as in R's `step`. A number is a penalty for each parameter, in place of AIC's 2.
        The default is `"aic"`, or `"mbic"` where the candidate columns are more than half the rows.
    p_enter, p_remove : float, optional
        Step by F tests instead: drop a term whose p-value is above `p_remove`, or failing that
        add one whose p-value is below `p_enter`. Each defaults to the other. With a `family` the
        tests are likelihood ratios.
    f_enter, f_remove : float, optional
        The same with thresholds on F itself (Efroymson's method), or with a `family` on the
        likelihood ratio over its degrees of freedom.
    **options
        The keywords under Other Parameters. No step leaves `min_size` to `max_size`, and a start
        outside them steps into them first.

    Returns
    -------
    Steps
        Every step, the final `model`, and `stopped_because`.

    Raises
    ------
    ValueError
        If the first model has no residual degrees of freedom, or there is a `ridge`.

    Examples
    --------
    >>> import leapwise as lw
    >>> steps = lw.stepwise("Sale_Price ~ .", lw.load_example(), criterion="bic")
    >>> steps.moves[:2]
    ('+ Gr_Liv_Area', '+ Year_Built')
    """
    refuse_first_tries("stepwise", X, options)
    if isinstance(start, Model):
        start = start.terms
    named = "aic" if criterion is None else criterion
    rule = rule_of(
        direction, named, p_enter=p_enter, p_remove=p_remove, f_enter=f_enter, f_remove=f_remove
    )
    with start_job("steps", options) as job:
        problem = prepare(X, y, options, job)
        steps = job.finish(walk(problem, rule, start, criterion, job))
    if not problem.min_size <= steps.sizes[-1] <= problem.max_size:
        raise size_missed(problem)
    return steps


def walk(
    problem: Problem, rule: StepRule, start: Names | None, criterion: str | float | None, job: Job
) -> Steps:
    if problem.ridge:
        raise ValueError(
            advice(
                "stepwise selection does not take {ridge}, as its tests and criteria hold only for "
                "least squares: use {forward}, and choose the size by {cross_validate}"
            )
        )
    require_steps(problem, 0)
    if criterion is None and rule.test is not Test.criterion:
        criterion = "aic"
    score = criterion_for(criterion, problem, job, usual="aic")
    procedure, allowed = procedure_of(rule, start, score, problem), score.narrowed()
    taken = walk_of(allowed, procedure, job.runtime)
    # The strict criterion can stop the steps too soon. Force them on to a better size, and resume.
    stalled = score.name == "mbic" and procedure.start == [] and taken.ending is Ending.threshold
    if stalled and (size := _better_size_ahead(taken.steps[-1], score, job)):
        only_adding = procedure.replace(drops=False)
        ahead = walk_of(replace(allowed, min_size=size), only_adding, job.runtime)
        rest = walk_of(allowed, procedure.replace(start=ahead.end), job.runtime)
        taken = rest.replace(start=taken.start, steps=ahead.steps + rest.steps[1:])
    return Steps(problem, rule, score, taken)


def _better_size_ahead(last: Step, score: Criterion, job: Job) -> int:
    """The size of a larger model on the forward path that scores better, or else 0.

    Among several effects, each can seem too weak to enter while the others are still out.
    """
    path, unit = forward_path(score.narrowed(), False, job).models, rss_unit(score.problem)
    scores = standing(path.sizes, path.rss * unit, score)
    better = (path.sizes > last.size) & (scores < score.score(last.size, last.rss * unit))
    if job.failure is not None or not better.any():
        return 0
    return int(path.sizes[better][scores[better].argmin()])
