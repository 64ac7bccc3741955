"""`best_subsets` and `top_models`."""

import os
from typing import Any, Literal, Unpack, get_args

from leapwise._design import Options
from leapwise._problem import choose, criterion_for, prepare, start_job
from leapwise._results import Subsets
from leapwise._search.exact.one import search
from leapwise._search.first_tries import refuse_first_tries
from leapwise._search.stepwise import backward, forward
from leapwise._support import lists_options, one_of

_Method = Literal["exact", "forward", "backward", "swap"]
_METHODS = get_args(_Method)
_R_METHODS = {"exhaustive": "exact", "seqrep": "swap"}


@lists_options()
def best_subsets(
    X: Any,
    y: Any = None,
    *,
    method: _Method = "exact",
    n_best: int = 1,
    gap: float = 0.0,
    time_limit: float | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    executor: Any = None,
    **options: Unpack[Options],
) -> Subsets:
    """The model of least RSS at every size, proved.

    With a `ridge`, each has the least objective instead: its RSS plus the penalty. With a
    `family`, each has the least deviance.

    Parameters
    ----------
    X, y
        A formula and a frame, predictors and a response, or `Moments` alone.
    method : {"exact", "forward", "backward", "swap"}
        The others are `forward`, `backward` and `forward(swap=True)`, which are quick and prove
        little. They take none of the next five arguments.
    n_best : int
        How many models to keep of each size.
    gap : float
        Accept an RSS of up to `1 + gap` times the least, for less time.
    time_limit : float, optional
        Seconds, after which the best models so far are returned with a bound for each size.
        `math.inf` insists on a search of any length.
    checkpoint : path, optional
        A file that the search is saved to as it goes. The same call resumes from it.
    executor : dask.distributed.Client or concurrent.futures.Executor, optional
        Workers that share the search.
    **options
        The keywords under Other Parameters.

    Returns
    -------
    Subsets

    Raises
    ------
    SearchTooLarge
        If the search clearly needs over an hour and has no `time_limit` or `checkpoint`.
    Interrupted
        On Ctrl-C or `stop`. Both errors hold the work so far as `result`.

    Examples
    --------
    >>> import leapwise as lw
    >>> fit = lw.best_subsets("Sale_Price ~ .", lw.load_example())
    >>> fit.model(2).terms
    ('Gr_Liv_Area', 'Year_Built')
    >>> fit.best("bic").proved
    True
    """
    refuse_first_tries("best_subsets", X, options)
    kind = one_of("method", _R_METHODS.get(str(method), method), _METHODS)
    if kind != "exact":
        given = {"time_limit": time_limit, "checkpoint": checkpoint, "executor": executor}
        given |= {"n_best": None if n_best == 1 else n_best, "gap": gap or None}
        if name := next((name for name, value in given.items() if value is not None), None):
            raise ValueError(f"{name} is for the exact search, and not for method={method!r}")
        if kind == "backward":
            return backward(X, y, **options)
        return forward(X, y, swap=kind == "swap", **options)
    with start_job("sizes", options) as job:
        problem = prepare(X, y, options, job)
        return job.finish(
            search(
                problem,
                job,
                n_best=n_best,
                gap=gap,
                time_limit=time_limit,
                checkpoint=checkpoint,
                executor=executor,
            )
        )


@lists_options()
def top_models(
    X: Any,
    y: Any = None,
    *,
    criterion: str | float | None = None,
    n_best: int = 1,
    within: float | None = None,
    gap: float = 0.0,
    time_limit: float | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    executor: Any = None,
    **options: Unpack[Options],
) -> Subsets:
    """The best models by a criterion over all sizes, proved.

    The search prunes on the criterion itself, which is much faster than proving every size.

    Parameters
    ----------
    X, y
        A formula and a frame, predictors and a response, or `Moments` alone.
    criterion : str or float, optional
        The name of a criterion, such as `"aic"` or `"cp"`. A number is a penalty for each
        parameter, in place of AIC's 2. The default is `"bic"`, or `"mbic"` where the candidate
        columns are more than half the rows. With a `ridge` those are `"pbic"` and `"pmbic"`.
    n_best : int
        How many models to keep.
    within : float, optional
        Also keep every model whose criterion is this close to the best.
    gap, time_limit, checkpoint, executor
        As in `best_subsets`.
    **options
        The keywords under Other Parameters.

    Returns
    -------
    Subsets
        The best first.

    Examples
    --------
    >>> import leapwise as lw
    >>> top = lw.top_models("Sale_Price ~ .", lw.load_example(), criterion="bic", n_best=3)
    >>> len(top), top.proved
    (3, True)
    """
    refuse_first_tries("top_models", X, options)
    with start_job("sizes", options) as job:
        problem = prepare(X, y, options, job)
        rule = criterion_for(criterion, problem, job)
        problem = rule.narrowed()
        result = job.finish(
            search(
                problem,
                job,
                n_best=n_best,
                gap=gap,
                time_limit=time_limit,
                checkpoint=checkpoint,
                executor=executor,
                criterion=rule,
                within=within,
            )
        )
        if result.proved:  # the choice is made only to refuse a nearly saturated winner
            choose(problem, result.sizes, result.objective, rule)
        return result
