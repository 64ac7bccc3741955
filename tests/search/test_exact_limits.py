"""Searches that stop early: for a time limit, a gap, Ctrl-C or an error."""

import itertools
import math
import pickle
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest

import leapwise as lw
from leapwise._runtime import PATIENCE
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
    checked = 0
    for case in map(random_problems.make, range(150)):
        if not (case.table.murky or case.options["requires"] or case.options["include"]):
            fit = lw.best_subsets(case.X, case.y, time_limit=0, **case.options)
            random_problems.check_sizes(case, fit)
            checked += 1
    assert checked > 50


@pytest.mark.parametrize("gap", [0.01, 0.2])
def test_gap_holds(gap):
    X, y = hard(48)
    whole, close = lw.best_subsets(X, y), lw.best_subsets(X, y, gap=gap)
    assert_brackets(close, whole)
    assert (close.rss <= close.table.rss_bound * (1 + gap) * (1 + 1e-9)).all()


def test_a_budget_proves_small_sizes_and_leaves_none_poor():
    X, y = endless()
    fits = (lw.best_subsets(X, y, time_limit=2**power) for power in range(-2, 9))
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
