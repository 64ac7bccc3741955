"""Forward selection and backward elimination, each with a model for every size."""

from typing import Any, Unpack

from leapwise import _core
from leapwise._design import Options
from leapwise._problem import Found, Problem, backward_models, forward_models, prepare, start_job
from leapwise._results import Subsets
from leapwise._runtime import Job, require_memory
from leapwise._search.first_tries import refuse_first_tries
from leapwise._support import advice, flag, lists_options

_FEWER_STEPS = advice("use {forward} with a lower {max_size}, or fewer columns")


@lists_options()
def forward(X: Any, y: Any = None, *, swap: bool = False, **options: Unpack[Options]) -> Subsets:
    """Forward selection: from the forced terms, add the best term at each step.

    The best term lowers the RSS most; among terms of different widths it has the least p-value.
    There may be more columns than rows. With a `ridge`, the objective stands for the RSS, and
    with a `family` the deviance does.

    Parameters
    ----------
    X, y
        A formula and a frame, the predictors and the response, or `Moments` alone.
    swap : bool
        After each step, exchange terms for as long as that lowers the RSS (sequential
        replacement). No size is then worse than without, but the models are no longer nested.
    **options
        The keywords under Other Parameters.

    Returns
    -------
    Subsets
        The whole path. `proved` marks the sizes at which no other model can be better.

    Examples
    --------
    >>> import leapwise as lw
    >>> path = lw.forward("Sale_Price ~ .", lw.load_example(), max_size=3)
    >>> path.model(2).terms
    ('Gr_Liv_Area', 'Year_Built')
    """
    refuse_first_tries("forward", X, options)
    swap = flag("swap", swap)
    with start_job("steps", options) as job:
        problem = prepare(X, y, options, job)
        found = forward_path(problem, swap, job)
        return _finish(
            Subsets.of_path(problem, found, "forward with swaps" if swap else "forward"), job
        )


@lists_options()
def backward(X: Any, y: Any = None, **options: Unpack[Options]) -> Subsets:
    """Backward elimination: from all the terms, drop the least useful at each step.

    That term raises the RSS least; among terms of different widths it has the greatest p-value.
    Redundant terms leave first, the last of them first. With a `ridge`, the objective stands for
    the RSS, and there may be more columns than rows. With a `family`, the deviance stands for it.

    Parameters
    ----------
    X, y
        A formula and a frame, the predictors and the response, or `Moments` alone.
    **options
        The keywords under Other Parameters.

    Returns
    -------
    Subsets
        The whole path. `proved` marks the sizes at which no other model can be better.

    Raises
    ------
    ValueError
        If there is no ridge, and the model of all the terms has no residual degrees of freedom.

    Examples
    --------
    >>> import leapwise as lw
    >>> path = lw.backward("Sale_Price ~ .", lw.load_example())
    >>> path.model(2).terms
    ('Gr_Liv_Area', 'Year_Built')
    """
    refuse_first_tries("backward", X, options)
    with start_job("steps", options) as job:
        problem = prepare(X, y, options, job)
        rows, columns = problem.triangle.r.shape
        require_steps(problem, columns if problem.ridge else min(rows, columns))
        try:
            found = backward_models(problem, job.runtime)
        except ValueError as error:  # too few rows; the core names no function of the package
            raise ValueError(str(error) + advice("{: (best_subsets with a max_size)}")) from None
        return _finish(Subsets.of_path(problem, found, "backward"), job)


def forward_path(problem: Problem, swap: bool, job: Job) -> Found:
    require_steps(problem, problem.max_size, swap)
    return forward_models(problem, swap, job.runtime)


def require_steps(problem: Problem, steps: int, swap: bool = False) -> None:
    size = _core.stepwise.path_bytes(problem.triangle, steps, swap, problem.ridge)
    require_memory(size, "these steps", _FEWER_STEPS)


def _finish(path: Subsets, job: Job) -> Subsets:
    if not len(job.finish(path)):
        raise size_missed(path.problem)
    return path


def size_missed(problem: Problem) -> ValueError:
    return ValueError(
        f"the steps reach no model with a size from {problem.min_size} to {problem.max_size}: "
        + advice("widen {min_size} and {max_size}, or use {best_subsets}, which tries every model")
    )
