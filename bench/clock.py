"""Times a call in this process."""

import time
from collections.abc import Callable
from typing import TypeVar

Answer = TypeVar("Answer")


def cpu_time(call: Callable[[], Answer], runs: int = 1, seconds: float = 0) -> tuple[float, Answer]:
    """The least time, and the answer, over at least so many runs and so many seconds."""
    times: list[float] = []
    while len(times) < runs or sum(times) < seconds:
        start = time.process_time()
        answer = call()
        times.append(time.process_time() - start)
    return min(times), answer
