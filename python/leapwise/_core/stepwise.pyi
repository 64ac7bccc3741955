from collections.abc import Sequence

from leapwise._core import Runtime
from leapwise._problem import Problem
from leapwise._search import Plan
from leapwise._support import Bools, Floats, Ints

_Selection = tuple[Ints, Floats, Bools, Floats, Bools, Bools, Floats]

def forward(problem: Problem, swap: bool, runtime: Runtime, /) -> _Selection: ...
def backward(problem: Problem, runtime: Runtime, /) -> _Selection: ...
def improve(problem: Problem, runtime: Runtime, /) -> list[list[int]]:
    """The terms of the exact search's first incumbents."""

def walk(
    problem: Problem, plan: Plan, runtime: Runtime, /
) -> tuple[list[int], list[int], list[tuple[bool, list[int], int, float]], str]:
    """The first and last terms, the steps as (adds, terms, size, scaled RSS), and the ending."""

def single_changes(
    problem: Problem,
    model: Sequence[int],
    adding: bool,
    wanted: Sequence[int] | None,
    runtime: Runtime,
    /,
) -> list[tuple[int, int, float]]: ...
def log_p_value(rss_small: float, rss_large: float, df: int, residual_df: float, /) -> float: ...
