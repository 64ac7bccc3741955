"""`stability`: how much the choice of size and terms changes from one resample to the next."""

import math
from typing import Any, NamedTuple, Unpack

import numpy as np

from leapwise._core.resample import SplitScores, Wanted
from leapwise._design import Options
from leapwise._problem import Problem
from leapwise._results import Scale
from leapwise._runtime import require_memory
from leapwise._splits import DEFAULT_FOLDS, RandomPlan, SplitPlan, SplitReader
from leapwise._studies.choice import best_models, distinct_models, least_size
from leapwise._studies.fits import SparseSlopes
from leapwise._studies.request import StudyRequest
from leapwise._studies.stability_result import Stability
from leapwise._studies.study import Study, open_study
from leapwise._studies.term_sets import Packed
from leapwise._support import Bools, Floats, Ints, advice, flag, lists_options, read_only

_FEWER_RESULTS = advice("lower {repeats} or {max_size}")


@lists_options()
def stability(
    X: Any,
    y: Any = None,
    *,
    repeats: int = 50,
    cv: Any = None,
    test: Any = None,
    train: Any = None,
    bootstrap: bool = False,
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
) -> Stability:
    """Repeat the choice of a model on fresh splits, and count the sizes, terms and subsets chosen.

    Parameters
    ----------
    X, y
        A formula and a frame, or predictors and a response.
    repeats : int
        How many random repeats. Splits that are given bring their own number.
    cv : int, 2-D labels, splitter or iterable of (train, test)
        Each repeat is a cross-validation, by default of 10 random folds. A 2-D array has a row of
        fold labels for each repeat.
    test : float, int, or 2-D positions or masks
        Each repeat is one split with this test set instead.
    train : float, int, or 2-D positions or masks
        Each repeat trains on one row of these instead, and tests the rows left out. Positions may
        repeat, as those of a bootstrap sample do.
    bootstrap : bool
        Each repeat trains on a bootstrap sample instead, and tests the rows left out.
    criterion : str or float, optional
        Each training set picks its model by this criterion. Without one, or a `search` that picks
        its own size, each repeat takes the size of least test error.
    time_limit : float, optional
        Seconds for the whole study. No repeat after the first starts once they are spent.
    search, scoring, scale, seed, groups, gap, executor, **options
        As in `cross_validate`.

    Returns
    -------
    Stability

    Examples
    --------
    >>> import leapwise as lw
    >>> homes = lw.load_example()
    >>> formula = "Sale_Price ~ Gr_Liv_Area + Year_Built + Year_Sold"
    >>> study = lw.stability(formula, homes, bootstrap=True, repeats=10, criterion="bic")
    >>> study.inclusion.idxmin()
    'Year_Sold'
    """
    bootstrap = flag("bootstrap", bootstrap)
    if sum(given is not None for given in (cv, test, train)) + bootstrap > 1:
        raise ValueError("give only one of cv, test, train and bootstrap")
    request = StudyRequest.of(
        search, gap, time_limit, options, criterion=criterion, scoring=scoring, scale=scale
    )
    with open_study(X, y, request.options, request.settings, seed, groups, executor) as study:
        plan = _plan(study.reader, repeats, cv, test, train, bootstrap)
        study.job.total, problem, choice = len(plan), study.sample.problem, request.choice
        each = request.settings.per_size
        if time_limit in (None, math.inf):  # otherwise the repeats are only an upper limit
            by_repeat = 3 * 8.0 * (1 if choice else (problem.max_size + 1) * each)
            by_split = 2 * (len(problem.terms.names) / 8 + 17)  # a bit for each term, and figures
            size = len(plan.folds) * by_repeat + len(plan) * by_split
            require_memory(size, "the results of these repeats", _FEWER_RESULTS)
        # Without a procedure, the slopes of every size would have to be kept until one is chosen.
        wanted = Wanted(terms=True, fits=choice is not None)
        least, parts = 0 if choice else least_size(problem), list[_Repeats]()
        study.search_all(
            plan,
            lambda scores: parts.extend(_reduced(scores, plan, least * each, wanted, problem)),
            wanted,
            choice,
            by_repeat=True,
        )
        return study.job.finish(_stability(study, request, plan, parts, least) if parts else None)


