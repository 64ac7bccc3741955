"""`compare`: the test errors of several methods on the same splits."""

import math
import time
from collections.abc import Collection, Iterable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any, NamedTuple, Unpack

import numpy as np

from leapwise._compare.comparison import Comparison
from leapwise._compare.method import Fitted, Method
from leapwise._compare.methods import BestSubset, Ols, Regressor, Stepwise
from leapwise._compare.shared_setting import SharedSetting
from leapwise._compare.shrinkage import PCR, PLS, Lasso, Ridge, Shrinkage
from leapwise._design import Options, Smearing, refuse_family
from leapwise._results import Scale, back_transform_for
from leapwise._runtime import Job
from leapwise._splits import SplitPlan
from leapwise._studies import (
    SEARCHES,
    Batch,
    Sample,
    Study,
    StudyRequest,
    StudySettings,
    TrainingSet,
    open_study,
    row_se,
)
from leapwise._support import FAMILY_KEYWORDS, Floats, Ints, lists_options, one_of, optional_module

_NAMED: dict[str, Method] = {
    "ols": Ols(),
    "best_subset": BestSubset(),
    "stepwise": Stepwise(),
    "ridge": Ridge(),
    "lasso": Lasso(),
    "pcr": PCR(),
    "pls": PLS(),
}
_BLAS = SharedSetting()
# The seconds that a split gets while any remain. More gives better searches in fewer splits.
_LEAST_SHARE = 0.2


@lists_options(*FAMILY_KEYWORDS)
def compare(
    X: Any,
    y: Any = None,
    *,
    methods: Iterable[Any] | Mapping[str, Any] | None = None,
    repeats: int = 100,
    test: Any = None,
    cv: Any = None,
    search: str = "exact",
    scale: Scale | None = None,
    seed: int = 0,
    groups: Any = None,
    gap: float = 0.0,
    time_limit: float | None = None,
    executor: Any = None,
    **options: Unpack[Options],
) -> Comparison:
    """Fit and tune several methods on each training set, and score them on the same test rows.

    Parameters
    ----------
    X, y
        A formula and a frame, or predictors and a response.
    methods : list or dict, optional
        Of the names `"ols"`, `"best_subset"`, `"stepwise"`, `"ridge"`, `"lasso"`, `"pcr"` and
        `"pls"`; of `BestSubset`, `Stepwise`, `Ridge`, `Lasso`, `PCR` and `PLS`; and of
        scikit-learn regressors. The default is all the names, less `"ols"` and `"stepwise"` where
        there are too few rows for them. The last four need scikit-learn.
    repeats : int
        How many random test sets.
    test : float, int, row positions or a mask
        By default a random tenth of the rows. Positions or a mask give one split, and a 2-D array
        one for each of its rows.
    cv : optional
        Instead of `test`, the splits of one cross-validation, in any form that it takes.
    scale : {"response", "link"}, optional
        With a left side such as `log(y)`, `"response"` measures the errors in the units of `y`.
        Each method is smeared by its own residuals on the training rows.
    time_limit : float, optional
        Seconds for the whole study. No split after the first starts once they are spent.
    search, seed, groups, gap, executor, **options
        As in `cross_validate`. Rules and sizes bind best subset and stepwise alone, and `ridge`,
        a number or a list to tune over, binds only best subset.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> import leapwise as lw
    >>> homes = lw.load_example()
    >>> formula = "Sale_Price ~ Gr_Liv_Area + Year_Built + Year_Sold"
    >>> lw.compare(formula, homes, methods=["ols", lw.BestSubset(size=1)], repeats=3).best
    'ols'
    """
    refuse_family(options, "compare")
    chosen = _read_methods(_NAMED if methods is None else methods)
    if test is not None and cv is not None:
        raise ValueError("give only one of test and cv")
    search = one_of("search", search, SEARCHES)
    settings, _, options = StudyRequest.of(search, gap, time_limit, options, scale=scale)
    with open_study(X, y, options, settings, seed, groups, executor) as study:
        job, reader = study.job, study.reader
        if cv is None:
            plan = reader.holdout(0.1 if test is None else test, None, repeats)
        else:
            plan = reader.cv(cv)
        columns = len(study.sample.problem.terms.columns)
        if methods is None and len(plan.split(0).train) <= columns + 1:
            del chosen["ols"], chosen["stepwise"]
        job.total, job.under_way = len(plan), 1
        work = _Contest(study.sample, chosen, settings, reader.seed, len(plan) == 1)
        scored: list[_Scored] = []
        with _blas_limit(chosen.values(), job.runtime.threads):
            study.run(plan, work, scored.extend, 1, may_end_early=True)
        return job.finish(_comparison(study, plan, list(chosen), scored) if scored else None)


def _blas_limit(methods: Collection[Method], threads: int) -> AbstractContextManager[Any]:
    """On triangles, BLAS threads cost more than they save and change the last digits."""
    regressors = any(isinstance(method, Regressor) for method in methods)
    if not regressors and not any(isinstance(method, Shrinkage) for method in methods):
        return nullcontext()
    optional_module("sklearn.linear_model", "sklearn")  # this loads the libraries to be limited
    limits = optional_module("threadpoolctl", "sklearn").threadpool_limits
    return _BLAS.held(lambda: limits(threads if regressors else 1, user_api="blas"))


