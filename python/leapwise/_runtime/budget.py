"""The budget of a public call. cpp/runtime/budget.hpp holds the rules for sharing it."""

import math

from leapwise._core import Budget
from leapwise._support import real_number

# Seconds of work beyond which a call with no time limit and no checkpoint gives up.
PATIENCE = 3600.0
_UNLIMITED = Budget(math.inf, PATIENCE)


def budget_of(time_limit: float | None, now: float = 0.0) -> Budget:
    """A limit counts from `now`. Any limit, even an infinite one, insists on the work."""
    if time_limit is None:
        return _UNLIMITED
    return Budget(now + real_number("time_limit", time_limit), math.inf)
