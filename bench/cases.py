"""What is timed: each case is a job on a problem, with the peers that it is worth running."""

from collections.abc import Sequence
from dataclasses import dataclass

YARDSTICKS = ("yardstick-dual", "yardstick-plain")
EXACT = ("lmSubsets", *YARDSTICKS)

# The question that each job answers, and every peer that can do it.
JOBS = {
    "exact": ("the least RSS of each size", ("leaps", *EXACT, "abess", "mlxtend")),
    "long": ("the same, where it takes up to a minute", YARDSTICKS[:1]),
    "tall": ("the same, for many rows", ("leaps", "lmSubsets")),
    "wide": ("the same, for more columns than rows", ("leaps",)),
    "bic": ("the best model by BIC", ("lmSelect",)),
    "forward": ("the forward path", ("leaps", "mlxtend")),
    "backward": ("the backward path", ("leaps", "mlxtend")),
    "step": ("stepwise AIC from the full model", ("step",)),
    "cv": ("50 repeats of 10-fold cross-validation", ("textbook", "lmSubsets")),
}


@dataclass(frozen=True)
class Case:
    job: str
    problem: str
    peers: tuple[str, ...]
    max_size: int | None = None

    @property
    def task(self) -> str:
        """The work that an adapter is asked for."""
        return "exact" if self.job in ("long", "tall", "wide") else self.job


def _cases(job: str, problems: str, peers: tuple[str, ...] | None = None) -> list[Case]:
    return [parse_case(job, problem, peers) for problem in problems.split()]


def parse_case(job: str, text: str, peers: tuple[str, ...] | None = None) -> Case:
    """From PROBLEM or PROBLEM:MAX_SIZE."""
    problem, _, size = text.partition(":")
    if size and (not size.isdigit() or job in ("bic", "step")):
        raise SystemExit(f"{text}: MAX_SIZE must be a whole number, and bic and step take none")
    return Case(job, problem, peers or JOBS[job][1], int(size) if size else None)


STANDARD = [
    *_cases("exact", "airpollution15", JOBS["exact"][1]),
    *_cases(
        "exact", "hitters19 wdbc30 ames33 ozone35 growth_fls41 ibk41", ("leaps", *EXACT, "abess")
    ),
    *_cases("exact", "ozone44 concrete44 iid-40 iid-50 iid-60 ar-50 ar-60 noise-50 equi-50", EXACT),
    *_cases("exact", "diabetes64:12 growth_sdm67:8 ames78:12 caravan85:8 crime100:7", EXACT),
    *_cases("exact", "tecator100:5 boston103:6 htt-100:8", EXACT),
    *_cases("long", "ames78 htt-100 ar-100 diabetes64 iid-100 noise-100 growth_sdm67"),
    *_cases("tall", "iid-30-1000000"),
    *_cases("wide", "eye200:4 riboflavin4088:2"),
    *_cases("bic", "ar-60 noise-60 diabetes64"),
    *_cases("forward", "ar-1000-3000", ("leaps",)),
    *_cases("forward", "diabetes64"),
    *_cases("backward", "ar-1000-3000", ("leaps",)),
    *_cases("step", "diabetes64 crime100"),
    *_cases("cv", "hitters19"),
]


def choose(jobs: Sequence[str], problems: Sequence[str]) -> list[Case]:
    """The standard cases that match. Any other problem becomes a case of each job, or of exact."""
    standard = [case for case in STANDARD if not jobs or case.job in jobs]
    if not problems:
        return standard
    chosen = []
    for text in problems:
        matches = [c for c in standard if text in (c.problem, f"{c.problem}:{c.max_size}")]
        unmatched = [job for job in jobs if all(case.job != job for case in matches)]
        chosen += matches + [parse_case(job, text) for job in unmatched]
        if not jobs and not matches:
            chosen.append(parse_case("exact", text))
    return chosen
