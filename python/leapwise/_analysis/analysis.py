"""A search, its validation and the choice of a model: the work of a report and of the command."""

import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np

from leapwise._design import Options, make_design
from leapwise._problem import full_fit, residual_df
from leapwise._results import Model, Subsets
from leapwise._search import Steps, backward, best_subsets, forward, ols, stepwise, top_models
from leapwise._splits import SplitReader, take_groups
from leapwise._studies import SEARCHES as RESAMPLED
from leapwise._studies import Stability, Validation, cross_validate, stability
from leapwise._support import one_of, real_number, whole_number
from leapwise._tables import take

SEARCHES: Mapping[str, Callable[..., Any]] = {
    "exact": best_subsets,
    "top": top_models,
    "forward": forward,
    "swap": partial(forward, swap=True),
    "backward": backward,
    "stepwise": stepwise,
    "ols": ols,
}
BY_VALIDATION = ("cv", "cv_1se")
FOLDS = 10


@dataclass(frozen=True)
class Settings:
    """The arguments of `report`. `cv` and `repeats` are None where that study is not wanted."""

    search: str = "exact"
    criterion: str | float | None = None
    size: int | None = None
    cv: Any = None  # "auto" is FOLDS folds, or one for each row or group if those are fewer
    repeats: int | None = None
    seed: int = 0
    groups: Any = None
    time_limit: float | None = None
    options: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        search = one_of("search", self.search, SEARCHES)
        if self.time_limit is not None:
            real_number("time_limit", self.time_limit)
        if self.repeats is not None:
            whole_number("repeats", self.repeats, 1)
        if self.size is not None and self.criterion is not None and search != "top":
            raise ValueError("size and criterion each choose the model; give one of them")
        if self.size is not None and search in ("stepwise", "ols"):
            raise ValueError(
                f"the search {search!r} gives one model, so there is no size to choose"
            )
        if self.criterion in BY_VALIDATION and search not in RESAMPLED:
            raise ValueError(
                "cross-validation can choose the size of an exact, forward or backward search, "
                f"but not of {search!r}"
            )
        if self.criterion in BY_VALIDATION and self.cv is None:
            raise ValueError(f"criterion={self.criterion!r} needs folds, but cv is None")

    @property
    def resampled_search(self) -> str:
        """The nearest of the searches that resampling can run."""
        if self.search in RESAMPLED:
            return self.search
        if self.search == "top":
            return "exact"
        return "backward" if self.options.get("direction") == "backward" else "forward"


