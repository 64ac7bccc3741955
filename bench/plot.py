"""Draw the exact searches of a benchmark run: python -m bench.plot RESULTS.json OUT.png"""

import json
import sys
from pathlib import Path

from matplotlib.figure import Figure

STYLES = {"leapwise": ("#0072B2", "o"), "lmSubsets": ("#D55E00", "s"), "leaps": ("#999999", "D")}


def main(results: str, image: str) -> None:
    rows = json.loads(Path(results).read_text("utf-8"))["rows"]
    rows = [row for row in rows if row["job"] == "exact" and row["seconds"]]
    for row in rows:
        row["name"] = row["problem"] + (f", sizes ≤ {row['max_size']}" if row["max_size"] else "")
    own = sorted((row["seconds"], row["name"]) for row in rows if row["tool"] == "leapwise")
    names = [name for _, name in own]
    rows = [row for row in rows if row["name"] in names]
    figure = Figure((7.5, 6.5), layout="constrained")
    ax = figure.subplots()
    for tool, (colour, marker) in STYLES.items():
        for status, shape in (("done", marker), ("timeout", ">")):
            shown = [row for row in rows if (row["tool"], row["status"]) == (tool, status)]
            if shown:
                places = [names.index(row["name"]) for row in shown]
                label = tool if status == "done" else f"{tool}, stopped unfinished"
                seconds = [row["seconds"] for row in shown]
                ax.plot(seconds, places, shape, color=colour, label=label)
    ax.set(xscale="log", xlabel="seconds on one thread")
    ax.set_yticks(range(len(names)), names)
    ax.invert_yaxis()
    ax.grid(color="#eeeeee")
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    figure.savefig(image, dpi=90)


if __name__ == "__main__":
    main(*sys.argv[1:])
