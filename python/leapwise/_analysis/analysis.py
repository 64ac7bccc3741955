"""A search, its validation and the choice of a model, one after another."""

import math
import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial
from typing import Any

import numpy as np

from leapwise._analysis.assessment import Assessment
from leapwise._analysis.restating import Stated, fixed_terms
from leapwise._analysis.settings import (
    BY_VALIDATION,
    FOLDS,
    REPEATS,
    RUNNING,
    SEARCHES,
    SHARE_OF_REPEATS,
    AnalysisSettings,
)
from leapwise._average import Average, average
from leapwise._design import Design, Options, make_design
from leapwise._problem import default_criterion, full_fit, residual_df
from leapwise._results import Model, Subsets
from leapwise._runtime import budget_of
from leapwise._search import Steps, best_subsets_for, glm, ols
from leapwise._splits import SplitReader, take_groups
from leapwise._studies import (
    ProcedureValidation,
    Stability,
    StabilitySelection,
    StepwiseChoice,
    SubsetChoice,
    Validation,
    best_of_at_most,
    cross_validate,
    stability,
    stability_selection,
    validate_nested,
)
from leapwise._support import SearchTooLarge
from leapwise._tables import take


def is_auto(cv: Any) -> bool:
    return isinstance(cv, str) and cv == "auto"


