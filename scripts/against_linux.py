"""Compare another build of leapwise with this one on the benchmark's problems.

The two take turns on the same data, and each time is that of the fastest run. The comparison fails
if any subset differs, or if the other build takes more than 1.5 times as long on the whole.
"""

import argparse
import functools
import json
import math
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import leapwise as lw

SLOWEST = 1.5
TURNS, TURN_SECONDS, LONG_RUN = 3, 0.15, 2.0
USUAL_JOBS = ("exact", "tall", "wide", "large", "bic", "forward", "backward", "glm-aic", "glm-bic")


def search_for(job: str, X: Any, y: Any, options: dict[str, Any]) -> Callable[[], lw.Subsets]:
    if job in ("forward", "backward"):
        return functools.partial(getattr(lw, job), X, y, **options)
    options["time_limit"] = math.inf
    if job.startswith("glm-"):
        options["family"] = "binomial" if y.max() <= 1 else "poisson"
    if job.endswith(("aic", "bic")):
        return functools.partial(lw.top_models, X, y, criterion=job[-3:], n_best=1, **options)
    if job == "sparse":
        options["min_size"] = options["max_size"]
    return functools.partial(lw.best_subsets, X, y, **options)


def serve() -> None:
    """Answer each request on standard input with the subsets and the least time."""
    print(json.dumps({"platform": sys.platform, **lw.build_info()}), flush=True)
    for line in sys.stdin:
        job, path, options, clock_name = json.loads(line)
        with np.load(path) as arrays:
            search = search_for(job, arrays["X"], arrays["y"], options)
        clock, least, end = getattr(time, clock_name), math.inf, time.monotonic() + TURN_SECONDS
        while least == math.inf or time.monotonic() < end:
            start, runs = clock(), 0
            while runs == 0 or (clock_name == "process_time" and clock() < start + 0.2):
                found, runs = search(), runs + 1  # Windows counts CPU time in coarse steps
            least = min(least, (clock() - start) / runs)
        print(json.dumps([[np.flatnonzero(row).tolist() for row in found.support], least]))
        sys.stdout.flush()


class Server:
    def __init__(self, python: list[str]) -> None:
        pipe = subprocess.PIPE
        command = [*python, __file__, "--serve"]
        self.process = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT, text=True
        )
        print(self.answer())

    def answer(self) -> Any:
        line = self.process.stdout.readline()
        try:
            return json.loads(line)
        except ValueError:
            raise SystemExit(line + self.process.communicate()[0]) from None

    def ask(self, *request: object) -> Any:
        print(json.dumps(request), file=self.process.stdin, flush=True)
        return self.answer()


def main() -> None:
    from bench.cases import choose
    from bench.designs import Unavailable, load

    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--other", nargs="+", required=True, help="the command that starts the other Python")
    add("--job", nargs="+", default=USUAL_JOBS, choices=(*USUAL_JOBS, "long", "sparse"))
    add("--problem", nargs="+", help="only these of the jobs' problems")
    add("--threads", type=int, default=2, help="default: 2")
    add("--cpu-time", action="store_true", help="for a machine that is busy with other work")
    settings = parser.parse_args()
    clock = "process_time" if settings.cpu_time else "perf_counter"

    servers, ratios, differing = [Server([sys.executable]), Server(settings.other)], [], 0
    print(f"{'job':<10}{'problem':<22}{'this, s':>10}{'other, s':>10}{'ratio':>7}  subsets")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "problem.npz")
        for case in choose(settings.job, [], None):
            if settings.problem and case.problem not in settings.problem:
                continue
            try:
                X, y = load(case.problem, 0)
            except Unavailable as error:
                print(f"{case.job:<10}{case.problem:<22}skipped: {error}")
                continue
            np.savez(path, X=X, y=y)
            options = {"threads": settings.threads, "progress": False, "max_size": case.max_size}
            options |= {"ridge": case.ridge} if case.ridge else {}
            answers: list[Any] = []
            while len(answers) < 2 * TURNS and not any(each[1] > LONG_RUN for each in answers):
                answers += [each.ask(case.job, str(path), options, clock) for each in servers]
            same = all(subsets == answers[0][0] for subsets, _ in answers)
            this, other = (min(each[1] for each in answers[side::2]) for side in (0, 1))
            ratios.append(other / this)
            differing += not same
            figures = f"{this:>10.3g}{other:>10.3g}{other / this:>7.2f}"
            verdict = "same" if same else "DIFFERENT"
            print(f"{case.job:<10}{case.problem:<22}{figures}  {verdict}", flush=True)
    for server in servers:
        server.process.communicate()
    if not ratios:
        raise SystemExit("no problem was run")
    mean = statistics.geometric_mean(ratios)
    print(f"{len(ratios)} problems, {differing} with different subsets.", end=" ")
    print(f"The ratio is {mean:.2f} as a geometric mean, and at most {max(ratios):.2f}.")
    raise SystemExit(differing > 0 or mean > SLOWEST)


if __name__ == "__main__":
    serve() if sys.argv[1:] == ["--serve"] else main()
