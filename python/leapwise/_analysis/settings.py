"""What an analysis is asked to do, checked once."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from functools import partial
from typing import Any, Literal

from leapwise._design import family_of
from leapwise._problem import require_holding_with_family, require_holding_with_ridge, ridge_of
from leapwise._search import backward, best_subsets, forward, ols, stepwise, top_models
from leapwise._studies import SEARCHES as RESAMPLED
from leapwise._studies import Scoring, StepwiseChoice, ridges_of
from leapwise._support import advice, cited, one_of, real_number, whole_number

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
RUNNING = ("threads", "progress", "stop", "executor")  # keywords that change no result
OF_AVERAGE = ("criterion", "g", "model_prior", "method", "tolerance", "n_best")
# What a report does unless told otherwise. More of any gives a surer page after a longer wait.
FOLDS, REPEATS, SECONDS = 10, 20, 60.0
# Repeats that nobody asked for get at most this share of the time limit, since the page leads
# with nothing of theirs.
SHARE_OF_REPEATS = 0.1


@dataclass(frozen=True)
class AnalysisSettings:
    """As `leapwise.report` documents them. A study whose argument is None is left out."""

    search: str = "exact"
    criterion: str | float | None = None
    size: int | None = None
    cv: Any = None  # "auto" is FOLDS folds, or one for each row or group if those are fewer
    repeats: int | Literal["auto"] | None = None  # "auto" is REPEATS, or fewer if they are slow
    seed: int = 0
    groups: Any = None
    time_limit: float | None = None
    options: Mapping[str, Any] = field(default_factory=dict)  # the keywords of the search
    bootstrap: int | None = None
    expected_false: float | None = None
    scoring: Any = None
    average: Mapping[str, Any] | None = None  # the arguments of `average`
    scale: str | None = None  # of the studies' errors
    errors: Mapping[str, Any] = field(default_factory=dict)  # `cov`, `cluster` and `lags`
    assess: bool = False  # measure the final model's error on rows that it has not seen

    def __post_init__(self) -> None:
        search = one_of("search", self.search, SEARCHES)
        if self.ridges:
            self._check_tuning()
        elif ridge_of(self.options.get("ridge", 0)):
            require_holding_with_ridge(self.criterion)
        if self.family:
            require_holding_with_family(self.criterion, self.family)
        if self.time_limit is not None:
            real_number("time_limit", self.time_limit)
        if self.repeats not in (None, "auto"):
            whole_number("repeats", self.repeats, 1)
        if self.bootstrap is not None:
            whole_number("bootstrap", self.bootstrap, 1)
        if self.expected_false is not None:
            real_number("expected_false", self.expected_false)
        Scoring.of(self.scoring, self.family, self.scale)
        if self.average is not None:
            self._check_average()
        if self.size is not None and self.criterion is not None and search != "top":
            raise ValueError(
                advice("{size} and {criterion} each choose the model; give one of them")
            )
        if self.size is not None and search in ("stepwise", "ols"):
            raise ValueError(
                f"the search {search!r} gives one model, so there is no size to choose"
            )
        if self.criterion in BY_VALIDATION and search not in RESAMPLED:
            raise ValueError(
                "cross-validation can choose the size of an exact, forward, swap or backward "
                f"search, but not of {search!r}"
            )

    def _check_average(self) -> None:
        for name in self.average or ():
            one_of("each key of average", name, OF_AVERAGE)
        if self.search == "ols":
            raise ValueError(
                advice("{search} has one model, so nothing to {average}", search="ols")
            )
        if self.ridges or self.options.get("ridge"):
            raise ValueError(
                advice("{average} does not take {ridge}; {g} shrinks the slopes instead")
            )

    def _check_tuning(self) -> None:
        """With a list of ridges, the folds choose the size too unless that is given."""
        if self.criterion is None and self.size is None:
            object.__setattr__(self, "criterion", "cv")
        several = advice("cross-validation chooses among several values of {ridge}, so ")
        if self.search not in RESAMPLED:
            raise ValueError(
                several
                + advice("{search} must be one of ")
                + f"{cited(RESAMPLED)}, not {self.search!r}"
            )
        if self.criterion not in (None, *BY_VALIDATION):
            raise ValueError(
                several
                + advice("{criterion} must be 'cv' or 'cv_1se', not ")
                + repr(self.criterion)
            )
        if self.cv is None:
            raise ValueError(several + advice("{cv} cannot be None"))

    @property
    def family(self) -> str | None:
        return family_of(self.options)

    @property
    def ridges(self) -> tuple[float, ...]:
        """Those for validation to choose among; none if the ridge is one number."""
        return ridges_of(self.options.get("ridge", 0))

    @property
    def resampled_search(self) -> str | StepwiseChoice:
        """The `search` of the studies. For top, they compare the sizes of the exact search."""
        if self.search != "stepwise":
            return "exact" if self.search == "top" else self.search
        names = [f.name for f in fields(StepwiseChoice) if f.name in self.options]
        return StepwiseChoice(self.criterion, **{name: self.options[name] for name in names})

    @property
    def weighing(self) -> dict[str, Any]:
        """The arguments of `average`. The final model's criterion is the default, if it can be."""
        given = dict(self.average or {})
        if given.get("g") is None and self.criterion not in (*BY_VALIDATION, "adj_r2"):
            given.setdefault("criterion", self.criterion)
        return given

    @property
    def needs_full_model(self) -> bool:
        """Whether every training set must leave the model of all the terms a degree of freedom."""
        if not isinstance(search := self.resampled_search, StepwiseChoice):
            return search == "backward"
        start = search.start or ("full" if search.direction == "backward" else "empty")
        return start == "full" or (self.criterion == "cp" and self.options.get("sigma2") is None)
