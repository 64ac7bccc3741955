"""Time leapwise against the other tools that are installed, and check that the answers agree.

Each time is that of the fastest run, around the call. A ratio above 1 means that leapwise is
faster. Peers run on one thread. Real tables (data/bench/NAME.csv, response first) and the yardstick
(bench/prototype.py) come from the folder that LEAPWISE_SHARED names, and are skipped without it.
"""

import argparse
import json
import platform
import tempfile
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from bench.cases import JOBS, Case, choose
from bench.designs import FAMILIES, Unavailable
from bench.measure import Timing, measure, write_inputs
from bench.report import HEADER, Row, compare, geometric_means


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "python -m bench",
        description=__doc__,
        epilog="jobs:\n" + "\n".join(f"  {job:<10}{about}" for job, (about, _) in JOBS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    peers = sorted({peer for _, able in JOBS.values() for peer in able})
    add = parser.add_argument
    add("--job", nargs="+", default=[], choices=JOBS, metavar="JOB", help="default: all")
    add(
        "--problem",
        nargs="+",
        default=[],
        metavar="NAME[:MAX_SIZE]",
        help=f"a table, or FAMILY-COLUMNS[-ROWS] from {', '.join(FAMILIES)}; default: a fixed set",
    )
    add(
        "--peer",
        nargs="*",
        choices=peers,
        metavar="PEER",
        help=f"any of {', '.join(peers)}; none times leapwise alone; default: those worth running",
    )
    add("--seed", type=int, default=0, help="of synthetic problems and folds (default: 0)")
    add("--threads", type=int, default=1, help="for leapwise (default: 1)")
    add("--timeout", type=float, default=60, help="seconds for a peer on a case (default: 60)")
    add("--own-timeout", type=float, default=600, help="the same for leapwise (default: 600)")
    add("--repeat-for", type=float, default=1, help="seconds to repeat a short run (default: 1)")
    add("--json", type=Path, metavar="FILE", help="write the results here, after each case")
    return parser.parse_args()


def run(case: Case, settings: argparse.Namespace) -> Iterator[Row]:
    peers = case.peers
    if settings.peer is not None:
        peers = tuple(peer for peer in JOBS[case.job][1] if peer in settings.peer)
        if settings.peer and not peers:
            return
    with tempfile.TemporaryDirectory() as folder:
        try:
            shape = write_inputs(case, settings.seed, Path(folder))
        except Unavailable as error:
            skipped = Timing("unavailable", reason=str(error))
            yield compare(case, "leapwise", skipped, skipped)
            return
        arguments = [case.task, folder, *map(str, (*shape, settings.threads, settings.repeat_for))]
        ours = measure("leapwise", arguments, settings.own_timeout)
        yield compare(case, "leapwise", ours, ours)
        for peer in peers:
            yield compare(case, peer, measure(peer, arguments, settings.timeout), ours)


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
    for case in choose(settings.job, settings.problem):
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
