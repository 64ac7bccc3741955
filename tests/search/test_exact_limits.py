"""Searches that stop early, and the search as a guest in other programs."""

import itertools
import math
import multiprocessing
import pickle
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

import leapwise as lw
from helpers import run_python
from leapwise._runtime import PATIENCE
from leapwise._runtime.job import Job
from oracles import random_problems
from searches import assert_brackets, assert_same, correlated, endless, hard, once_under_way


@pytest.mark.parametrize("seed", range(3))
def test_bounds_hold_wherever_time_runs_out(seed):
    X, y = hard(48, seed)
    X[:, 40] = X[:, 1] + X[:, 2] * (seed == 1) + 1e-7 * X[:, 40] * (seed == 2)
    whole, forward = lw.best_subsets(X, y), lw.forward(X, y)
    for limit in [0, *np.random.default_rng(seed).uniform(0, 0.04, 6)]:
        partial = lw.best_subsets(X, y, time_limit=limit, threads=1 + seed)
        assert_brackets(partial, whole)
        assert (partial.rss <= forward.rss * (1 + 1e-9)).all()


def test_no_time_at_all_still_gives_true_claims():
    for seed in range(150):
        case = random_problems.make(seed)
        if not case.table.murky and not any(case.options[key] for key in ("requires", "include")):
            random_problems.check_sizes(
                case, lw.best_subsets(case.X, case.y, time_limit=0, **case.options)
            )


@pytest.mark.parametrize("gap", [0.01, 0.2])
def test_gap_holds(gap):
    X, y = hard(48)
    whole, close = lw.best_subsets(X, y), lw.best_subsets(X, y, gap=gap)
    assert_brackets(close, whole)
    assert (close.rss <= close.table.rss_bound * (1 + gap) * (1 + 1e-9)).all()


def test_a_budget_proves_small_sizes_and_leaves_none_poor():
    X, y = endless()
    fits = (lw.best_subsets(X, y, time_limit=2**doublings) for doublings in range(9))
    fit = next(fit for fit in fits if fit.table.proved[:3].all())
    assert not fit.proved
    assert (fit.rss <= np.minimum(lw.forward(X, y).rss, lw.backward(X, y).rss) * (1 + 1e-9)).all()
    assert "not proved" in str(fit)


def test_a_search_of_years_is_refused_with_its_work():
    rng = np.random.default_rng(0)
    noise = rng.normal(size=(100, 1000)), rng.normal(size=100)
    with pytest.raises(lw.SearchTooLarge, match=r"max_size.*time_limit.*top_models.*forward") as e:
        lw.best_subsets(*noise, max_size=30)
    result = pickle.loads(pickle.dumps(e.value)).result
    assert len(result) == 31
    assert 0 < result.table.proved.sum() < 31


def test_ctrl_c_keeps_the_work():
    press = once_under_way(lambda: signal.raise_signal(signal.SIGINT))
    with pytest.raises(KeyboardInterrupt) as caught:
        lw.best_subsets(*endless(), time_limit=math.inf, progress=press)
    assert isinstance(caught.value, lw.Interrupted)
    assert not caught.value.result.proved
    assert len(caught.value.result) == 131


def test_stop_ends_a_search_on_another_thread():
    stop, seen = threading.Event(), []

    def watch(progress):
        seen.append(progress)
        if (progress.seconds_left or 0) > PATIENCE and progress.done > 2:
            stop.set()

    with ThreadPoolExecutor(1) as pool:
        options = {"stop": stop, "progress": watch, "time_limit": math.inf}
        error = pool.submit(lw.best_subsets, *endless(), **options).exception()
    assert isinstance(error, lw.Interrupted)
    assert error.result.table.proved.sum() >= seen[-1].done > 2
    assert (seen[-1].total, seen[-1].unit) == (131, "sizes")


@pytest.mark.parametrize("kind", [ZeroDivisionError, SystemExit])
def test_an_error_in_the_progress_callable_reaches_the_caller_with_the_work(kind):
    def fail():
        raise kind("mine")

    with pytest.raises(kind, match="mine") as caught:
        lw.best_subsets(*endless(), time_limit=math.inf, progress=once_under_way(fail))
    assert len(caught.value.result) == 131
    assert caught.traceback[-1].name == "fail"


def test_a_bad_response_keeps_the_searches_before_it():
    X, y = correlated(6)
    with pytest.raises(ValueError, match="constant") as caught:
        lw.best_subsets_many(X, np.c_[y, -y, np.ones(len(y))])
    assert len(caught.value.result) == 2
    assert_same(caught.value.result[1], lw.best_subsets(X, -y))


def test_an_error_before_any_work_has_no_result():
    with pytest.raises(ValueError, match="n_best") as caught:
        lw.best_subsets(*correlated(6), n_best=0)
    assert caught.value.result is None


def test_progress_bar_only_where_wanted(capsys, monkeypatch):
    def search(until, progress):
        stop = SimpleNamespace(is_set=until)
        with pytest.raises(lw.Interrupted):
            lw.best_subsets(*endless(), time_limit=600, stop=stop, progress=progress)

    monkeypatch.setattr("leapwise._runtime.job._QUIET_SECONDS", 0)
    polls = itertools.count()
    search(lambda: next(polls) > 5, "auto")
    assert capsys.readouterr().err == ""
    search(lambda: "/131 sizes" in capsys.readouterr().err, True)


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
    assert (
        run_python("from leapwise._runtime.job import Job; print(Job().runtime.threads)").stdout
        == "1\n"
    )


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
