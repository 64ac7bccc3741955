"""`validate` and `cross_validate`."""

import time
from dataclasses import fields, replace
from typing import Any, Unpack

import numpy as np

from leapwise import _core
from leapwise._core.resample import Wanted
from leapwise._design import Options
from leapwise._problem import Problem
from leapwise._results import Model, Scale, smearing_of
from leapwise._runtime import require_memory
from leapwise._splits import DEFAULT_FOLDS, SplitPlan, expected_splits
from leapwise._studies.choice import (
    best_models,
    distinct_models,
    least_size,
    no_model,
    search_at_most,
    standard_errors,
)
from leapwise._studies.procedure_validation import ProcedureValidation
from leapwise._studies.request import Choice, StudyRequest
from leapwise._studies.result import StudyResult
from leapwise._studies.sample import at_ridge
from leapwise._studies.study import Study, open_study
from leapwise._studies.tally import Tally, inner_tallies
from leapwise._studies.training import AllRows
from leapwise._studies.validation import Validation
from leapwise._support import Floats, Ints, advice, flag, lists_options, read_only

# For the `searches` of several splits, and again for their coefficients. More would keep those of
# larger studies, and cost memory.
_KEPT_BYTES = 500 << 20
_OBJECT_BYTES = 3000  # that each search takes beside its arrays
_SHARED_FIELDS = tuple(field.name for field in fields(StudyResult))
_FEWER_ERRORS = advice("use fewer folds, or lower {max_size}")


@lists_options()
def validate(
    X: Any,
    y: Any = None,
    *,
    test: Any = None,
    train: Any = None,
    search: Any = "exact",
    criterion: str | float | None = None,
    scoring: Any = None,
    scale: Scale | None = None,
    seed: int = 0,
    groups: Any = None,
    gap: float = 0.0,
    time_limit: float | None = None,
    executor: Any = None,
    **options: Unpack[Options],
) -> Validation:
    """Search the training rows, and score the model of each size on the test rows.

    Parameters
    ----------
    X, y
        A formula and a frame, or predictors and a response.
    test, train : float, int, row positions or a mask
        Give one; the default is a random third of the rows to test. Positions or masks may be
        given for both, and must not overlap.
    search, criterion, scoring, scale, seed, groups, gap, time_limit, executor, **options
        As in `cross_validate`.

    Returns
    -------
    Validation
        Its standard errors come from the losses of the test rows.

    Examples
    --------
    >>> import leapwise as lw
    >>> homes = lw.load_example()
    >>> study = lw.validate("log(Sale_Price) ~ .", homes, test=0.25, max_size=3)
    >>> study.best_size, len(study.splits[0].test)
    (3, 732)
    """
    request = StudyRequest.of(
        search, gap, time_limit, options, criterion=criterion, scoring=scoring, scale=scale
    )
    with open_study(X, y, request.options, request.settings, seed, groups, executor) as study:
        return _validate(study, request, study.reader.single(test, train, 1 / 3), nested=False)


