"""Time leapwise against the other tools that are installed, and check that the answers agree.

Each time is that of the fastest run, around the call. A ratio above 1 means that leapwise is
faster. Other tools run on one thread. What is not installed is skipped.

environment:
  LEAPWISE_PEERS_PYTHON  an interpreter with numpy<2, el0ps, l0bnb, okridge and requests
  LEAPWISE_RELEASE       for `--peer release`: another copy of leapwise, as an interpreter or as the
                         folder that holds the package. The two copies take turns, on equal threads.
"""

import argparse
import json
import math
import platform
import tempfile
import textwrap
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from bench.cases import JOBS, RELEASE, Case, choose
from bench.designs import SYNTHETIC, Unavailable
from bench.measure import TURNS, Timing, measure, measure_in_turns, write_inputs
from bench.report import HEADER, Row, compare, geometric_means
from bench.tables import TABLES


def parse_arguments() -> argparse.Namespace:
    jobs = "\n".join(f"  {job:<10}{about}" for job, (about, _) in JOBS.items())
    tables = textwrap.indent(textwrap.fill(" ".join(TABLES), 96), "  ")
    parser = argparse.ArgumentParser(
        "python -m bench",
        description=__doc__,
        epilog=f"jobs:\n{jobs}\n\nsynthetic problems:\n{SYNTHETIC}\n\n"
        f"tables (`python -m bench.tables` gives their sources):\n{tables}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    peers = [*sorted({peer for _, able in JOBS.values() for peer in able}), RELEASE, "fastest"]
    add = parser.add_argument
    add("--job", nargs="+", default=[], choices=JOBS, metavar="JOB", help="default: all")
    add(
        "--problem",
        nargs="+",
        default=[],
        metavar="NAME[:MAX_SIZE]",
        help="a table, a synthetic problem, or a .csv file of numbers with a header and the "
        "response first; default: a fixed set",
    )
    add(
        "--peer",
        nargs="*",
        choices=peers,
        metavar="PEER",
        help=f"any of {', '.join(peers)} (the winner of each case of sparse at seed 1); "
        "none times leapwise alone; default: those worth running",
    )
    add("--seed", type=int, help="of synthetic problems and folds (default: 0, or 1 for sparse)")
    add("--ridge", type=float, help="for every case; tools that have none are left out")
    add("--threads", type=int, default=1, help="for leapwise (default: 1)")
    add("--timeout", type=float, default=60, help="seconds for a peer on a case (default: 60)")
    add("--own-timeout", type=float, default=600, help="the same for leapwise (default: 600)")
    add("--repeat-for", type=float, default=1, help="seconds to repeat a short run (default: 1)")
    add("--json", type=Path, metavar="FILE", help="write the results here, after each case")
    settings = parser.parse_args()
    if settings.ridge is not None and not 0 <= settings.ridge < math.inf:
        parser.error("--ridge must be finite and at least 0")
    return settings


def run(case: Case, settings: argparse.Namespace) -> Iterator[Row]:
    peers = case.chosen_peers(settings.peer)
    if settings.peer and not peers:
        return
    seed = int(case.job == "sparse") if settings.seed is None else settings.seed
    with tempfile.TemporaryDirectory() as folder:
        try:
            shape = write_inputs(case, seed, Path(folder))
        except Unavailable as error:
            skipped = Timing("unavailable", reason=str(error))
            yield compare(case, "leapwise", skipped, skipped)
            return

        def arguments(budget: float) -> list[str]:
            return [case.task, folder, *map(str, (*shape, settings.threads, budget, case.ridge))]

        if RELEASE in peers:
            timeouts = {"leapwise": settings.own_timeout, RELEASE: settings.timeout}
            timed = measure_in_turns(arguments(settings.repeat_for / TURNS), timeouts)
            ours = timed["leapwise"]
        else:
            timed = {}
            ours = measure("leapwise", arguments(settings.repeat_for), settings.own_timeout)
        yield compare(case, "leapwise", ours, ours)
        for peer in peers:
            if peer not in timed:
                timed[peer] = measure(peer, arguments(settings.repeat_for), settings.timeout)
            yield compare(case, peer, timed[peer], ours)


def main() -> None:
    from leapwise import _core

    settings = parse_arguments()
    machine = {
        "system": platform.platform(),
        "python": platform.python_version(),
        "compiler": _core.compiler,
        "simd": _core.default_target(),
    }
    print(", ".join(f"{key} {value}" for key, value in machine.items()), HEADER, sep="\n\n")
    rows: list[Row] = []
    for case in choose(settings.job, settings.problem, settings.ridge):
        for row in run(case, settings):
            print(row, flush=True)
            rows.append(row)
        if settings.json:
            content = {
                "version": 1,
                "machine": machine,
                "settings": vars(settings) | {"json": None},
                "rows": [asdict(row) for row in rows],
                "means": [asdict(row) for row in geometric_means(rows)],
            }
            settings.json.write_text(json.dumps(content, indent=1) + "\n", "utf-8")
    if means := geometric_means(rows):
        print("\nGeometric means", *means, sep="\n")
    if any(row.tool == "leapwise" and row.status == "failed" for row in rows):
        raise SystemExit(1)


if __name__ == "__main__":
    main()
