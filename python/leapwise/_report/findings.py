"""What the sections of the page are written from, worked out once."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, NamedTuple

from leapwise._analysis import Analysis
from leapwise._average import Average
from leapwise._report.wording import response_of, term_names
from leapwise._results import TermEffects, effects_of
from leapwise._studies import Stability, StabilitySelection
from leapwise._tables import Column, as_labels, as_new_rows, take

_FEWEST_REPEATS = 5  # the share of fewer says too little of a term


class Recurrence(NamedTuple):
    """How often, or with what weight, each term is chosen again."""

    shares: Mapping[Any, float]
    repeats: int | None  # None where the shares are an average's probabilities
    source: str  # a sentence that says where they come from


class Findings:
    def __init__(self, analysis: Analysis, level: float) -> None:
        assert analysis.model is not None
        self.analysis, self.model, self.level = analysis, analysis.model, level
        self.problem, self.assessment = self.model.problem, analysis.assessment
        self.summary = self.model.summary(**analysis.rows, level=level, **analysis.settings.errors)
        every = range(len(self.problem.terms.names))
        self.seen = self.problem.coding.observed(**analysis.rows, terms=every)
        self.response, self._names = response_of(self.model), term_names(self.model)

    def name(self, term: int | str) -> str:
        name = term if isinstance(term, str) else self.problem.terms.names[term]
        return self._names.get(name, name)

    def names(self, terms: Iterable[int | str]) -> list[str]:
        return [self.name(term) for term in terms]

    @cached_property
    def effects(self) -> list[TermEffects]:
        return effects_of(self.summary)

    def columns(self, names: list[str]) -> dict[str, Column]:
        """Of the data, in the rows of the fit. Those that the formula makes factors of are so."""
        data, inputs = self.analysis.rows["data"], self.problem.coding.inputs
        table, factors = as_new_rows("data", data, names, inputs), set(self._names.values())
        values = {name: take(table[name], self.seen.rows) for name in names}
        return {name: as_labels(c) if name in factors else c for name, c in values.items()}

    @cached_property
    def recurrence(self) -> Recurrence | None:
        """From the study that comes nearest to the way in which the model was chosen."""
        analysis, result, assessment = self.analysis, self.analysis.result, self.assessment
        if isinstance(result, Average):
            source = "The probability is the predictor's share of the weight of all the models."
            return Recurrence(result.inclusion.to_dict(), None, source)
        study: Stability | StabilitySelection | None = None
        samples = "different samples of the rows"
        if isinstance(result, StabilitySelection):
            study, samples = result, "random halves of the rows"
        elif analysis.settings.bootstrap or result is analysis.stability:
            study = analysis.stability
        if study is not None:
            shares, count = study.inclusion.to_dict(), len(study.splits)
        elif assessment is not None and assessment.repeats_choice:
            count, samples = len(assessment.validation.splits), "different parts of the rows"
            shares = {name: times / count for name, times in assessment.times_chosen().items()}
        else:
            return None
        source = f"The choice of predictors was repeated {count:,} times, on {samples}."
        return Recurrence(shares, count, source) if count >= _FEWEST_REPEATS else None
