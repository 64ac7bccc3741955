"""Work that the memory cannot hold is refused, and small fits leave nothing behind."""

import gc
import math
import sys

import numpy as np
import pytest

import leapwise as lw
from helpers import run_python
from leapwise._runtime import memory as _memory


def without_storage(rows, columns):
    """Any number of rows and columns, as overlapping views of one vector."""
    values = np.random.default_rng(0).normal(size=rows + columns)
    return np.lib.stride_tricks.sliding_window_view(values, columns)[:rows], values[:rows] ** 2


@pytest.mark.parametrize("call", [lw.best_subsets, lw.forward, lw.ols, lw.cross_validate])
def test_a_summary_of_terabytes_is_refused(call):
    with pytest.raises(MemoryError, match=r"would need about [\d,.]+ GB.*screen them"):
        call(*without_storage(2_000_000, 1_000_000))


@pytest.mark.parametrize(
    ("call", "remedy"),
    [
        (lambda: lw.forward(*without_storage(3000, 10_000)), "screen them"),
        (lambda: lw.forward(*without_storage(1000, 10_000), swap=True), "lower max_size"),
        (lambda: lw.ols(*without_storage(10**6, 50), exclude="x0"), "Moments in chunks"),
        (lambda: lw.Moments(5000).update(*without_storage(2, 5000)), "screen them"),
        (lambda: lw.stability(*without_storage(50, 20), repeats=10**6), "lower repeats"),
        (lambda: lw.cross_validate(*without_storage(10**5, 60), cv="loo"), "fewer folds"),
        (lambda: lw.ols("y ~ C(g)", {"y": range(10**5), "g": np.arange(10**5) % 500}), "levels"),
    ],
)
def test_each_large_need_is_checked_first(monkeypatch, call, remedy):
    monkeypatch.setattr(_memory, "available_memory", lambda: 1e8)
    with pytest.raises(MemoryError, match=f"0.1 GB are available; .*{remedy}"):
        call()


def test_this_system_tells_its_memory():
    assert 1e8 < _memory.available_memory() < 1e14


def test_the_tightest_control_group_sets_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(_memory, "_PROC", tmp_path / "proc")
    monkeypatch.setattr(_memory, "_CGROUP", tmp_path / "groups")
    assert _memory._linux_memory() == math.inf
    files = {
        "proc/meminfo": "MemTotal:  900 kB\nMemAvailable:  80 kB\nSwapFree:  20 kB\n",
        "proc/self/cgroup": "0::/job/step\n",
        "groups/job/step/memory.max": "max\n",
        "groups/job/memory.stat": "anon 1000\nfile 4000\nanon_thp 0\n",
        "groups/job/memory.max": "6000\n",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
        assert _memory._linux_memory() == (5000 if text == "6000\n" else 102_400)


@pytest.mark.linux
def test_running_out_under_a_cap_is_an_exception_that_the_process_survives():
    script = """
import resource, numpy as np, leapwise as lw
X, y = np.random.default_rng(0).normal(size=(3000, 2000)), np.arange(3000.0)
lw.forward(X[:, :200], y, threads=1)  # another thread would leave an arena of spare memory
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 50_000_000,) * 2)
for call in (lw.best_subsets, lw.forward, lw.stepwise, lw.cross_validate):
    try:
        call(X, y, max_size=2, threads=1)
    except MemoryError:
        print("refused")
print(len(lw.best_subsets(X[:, :5], y)))
"""
    assert run_python(script).stdout.split() == ["refused"] * 4 + ["6"]


@pytest.mark.parametrize("call", [lw.best_subsets, lw.forward, lw.stepwise, lw.validate])
def test_small_fits_leave_no_objects_behind(call):
    X, y = without_storage(20, 4)

    def blocks_after(fits):
        for _ in range(fits):
            call(X, y)
        gc.collect()
        # Python's cache of attributes keeps thousands of the names that the core looks up.
        getattr(sys, "_clear_internal_caches", sys._clear_type_cache)()
        return sys.getallocatedblocks()

    before = blocks_after(50)
    assert blocks_after(500) - before < 250
