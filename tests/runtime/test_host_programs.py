"""Searches inside programs that have threads, fork, cap their memory, or exit while one runs."""

import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import pytest
from threadpoolctl import threadpool_limits

import leapwise as lw
from helpers import run_python
from leapwise._runtime import Job
from searches import assert_same, correlated, hard


def test_several_python_threads_and_unchanged_inputs():
    problems = [correlated(45, seed=seed) for seed in range(6)]
    for array in (array for problem in problems for array in problem):
        array.flags.writeable = False
    with ThreadPoolExecutor(4) as pool:
        fits = list(pool.map(lambda data: lw.best_subsets(*data, threads=2), problems))
    for seed, fit in enumerate(fits):
        assert_same(fit, lw.best_subsets(*correlated(45, seed=seed)))


def threads_and_fit():
    return Job().runtime.threads, lw.best_subsets(*hard(44), threads=2)


@pytest.mark.linux
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_searches_and_takes_one_thread():
    _, here = threads_and_fit()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        threads, there = pool.apply_async(threads_and_fit).get(600)
    assert threads == 1
    assert_same(here, there)


def test_thread_limits_are_honoured(monkeypatch):
    with threadpool_limits(1):
        assert Job().runtime.threads == 1 or not lw.build_info()["openmp"]
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    done = run_python("from leapwise._runtime import Job; print(Job().runtime.threads)")
    assert done.stdout == "1\n"


@pytest.mark.linux
@pytest.mark.parametrize("threads", [1, 2])
def test_running_out_of_memory_is_an_exception(threads):
    done = run_python(
        "import resource, numpy as np, leapwise as lw\n"
        "X = np.random.default_rng(0).random((20, 8001))\n"
        "used = int(open('/proc/self/statm').read().split()[0]) * resource.getpagesize()\n"
        "resource.setrlimit(resource.RLIMIT_AS, (used + 40_000_000, -1))\n"
        f"try: lw.best_subsets(X[:, 1:], X[:, 0], max_size=3, threads={threads})\n"
        "except MemoryError: print(lw.best_subsets(X[:, 1:5], X[:, 0]).proved)"
    )
    assert done.stdout == "True\n"


@pytest.mark.linux
@pytest.mark.parametrize("megabytes", [4, 20, 140, 200, 300])
def test_a_search_goes_on_with_the_threads_that_can_be_created(megabytes):
    done = run_python(
        "import resource, numpy as np, leapwise as lw\n"
        "X = np.random.default_rng(0).normal(size=(54, 47))\n"
        "alone = lw.best_subsets(X[:, 1:], X[:, 0], threads=1)\n"
        "used = int(open('/proc/self/statm').read().split()[0]) * resource.getpagesize()\n"
        f"resource.setrlimit(resource.RLIMIT_AS, (used + ({megabytes} << 20), -1))\n"
        "try: fit = lw.best_subsets(X[:, 1:], X[:, 0], threads=512)\n"
        "except MemoryError: print('no memory')\n"
        "else: print((fit.support == alone.support).all())"
    )
    assert done.stdout in ("True\n", "no memory\n")


@pytest.mark.parametrize(
    "work",
    [
        "lw.best_subsets(X, y, time_limit=1e9, threads=1, progress=report)",
        "lw.best_subsets(X, y, time_limit=1e9, threads=2, progress=report)",
        "lw.best_subsets(X, y, time_limit=1e9, progress=lambda p: report(p) or time.sleep(0.2))",
        "lw.cross_validate(X, y, time_limit=1e9, threads=2, progress=report)",
        "report(lw.forward(X, y))",
    ],
)
def test_python_exits_cleanly_while_a_daemon_thread_works(work):
    # The exit is drawn out, so that the thread asks for the GIL while it lasts.
    done = run_python(
        "import sys, threading, time, numpy as np, leapwise as lw\n"
        "rng, begun = np.random.default_rng(0), threading.Event()\n"
        "X, y = rng.normal(size=(200, 150)), rng.normal(size=200)\n"
        "class Slow:\n"
        "    def __del__(self, sleep=time.sleep): sleep(0.3)\n"
        "sys.slow = Slow()\n"
        "def report(_): begun.set()\n"
        "def work():\n"
        f"    while True: {work}\n"
        "threading.Thread(target=work, daemon=True).start()\n"
        "begun.wait()"
    )
    assert done.stderr == ""
