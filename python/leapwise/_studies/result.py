"""What the results of all studies hold, and the sentences that their printouts share."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from leapwise._display import SHORT_ROWS, Description, Displayed, Grid
from leapwise._problem import Problem
from leapwise._results import about_data, rows_used
from leapwise._splits import Splits
from leapwise._support import Floats, Frozen, Ints, advice, counted

if TYPE_CHECKING:
    import pandas as pd


def largest_rows(values: Floats) -> list[int]:
    """The rows of a table of coefficients that its short form shows, in order. NaN comes last."""
    return sorted(np.argsort(-values, kind="stable")[:SHORT_ROWS].tolist())


@dataclass(frozen=True, eq=False, repr=False)
class StudyResult(Frozen, Displayed):
    problem: Problem  # of all the rows
    search: str
    gap: float
    splits: Splits
    unproved: Ints  # positions in `splits` whose exact search left some size unproved

    @property
    def dropped(self) -> dict[str, int]:
        """With `missing="drop"`, how many rows each column cost."""
        return dict(self.problem.dropped)

    @staticmethod
    def _errors_frame(errors: Floats, rows: str, columns: str, labels: Any) -> "pd.DataFrame":
        import pandas as pd

        index = pd.RangeIndex(len(errors), name=rows)
        named = labels if isinstance(labels, pd.Index) else pd.Index(labels, name=columns)
        return pd.DataFrame(errors, index, named, copy=True)

    @staticmethod
    def _size_index(sizes: Ints, ridges: Floats | None) -> "pd.Index[Any]":
        import pandas as pd

        if ridges is None:
            return pd.Index(sizes.copy(), name="size")
        return pd.MultiIndex.from_arrays([sizes, ridges], names=["size", "ridge"])

    @property
    def _tunes_ridge(self) -> bool:
        """If so, the ridge of `problem` is only the greatest of a list."""
        return False

    def _scale_notes(self, scale: str | None) -> list[str]:
        """Which units the errors have, where the left side leaves a doubt."""
        coding = self.problem.coding
        if (back := coding.back_transform) is None:
            return []
        if scale == "response":
            return [f"The errors are of {back.column} itself, and not of {coding.response}."]
        return [
            f"The errors are of {coding.response}; "
            + advice("{scale} gives those of ", scale="response")
            + f"{back.column} itself."
        ]

    def _description(
        self,
        subject: str,
        tables: Sequence[Grid],
        notes: Sequence[str],
        short_notes: Sequence[str] | None = None,
    ) -> Description:
        """With the lines on the rows and the splits first, and any warnings before the notes."""
        problem, plan, done = self.problem, self.splits.plan, len(self.splits)
        candidates = counted(len(problem.terms.names), "candidate term")
        rows = rows_used(replace(problem, ridge=0) if self._tunes_ridge else problem)
        lead = [f"{rows}; {candidates}; {plan.describe()}.", *about_data(problem)]
        warnings = []
        if done < len(plan):
            warnings.append(
                f"INCOMPLETE: these figures are from {done:,} of the {len(plan):,} splits."
            )
        if len(self.unproved):
            cause: str = "a time limit, a stop or rounding"
            if self.gap:
                cause = advice("{gap} or a time limit", gap=self.gap)
            warnings.append(
                f"NOT PROVED in {len(self.unproved):,} of {counted(done, 'split')}"
                + advice("{: (see .unproved)}: ")
                + cause
                + " left the best models found so far."
            )
        brief = None if short_notes is None else [*warnings, *short_notes]
        title = f"{subject} for {problem.coding.response}"
        return Description(title, tables, [*warnings, *notes], lead, short_notes=brief)
