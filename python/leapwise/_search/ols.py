"""The model of all the terms."""

from dataclasses import replace
from typing import Any, Unpack

from leapwise._design import Options, family_of, make_design
from leapwise._problem import Problem, pose, prepare, refuse_moments, start_job
from leapwise._results import Model, broken_rule, solve_glm
from leapwise._search.first_tries import refuse_first_tries
from leapwise._support import FAMILY_KEYWORDS, advice, lists_options

_LIMITS = ("min_size", "max_size", "max_terms", "at_most_one")  # which only a search can keep


@lists_options(*FAMILY_KEYWORDS, *_LIMITS)
def ols(X: Any, y: Any = None, **options: Unpack[Options]) -> Model:
    """Fit every term by least squares, or with a `ridge` by ridge regression.

    Parameters
    ----------
    X, y
        A formula and a frame, predictors and a response, or `Moments` alone.
    **options
        The keywords under Other Parameters.

    Returns
    -------
    Model
        A column that depends on earlier ones gets the coefficient NaN. With a ridge, that is only
        a constant column, or one that depends on its own term or on forced terms as one of them.

    Examples
    --------
    >>> import leapwise as lw
    >>> model = lw.ols("log(Sale_Price) ~ Gr_Liv_Area + Central_Air", lw.load_example())
    >>> list(model.coef.index)
    ['Intercept', 'Gr_Liv_Area', 'Central_AirY']
    """
    refuse_first_tries("ols", X, options)
    if "family" in options and (family := family_of(options)):
        raise ValueError(advice("ols is least squares: for {family}, use glm", family=family))
    with start_job("rows", options) as job:
        problem = prepare(X, y, options, job)
        model = Model(problem, _all_terms("ols", problem), selected=False)
        return job.finish(_within_size("ols", model))


@lists_options("ridge", "sigma2", "absorb", *_LIMITS)
def glm(X: Any, y: Any = None, **options: Unpack[Options]) -> Model:
    """Fit every term by logistic or Poisson regression.

    Parameters
    ----------
    X, y
        A formula and a frame, or predictors and a response. A formula may hold an `offset(...)`.
    **options
        The keywords under Other Parameters. `family` must be given, and `"gaussian"` is `ols`.

    Returns
    -------
    Model
        Its `separated` names any terms that have no finite estimate. It keeps no copy of an
        array X, so `drop1`, `drop` and `keep` refuse to work once that has changed.

    Examples
    --------
    >>> import leapwise as lw
    >>> model = lw.glm("Central_Air ~ Year_Built", lw.load_example(), family="binomial")
    >>> model.predict({"Year_Built": [1900, 2000]}).round(1).tolist()
    [0.5, 1.0]
    """
    refuse_first_tries("glm", X, options)
    if options.get("family") is None:
        raise TypeError("glm needs family='binomial' or family='poisson'")
    if family_of(options) is None:
        return ols(X, y, **options)
    with start_job("rows", options) as job:
        refuse_moments(X, options)
        design = make_design(X, y, options)
        # A copy of X would take about as long as the fit, so the fit is made now and without one.
        problem = pose(replace(design, borrowed=False), options, job)
        everything = _all_terms("glm", problem)
        solution = solve_glm(problem, everything, job.runtime)
        problem = replace(
            problem, likelihood=replace(solution.likelihood, borrowed=design.borrowed)
        )
        model = Model(problem, everything, False, restored=replace(solution, problem=problem))
        return job.finish(_within_size("glm", model))


def _all_terms(name: str, problem: Problem) -> range:
    everything = range(len(problem.terms.names))
    may_forbid = problem.terms.exclusive or problem.terms.max_terms is not None
    if may_forbid and (rule := broken_rule(problem.terms, set(everything))):
        raise ValueError(f"{name} fits all the terms, but {rule}: exclude some, or use a search")
    return everything


def _within_size(name: str, model: Model) -> Model:
    if model.problem.max_size_given and model.size > model.problem.max_size:
        raise ValueError(
            f"{name} fits all the terms, which make size {model.size}: for a model within "
            + advice("{max_size}, use {best_subsets}", max_size=model.problem.max_size)
        )
    return model