class Analysis:
    """`run` fills in the results in turn, so that an error or Ctrl-C leaves those so far."""

    def __init__(self, X: Any, y: Any, settings: AnalysisSettings) -> None:
        self.settings, self.options = settings, dict(settings.options)
        data = self.options.pop("data", None)
        self.X, self.y, self.groups = X, y if data is None else data, settings.groups
        # The arguments by which a model's methods take the rows of the fit.
        self.rows = Stated(self.X, self.y, self.options).rows
        if isinstance(self.groups, str):
            self.X, self.y, self.options, self.groups = take_groups(
                X, self.y, self.options, self.groups
            )
        self.search: Subsets | Steps | None = None
        self.validation: Validation | None = None
        self.stability: Stability | None = None
        self.selection: StabilitySelection | None = None
        self.average: Average | None = None
        self.model: Model | None = None
        self.assessment: Assessment | None = None
        self.result: Any = None  # that the analysis began from, if it did not begin with a search
        self.is_repeatable = settings.search != "ols"  # the settings say how the model is chosen

    def design(self, **changes: Any) -> Design:
        """The candidate columns in the rows used, with these changes to the keywords."""
        return make_design(self.X, self.y, self._data_options() | changes)

    def run(self) -> Model:
        """Do the work, and return the final model."""
        settings = self.settings
        if self.model is None and settings.criterion in BY_VALIDATION and settings.cv is None:
            raise ValueError(f"criterion={settings.criterion!r} needs folds, but cv is None")
        budget = budget_of(settings.time_limit, time.monotonic())
        if settings.search == "ols":
            self.model = (glm if settings.family else ols)(self.X, self.y, **self.options)
        stages = self._stages()
        self._check_errors()
        for done, (name, stage) in enumerate(stages.items()):
            now = time.monotonic()
            share = budget.share(now, len(stages) - done)
            seconds = None if settings.time_limit is None else share.seconds_left(now)
            try:
                setattr(self, name, stage(seconds))
            except BaseException as error:
                if name != "assessment":  # part of one would mislead
                    setattr(self, name, getattr(error, "result", None))
                raise
            if self.model is None and self.search is not None:
                self.model = self._choose()
                self._check_errors()
        assert self.model is not None
        return self.model

    def _check_errors(self) -> None:
        """Refuse a bad `cov`, `cluster` or `lags` once there is a model, and before the studies."""
        if self.model is not None and self.settings.errors:
            self.model.summary(**self.rows, **self.settings.errors)

    def _stages(self) -> dict[str, Callable[[float | None], Any]]:
        """In order, each under the name of the field that it fills."""
        settings = self.settings
        assessing: dict[str, Callable[[float | None], Any]] = (
            {"assessment": self._assess} if settings.assess and settings.cv is not None else {}
        )
        if settings.search == "ols":
            return assessing
        stages: dict[str, Callable[[float | None], Any]] = {"search": self._search}
        if settings.cv is not None:
            stages["validation"] = self._validate
        if settings.ridges:  # the search takes the ridge that validation chooses
            stages["search"] = stages.pop("search")
        stages |= assessing
        if settings.average is not None:
            stages["average"] = self._average
        if settings.bootstrap is not None:
            stages["stability"] = self._bootstrap
        elif settings.repeats is not None:
            stages["stability"] = self._repeat
        if settings.expected_false is not None:
            stages["selection"] = self._select
        return stages

    def _search(self, seconds: float | None) -> Any:
        settings, options = self.settings, self._search_options()
        if settings.search in ("exact", "top"):
            options["time_limit"] = seconds
        if settings.search in ("top", "stepwise") and settings.criterion is not None:
            options["criterion"] = settings.criterion
        by_criterion = settings.size is None and settings.criterion not in BY_VALIDATION
        if settings.search == "exact" and by_criterion:
            return best_subsets_for(settings.criterion, self.X, self.y, **options)
        return SEARCHES[settings.search](self.X, self.y, **options)

    def _search_options(self) -> dict[str, Any]:
        settings, validation = self.settings, self.validation
        if not settings.ridges or validation is None:
            return dict(self.options)
        size = validation.size_1se if settings.criterion == "cv_1se" else validation.best_size
        ridge = validation.ridge_at(size if settings.size is None else settings.size)
        return self.options | {"ridge": ridge}

    def _validate(self, seconds: float | None) -> Validation | None:
        cv = self.settings.cv
        cv = self._folds if is_auto(cv) else cv
        if cv is None:
            return None
        return cross_validate(self.X, self.y, cv=cv, time_limit=seconds, **self._study())

    def _average(self, seconds: float | None) -> Average:
        arguments = self._data_options() | self.settings.weighing
        return average(self.X, self.y, seed=self.settings.seed, time_limit=seconds, **arguments)

    def _repeat(self, seconds: float | None) -> Stability | None:
        cv, repeats = self.settings.cv, self.settings.repeats
        cv = cv if isinstance(cv, int) else self._folds  # fixed splits cannot be drawn again
        if cv is None:
            return None
        if repeats == "auto":
            repeats, limit = REPEATS, self.settings.time_limit
            if seconds is not None and limit is not None:
                seconds = min(seconds, SHARE_OF_REPEATS * limit)
        return stability(
            self.X, self.y, cv=cv, time_limit=seconds, **self._study(), repeats=repeats or 1
        )

    def _bootstrap(self, seconds: float | None) -> Stability:
        repeats = self.settings.bootstrap or 1
        return stability(
            self.X, self.y, bootstrap=True, repeats=repeats, time_limit=seconds, **self._procedure()
        )

    def _procedure(self) -> Any:
        """The keywords of a study in which each training set picks as the final model was."""
        settings, study, model = self.settings, self._study(), self.model
        assert model is not None
        search, criterion = study["search"], settings.criterion
        if criterion in BY_VALIDATION:
            folds = settings.cv if isinstance(settings.cv, int) else FOLDS
            study["search"] = SubsetChoice(cv=folds, search=search, rule=self._rule)
        elif settings.size is not None:
            study |= {"search": SubsetChoice(settings.size, search=search), "ridge": model.ridge}
        elif not isinstance(search, StepwiseChoice):
            study["criterion"] = (
                default_criterion(model.problem) if criterion is None else criterion
            )
        return study

    @property
    def _rule(self) -> str:
        return "1se" if self.settings.criterion == "cv_1se" else "min"

    def _assess(self, seconds: float | None) -> Assessment | None:
        """With the choice made again in each training set if it can be, and otherwise refitted."""
        settings, model, validation = self.settings, self.model, self.validation
        assert model is not None
        if isinstance(validation, ProcedureValidation):
            return Assessment.of(validation, self.rows, True, True)
        # A ridge that all the rows chose for a given size is a choice that no procedure repeats.
        if self.is_repeatable and not (settings.ridges and settings.size is not None):
            with suppress(ValueError, SearchTooLarge):  # as when a training set has too few rows
                is_nested = settings.criterion in BY_VALIDATION
                stated = Stated(self.X, self.y, self._study() if is_nested else self._procedure())
                return self._assessed(stated, seconds, repeats_choice=True)
        try:
            X, y, options = fixed_terms(model.problem, self.rows, model.term_numbers)
            options |= {key: self.options[key] for key in RUNNING if key in self.options}
            options |= {"seed": settings.seed, "groups": self.groups}
            return self._assessed(Stated(X, y, options), seconds, repeats_choice=False)
        except ValueError as error:
            warnings.warn(f"the error on unseen rows could not be measured: {error}", stacklevel=4)
            return None

    def _assessed(self, stated: Stated, seconds: float | None, repeats_choice: bool) -> Assessment:
        X, y, options = stated
        cv = self.settings.cv
        if self.validation is not None and (self.result is None or is_auto(cv)):
            cv = self.validation.splits
        elif is_auto(cv):
            given: Any = {key: options[key] for key in options.keys() & Options.__annotations__}
            cv = min(FOLDS, SplitReader(make_design(X, y, given), self.groups, 0).units.count)
        assert self.model is not None
        validate: Callable[..., Validation] = cross_validate
        if repeats_choice and self.settings.criterion in BY_VALIDATION:
            validate = partial(validate_nested, final=self.model, rule=self._rule)
        study = validate(X, y, cv=cv, time_limit=seconds, **options)
        return Assessment.of(study, stated.rows, repeats_choice, self.model.selected)

    def _select(self, seconds: float | None) -> StabilitySelection:
        assert self.model is not None
        study, allowed = self._study(), self.settings.expected_false
        del study["scoring"], study["scale"]
        study |= {"expected_false": allowed, "ridge": self.model.ridge, "time_limit": seconds}
        if self.settings.search not in ("forward", "swap", "backward"):
            study["search"] = None
        return stability_selection(self.X, self.y, **study)

    @cached_property
    def _folds(self) -> int | None:
        """More than FOLDS if a needed full model has few rows to spare; None if it has none."""
        design = self.design()
        units = SplitReader(design, self.groups, self.settings.seed).units
        folds = min(FOLDS, units.count)
        # A ridge needs no spare rows. If a list holds 0 and has too few, the study says so.
        if not self.settings.needs_full_model or self.settings.ridges:
            return folds
        assert self.search is not None
        problem, rows = self.search.problem, units.used
        if problem.ridge:
            return folds
        spare = residual_df(problem, len(full_fit(problem).columns))
        labels = rows if units.of_row is None else units.of_row[rows]
        largest = -np.sort(-np.bincount(labels, take(design.frequencies, rows)))
        if held_out := int(np.count_nonzero(largest.cumsum() < spare)):
            return max(folds, math.ceil(units.count / held_out))
        return folds if self.settings.criterion in BY_VALIDATION else None  # the study says why not

    def _data_options(self) -> Any:
        """The keywords that every function takes."""
        return {key: value for key, value in self.options.items() if key in Options.__annotations__}

    def _study(self) -> Any:
        settings = self.settings
        shared = {key: self.options[key] for key in ("gap", "executor") if key in self.options}
        splits = {"search": settings.resampled_search, "seed": settings.seed, "groups": self.groups}
        return (
            self._data_options()
            | shared
            | splits
            | {"scoring": settings.scoring, "scale": settings.scale}
        )

    def _choose(self) -> Model | None:
        settings, found, validation = self.settings, self.search, self.validation
        assert found is not None
        if isinstance(found, Steps):
            return found.model
        if settings.size is not None:
            skipped = settings.size not in found.sizes and (found.sizes > settings.size).any()
            if skipped and found.method != "exact":  # a shorter path passes over the wide term
                options = self._search_options() | {"max_size": settings.size}
                found = SEARCHES[settings.search](self.X, self.y, **options)
            return found.model(settings.size)
        if settings.criterion not in BY_VALIDATION:
            return found.best(settings.criterion)
        if validation is None:
            return None
        most = validation.best_size if settings.criterion == "cv" else validation.size_1se
        if found.method != "exact":  # cutting the whole path would stop at a term too wide to fit
            return validation.model if most == validation.best_size else validation.refit(most)
        if (model := best_of_at_most(found, most)) is None:
            return validation.model
        # A search cut short may be beaten by the refit, which had only this size to find.
        refit = validation.model if most == validation.best_size else model
        is_better = refit.proved or refit.objective < model.objective
        return refit if is_better and not model.proved else model
