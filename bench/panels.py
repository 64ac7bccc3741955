"""Time a search of every size with `absorb` beside one full fit by fixest and by pyfixest.

Times are CPU seconds on one thread, from a data frame, and the best of two runs. The RSS of the
full model is compared. What is not installed is skipped. pyfixest takes minutes on `movers`.
"""

import argparse
import importlib.util
import os
import shutil
import subprocess
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import leapwise as lw
from bench.clock import cpu_time
from bench.measure import ONE_THREAD

CANDIDATES = 30
# The rows, the levels of each factor, and the share of rows whose second level is drawn afresh. The
# others have the level that goes with their first, as workers who stay with one firm do.
PANELS = {
    "small": (5_000, (500, 10), 1.0),
    "one-way": (1_000_000, (100_000,), 1.0),
    "two-way": (1_000_000, (50_000, 20), 1.0),
    "movers": (1_000_000, (100_000, 10_000, 10), 0.05),
}
LAYOUT = "{:<10}{:<10}{:>9}{:>8}{:>16}"

Timed = tuple[float, float]  # the seconds and the RSS


def panel(name: str) -> tuple[pd.DataFrame, list[str]]:
    n, sizes, moving = PANELS[name]
    rng = np.random.default_rng(0)
    codes = [rng.integers(0, size, n) for size in sizes]
    if moving < 1:
        usual = rng.integers(0, sizes[1], sizes[0])[codes[0]]
        codes[1] = np.where(rng.random(n) < moving, codes[1], usual)
    effect = sum(rng.normal(size=size)[own] for size, own in zip(sizes, codes, strict=True))
    X = rng.normal(size=(n, CANDIDATES)) + np.outer(effect, rng.normal(size=CANDIDATES))
    y = X[:, :10].sum(axis=1) + effect + rng.normal(size=n)
    factors = {f"f{at}": own for at, own in enumerate(codes)}
    return pd.DataFrame(X).add_prefix("x").assign(y=y, **factors), list(factors)


def by_leapwise(table: pd.DataFrame, factors: list[str]) -> Timed:
    return cpu_time(lambda: lw.best_subsets("y ~ .", table, absorb=factors, threads=1).rss[-1], 2)


def formula_of(table: pd.DataFrame, factors: list[str]) -> str:
    return f"y ~ {' + '.join(table.columns[:CANDIDATES])} | {' + '.join(factors)}"


def by_pyfixest(table: pd.DataFrame, factors: list[str]) -> Timed | None:
    if not importlib.util.find_spec("pyfixest"):
        return None
    os.environ["RAYON_NUM_THREADS"] = "1"
    from pyfixest import feols

    def fit() -> float:
        formula = formula_of(table, factors)
        return np.sum(feols(formula, table, "iid", copy_data=False, store_data=False).resid() ** 2)

    with warnings.catch_warnings(action="ignore"):  # about levels of one row
        return cpu_time(fit, 2)


def by_fixest(table: pd.DataFrame, factors: list[str]) -> Timed | None:
    if not shutil.which("Rscript"):
        return None
    with tempfile.TemporaryDirectory() as folder:
        table.to_numpy(float).T.tofile(file := Path(folder, "table"))
        given = Path(__file__).with_suffix(".R"), file, formula_of(table, factors), ",".join(table)
        command = ["Rscript", "--vanilla", *map(str, given)]
        done = subprocess.run(command, capture_output=True, text=True, env=os.environ | ONE_THREAD)
    if "no package called" in done.stderr:
        return None
    done.check_returncode()
    seconds, rss = map(float, done.stdout.split())
    return seconds, rss


PEERS = {"fixest": by_fixest, "pyfixest": by_pyfixest}


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench.panels", description=__doc__)
    parser.add_argument("--panel", nargs="+", choices=PANELS, default=list(PANELS))
    parser.add_argument("--peer", nargs="*", choices=PEERS, default=list(PEERS))
    given = parser.parse_args()
    print(LAYOUT.format("panel", "tool", "seconds", "ratio", "RSS differs by"))
    for name in given.panel:
        table, factors = panel(name)
        ours, rss = by_leapwise(table, factors)
        print(LAYOUT.format(name, "leapwise", f"{ours:.3g}", "", ""), flush=True)
        for tool in given.peer:
            if theirs := PEERS[tool](table, factors):
                cells = f"{theirs[0]:.3g}", f"{theirs[0] / ours:.3g}", f"{theirs[1] / rss - 1:.0e}"
                print(LAYOUT.format(name, tool, *cells), flush=True)


if __name__ == "__main__":
    main()
