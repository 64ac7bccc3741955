"""The arguments of `stepwise`, checked and turned into the core's Procedure."""

import math
from typing import Literal, NamedTuple, get_args

from leapwise._core.stepwise import Procedure, Test
from leapwise._design import Lookup, Names
from leapwise._problem import Criterion, Problem, exact_fits_count
from leapwise._support import keyword, keywords, one_of, real_number

Direction = Literal["both", "forward", "backward"]


class StepRule(NamedTuple):
    """What can be checked without the data."""

    direction: str
    test: Test
    enter: float = math.nan
    remove: float = math.nan


def rule_of(direction: str, criterion: str | float | None, **thresholds: float | None) -> StepRule:
    one_of("direction", direction, get_args(Direction))
    given = {
        name: real_number(name, value, 0, 1 if name.startswith("p") else math.inf)
        for name, value in thresholds.items()
        if value is not None
    }
    if not given:
        return StepRule(direction, Test.criterion)
    test, *others = {name[0] for name in given}  # "p" or "f"
    named = [*([] if criterion in (None, "aic") else ["criterion"]), *given]
    if others or "criterion" in named:
        raise ValueError(
            keywords(named, " and ")
            + " cannot be used together: step by a criterion, by p-values or by F"
        )
    enter, remove = f"{test}_enter", f"{test}_remove"
    needed = {"forward": enter, "backward": remove}.get(direction)
    if needed and needed not in given:
        raise ValueError(
            f"direction={direction!r} needs "
            + keyword(needed)
            + "; it has no use for "
            + keyword(min(given))
        )
    either = next(iter(given.values()))
    by = Test.p_value if test == "p" else Test.f
    return StepRule(direction, by, given.get(enter, either), given.get(remove, either))


def procedure_of(
    rule: StepRule, start: Names | None, criterion: Criterion, problem: Problem
) -> Procedure:
    triangle = problem.triangle
    rank = min(len(problem.terms.columns), triangle.r.shape[0])
    criterion.require_variance()
    # Where some model must fit exactly, only one with as many rows to spare as slopes is evidence.
    largest_exact = (
        rank if exact_fits_count(problem) else (triangle.distinct - triangle.intercept) // 2
    )
    return Procedure(
        adds=rule.direction != "backward",
        drops=rule.direction != "forward",
        start=_start(start, rule.direction, problem),
        test=rule.test,
        score=criterion.table,
        enter=rule.enter,
        remove=rule.remove,
        largest_exact=largest_exact,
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