def _read_methods(methods: Any) -> dict[str, Method]:
    if isinstance(methods, str) or not isinstance(methods, Iterable):
        methods = [methods]
    if isinstance(methods, Mapping):
        named = [(str(name), method) for name, method in methods.items()]
    else:
        named = [(_name_of(method), method) for method in methods]
    if not named or len(dict(named)) < len(named):
        raise ValueError("methods must name each method once; a dict gives them names of your own")
    return {name: _method_of(method) for name, method in named}


def _name_of(method: Any) -> str:
    if isinstance(method, Method):
        defaults = vars(type(method)())
        given = (f"{k}={v!r}" for k, v in vars(method).items() if v != defaults[k])
        return f"{type(method).__name__}({', '.join(given)})"
    return " ".join(str(method).split())


def _method_of(method: Any) -> Method:
    if isinstance(method, str):
        return _NAMED[one_of("each of methods", method, _NAMED)]
    if isinstance(method, Method):
        return method
    if isinstance(method, type) or not (hasattr(method, "fit") and hasattr(method, "predict")):
        raise TypeError(
            "methods must hold names, settings such as lw.BestSubset(size=5) or instances of "
            f"scikit-learn regressors, not {method!r}"
        )
    return Regressor(method)


class _Scored(NamedTuple):
    number: int
    errors: Floats
    test_to_train: float
    proved: bool
    models: list[Any]  # of the first split only
    row_se: Floats | None  # where there is one split: of each method's difference from the best


@dataclass(frozen=True, eq=False)
class _Contest:
    sample: Sample
    methods: dict[str, Method]
    settings: StudySettings
    seed: int
    single: bool

    def __call__(self, batch: Batch, job: Job) -> list[_Scored]:
        scored = []
        for one in batch.singles():
            if not self.settings.seconds_left and one.offset + one.first:
                break
            scored.append(self._score(one, job))
        return scored

    def _score(self, one: Batch, job: Job) -> _Scored:
        units, number = one.plan.units, one.offset + one.first
        train, test = one.plan.split(one.first)
        share = self.settings.budget.share(time.time(), one.later + 1, _LEAST_SHARE)
        settings = self.settings._replace(budget=share)
        sample = self.sample.learnt_from(units.as_given(train), job)
        training = TrainingSet(sample, units, train, self.seed, number, settings, job)
        fits, losses = [], np.empty((len(self.methods), len(test)))
        for i, (name, method) in enumerate(self.methods.items()):
            try:
                fits.append(method(training))
                losses[i] = _misses(fits[i], training, test) ** 2
                if not np.isfinite(losses[i]).all():
                    raise ValueError(f"the method {name!r} made predictions that are not finite")
            except (TypeError, ValueError) as error:
                error.add_note(f"This was in the method {name!r}, on split {number}.")
                raise
            if job.poll(0, 0):
                raise job.failure or KeyboardInterrupt
        weight = sample.weight(test)
        errors, frequencies = np.average(losses, 1, weight), sample.rows.frequencies
        copies = np.ones(len(test)) if frequencies is None else frequencies[test]
        return _Scored(
            number,
            errors,
            len(test) / len(train),
            all(fit.proved for fit in fits),
            [fit.model for fit in fits] if number == 0 else [],
            row_se(losses - losses[errors.argmin()], weight, copies) if self.single else None,
        )


def _misses(fitted: Fitted, training: TrainingSet, test: Ints) -> Floats:
    """Those of the test rows, on the scale that was asked for."""
    sample, train = training.sample, training.rows
    y, fit = sample.rows.y[test], fitted.predict(test)
    if (back := back_transform_for(sample.problem.coding, training.settings.scoring.scale)) is None:
        return np.asarray(y - fit)
    residuals = sample.rows.y[train] - fitted.predict(train)
    smearing = Smearing.of(back, residuals[None], sample.weight(train))
    offset = 0 if sample.offset is None else sample.offset[test]
    return np.asarray(back.inverse(y + offset) - smearing.mean(back, (fit + offset)[None])[0])


def _comparison(
    study: Study, plan: SplitPlan, names: list[str], scored: list[_Scored]
) -> Comparison:
    scored.sort(key=lambda split: split.number)
    errors, se = np.array([split.errors for split in scored]), scored[0].row_se
    if len(scored) > 1:
        # Nadeau and Bengio (2003): splits share rows, so more of them cannot bring this to zero.
        overlap = np.mean([split.test_to_train for split in scored])
        differences = errors - errors[:, [errors.mean(axis=0).argmin()]]
        se = differences.std(axis=0, ddof=1) * math.sqrt(1 / len(scored) + overlap)
    done, proved = np.array([s.number for s in scored]), np.array([s.proved for s in scored])
    se = np.full(len(names), np.nan) if se is None else se
    shared = study.shared_fields(plan, done, ~proved)
    scale = study.job.settings.scoring.scale
    return Comparison(*shared, tuple(names), errors, se, tuple(scored[0].models), scale)