@lists_options()
def cross_validate(
    X: Any,
    y: Any = None,
    *,
    cv: Any = DEFAULT_FOLDS,
    nested: bool = False,
    search: Any = "exact",
    criterion: str | float | None = None,
    scoring: Any = None,
    scale: Scale | None = None,
    seed: int = 0,
    groups: Any = None,
    gap: float = 0.0,
    time_limit: float | None = None,
    executor: Any = None,
    **options: Unpack[Options],
) -> Validation:
    """Search afresh in every fold, choose the size of least test error, and refit it on all rows.

    Parameters
    ----------
    X, y
        A formula and a frame, or predictors and a response.
    cv : int, "loo", labels, splitter or iterable of (train, test)
        A number of random folds, leave-one-out, a fold label for each row, a scikit-learn
        splitter, or pairs of row positions or masks. Random folds of a yes/no response are
        stratified, unless there are `groups`.
    nested : bool
        Also choose the size, and the ridge, within each training set, for `nested_mse`.
    search : {"exact", "forward", "backward", "swap", "stepwise"}, Stepwise or BestSubset
        The first four give a model of each size. The others are procedures that pick their own
        size, and have one column of errors. `"stepwise"` is `stepwise` with its defaults.
    criterion : str or float, optional
        Each training set picks its model by this criterion, which also makes a procedure.
    scoring : str or callable, optional
        The error of a split, which ranks the sizes: `"mse"`, the default, `"rmse"` or `"mae"`. With
        a `family` the default is `"deviance"`, and a binomial one has `"auc"`, `"brier"` and
        `"error"` in place of those three. A function of `(y, prediction)` returns a number or the
        loss of each row, and lower must be better.
    scale : {"response", "link"}, optional
        With a left side such as `log(y)`, `"response"` measures every error in the units of `y`.
        Each model's predictions are smeared by the residuals of its own training rows.
    seed : int
        Fixes the random splits, on any machine and any number of threads.
    groups : labels or str, optional
        Rows with the same label stay together. A column's name may be given.
    gap : float
        Each exact search may accept an RSS of up to `1 + gap` times the least.
    time_limit : float, optional
        Seconds for the whole study, shared among its exact searches. Without one, a study that
        clearly needs over an hour raises `SearchTooLarge`; `math.inf` insists.
    executor : dask.distributed.Client or concurrent.futures.Executor, optional
        Runs the splits.
    **options
        The keywords under Other Parameters. Weights also weight the test error. `ridge` may be a
        list, and is then chosen together with the size.

    Returns
    -------
    Validation

    Examples
    --------
    >>> import leapwise as lw
    >>> homes = lw.load_example()
    >>> formula = "log(Sale_Price) ~ Gr_Liv_Area + Year_Built + Year_Sold"
    >>> lw.cross_validate(formula, homes).size_1se
    2

    The error in thousands of dollars, and not in logarithms:

    >>> study = lw.cross_validate(formula, homes, scale="response", scoring="mae")
    >>> round(study.error.min())
    30
    """
    nested = flag("nested", nested)
    request = StudyRequest.of(
        search, gap, time_limit, options, criterion=criterion, scoring=scoring, scale=scale
    )
    with open_study(X, y, request.options, request.settings, seed, groups, executor) as study:
        return _validate(study, request, study.reader.cv(cv), nested=nested)


def _validate(study: Study, request: StudyRequest, plan: SplitPlan, *, nested: bool) -> Validation:
    if request.choice is not None:
        return validate_procedure(study, request, request.choice, plan)
    job, problem, splits = study.job, study.sample.problem, len(plan)
    job.total = splits + (expected_splits(plan) if nested else 0)
    study.reserved = job.runtime.threads  # the refit gets as long as a split does
    models = (problem.max_size + 1) * job.settings.per_size
    what = f"the errors of {splits:,} splits at {models:,} sizes"
    require_memory(8.0 * 6 * splits * models, what, _FEWER_ERRORS)
    tally = Tally(splits, models, _worth_keeping(problem, splits, models))
    study.search_all(plan, tally.add, tally.wanted)
    result = _validation(study, request, plan, tally) if tally.searched.any() else None
    with job.catching():
        if result is not None and job.failure is None and nested:
            result = _with_nested(result, study, plan, tally)
        if result is not None and job.failure is None:
            best = at_ridge(problem, result.best_ridge) if job.settings.ridges else problem
            model = search_at_most(result.best_size, best, job, job.settings)
            smearing_of(model)  # now, as a pickled result has no rows
            object.__setattr__(result, "_model", model)
    return job.finish(result)


def _worth_keeping(problem: Problem, splits: int, models: int) -> Wanted:
    """The slopes and the search of every split are kept where they take little memory."""
    if splits == 1:
        return Wanted(row_errors=True, fits=True, searches=True)
    slopes = models * (6 * problem.max_size + 20)
    search = problem.triangle.r.nbytes + _core.selection_bytes(models, len(problem.terms.columns))
    room = _KEPT_BYTES / splits
    return Wanted(fits=slopes <= room, searches=search + _OBJECT_BYTES <= room)


def _validation(study: Study, request: StudyRequest, plan: SplitPlan, tally: Tally) -> Validation:
    settings, least = request.settings, least_size(study.sample.problem)
    done = tally.searched.nonzero()[0]
    means = _means(tally, done)
    models = distinct_models(np.logical_or.reduce(tally.changed[done]), least, settings.per_size)
    if not len(models := models[~np.isnan(means[0, models])]):
        raise no_model()
    sizes, ridges = np.divmod(models, settings.per_size)
    return Validation(
        **_figures(study, request, plan, tally, done, means, models),
        sizes=read_only(sizes),
        ridges=read_only(np.array(settings.ridges)[ridges]) if settings.ridges else None,
        _searches=tuple(tally.searches[i] for i in sorted(tally.searches)) or None,
        _tried=settings.ridges,
    )


