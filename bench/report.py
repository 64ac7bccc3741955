"""Compares each peer with leapwise, and prints the comparisons and their geometric means."""

import statistics
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from bench.cases import YARDSTICKS, Case
from bench.measure import Timing

TOLERANCE = 1e-6  # relative, on each number of an answer
LAYOUT = "{:<9}{:<18}{:<17}{:>11}{:>11}  {}"
HEADER = LAYOUT.format("job", "problem", "tool", "seconds", "ratio", "answers")


@dataclass(frozen=True)
class Row:
    job: str
    problem: str
    max_size: int | None
    tool: str
    status: str
    seconds: float | None
    ratio: float | None  # the tool's time over that of leapwise; after a timeout, a lower bound
    agrees: bool | None  # None where there is nothing to compare
    note: str

    def __str__(self) -> str:
        problem = self.problem + (f":{self.max_size}" if self.max_size else "")
        more = ">" * (self.status == "timeout")
        seconds = "" if self.seconds is None else more + _short(self.seconds)
        ratio = "" if self.ratio is None else f"{more}{_short(self.ratio)}x"
        return LAYOUT.format(self.job, problem, self.tool, seconds, ratio, self.note).rstrip()


def _short(number: float) -> str:
    return (
        f"{number:,.0f}" if number >= 100 else np.format_float_positional(number, 3, False, False)
    )


def _agreement(ours: list[float], theirs: list[float]) -> tuple[bool | None, str]:
    if not ours or not theirs:
        return None, "not compared"
    if len(ours) != len(theirs):
        return False, f"DIFFER: {len(theirs)} values against {len(ours)}"
    apart = ~np.isclose(theirs, ours, rtol=TOLERANCE, atol=1e-12 * max(ours))
    if not apart.any():
        return True, "agree"
    lower = np.count_nonzero(apart & np.less(theirs, ours))
    return False, f"DIFFER at {apart.sum()} of {len(ours)}; the peer is lower at {lower}"


def compare(case: Case, tool: str, timing: Timing, ours: Timing) -> Row:
    ratio, agrees, note = None, None, timing.reason and f"{timing.status}: {timing.reason}"
    if timing is not ours and ours.status == "done" and ours.seconds and timing.seconds:
        ratio = timing.seconds / ours.seconds
        agrees, note = _agreement(ours.answer, timing.answer)
    fields = timing.status, timing.seconds, ratio, agrees, note
    return Row(case.job, case.problem, case.max_size, tool, *fields)


def geometric_means(rows: list[Row]) -> list[Row]:
    """One for each job and peer. `yardstick-best` takes the faster mode on each problem."""
    groups: dict[tuple[str, str], dict[object, Row]] = defaultdict(dict)
    for row in sorted((row for row in rows if row.ratio), key=lambda row: -(row.ratio or 0)):
        for tool in (row.tool, "yardstick-best") if row.tool in YARDSTICKS else (row.tool,):
            groups[row.job, tool][row.problem, row.max_size] = row
    means = []
    for (job, tool), by_problem in sorted(groups.items()):
        group = list(by_problem.values())
        ratio = statistics.geometric_mean(row.ratio for row in group if row.ratio)
        status = "timeout" if any(row.status == "timeout" for row in group) else "done"
        verdicts = [row.agrees for row in group if row.agrees is not None]
        note = f"{sum(verdicts)} of {len(verdicts)} agree" if verdicts else "not compared"
        agrees = all(verdicts) if verdicts else None
        means.append(
            Row(job, f"mean of {len(group)}", None, tool, status, None, ratio, agrees, note)
        )
    return means
