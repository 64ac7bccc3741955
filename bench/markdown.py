"""Print benchmark runs as the tables of a Markdown page: python -m bench.markdown RESULTS.json ...

The ratio is that of the fastest peer whose answer does not differ from leapwise's.
"""

import json
import sys
from collections import defaultdict
from pathlib import Path

from bench.cases import JOBS
from bench.report import Row, geometric_means


def line(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def cell(row: Row | None) -> str:
    if row is None:
        return ""
    return (row.shown(row.seconds) or row.status) + " (differs)" * (row.agrees is False)


def table(rows: list[Row]) -> str:
    """The seconds of each tool on each problem of one job."""
    tools = list(dict.fromkeys(row.tool for row in rows))
    problems: dict[str, dict[str, Row]] = defaultdict(dict)
    for row in rows:
        problems[row.label][row.tool] = row
    heads = [*tools, "Ratio"] if len(tools) > 1 else tools
    lines = [line("Problem", *heads), "|---|" + "---:|" * len(heads)]
    for label, by_tool in problems.items():
        rivals = [row for row in by_tool.values() if row.ratio and row.agrees is not False]
        fastest = min(rivals, key=lambda row: row.ratio, default=None)
        cells = [cell(by_tool.get(tool)) for tool in tools]
        cells.append(fastest.shown(fastest.ratio) if fastest else "")
        lines.append(line(label, *cells[: len(heads)]))
    return "\n".join(lines)


def main(*files: str) -> None:
    runs: dict[int, list[Row]] = defaultdict(list)
    for file in files:
        results = json.loads(Path(file).read_text("utf-8"))
        runs[results["settings"]["threads"]] += [Row(**row) for row in results["rows"]]
    for threads, rows in runs.items():
        print(f"## Threads: {threads}\n")
        for job, (about, _) in JOBS.items():
            if of_job := [row for row in rows if row.job == job]:
                print(f"`--job {job}`: {about}.\n\n{table(of_job)}\n")
        if means := geometric_means(rows):
            print("| Job | Peer | Problems | Geometric mean | Answers |\n|---|---|---|---:|---|")
            for mean in means:
                print(line(mean.job, mean.tool, mean.problem, mean.shown(mean.ratio), mean.note))
            print()


if __name__ == "__main__":
    main(*sys.argv[1:])
