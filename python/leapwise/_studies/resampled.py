"""What the results of all studies hold, and the sentences that their printouts share."""

from dataclasses import dataclass

from leapwise._display import Displayed
from leapwise._problem import Problem
from leapwise._results import rows_dropped, rows_used
from leapwise._splits import RandomPlan, Splits
from leapwise._support import Frozen, Ints, counted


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

    def _lead(self) -> list[str]:
        problem, plan = self.problem, self.splits.plan
        repeated = isinstance(plan, RandomPlan) and len(plan.folds) > 1
        times = f"{len(plan.folds):,} repeats of " * repeated
        candidates = counted(len(problem.terms.names), "candidate term")
        return [
            f"{rows_used(problem)}; {candidates}; {times}{plan.describe()}.",
            *rows_dropped(problem),
        ]

    def _warnings(self) -> list[str]:
        lines = []
        done, asked = len(self.splits), len(self.splits.plan)
        if done < asked:
            lines.append(f"INCOMPLETE: these figures are from {done:,} of the {asked:,} splits.")
        if len(self.unproved):
            cause = (
                f"gap={self.gap:g} or a time limit"
                if self.gap
                else "a time limit, a stop or rounding"
            )
            lines.append(
                f"NOT PROVED in {len(self.unproved):,} of {counted(done, 'split')} "
                f"(see .unproved): {cause} left the best models found so far."
            )
        return lines
