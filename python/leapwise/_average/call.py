"""`average`."""

import math
import os
import warnings
from typing import Any, Literal, Unpack

from leapwise import _core
from leapwise._average.combining import averaged_model_of
from leapwise._average.exact import run_exact_sum
from leapwise._average.likeliest import likeliest_of
from leapwise._average.result import Average
from leapwise._core.average import Sampling
from leapwise._design import Options
from leapwise._problem import Problem, choose, prepare, rss_unit, start_job
from leapwise._results import LEAK
from leapwise._runtime import Job, budget_of, require_memory
from leapwise._splits import MAX_SEED
from leapwise._support import (
    Floats,
    Ints,
    SearchTooLarge,
    advice,
    duration,
    lists_options,
    one_of,
    real_number,
    whole_number,
)
from leapwise._weights import (
    TOLERANCE,
    SpaceRequest,
    WeightScheme,
    quick_or_sampled,
    ranked,
    sampled,
    scheme_of,
)

Method = Literal["auto", "exact", "sample"]
_MOST_LISTED = 10_000  # every task and every chain keeps a list of this length


@lists_options("ridge")
def average(
    X: Any,
    y: Any = None,
    *,
    criterion: str | float | None = None,
    g: float | Literal["unit", "benchmark"] | None = None,
    model_prior: float | Literal["beta-binomial"] = 0.5,
    method: Method = "auto",
    tolerance: float = TOLERANCE,
    n_best: int = 100,
    seed: int = 0,
    time_limit: float | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    executor: Any = None,
    **options: Unpack[Options],
) -> Average:
    """Average over all the allowed models, each by its weight.

    Parameters
    ----------
    X, y
        A formula and a frame, predictors and a response, or `Moments` alone.
    criterion : str or float, optional
        Each model weighs `exp(-criterion / 2)`. The default is `"bic"`, or `"mbic"` where the
        candidate columns are more than half the rows.
    g : float, "unit" or "benchmark", optional
        Zellner's prior in place of a criterion. `"unit"` is the number of rows, and `"benchmark"`
        the larger of that and the square of the number of columns. It is for least squares.
    model_prior : float or "beta-binomial"
        Each term's chance of being in beforehand, or equal chances for each number of terms.
    method : {"auto", "exact", "sample"}
        `"exact"` sums every model, or bounds those that it skips. `"sample"` draws models.
        `"auto"` is exact where that takes a few seconds, and with a `checkpoint`, an `executor` or
        a `tolerance` of 0.
    tolerance : float
        The error allowed in any inclusion probability: a proved bound when exact, where 0 skips
        nothing, and three standard errors when sampled.
    n_best : int
        The most models to list in `top`.
    seed : int
        For sampling. One seed gives one answer on any number of threads.
    time_limit : float, optional
        Seconds, after which the average is returned with the error that it has reached.
        `math.inf` insists on work of any length.
    checkpoint, executor
        As in `best_subsets`, for an exact sum.
    **options
        The keywords under Other Parameters.

    Raises
    ------
    SearchTooLarge
        If the work clearly needs over an hour and has no `time_limit` or `checkpoint`.
    Interrupted
        On Ctrl-C or `stop`. Both errors hold the work so far as `result`.

    Examples
    --------
    >>> import leapwise as lw
    >>> avg = lw.average("Sale_Price ~ Gr_Liv_Area + Year_Built + Year_Sold", lw.load_example())
    >>> avg.exact, avg.model.terms
    (True, ('Gr_Liv_Area', 'Year_Built'))
    """
    with start_job("percent", options) as job:
        result = average_of(
            prepare(X, y, options, job),
            job,
            criterion=criterion,
            g=g,
            model_prior=model_prior,
            method=method,
            tolerance=tolerance,
            n_best=n_best,
            seed=seed,
            time_limit=time_limit,
            checkpoint=checkpoint,
            executor=executor,
        )
    if result.disagreeing:
        warnings.warn(result.shares.disagreement(result.problem.terms.names), stacklevel=2)
    return result