def _plan(
    reader: SplitReader, repeats: int, cv: Any, test: Any, train: Any, bootstrap: bool
) -> SplitPlan:
    if bootstrap:
        return reader.bootstrap(repeats)
    if test is not None or train is not None:
        given, plan = "test" if train is None else "train", reader.resamples(test, train, repeats)
    else:
        given, plan = "cv", reader.cv(DEFAULT_FOLDS if cv is None else cv, repeats)
    if len(plan.folds) == 1 and not isinstance(plan, RandomPlan) and repeats != 1:
        raise ValueError(
            f"{given} gives the same splits every time, which shows nothing about stability: "
            "pass a number, or a 2-D array with a row for each repeat"
        )
    return plan


class _Repeats(NamedTuple):
    """The little that is kept of a batch."""

    numbers: Ints  # of the splits, as are the next three
    subsets: Packed
    sizes: Ints
    unproved: Bools
    models: Ints  # by repeat: the place of its choice among a split's models
    errors: Floats
    changed: Bools  # one row, by model
    # By split. All are empty where the coefficients are not kept.
    intercepts: Floats
    slope_counts: Ints
    slope_columns: Ints
    slopes: Floats


def _reduced(
    parts: list[tuple[Problem, SplitScores]],
    plan: SplitPlan,
    least: int,
    wanted: Wanted,
    whole: Problem,
) -> list[_Repeats]:
    def joined(name: str) -> Any:
        arrays = [getattr(scores, name) for _, scores in parts]
        return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)

    numbers = joined("numbers")
    partitions = slice(plan.partition_of(numbers[0]), plan.partition_of(numbers[-1]) + 1)
    starts, folds = plan.starts[partitions] - numbers[0], plan.folds[partitions]
    complete = np.logical_and.reduceat(joined("searched"), starts)
    if not complete.any():
        return []
    errors = (np.add.reduceat(joined("loss"), starts) / folds[:, None])[complete]
    models, splits = best_models(errors, least), np.flatnonzero(np.repeat(complete, folds))
    chosen = np.repeat(models, folds[complete])
    kept = [(np.zeros(0), np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0))]
    for problem, scores in parts if wanted.fits else ():
        # A transform that learns may give one training set other columns than the rest.
        if scores.fits is not None and problem.terms.columns == whole.terms.columns:
            own = splits + (numbers[0] - scores.numbers[0])
            inside = (own >= 0) & (own < len(scores.numbers))
            at = own[inside], chosen[inside]
            kept.append((scores.fits.intercepts[at], *SparseSlopes.of(scores.fits, *at)))
    return [
        _Repeats(
            numbers[splits],
            joined("terms")[splits, chosen],
            joined("sizes")[splits, chosen].astype(np.int64),
            joined("unproved")[splits],
            models,
            errors,
            np.logical_or.reduce(joined("changed")[splits], keepdims=True),
            *map(np.concatenate, zip(*kept, strict=True)),
        )
    ]


def _stability(
    study: Study, request: StudyRequest, plan: SplitPlan, parts: list[_Repeats], least: int
) -> Stability:
    parts.sort(key=lambda part: part.numbers[0])
    whole = _Repeats._make(map(np.concatenate, zip(*parts, strict=True)))
    settings = request.settings
    if request.choice is None:
        tried = distinct_models(np.logical_or.reduce(whole.changed), least, settings.per_size)
        tried = tried[~np.isnan(whole.errors[:, tried]).all(axis=0)]
        (sizes, ridges), errors = np.divmod(whole.models, settings.per_size), whole.errors[:, tried]
    else:
        tried, sizes, errors = None, whole.sizes, whole.errors
    tuned = settings.ridges if request.choice is None else ()
    slopes = SparseSlopes(whole.slope_counts, whole.slope_columns, whole.slopes)
    return Stability(
        *study.shared_fields(plan, whole.numbers, whole.unproved, request.search),
        request.subject(study.sample.problem, study.job),
        read_only(sizes),
        read_only(np.array(tuned)[ridges]) if tuned else None,
        settings.ridges,
        tried,
        settings.scoring.shown(errors),
        whole.subsets,
        (whole.intercepts, slopes) if len(whole.intercepts) == len(whole.numbers) else None,
    )
