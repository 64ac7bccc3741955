"""How each search of a study is run."""

import math
import time
from dataclasses import dataclass, replace
from typing import Self

from leapwise._support import PATIENCE, one_of, real_number

SEARCHES = ("exact", "forward", "backward")


@dataclass(frozen=True)
class StudySettings:
    search: str
    gap: float
    deadline: float | None  # by time.time(), which a worker elsewhere can read too

    @classmethod
    def of(cls, search: str, gap: float, time_limit: float | None) -> Self:
        end = None if time_limit is None else time.time() + real_number("time_limit", time_limit)
        return cls(one_of("search", search, SEARCHES), real_number("gap", gap, 0, 1e6), end)

    @property
    def seconds_left(self) -> float:
        return math.inf if self.deadline is None else max(self.deadline - time.time(), 0.0)

    @property
    def patience(self) -> float:
        return PATIENCE if self.deadline is None else math.inf

    def share(self, parts: int, least: float) -> Self:
        """For the first of so many parts of the work left, with `least` seconds if they remain."""
        if self.deadline is None:
            return self
        left = self.seconds_left
        return replace(self, deadline=time.time() + max(left / parts, min(left, least)))