def average_of(
    problem: Problem,
    job: Job,
    *,
    criterion: str | float | None = None,
    g: float | str | None = None,
    model_prior: float | str = 0.5,
    method: str = "auto",
    tolerance: float = TOLERANCE,
    n_best: int = 100,
    seed: int = 0,
    time_limit: float | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    executor: Any = None,
) -> Average:
    """The time limit counts from the start of the job."""
    if problem.ridge:
        raise ValueError(advice("{average} does not take {ridge}; {g} shrinks the slopes instead"))
    sampling = Sampling(
        real_number("tolerance", tolerance, 0, 0.5), whole_number("seed", seed, 0, MAX_SEED)
    )
    n_best, budget = whole_number("n_best", n_best, 1, _MOST_LISTED), budget_of(time_limit)
    is_shared = checkpoint is not None or executor is not None
    method = _method_for(method, sampling.tolerance, is_shared, budget.is_limited)
    size = _core.selection_bytes(n_best, len(problem.terms.columns))
    require_memory(size, "the coefficients of the models", advice("lower {n_best}"))

    scheme = scheme_of(problem, criterion, g, model_prior, job)
    problem = scheme.problem
    request = SpaceRequest.of(scheme, n_best, job.runtime)
    space = request.make(job.runtime)
    if space.seed is not None:
        first = ranked(problem, space, [space.seed]).models
        _require_sound_weights(scheme, first.sizes, first.rss)
    if method == "exact" or (method == "auto" and space.seed is None):
        summed = run_exact_sum(
            scheme, space, request, sampling.tolerance, job, time_limit, checkpoint, executor
        )
    else:
        run = sampled if method == "sample" else quick_or_sampled
        summed = run(problem, space, sampling, budget, job)
    if summed is None:
        job.finish(None)
        raise ValueError(
            "no model was found that the rules and sizes allow: relax them"
            + (advice(", or raise {time_limit}") if budget.is_limited else "")
        )

    top = likeliest_of(scheme, space, summed)
    if job.failure is None:
        _require_sound_weights(scheme, top.sizes[:1], top.selection.rss[:1])
    shares = summed.shares
    averaged = averaged_model_of(scheme, space, summed.sums, shares)
    result = job.finish(Average(problem, scheme, shares, averaged, top))
    if summed.seconds_needed and not shares.disagreeing:
        raise _too_large(summed.seconds_needed, result)
    return result


def _method_for(method: str, tolerance: float, is_shared: bool, is_limited: bool) -> str:
    one_of("method", method, ("auto", "exact", "sample"))
    if method == "sample" and is_shared:
        raise ValueError(
            advice("{checkpoint} and {executor} are for an exact sum, not {method}", method=method)
        )
    if method == "sample" and not tolerance and not is_limited:
        raise ValueError(advice("a sample never meets a {tolerance} of 0, so needs a {time_limit}"))
    return "exact" if method == "auto" and (is_shared or not tolerance) else method


def _require_sound_weights(scheme: WeightScheme, sizes: Ints, scaled_rss: Floats) -> None:
    """A criterion must not pile the weight on a model that it cannot judge."""
    rule, problem = scheme.criterion, scheme.problem
    if rule is None or not len(sizes):
        return
    if scaled_rss[0] == 0 and rule.logarithmic:
        raise ValueError(
            f"a model of size {sizes[0]} fits exactly, {LEAK}. It has infinite weight by "
            + rule.label
            + advice(": find it with {top_models}, or weigh the models by {g}")
        )
    choose(problem, sizes, scaled_rss * rss_unit(problem), rule)


def _too_large(seconds: float, result: Average) -> SearchTooLarge:
    remedy = advice("give {method}, ", method="sample") if result.exact else ""
    return SearchTooLarge(
        f"{'summing' if result.exact else 'sampling'} the models to this "
        + advice("{tolerance} would take ")
        + duration(seconds)
        + ". Raise it, "
        + remedy
        + advice("lower {max_size}, or set {time_limit} for the error that the time allows. ")
        + advice("{time_limit:time_limit=math.inf} insists.", time_limit=math.inf)
        + advice("{: This error's .result holds the work so far.}"),
        result,
    )
