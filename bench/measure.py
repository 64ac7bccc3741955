"""Runs one tool on one case, in a process that can be ended when its time is up.

A worker is given TOOL TASK FOLDER ROWS MAX_SIZE THREADS BUDGET. The folder holds `table`, which is
[y X], and `folds`, as columns of raw doubles. The worker prints `unavailable REASON`, or else
`ready` and then, while it repeats the task for BUDGET seconds, `result SECONDS ANSWER...` for each
run that is the fastest so far.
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

from bench.adapters import ADAPTERS
from bench.cases import Case
from bench.designs import fold_labels, load

HERE = Path(__file__).parent
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


@dataclass(frozen=True)
class Timing:
    status: Literal["done", "timeout", "unavailable", "failed"]
    seconds: float | None = None  # after a timeout, a lower bound
    answer: list[float] = field(default_factory=list)
    reason: str = ""


def write_inputs(case: Case, seed: int, folder: Path) -> tuple[int, int]:
    """Write what the workers read, and return the rows and the largest size."""
    X, y = load(case.problem, seed)
    np.vstack([y, X.T]).tofile(folder / "table")
    folds = fold_labels(len(y), seed) if case.task == "cv" else np.empty(0)
    folds.astype(float).tofile(folder / "folds")
    return len(y), case.max_size or min(X.shape[1], len(y) - 1)


def measure(tool: str, arguments: list[str], timeout: float) -> Timing:
    """Time a tool. `arguments` are those of a worker after TOOL."""
    if tool in ADAPTERS:
        command = [sys.executable, "-m", "bench.worker"]
    elif shutil.which("Rscript"):
        command = ["Rscript", "--vanilla", str(HERE / "peers.R")]
    else:
        return Timing("unavailable", reason="R is not installed")
    with (
        tempfile.TemporaryFile() as errors,
        subprocess.Popen(
            [*command, tool, *arguments],
            bufsize=0,
            stdout=subprocess.PIPE,
            stderr=errors,
            cwd=HERE.parent,
            env=os.environ | ONE_THREAD,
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
                os.killpg(worker.pid, signal.SIGKILL)  # with any process that the tool started
        errors.seek(0)
        complaint = " ".join(errors.read().decode(errors="replace").splitlines()[-2:])
    complete = output.split(b"\n")[:-1]
    if results := [line.split()[1:] for line in complete if line.startswith(b"result")]:
        seconds, *answer = map(float, results[-1])
        return Timing("done", seconds, answer)
    return Timing("timeout", timeout) if timed_out else Timing("failed", reason=complaint)
