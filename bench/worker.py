"""Times one Python tool in a process of its own. measure.py describes what it reads and prints."""

import sys
import time
from pathlib import Path

import numpy as np

from bench.adapters import ADAPTERS, SelfTimed, Task
from bench.designs import Unavailable, fold_labels, load


def main(tool: str, name: str, folder: str, *numbers: str) -> None:
    rows, max_size, threads, budget = map(float, numbers)
    adapter = ADAPTERS[tool]
    try:
        # Imports and other one-off costs are paid here, off the clock.
        X, y = load("iid-4-40", seed=0)
        adapter(Task(name, X, y, 3, fold_labels(40, seed=0, repeats=2), int(threads)))
    except (ModuleNotFoundError, Unavailable) as error:
        print("unavailable", error)
        return
    table = np.fromfile(Path(folder, "table")).reshape(-1, int(rows))
    folds = np.fromfile(Path(folder, "folds")).reshape(-1, int(rows)).astype(int)
    task = Task(
        name, np.ascontiguousarray(table[1:].T), table[0], int(max_size), folds, int(threads)
    )
    print("ready", flush=True)
    began, best = time.perf_counter(), np.inf
    while best == np.inf or time.perf_counter() - began < budget:
        start = time.perf_counter()
        answer = adapter(task)
        seconds = time.perf_counter() - start
        if isinstance(answer, SelfTimed):
            seconds, answer = answer.seconds, answer.answer
        if seconds < best:
            best = seconds
            print("result", seconds, *map(float, answer), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
