"""What a run of the command has found so far."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pandas as pd

from leapwise._analysis import Analysis
from leapwise._average import AveragedModel
from leapwise._command.source import Source
from leapwise._results import Model, Summary


@dataclass
class CommandResult:
    """Filled in as the work goes, and printed however it ends."""

    level: float  # the coverage of intervals
    status: str = "failed"
    source: Source | None = None
    analysis: Analysis | None = None
    model: Model | None = None
    robust_summary: Summary | None = None
    loaded_average: AveragedModel | None = None
    predictions: pd.DataFrame | None = None
    predicted: str = ""  # what they are of
    written: list[str] = field(default_factory=list)  # a sentence for each file

    @property
    def results(self) -> dict[str, Any]:
        names = ("search", "validation", "stability", "selection", "average")
        results = {name: getattr(self.analysis, name, None) for name in names}
        return {name: result for name, result in results.items() if result is not None}

    @cached_property
    def summary(self) -> Summary | None:
        if self.robust_summary is not None or self.model is None:
            return self.robust_summary
        return self.model.summary(level=self.level)
