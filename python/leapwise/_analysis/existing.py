"""The analysis of a result that already exists, whose model is not searched for again."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from leapwise._analysis.analysis import Analysis, is_auto
from leapwise._analysis.restating import WEIGHTING, Stated, whole_problem
from leapwise._analysis.settings import BY_VALIDATION, RUNNING, AnalysisSettings
from leapwise._average import Average
from leapwise._core.stepwise import Test
from leapwise._design import Lookup
from leapwise._problem import Criterion
from leapwise._results import Model, Subsets
from leapwise._search import Steps
from leapwise._splits import take_groups
from leapwise._studies import (
    ProcedureValidation,
    SplitInference,
    Stability,
    StabilitySelection,
    StudyResult,
    Validation,
)

RESULTS = (Model, Subsets, Steps, StudyResult, Average)
_KEYWORDS = (*WEIGHTING, "data", *RUNNING)
_SEARCHES = {"exact": "exact", "forward": "forward", "forward with swaps": "swap"}


class ExistingAnalysis(Analysis):
    """The result fills its own field, and `settings` come to say how its model was chosen."""

    def __init__(self, result: Any, data: Any, settings: AnalysisSettings) -> None:
        if extra := [key for key in settings.options if key not in _KEYWORDS]:
            raise TypeError(
                f"{extra[0]} cannot be given beside a result, which is not searched for again"
            )
        running = dict(settings.options)
        data = running.pop("data", None) if data is None else data
        if data is None:
            raise TypeError("a result holds no rows: pass them, as in report(result, data, path)")
        data, y = data if isinstance(data, tuple) and len(data) == 2 else (data, None)
        super().__init__(None, None, replace(settings, groups=None, options={}))
        self.rows = {"data": data, "y": y, **{key: running.pop(key, None) for key in WEIGHTING}}
        self.result, self.groups = result, _labels(settings.groups, data)
        chosen = self._take(result, settings)
        # This refuses other rows than those of the fit, before any long work is done on them.
        (self.model or result.model(int(result.sizes[0]))).summary(**self.rows)
        if isinstance(result, Validation):  # whose splits are positions among the rows
            terms = range(len(result.problem.terms.names))
            result.splits.plan.units.order.require(data, result.problem.coding, terms)
        stated = None
        asked = settings.average, settings.expected_false, settings.bootstrap, settings.repeats
        if self.model is None or any(each is not None for each in asked):
            stated = whole_problem(result.problem, self.rows)
        elif chosen is not None and settings.cv is not None:
            with suppress(ValueError):  # the terms are then held fixed, and the page says so
                stated = whole_problem(result.problem, self.rows)
        self.is_repeatable = chosen is not None and stated is not None
        if (settings.bootstrap or settings.repeats) and not self.is_repeatable:
            raise ValueError(
                "bootstrap and repeats make the choice of the model again, and a "
                f"{type(result).__name__} does not record it: pass the search that found it"
            )
        chosen = chosen or {}
        self.X, self.y, options = stated or Stated(None, None, {})
        self.options = options | chosen.pop("options", {}) | running
        self.settings = replace(settings, options=self.options, **chosen)

    def _stages(self) -> dict[str, Callable[[float | None], Any]]:
        stages = super()._stages()
        wanted = {"validation"} if self.model is None else set()
        wanted |= {"average", "assessment", "stability", "selection"}
        return {k: stage for k, stage in stages.items() if k in wanted and getattr(self, k) is None}

    def _take(self, result: Any, settings: AnalysisSettings) -> dict[str, Any] | None:
        """Set the model. Return the settings that would choose it again, if those are known."""
        if isinstance(result, Subsets) and result.method != "average":
            return self._take_search(result, settings)
        if isinstance(result, Validation) and not isinstance(result, ProcedureValidation):
            return self._take_validation(result, settings)
        if settings.criterion is not None or settings.size is not None:
            raise ValueError(
                f"a {type(result).__name__} has one model, so criterion and size have no choice"
            )
        if isinstance(result, Steps):
            self.search, self.model = result, result.model
            return _stepwise(result)
        if isinstance(result, Model):
            self.model = result
        elif isinstance(result, Subsets):
            self.model = result.best()
        elif isinstance(result, Stability):
            self.stability, self.model = result, _usual_model(result)
        elif isinstance(result, SplitInference):
            terms = Lookup(result.problem.terms.names).find("terms", result.terms)
            self.model = Model(result.problem, terms, selected=True)
        elif isinstance(result, Average):
            self.average, self.model = result, result.model
        elif isinstance(result, StabilitySelection):
            self.selection, self.model = result, result.model
        elif isinstance(result, Validation):
            if settings.cv is not None and not is_auto(settings.cv):
                raise ValueError("the validation of a procedure has its splits, so leave out cv")
            self.validation, self.model = result, result.model
        else:
            raise TypeError(
                f"a {type(result).__name__} has no one model to report on: pass a search or a "
                "model of all the rows"
            )
        return None

    def _take_search(self, found: Subsets, settings: AnalysisSettings) -> dict[str, Any]:
        self.search, ranked = found, found.ranked_by
        search, criterion = _SEARCHES.get(found.method, found.method), settings.criterion
        if settings.size is not None:
            self.model = found.model(settings.size)
        elif criterion not in BY_VALIDATION:
            self.model = found.best(criterion)
        if ranked is not None and criterion is None:
            criterion = as_argument(ranked)
        chosen = {"search": search if ranked is None else "top", "criterion": criterion}
        return chosen | {"options": {"gap": found.gap}}

    def _take_validation(
        self, study: Validation, settings: AnalysisSettings
    ) -> dict[str, Any] | None:
        if settings.criterion not in (None, *BY_VALIDATION):
            raise ValueError(
                "the criterion of a Validation must be 'cv' or 'cv_1se', not "
                f"{settings.criterion!r}"
            )
        size = study.size_1se if settings.criterion == "cv_1se" else settings.size
        self.validation = study
        if size is None or size == study.best_size:
            self.model = study.model
        else:
            self.model = study.refit(size, time_limit=settings.time_limit)
        if settings.cv is None or (study.scoring == "loss" and settings.scoring is None):
            return None  # the choice is not to be repeated, or its function was not kept
        if self.groups is None and (units := study.splits.plan.units).grouped:
            self.groups = np.zeros(units.n_given, dtype=np.int64)
            self.groups[units.as_given(np.arange(units.n))] = units.of_row
        ridges = {} if study.ridges is None else {"ridge": np.unique(study.ridges).tolist()}
        return {
            "search": study.search,
            "criterion": settings.criterion or ("cv" if size is None else None),
            "scoring": settings.scoring or study.scoring,
            "scale": study.scale if study.problem.coding.back_transform else None,
            "options": {"gap": study.gap, **ridges},
        }


def _labels(groups: Any, data: Any) -> Any:
    """A column that gives the groups is no candidate of the result, so it need not be taken out."""
    if not isinstance(groups, str):
        return groups
    return take_groups(data, None, {}, groups)[-1]


def as_argument(criterion: Criterion) -> str | float:
    """What `criterion=` is given to mean this one."""
    return criterion.name if criterion.penalty is None else criterion.penalty


def _stepwise(steps: Steps) -> dict[str, Any]:
    direction, test, enter, remove = steps.rule
    options: dict[str, Any] = {"direction": direction, "start": list(steps.start.terms) or "empty"}
    if test is Test.criterion:
        return {
            "search": "stepwise",
            "criterion": as_argument(steps.criterion),
            "options": options,
        }
    name = "f" if test is Test.f else "p"
    options |= {f"{name}_enter": enter} if direction != "backward" else {}
    options |= {f"{name}_remove": remove} if direction != "forward" else {}
    return {"search": "stepwise", "options": options}


def _usual_model(study: Stability) -> Model:
    """The terms in over half of the models, or the commonest model if those break a rule."""
    terms = study.problem.terms
    held = np.flatnonzero(study.inclusion > 0.5).tolist()
    if terms.broken_rule(held) is not None:
        held = Lookup(terms.names).find("terms", study.models["terms"].iloc[0])
    return Model(study.problem, held, selected=True)
