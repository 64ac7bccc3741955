"""The validation of a procedure that picks its own size."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from leapwise import _plots
from leapwise._display import Description
from leapwise._results import Model, Subsets
from leapwise._studies.term_sets import Packed, names_in
from leapwise._studies.validation import Validation
from leapwise._studies.validation_text import describe_procedure

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class ProcedureValidation(Validation):
    """The test error of a procedure, whose `model` of all the rows gives `sizes` its one entry."""

    _subsets: Packed = field(default_factory=lambda: np.zeros((0, 0), np.uint8))

    @property
    def best_ridge(self) -> float:
        return self.model.problem.ridge

    @property
    def ridge_1se(self) -> float:
        return self.best_ridge

    @property
    def chosen(self) -> list[tuple[str, ...]]:
        """The terms that each split picked."""
        return [names_in(subset, self.problem.terms.names) for subset in self._subsets]

    @cached_property
    def searches(self) -> Sequence[Subsets]:
        raise ValueError("a procedure keeps no search; .chosen has the terms of each split")

    def refit(
        self, size: int, *, ridge: float | None = None, time_limit: float | None = None
    ) -> Model:
        raise ValueError("a procedure picks its own size; .model is its choice from all the rows")

    def _plot_errors(self, ax: Any) -> Any:
        assert self.nested_sizes is not None
        errors, label = self._errors[:, 0], self._scoring.label
        return _plots.split_errors(self.nested_sizes, errors, self.se[0], self.best_size, label, ax)

    def _index(self) -> "pd.Index[Any]":
        import pandas as pd

        return pd.Index([self.search], name="search")

    def _describe(self) -> Description:
        return describe_procedure(self)
