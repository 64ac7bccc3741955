"""How each search of a study is run."""

import time
from typing import NamedTuple, Self

from leapwise._core import Budget
from leapwise._core.resample import Strategy
from leapwise._runtime import budget_of
from leapwise._support import one_of, real_number

SEARCHES = tuple(Strategy.__members__)


class StudySettings(NamedTuple):
    search: str
    gap: float
    budget: Budget  # on the clock of time.time(), which a worker elsewhere can read too

    @classmethod
    def of(cls, search: str, gap: float, time_limit: float | None) -> Self:
        budget = budget_of(time_limit, time.time())
        return cls(one_of("search", search, SEARCHES), real_number("gap", gap, 0, 1e6), budget)

    @property
    def seconds_left(self) -> float:
        return self.budget.seconds_left(time.time())
