"""The error of the final model on rows that it has not seen."""

from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple, Self

from leapwise._studies import HeldOut, ProcedureValidation, Validation, held_out


class Assessment(NamedTuple):
    validation: ProcedureValidation
    rows: HeldOut
    repeats_choice: bool  # each training set chose its own terms; otherwise it only refitted them
    optimistic: bool  # the held-out rows had a say in the terms that predicted them

    @classmethod
    def of(
        cls, validation: Validation, rows: Mapping[str, Any], repeats: bool, selected: bool
    ) -> Self:
        assert isinstance(validation, ProcedureValidation)
        return cls(validation, held_out(validation, **rows), repeats, selected and not repeats)

    def times_chosen(self) -> Counter[str]:
        """How many of the training sets chose each term."""
        return Counter(name for terms in self.validation.chosen for name in terms)
