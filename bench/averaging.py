"""Time `average` beside R's BAS and BMS, and compare their inclusion probabilities.

Times are CPU seconds on one thread, except in the job prove. A peer sums only the subsets of the
first few columns, and is compared with leapwise on those; the ratio is that of the time for each
model. What is not installed is skipped.

A sample is compared with leapwise's exact sum, which the job prove makes to within 0.001.
"""

import argparse
import functools
import math
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import leapwise as lw
from bench.clock import cpu_time
from bench.designs import Floats, Unavailable, load
from bench.measure import ONE_THREAD

# The columns that each peer sums, and the models that it draws. More would take it minutes.
COLUMNS = {"BAS": 20, "BMS": 15}
DRAWS = {"BAS": 1_000_000, "BMS": 100_000}
LOGISTIC_COLUMNS = 11
LAYOUT = "{:<10}{:<15}{:<10}{:>19}{:>9}{:>14}{:>10}  {}"


class Run(NamedTuple):
    seconds: float
    inclusion: Floats


def table_of(problem: str) -> pd.DataFrame:
    X, y = load(problem, 0)
    return pd.DataFrame(
        np.column_stack([y, X]), columns=["y", *(f"x{j}" for j in range(X.shape[1]))]
    )


def ours(table: pd.DataFrame, **options: Any) -> Run:
    options |= {"threads": 1, "progress": False, "time_limit": math.inf}
    seconds, found = cpu_time(lambda: lw.average(table, "y", **options))
    return Run(seconds, found.inclusion.to_numpy())


def theirs(tool: str, method: str, table: pd.DataFrame, g: float = 0) -> Run | None:
    if not shutil.which("Rscript"):
        return None
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(file := Path(folder, "table.csv"), index=False)
        script = Path(__file__).with_suffix(".R")
        command = ["Rscript", "--vanilla", *map(str, (script, tool, method, file, g, DRAWS[tool]))]
        output = subprocess.check_output(command, text=True, env=os.environ | ONE_THREAD)
    if "\nresult" not in output:
        return None
    seconds, *inclusion = map(float, output.partition("\nresult")[2].split())
    return Run(seconds, np.array(inclusion))


def printer(job: str, problem: str) -> Callable[..., None]:
    def show(
        tool: str, run: Run | None, models: int, truth: Floats | None, ratio: float = 0
    ) -> None:
        if run is None:
            print(LAYOUT.format(job, problem, tool, "", "", "", "", "not installed"))
            return
        off = "" if truth is None else f"{np.abs(run.inclusion - truth).max():.2g}"
        each = f"{1e9 * run.seconds / models:,.2f}" if models else ""
        figures = f"{models:,}" if models else "", f"{run.seconds:.3g}", each
        ratio_text = f"{ratio:,.0f}x" if ratio else ""
        print(LAYOUT.format(job, problem, tool, *figures, ratio_text, off), flush=True)

    return show


def exact(problem: str) -> None:
    table, show = table_of(problem), printer("exact", problem)
    g, models = len(table), 2 ** (table.shape[1] - 1)
    whole = ours(table, g=g, tolerance=0)
    show("leapwise", whole, models, None)
    for tool, columns in COLUMNS.items():
        part = table.iloc[:, : columns + 1]
        run, count = theirs(tool, "exact", part, g), 2 ** (part.shape[1] - 1)
        ratio = run and run.seconds / count / (whole.seconds / models)
        show(tool, run, count, ours(part, g=g, tolerance=0).inclusion, ratio)


def sample(problem: str) -> None:
    table, show = table_of(problem), printer("sample", problem)
    g = max(len(table), (table.shape[1] - 1) ** 2)
    truth = proved(problem)[1].inclusion.to_numpy()
    show("leapwise", own := ours(table, g=g), 0, truth)
    for tool in DRAWS:
        run = theirs(tool, "sample", table, g)
        show(tool, run, 0, truth, run and run.seconds / own.seconds)


def logistic(problem: str) -> None:
    """Of whether the response is above its median."""
    table, show = table_of(problem).iloc[:, : LOGISTIC_COLUMNS + 1], printer("logistic", problem)
    table, models = table.assign(y=(table.y > table.y.median()) * 1), 2 ** (table.shape[1] - 1)
    show("leapwise", own := ours(table, family="binomial", tolerance=0), models, None)
    run = theirs("BAS", "logistic", table)
    show("BAS", run, models, own.inclusion, run and run.seconds / own.seconds)


@functools.cache
def proved(problem: str) -> tuple[float, lw.Average]:
    """The sum to an error of 0.001 on all the threads, after its seconds by the clock."""
    table, start = table_of(problem), time.perf_counter()
    found = lw.average(
        table,
        "y",
        g="benchmark",
        method="exact",
        tolerance=0.001,
        progress=False,
        time_limit=math.inf,
    )
    return time.perf_counter() - start, found


def prove(problem: str) -> None:
    seconds, found = proved(problem)
    run = Run(seconds, found.inclusion.to_numpy())
    printer("prove", problem)("leapwise", run, 2 ** len(run.inclusion), None)
    print(f"The proved error is {found.inclusion_error.max():.2g}.")


JOBS = {
    "exact": (exact, "ozone35"),
    "sample": (sample, "growth_fls41"),
    "logistic": (logistic, "diabetes64"),
    "prove": (prove, "growth_fls41"),
}


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench.averaging", description=__doc__)
    parser.add_argument("--job", nargs="+", default=JOBS, choices=JOBS, help="default: all")
    parser.add_argument("--problem", help="a table or a synthetic problem, such as ar-30")
    given = parser.parse_args()
    ours(table_of("iid-5"))  # the first call loads libraries
    print(
        LAYOUT.format("job", "problem", "tool", "models", "seconds", "ns each", "ratio", "off by")
    )
    for name in given.job:
        job, usual = JOBS[name]
        try:
            job(given.problem or usual)
        except Unavailable as error:
            print(f"{name:<10}unavailable: {error}")


if __name__ == "__main__":
    main()
