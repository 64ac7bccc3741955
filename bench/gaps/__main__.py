"""`python -m bench.gaps`: list the public paths that cost most beyond their work."""

import argparse
import math
import time
from collections.abc import Callable

from threadpoolctl import threadpool_limits

from bench.gaps.paths import SHAPES, all_paths

# What any call may spend on checking its arguments and building its result.
ALLOWANCE = 1e-3


def best_time(call: Callable[[], object], budget: float) -> float:
    """The least of as many runs as fit the budget, which is at least two unless they are slow."""
    best, spent, runs = math.inf, 0.0, 0
    while spent < budget or (runs < 2 and spent < 1):
        start = time.perf_counter()
        call()
        took = time.perf_counter() - start
        best, spent, runs = min(best, took), spent + took, runs + 1
    return best


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.gaps", description=__doc__)
    parser.add_argument("--only", default="", help="time the paths whose names hold this text")
    parser.add_argument("--shape", action="append", choices=SHAPES, help="default: all")
    parser.add_argument("--worst", type=int, default=25, help="how many to list (default: 25)")
    parser.add_argument("--repeat-for", type=float, default=0.04, metavar="SECONDS")
    given = parser.parse_args()

    rows = []
    with threadpool_limits(1):
        for path in all_paths(given.shape or SHAPES):
            if given.only in path.name:
                seconds, work = (best_time(f, given.repeat_for) for f in (path.call, path.work))
                work *= path.times
                rows.append((seconds / (work + ALLOWANCE), seconds, work, path.name, path.basis))
    rows.sort(reverse=True)
    width = max((len(row[3]) for row in rows[: given.worst]), default=0)
    print(f"{'gap':>6} {'ms':>9} {'work, ms':>9}  {'path':{width}}  the work")
    for gap, seconds, work, name, basis in rows[: given.worst]:
        print(f"{gap:6.1f} {1e3 * seconds:9.2f} {1e3 * work:9.2f}  {name:{width}}  {basis}")
    print(
        f"\n{sum(row[0] > 2 for row in rows)} of {len(rows)} paths have a gap above 2. A gap is a "
        f"path's time over its work plus {1e3 * ALLOWANCE:g} ms, on one thread."
    )


if __name__ == "__main__":
    main()
