import json
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


def bench(tmp_path, arguments):
    output = tmp_path / "results.json"
    command = [sys.executable, "-m", "bench", "--repeat-for", "0", "--json", output]
    subprocess.run([*command, *arguments.split()], cwd=ROOT, check=True, capture_output=True)
    results = json.loads(output.read_text("utf-8"))
    rows = {row["tool"]: row for row in results["rows"]}
    assert rows["leapwise"]["status"] == "done"
    if rows["leaps"]["status"] == "unavailable":
        pytest.skip(rows["leaps"]["note"])
    return rows, results["means"]


def test_a_peer_is_timed_and_compared(tmp_path):
    rows, [mean] = bench(tmp_path, "--problem ar-8:5 --peer leaps --seed 3")
    assert rows["leaps"]["agrees"]
    assert mean["ratio"] == pytest.approx(rows["leaps"]["seconds"] / rows["leapwise"]["seconds"])


def test_a_peer_that_runs_out_of_time_gives_a_lower_bound(tmp_path):
    rows, [mean] = bench(tmp_path, "--problem iid-60 --peer leaps --timeout 0.2")
    assert (rows["leaps"]["status"], rows["leaps"]["seconds"]) == ("timeout", 0.2)
    assert (mean["status"], mean["agrees"]) == ("timeout", None)
