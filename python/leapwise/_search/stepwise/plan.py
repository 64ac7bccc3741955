"""The arguments of `stepwise`, checked, as the core reads them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from leapwise._design import Lookup, Names
from leapwise._problem import Criterion, Problem, exact_fits_count
from leapwise._support import one_of, real_number

Direction = Literal["both", "forward", "backward"]


class Rule(NamedTuple):
    """What can be checked without the data."""

    direction: str
    test: str  # "criterion", "p" or "f"
    enter: float = math.nan
    remove: float = math.nan


@dataclass(frozen=True)
class Plan:
    """The fields of the core's Procedure."""

    adds: bool
    drops: bool
    start: Sequence[int] | None  # None is every term
    test: str
    enter: float
    remove: float
    slope: list[float]
    offset: list[float]
    logarithmic: bool
    largest_exact: int


def rule_of(direction: str, criterion: str | float | None, **thresholds: float | None) -> Rule:
    one_of("direction", direction, ("both", "forward", "backward"))
    given = {
        name: real_number(name, value, 0, 1 if name.startswith("p") else math.inf)
        for name, value in thresholds.items()
        if value is not None
    }
    if not given:
        return Rule(direction, "criterion")
    test, *others = {name[0] for name in given}
    named = [*([] if criterion in (None, "aic") else ["criterion"]), *given]
    if others or "criterion" in named:
        raise ValueError(
            f"{' and '.join(named)} cannot be used together: step by a criterion, by p-values "
            "or by F"
        )
    enter, remove = f"{test}_enter", f"{test}_remove"
    needed = {"forward": enter, "backward": remove}.get(direction)
    if needed and needed not in given:
        raise ValueError(f"direction={direction!r} needs {needed}; it has no use for {min(given)}")
    either = next(iter(given.values()))
    return Rule(direction, test, given.get(enter, either), given.get(remove, either))


def plan_of(rule: Rule, start: Names | None, criterion: Criterion, problem: Problem) -> Plan:
    triangle = problem.triangle
    rank = min(len(problem.terms.columns), triangle.r.shape[0])
    slope, offset = criterion.score_table(rank)
    # Where some model must fit exactly, only one with as many rows to spare as slopes is evidence.
    largest_exact = (
        rank if exact_fits_count(problem) else (triangle.distinct - triangle.intercept) // 2
    )
    return Plan(
        rule.direction != "backward",
        rule.direction != "forward",
        _start(start, rule.direction, problem),
        rule.test,
        rule.enter,
        rule.remove,
        slope.tolist(),
        offset.tolist(),
        criterion.logarithmic,
        largest_exact,
    )


def _start(start: Names | None, direction: str, problem: Problem) -> list[int] | None:
    if start is None:
        start = "full" if direction == "backward" else "empty"
    if isinstance(start, str) and start in ("empty", "full"):
        if (direction, start) in (("forward", "full"), ("backward", "empty")):
            raise ValueError(
                f"direction={direction!r} from start={start!r} has nothing to "
                f"{'add' if start == 'full' else 'drop'}; leave start out, or use direction='both'"
            )
        return [] if start == "empty" else None
    lookup = Lookup(problem.terms.names)
    return sorted(set(lookup.find("start", start)))
