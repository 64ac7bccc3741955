"""Runs one tool on one case, in a process that can be ended when its time is up.

A worker is given TOOL TASK FOLDER ROWS MAX_SIZE THREADS BUDGET RIDGE. The folder holds `table`,
which is [y X], and `folds`, as columns of raw doubles. The worker prints `unavailable REASON`, or
else `ready` and then, while it repeats the task for BUDGET seconds, `result SECONDS ANSWER...` for
each run that is the fastest so far.
"""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np

from bench.adapters import ADAPTERS, bootstrap
from bench.cases import BOOTSTRAPS_COMPARED, RELEASE, SPARSE, Case
from bench.designs import Unavailable, fold_labels, load, standardise

HERE = Path(__file__).parent
ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA")}
TURNS = 4  # for each of two copies of leapwise; more would even out more noise, and take longer
LONG_RUN = 5.0  # seconds, past which noise matters little and one turn is enough


@dataclass(frozen=True)
class Timing:
    status: Literal["done", "timeout", "unavailable", "failed"]
    seconds: float | None = None  # after a timeout, a lower bound
    answer: list[float] = field(default_factory=list)
    reason: str = ""


def write_inputs(case: Case, seed: int, folder: Path) -> tuple[int, int]:
    """Write what the workers read, and return the rows and the largest size."""
    X, y = load(case.problem, seed)
    if case.job == "sparse":
        y = standardise(y)  # the peers' tolerances depend on its scale
    np.vstack([y, X.T]).tofile(folder / "table")
    folds = fold_labels(len(y), seed) if case.task == "cv" else np.empty(0)
    if case.task == "boot":  # row numbers from 1, in place of fold labels
        folds = np.array([train + 1 for train, _ in bootstrap(X, y, BOOTSTRAPS_COMPARED).splits])
    folds.astype(float).tofile(folder / "folds")
    return len(y), case.max_size or min(X.shape[1], len(y) - 1)


def _launcher(tool: str) -> tuple[list[str], dict[str, str]]:
    """The command that starts a tool's worker, and its environment."""
    python, environment = sys.executable, os.environ | ONE_THREAD
    if tool not in (*ADAPTERS, *SPARSE):
        if not shutil.which("Rscript"):
            raise Unavailable("R is not installed")
        return ["Rscript", "--vanilla", str(HERE / "peers.R")], environment
    variable = "LEAPWISE_RELEASE" if tool == RELEASE else "LEAPWISE_PEERS_PYTHON"
    if tool in (RELEASE, *SPARSE) and (place := os.environ.get(variable)):
        if tool == RELEASE and Path(place, "leapwise", "__init__.py").is_file():
            environment["PYTHONPATH"] = os.path.abspath(place)
        elif found := shutil.which(place):
            python = os.path.abspath(found)
            environment.pop("PYTHONPATH", None)  # which could hide what that interpreter has
        else:
            folder = " or a folder that holds leapwise" * (tool == RELEASE)
            raise Unavailable(f"{variable} is {place}, which is not an interpreter{folder}")
    elif tool == RELEASE:
        raise Unavailable(f"{variable} is not set")
    return [python, "-m", "bench.worker"], environment


def _end(process: int) -> None:
    """End a worker, with any process that its tool started."""
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(process)], capture_output=True)
    else:
        os.killpg(process, signal.SIGKILL)


def measure(tool: str, arguments: list[str], timeout: float) -> Timing:
    """Time a tool. `arguments` are those of a worker after TOOL."""
    try:
        command, environment = _launcher(tool)
    except Unavailable as error:
        return Timing("unavailable", reason=str(error))
    with (
        tempfile.TemporaryFile() as errors,
        subprocess.Popen(
            [*command, tool, *arguments],
            bufsize=0,
            stdout=subprocess.PIPE,
            stderr=errors,
            cwd=HERE.parent,
            env=environment,
            start_new_session=True,
        ) as worker,
    ):
        assert worker.stdout is not None
        timed_out = False
        try:
            for line in worker.stdout:
                if line.startswith(b"unavailable"):
                    return Timing("unavailable", reason=line.decode().partition(" ")[2].strip())
                if line.startswith(b"ready"):
                    break
            output = worker.communicate(timeout=timeout)[0]
        except subprocess.TimeoutExpired as expired:
            output, timed_out = expired.output or b"", True
        finally:
            if worker.poll() is None:
                _end(worker.pid)
        errors.seek(0)
        complaint = " ".join(errors.read().decode(errors="replace").splitlines()[-2:])
    complete = output.split(b"\n")[:-1]
    if results := [line.split()[1:] for line in complete if line.startswith(b"result")]:
        seconds, *answer = map(float, results[-1])
        return Timing("done", seconds, answer)
    return Timing("timeout", timeout) if timed_out else Timing("failed", reason=complaint)


def measure_in_turns(arguments: list[str], timeouts: dict[str, float]) -> dict[str, Timing]:
    """The best time of each of two tools, run as A B B A A B B A so that drift favours neither."""
    tools = list(timeouts)
    best = {tool: measure(tool, arguments, timeouts[tool]) for tool in tools}
    if all(timing.status == "done" and timing.seconds < LONG_RUN for timing in best.values()):
        for _ in range(TURNS - 1):
            tools.reverse()
            for tool in tools:
                timing = measure(tool, arguments, timeouts[tool])
                if timing.status == "failed":
                    return best | {tool: timing}
                if timing.status == "done" and timing.seconds < best[tool].seconds:
                    best[tool] = timing
    return best