def _means(tally: Tally, done: Ints) -> Floats:
    """The error, the test mse and the training mse of each model, over the splits that are done."""
    figures = tally.figures if len(done) == len(tally.searched) else tally.figures[:, done]
    return np.asarray(figures.sum(axis=1) / len(done))


def _figures(
    study: Study,
    request: StudyRequest,
    plan: SplitPlan,
    tally: Tally,
    done: Ints,
    means: Floats,
    models: Ints,
) -> dict[str, Any]:
    """The fields that a Validation has for these models, whether or not a procedure picked them."""
    errors = tally.errors[done[:, None], models]
    error, mse, train_mse = read_only(means[:, models])
    if len(done) > 1:
        se = standard_errors(errors, _separate(plan, len(done)))
    elif len(plan) == 1 and tally.se is not None:
        se = tally.se[0, models]
    else:
        se = np.full(len(models), np.nan)
    shared = study.shared_fields(plan, done, tally.unproved[done], request.search)
    return dict(
        zip(_SHARED_FIELDS, shared, strict=True),
        _subject=request.subject(study.sample.problem, study.job),
        _scoring=request.settings.scoring.without_function(),
        _errors=read_only(errors),
        error=error,
        _test=mse,
        se=read_only(se),
        _train=train_mse,
        _fits=tuple(tally.fits),
        _places=models,
    )


def validate_procedure(
    study: Study, request: StudyRequest, choice: Choice, plan: SplitPlan
) -> Validation:
    job, splits = study.job, len(plan)
    job.total = splits
    model = _final_model(study, choice, splits)  # first, so that a bad setting fails at once
    smearing_of(model)  # now, as a pickled result has no rows
    fits = splits * (12 * study.sample.problem.max_size + 20) <= _KEPT_BYTES
    tally = Tally(splits, 1, Wanted(row_errors=splits == 1, terms=True, fits=fits))
    study.search_all(plan, tally.add, tally.wanted, choice)
    if not len(done := tally.searched.nonzero()[0]):
        return job.finish(None)
    if np.isnan(means := _means(tally, done)).any():
        raise no_model()
    picked = sorted(tally.picked, key=lambda scores: scores.numbers[0])
    sizes = np.concatenate([s.sizes[s.searched, 0] for s in picked]).astype(np.int64)
    figures = _figures(study, request, plan, tally, done, means, np.zeros(1, dtype=np.int64))
    result = ProcedureValidation(
        **figures,
        sizes=read_only(np.array([model.size])),
        _tried=request.settings.ridges,
        _model=model,
        nested_mse=None if model.problem.likelihood else float(means[1, 0]),
        nested_error=float(means[0, 0]),
        nested_sizes=read_only(sizes),
        _subsets=np.concatenate([s.terms[s.searched, 0] for s in picked]),
    )
    return job.finish(result)


def _final_model(study: Study, choice: Choice, splits: int) -> Model:
    """The procedure's model of all the rows. It gets as long as a split does."""
    job, units = study.job, study.reader.units
    parts = splits / job.runtime.threads + 1
    settings = job.settings._replace(budget=job.settings.budget.share(time.time(), parts))
    rows = AllRows(study.sample, units, units.used, study.reader.seed, 0, settings, job)
    return choice.choose(rows, settings)[0]


def _separate(plan: SplitPlan, splits: int) -> float:
    """How many test sets the tested rows could fill: testing a row again tells little more."""
    if len(plan.folds) == 1:
        return splits
    tested = plan.codes() > 0
    return min(splits, float(tested.any(axis=0).sum() * len(plan) / tested.sum()))


def _with_nested(result: Validation, study: Study, plan: SplitPlan, outer: Tally) -> Validation:
    sums: Floats = np.zeros_like(outer.errors)
    unproved = outer.unproved
    for tally, owner in inner_tallies(study, plan):
        np.add.at(sums, owner, tally.errors)
        unproved[owner[tally.unproved]] = True
    if study.job.failure is not None:
        return result
    sums[np.isnan(outer.errors)] = np.nan
    settings = study.job.settings
    models = best_models(sums, least_size(study.sample.problem) * settings.per_size)
    chosen, (sizes, ridges) = (np.arange(len(models)), models), np.divmod(models, settings.per_size)
    return replace(
        result,
        unproved=read_only(np.flatnonzero(unproved)),
        nested_mse=None if result.problem.likelihood else float(outer.mse[chosen].mean()),
        nested_error=float(outer.errors[chosen].mean()),
        nested_sizes=read_only(sizes),
        nested_ridges=read_only(np.array(settings.ridges)[ridges]) if settings.ridges else None,
    )
