"""The rows of a fit as a model's columns, which is what its residuals are computed from."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from leapwise._design import Observed
from leapwise._support import Floats, Ints
from leapwise._tables import Table, as_frame, as_new_rows

if TYPE_CHECKING:
    from leapwise._results.model import Model


class CodedRows(NamedTuple):
    seen: Observed
    X: Floats  # the model's columns, aliased ones included
    offset: Floats | None
    levels: Callable[[], Ints]  # of any fixed effects, as factors by rows

    @classmethod
    def read(cls, model: "Model", data: Any, y: Any, **weighting: Any) -> Self:
        """From what the user gives again. X may be the user's own array."""
        coding, terms = model.problem.coding, model.term_numbers
        data = as_frame("data", data) or data  # one table for every step reads each column once

        def levels() -> Ints:
            assert coding.absorbed is not None
            return coding.absorbed.codes(table_of(model, data), seen.rows, "error")[0]

        seen = coding.observed(data, y, terms=terms, **weighting)
        return cls(seen, *coding.columns(data, terms, seen.rows, borrow=True), levels)


def table_of(model: "Model", data: Any) -> Table:
    coding = model.problem.coding
    return as_new_rows("data", data, coding.sources(model.term_numbers), coding.inputs)
