"""The arguments that say what a study runs on each training set, read and checked once."""

from typing import Any, NamedTuple

from leapwise._design import Options, family_of
from leapwise._problem import Problem, ridge_of
from leapwise._runtime import Job
from leapwise._studies.scoring import Scoring
from leapwise._studies.settings import SEARCHES, StudySettings, ridges_of
from leapwise._studies.stepwise_choice import StepwiseChoice
from leapwise._studies.subset_choice import SubsetChoice
from leapwise._support import advice, counted, one_of

Choice = SubsetChoice | StepwiseChoice


class StudyRequest(NamedTuple):
    settings: StudySettings
    choice: Choice | None  # None where the study compares the sizes of a search
    options: Options  # of a list of ridges they hold the greatest, which allows the most sizes

    @classmethod
    def of(
        cls,
        search: Any,
        gap: float,
        time_limit: float | None,
        options: Options,
        *,
        criterion: str | float | None = None,
        scoring: Any = None,
        scale: str | None = None,
        choice: SubsetChoice | None = None,
    ) -> "StudyRequest":
        """`choice` is the procedure where `search` names a search and there is no criterion."""
        name, chosen = _read_search(search, criterion)
        chosen, ridges = chosen or choice, tuple[float, ...]()
        if isinstance(chosen, SubsetChoice) and chosen.ridge is not None:
            if "ridge" in options:
                raise ValueError("ridge is given twice: to the call and to its BestSubset")
            options = options | {"ridge": chosen.ridge}
        if "ridge" in options:
            ridges = ridges_of(options["ridge"])
            options = options | {"ridge": ridges[-1] if ridges else ridge_of(options["ridge"])}
        if isinstance(chosen, StepwiseChoice) and (ridges or options.get("ridge")):
            raise ValueError(
                advice("a stepwise procedure takes no {ridge}; use {search}", search="forward")
            )
        if isinstance(chosen, SubsetChoice) and ridges:
            chosen.require_folds()
        return cls(
            StudySettings.of(
                name, gap, time_limit, ridges, Scoring.of(scoring, family_of(options), scale)
            ),
            chosen,
            options,
        )

    @property
    def search(self) -> str:
        """The name that the result keeps."""
        return "stepwise" if isinstance(self.choice, StepwiseChoice) else self.settings.search

    def subject(self, problem: Problem, job: Job) -> str:
        """What is studied, for a title."""
        words = [f"the {self.search} search"]
        if self.settings.ridges:
            words.append(f"with {counted(len(self.settings.ridges), 'ridge')}")
        if self.choice is not None:
            words.append(f"({self.choice.describe(problem, job, self.settings)})")
        return " ".join(words)


def _read_search(search: Any, criterion: str | float | None) -> tuple[str, Choice | None]:
    """The core's strategy, which a stepwise procedure ignores, and the procedure."""
    if isinstance(search, Choice):
        if criterion is not None:
            raise ValueError(f"criterion goes inside {type(search).__name__}(...), not beside it")
        own = search.search if isinstance(search, SubsetChoice) else "forward"
        return own or "exact", search
    if not isinstance(search, str):
        raise TypeError(
            "search must be a name, or an instance of lw.Stepwise or lw.BestSubset, not "
            + repr(search)
        )
    if one_of("search", search, (*SEARCHES, "stepwise")) == "stepwise":
        return "forward", StepwiseChoice(criterion)
    return search, None if criterion is None else SubsetChoice(criterion=criterion)