class Analysis:
    """`run` fills in the results in turn, so that an error or Ctrl-C leaves those so far."""

    def __init__(self, X: Any, y: Any, settings: Settings) -> None:
        self.settings, self.options = settings, dict(settings.options)
        self.X, self.y, self.groups = X, self.options.pop("data", y), settings.groups
        if isinstance(self.groups, str):
            self.X, self.y, self.options, self.groups = take_groups(
                X, self.y, self.options, self.groups
            )
        self.search: Subsets | Steps | None = None
        self.validation: Validation | None = None
        self.stability: Stability | None = None
        self.model: Model | None = None

    @property
    def data_options(self) -> Any:
        """The keywords that every function takes."""
        return {key: value for key, value in self.options.items() if key in Options.__annotations__}

    @property
    def rows(self) -> dict[str, Any]:
        """The arguments by which a model's methods take the rows of the fit."""
        weighting = {key: self.options.get(key) for key in ("weights", "frequencies")}
        if isinstance(self.X, str):
            return {"data": self.y, **weighting}
        return {"data": self.X, "y": None if isinstance(self.y, str) else self.y, **weighting}

    def run(self) -> None:
        settings, started = self.settings, time.monotonic()
        if settings.search == "ols":
            self.model = ols(self.X, self.y, **self.options)
            return
        stages: dict[str, Callable[[float | None], Any]] = {"search": self._search}
        if settings.cv is not None:
            stages["validation"] = self._validate
        if settings.repeats is not None:
            stages["stability"] = self._repeat
        for done, (name, stage) in enumerate(stages.items()):
            seconds = settings.time_limit
            if seconds is not None:  # an equal share of what the stages before have left
                seconds = max(seconds - (time.monotonic() - started), 0) / (len(stages) - done)
            try:
                setattr(self, name, stage(seconds))
            except BaseException as error:
                setattr(self, name, getattr(error, "result", None))
                raise
            if self.model is None:
                self.model = self._choose()

    def _search(self, seconds: float | None) -> Any:
        settings, options = self.settings, dict(self.options)
        if settings.search in ("exact", "top"):
            options["time_limit"] = seconds
        if settings.search in ("top", "stepwise") and settings.criterion is not None:
            options["criterion"] = settings.criterion
        return SEARCHES[settings.search](self.X, self.y, **options)

    def _validate(self, seconds: float | None) -> Validation | None:
        cv = self.settings.cv
        cv = self._folds if isinstance(cv, str) and cv == "auto" else cv
        if cv is None:
            return None
        return cross_validate(self.X, self.y, cv=cv, time_limit=seconds, **self._study())

    def _repeat(self, seconds: float | None) -> Stability | None:
        cv, repeats = self.settings.cv, self.settings.repeats
        cv = cv if isinstance(cv, int) else self._folds  # fixed splits cannot be drawn again
        if cv is None:
            return None
        return stability(
            self.X, self.y, cv=cv, time_limit=seconds, **self._study(), repeats=repeats or 1
        )

    @cached_property
    def _folds(self) -> int | None:
        """More than FOLDS if backward elimination has few rows to spare; None if it has none."""
        design = make_design(self.X, self.y, self.data_options)
        units = SplitReader(design, self.groups, self.settings.seed).units
        folds = min(FOLDS, units.count)
        if self.settings.resampled_search != "backward":
            return folds
        assert self.search is not None
        problem, rows = self.search.problem, units.used
        spare = residual_df(problem, len(full_fit(problem).columns))
        labels = rows if units.of_row is None else units.of_row[rows]
        largest = -np.sort(-np.bincount(labels, take(design.frequencies, rows)))
        if held_out := int(np.count_nonzero(largest.cumsum() < spare)):
            return max(folds, math.ceil(units.count / held_out))
        return folds if self.settings.criterion in BY_VALIDATION else None  # the study says why not

    def _study(self) -> Any:
        settings = self.settings
        shared = {key: self.options[key] for key in ("gap", "executor") if key in self.options}
        splits = {"search": settings.resampled_search, "seed": settings.seed, "groups": self.groups}
        return self.data_options | shared | splits

    def _choose(self) -> Model | None:
        settings, found, validation = self.settings, self.search, self.validation
        assert found is not None
        if isinstance(found, Steps):
            return found.model
        if settings.size is not None:
            skipped = settings.size not in found.sizes and (found.sizes > settings.size).any()
            if skipped and found.method != "exact":  # a shorter path passes over the wide term
                options = self.options | {"max_size": settings.size}
                found = SEARCHES[settings.search](self.X, self.y, **options)
            return found.model(settings.size)
        if settings.criterion not in BY_VALIDATION:
            return found.best(settings.criterion)
        if validation is None:
            return None
        most = validation.best_size if settings.criterion == "cv" else validation.size_1se
        if found.method != "exact":  # cutting the whole path would stop at a term too wide to fit
            return validation.model if most == validation.best_size else validation.refit(most)
        fits = [(rss, k) for rss, k in zip(found.rss, found.sizes, strict=True) if k <= most]
        if not fits:
            return validation.model
        model = found.model(int(min(fits)[1]))
        # A search cut short may be beaten by the refit, which had only this size to find.
        refit = validation.model if most == validation.best_size else model
        return refit if not model.proved and (refit.proved or refit.rss < model.rss) else model
