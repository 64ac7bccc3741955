"""`validate` and `cross_validate`."""

import math
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from leapwise import _core
from leapwise._core.resample import KeptSearch
from leapwise._design import Options
from leapwise._problem import Problem
from leapwise._runtime import require_memory
from leapwise._splits import DEFAULT_FOLDS, SplitPlan, expected_splits, inner_plans
from leapwise._studies.batch import BatchScores
from leapwise._studies.choice import (
    best_sizes,
    distinct_sizes,
    least_size,
    no_model,
    search_at_most,
)
from leapwise._studies.settings import StudySettings
from leapwise._studies.study import Study, open_study
from leapwise._studies.validation import Validation
from leapwise._support import Floats, advice, flag, read_only

# For the `searches` of several splits. More would keep those of larger studies, and cost memory.
_KEPT_BYTES = 500 << 20
_OBJECT_BYTES = 3000  # that each search takes beside its arrays
_FEWER_ERRORS = advice("use fewer folds, or lower {max_size}")


def validate(
    X: Any,
    y: Any = None,
    *,
    test: Any = None,
    train: Any = None,
    search: str = "exact",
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
    search, seed, groups, gap, time_limit, executor, **options
        As in `cross_validate`.

    Returns
    -------
    Validation
        Its standard errors come from the losses of the test rows.
    """
    settings = StudySettings.of(search, gap, time_limit)
    with open_study(X, y, options, settings, seed, groups, executor) as study:
        return _validate(study, study.reader.single(test, train, 1 / 3), nested=False)


def cross_validate(
    X: Any,
    y: Any = None,
    *,
    cv: Any = DEFAULT_FOLDS,
    nested: bool = False,
    search: str = "exact",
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
        splitter, or pairs of row positions or masks.
    nested : bool
        Also choose the size within each training set, for `nested_mse`.
    search : {"exact", "forward", "backward"}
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
        The keywords that every search takes. Weights also weight the test error.

    Returns
    -------
    Validation
    """
    nested = flag("nested", nested)
    settings = StudySettings.of(search, gap, time_limit)
    with open_study(X, y, options, settings, seed, groups, executor) as study:
        return _validate(study, study.reader.cv(cv), nested=nested)


class _Tally:
    """What is kept of the splits as their batches end."""

    def __init__(self, splits: int, width: int) -> None:
        self.errors, self.train_mse = np.empty((2, splits, width))
        self.se = np.full(width, np.nan)
        self.changed = np.zeros(width, dtype=bool)
        self.searched, self.unproved = np.zeros((2, splits), dtype=bool)
        self.searches: dict[int, tuple[Problem, KeptSearch]] = {}

    def add(self, scores: BatchScores) -> None:
        numbers = scores.numbers
        self.errors[numbers], self.train_mse[numbers] = scores.mse, scores.train_mse
        self.searched[numbers], self.unproved[numbers] = scores.searched, scores.unproved
        self.se = scores.se[0]
        self.changed |= scores.changed.any(axis=0)
        self.searches.update(zip(numbers[scores.searched].tolist(), scores.searches, strict=False))


def _validate(study: Study, plan: SplitPlan, *, nested: bool) -> Validation:
    job, problem, splits = study.job, study.sample.problem, len(plan)
    job.total = splits + (expected_splits(plan) if nested else 0)
    study.reserved = job.runtime.threads  # the refit gets as long as a split does
    width = problem.max_size + 1
    each = problem.triangle.r.nbytes + _core.selection_bytes(width, len(problem.terms.columns))
    keep = splits == 1 or splits * (each + _OBJECT_BYTES) <= _KEPT_BYTES
    what = f"the errors of {splits:,} splits at {width:,} sizes"
    require_memory(8.0 * 5 * splits * width, what, _FEWER_ERRORS)
    tally = _Tally(splits, width)
    study.search_all(plan, tally.add, row_errors=splits == 1, keep_searches=keep)
    result = _validation(study, plan, tally) if tally.searched.any() else None
    with job.catching():
        if result is not None and job.failure is None and nested:
            result = _with_nested(result, study, plan, tally)
        if result is not None and job.failure is None:
            model = search_at_most(result.best_size, problem, job, job.settings)
            result = replace(result, _model=model)
    return job.finish(result)


def _validation(study: Study, plan: SplitPlan, tally: _Tally) -> Validation:
    done = np.flatnonzero(tally.searched)
    errors, least = tally.errors[done], least_size(study.sample.problem)
    mse, sizes = errors.mean(axis=0), distinct_sizes(tally.changed, least)
    if not len(sizes := sizes[~np.isnan(mse[sizes])]):
        raise no_model()
    se = tally.se if len(plan) == 1 else np.full(len(mse), np.nan)
    if len(done) > 1:
        # Dividing first keeps the squares of huge errors finite.
        unit = np.where(mse > 0, mse, 1)
        se = unit * (errors / unit).std(axis=0, ddof=1) / math.sqrt(_separate(plan, len(done)))
    return Validation(
        *study.shared_fields(plan, done, tally.unproved[done]),
        read_only(sizes),
        read_only(se[sizes]),
        read_only(tally.train_mse[done].mean(axis=0)[sizes]),
        read_only(errors[:, sizes]),
        tuple(tally.searches[i] for i in done.tolist()) if tally.searches else None,
    )


def _separate(plan: SplitPlan, splits: int) -> float:
    """How many test sets the tested rows could fill: testing a row again tells little more."""
    if len(plan.folds) == 1:
        return splits
    tested = plan.codes() > 0
    return min(splits, float(tested.any(axis=0).sum() * len(plan) / tested.sum()))


def _with_nested(result: Validation, study: Study, plan: SplitPlan, outer: _Tally) -> Validation:
    sums: Floats = np.zeros_like(outer.errors)
    unproved = outer.unproved
    for part, owners in inner_plans(plan, study.reader.seed):
        tally = _Tally(len(part), sums.shape[1])
        study.search_all(part, tally.add)
        if study.job.failure is not None:
            return result
        owner = np.repeat(owners, part.folds)
        np.add.at(sums, owner, tally.errors)
        unproved[owner[tally.unproved]] = True
    sums[np.isnan(outer.errors)] = np.nan
    sizes = best_sizes(sums, least_size(study.sample.problem))
    return replace(
        result,
        unproved=read_only(np.flatnonzero(unproved)),
        nested_mse=float(outer.errors[np.arange(len(sizes)), sizes].mean()),
        nested_sizes=read_only(sizes),
    )
