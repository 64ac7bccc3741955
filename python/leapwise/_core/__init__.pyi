from collections.abc import Sequence

from leapwise._core import exact as exact
from leapwise._core import resample as resample
from leapwise._core import rows as rows
from leapwise._core import stepwise as stepwise
from leapwise._design import Terms
from leapwise._moments import Triangle
from leapwise._runtime import Job

has_openmp: bool
compiler: str
rank_tolerance: float

class Runtime:
    def __init__(self, threads: int, watcher: Job, /) -> None: ...
    @property
    def threads(self) -> int: ...
    @property
    def seconds(self) -> float: ...

def fit(
    triangle: Triangle, terms: Terms, subset: Sequence[int], /
) -> tuple[list[int], list[float], float]:
    """The independent columns of the terms, their coefficients and the RSS, all as scaled."""

def broken_rule(terms: Terms, subset: Sequence[int], /) -> tuple[int, int, int] | None: ...
def available_threads() -> int: ...
def supported_targets() -> list[str]: ...
def default_target() -> str: ...
