"""Compares each peer with leapwise, and prints the comparisons and their geometric means."""

import statistics
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from bench.cases import RELEASE, SPARSE, Case
from bench.measure import Timing

TOLERANCE = 1e-6  # relative, on each number of an answer
SHORT_RUN = 0.005  # seconds; the release's time on such a problem is mostly the cost of the call
LAYOUT = "{:<9}{:<41}{:<17}{:>11}{:>11}  {}"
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
    ridge: float = 0.0

    @property
    def label(self) -> str:
        problem = self.problem + (f":{self.max_size}" if self.max_size else "")
        return problem + (f", ridge {self.ridge:.3g}" if self.ridge else "")

    def shown(self, number: float | None) -> str:
        """The row's seconds or ratio, marked where it is a lower bound."""
        return "" if number is None else ">" * (self.status == "timeout") + _short(number)

    def __str__(self) -> str:
        figures = self.shown(self.seconds), self.shown(self.ratio) + "x" * bool(self.ratio)
        return LAYOUT.format(self.job, self.label, self.tool, *figures, self.note).rstrip()


def _short(number: float) -> str:
    if number >= 100:
        return f"{number:,.0f}"
    return np.format_float_positional(number, 3, False, False).removesuffix(".")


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
    if case.job == "sparse" and timing.answer:
        note = f"{timing.answer[0]:.8f} {note}".rstrip()
    fields = timing.status, timing.seconds, ratio, agrees, note, case.ridge
    return Row(case.job, case.problem, case.max_size, tool, *fields)


def _mean(job: str, tool: str, rows: list[Row], remark: str = "") -> list[Row]:
    """The mean of those rows that have a ratio, if any do."""
    group = [row for row in rows if row.ratio]
    if not group:
        return []
    ratios = [row.ratio for row in group]
    status = "timeout" if any(row.status == "timeout" for row in group) else "done"
    verdicts = [row.agrees for row in group if row.agrees is not None]
    note = f"{sum(verdicts)} of {len(verdicts)} agree" if verdicts else "not compared"
    note += f"; least {_short(min(ratios))}x"
    if lost := sum(row.status == "done" and not row.ratio for row in rows):
        note += f"; LEFT OUT: {lost} that only the peer finished"
    agrees = all(verdicts) if verdicts else None
    name, ratio = f"mean of {len(group)}{remark}", statistics.geometric_mean(ratios)
    return [Row(job, name, None, tool, status, None, ratio, agrees, note)]


def geometric_means(rows: list[Row]) -> list[Row]:
    """One for each job and peer, and one for the longer searches of two peers and of the release.

    "fastest" stands for whichever solver of the job `sparse` is the fastest on each problem.
    The last leaves out the job `large`, whose huge ratios would hide those of ordinary problems.
    """
    groups: dict[tuple[str, str], dict[object, Row]] = defaultdict(dict)
    timed = [row for row in rows if row.seconds and row.tool != "leapwise"]
    for row in sorted(timed, key=lambda row: -row.seconds):
        for tool in {row.tool, "fastest" if row.tool in SPARSE else row.tool}:
            groups[row.job, tool][row.problem, row.max_size, row.ridge] = row
    means = [mean for key in sorted(groups) for mean in _mean(*key, list(groups[key].values()))]
    slow = [r for r in timed if (r.job, r.tool) == ("exact", "lmSubsets") and r.seconds > 0.1]
    means += _mean("exact", "lmSubsets", slow, " searches over 0.1 s")
    slow = [row for row in timed if row.tool == "BranchGLM" and row.seconds > 1]
    means += _mean("all", "BranchGLM", slow, " searches over 1 s")
    jobs = ("exact", "long", "tall", "wide")
    longer = [r for r in timed if r.tool == RELEASE and r.job in jobs and r.seconds > SHORT_RUN]
    return means + _mean("all", RELEASE, longer, f" exact searches over {SHORT_RUN * 1000:g} ms")
