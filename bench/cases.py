"""What is timed: each case is a job on a problem, with the peers that it is worth running."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

EXACT = ("lmSubsets",)
SPARSE = ("El0ps", "L0BnB", "OKRidge")
RELEASE = "release"  # another copy of leapwise, which can do every job

# The question that each job answers, and every other tool that can do it.
JOBS = {
    "exact": ("the least RSS of each size", ("leaps", *EXACT, "abess", "mlxtend")),
    "long": ("the same, where it takes up to a minute", ()),
    "tall": ("the same, for many rows", ("leaps", "lmSubsets")),
    "wide": ("the same, for more columns than rows", ("leaps",)),
    "large": ("the same, for thousands of columns or many full sets of dummies", ()),
    "sparse": ("the least objective of one size, with a ridge, among many columns", SPARSE),
    "bic": ("the best model by BIC", ("lmSelect",)),
    "forward": ("the forward path", ("leaps", "mlxtend")),
    "backward": ("the backward path", ("leaps", "mlxtend")),
    "step": ("stepwise AIC from the full model", ("step",)),
    "cv": ("50 repeats of 10-fold cross-validation", ("textbook", "lmSubsets")),
    "boot": ("the job step on 1,000 bootstrap samples; R is timed on 20 of them", ("step",)),
    "glm-aic": ("the best logistic or Poisson model by AIC", ("BranchGLM",)),
    "glm-bic": ("the same by BIC", ("BranchGLM",)),
    "glm-long": ("the same, where it takes up to several minutes", ("BranchGLM",)),
    "glm-step": ("backward steps by BIC from the full logistic or Poisson model", ("step",)),
    "glm-fit": ("one such fit of all the columns", ("sklearn", "glum")),
}
GLM_JOBS = tuple(job for job in JOBS if job.startswith("glm-"))
BOOTSTRAPS, BOOTSTRAPS_COMPARED = 1000, 20  # peers.R scales its time by the first


@dataclass(frozen=True)
class Case:
    job: str
    problem: str
    peers: tuple[str, ...]
    max_size: int | None = None
    ridge: float = 0.0
    fastest: str | None = None  # the peer that finished first, where that is known

    @property
    def task(self) -> str:
        """The work that an adapter is asked for."""
        if self.job == "glm-long":
            return "glm-bic"
        return "exact" if self.job in ("long", "tall", "wide", "large") else self.job

    def chosen_peers(self, wanted: Sequence[str] | None) -> list[str]:
        """Those of the wanted peers that can do the case, or by default those worth running."""
        able = JOBS[self.job][1] if self.job == "sparse" or not self.ridge else ()
        if wanted is None:
            return [peer for peer in self.peers if peer in able]
        names = {self.fastest if name == "fastest" else name for name in wanted}
        return [peer for peer in (RELEASE, *able) if peer in names]


def _cases(job: str, problems: str, peers: tuple[str, ...] | None = None) -> list[Case]:
    return [parse_case(job, problem, peers) for problem in problems.split()]


def _sparse(problem: str, ridge: float, peers: str, finishes: bool = True) -> Case:
    """`peers` begins with the fastest."""
    case = parse_case("sparse", problem, tuple(peers.split()))
    return replace(case, ridge=ridge, fastest=case.peers[0] if finishes else None)


def parse_case(job: str, text: str, peers: tuple[str, ...] | None = None) -> Case:
    """From PROBLEM or PROBLEM:MAX_SIZE."""
    problem, _, size = text.partition(":")
    if size and (not size.isdigit() or job in ("bic", "step", "boot", *GLM_JOBS)):
        raise SystemExit(
            f"{text}: MAX_SIZE must be a whole number; bic, step, boot and glm-* take none"
        )
    if job == "sparse" and not int(size or 0):
        raise SystemExit(f"{text}: the job sparse needs a size, as in {problem}:10")
    return Case(job, problem, JOBS[job][1] if peers is None else peers, int(size) if size else None)


STANDARD = [
    *_cases("exact", "airpollution15", JOBS["exact"][1]),
    *_cases(
        "exact", "hitters19 wdbc30 ames33 ozone35 growth_fls41 ibk41", ("leaps", *EXACT, "abess")
    ),
    *_cases("exact", "ozone44 concrete44 iid-40 iid-50 iid-60 ar-50 ar-60 noise-50 equi-50", EXACT),
    *_cases("exact", "diabetes64:12 growth_sdm67:8 ames78:12 caravan85:8 crime100:7", EXACT),
    *_cases("exact", "tecator100:5 boston103:6 htt-100:8", EXACT),
    *_cases("long", "ames78 htt-100 ar-100 diabetes64 iid-100 noise-100 growth_sdm67"),
    *_cases("long", "crime100 iid-120 caravan85"),
    *_cases("tall", "iid-30-1000000"),
    *_cases("wide", "eye200:4 riboflavin4088:2"),
    *_cases("large", "ar0-3000-1000-7:7 noise-1000-500:4 dummies-30 riboflavin4088:3"),
    _sparse("equi0.1-1000-1000:10", 0.08, "El0ps L0BnB OKRidge"),
    _sparse("equi0.1-10000-1000:10", 0.08, "El0ps L0BnB"),
    _sparse("ar0.5-10000-1000:10", 0.08, "L0BnB El0ps"),
    _sparse("equi0.1-100000-1000:10", 0.08, "L0BnB El0ps"),
    _sparse("ar0.9-1000-1000:10", 0.08, "El0ps L0BnB OKRidge"),
    _sparse("ar0.5-3000-6000:10", 1 / 60_000, "OKRidge"),
    _sparse("ar0.5-3000-6000:10", 0.0, "OKRidge"),
    _sparse("eye200:5", 0.08, "El0ps L0BnB"),
    _sparse("riboflavin4088:5", 0.08, "El0ps L0BnB", finishes=False),
    *_cases("bic", "ar-60 noise-60 diabetes64"),
    *_cases("forward", "ar-1000-3000", ("leaps",)),
    *_cases("forward", "diabetes64"),
    *_cases("backward", "ar-1000-3000", ("leaps",)),
    *_cases("step", "diabetes64 crime100"),
    *_cases("cv", "hitters19"),
    *_cases("boot", "hitters19"),
    *_cases("glm-aic", "churn19 nmes21 credit22 ionosphere33 binomial-ozone35 poisson-ames33"),
    *_cases("glm-bic", "churn19 nmes21 credit22 ionosphere33 bikeshare43 wdbc30"),
    *_cases("glm-bic", "binomial-hitters19 binomial-ar-25-2000 poisson-equi-25 binomial-iid-30"),
    *_cases("glm-long", "german48 spam57", ()),
    *_cases("glm-step", "german48 spam57"),
    *_cases("glm-fit", "binomial-iid-50-1000000 poisson-iid-50-1000000"),
]


def choose(jobs: Sequence[str], problems: Sequence[str], ridge: float | None) -> list[Case]:
    """The cases to run, each at its own ridge unless one is given."""
    cases = _matching(jobs, problems)
    if ridge is not None:
        cases = [replace(case, ridge=ridge) for case in cases]
    return list(dict.fromkeys(cases))


def _matching(jobs: Sequence[str], problems: Sequence[str]) -> list[Case]:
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
