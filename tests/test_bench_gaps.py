import subprocess
import sys
from pathlib import Path

import pytest


def test_the_sweep_lists_its_paths_worst_first():
    pytest.importorskip("polars")
    command = [sys.executable, "-m", "bench.gaps", "--shape", "300x20", "--only", "formula"]
    command += ["--repeat-for", "0", "--worst", "5"]
    done = subprocess.run(command, cwd=Path(__file__).parent.parent, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    rows = done.stdout.splitlines()[1:6]
    assert all("formula, 300x20" in row for row in rows)
    gaps = [float(row.split()[0]) for row in rows]
    assert gaps == sorted(gaps, reverse=True)
