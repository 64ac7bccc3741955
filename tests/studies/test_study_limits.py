"""Time limits, gaps, interruption, batches and executors in studies."""

import itertools
import math
import threading
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import numpy as np
import pytest

import leapwise as lw


def problem(n, p):
    rng = np.random.default_rng(p)
    X = rng.normal(size=(n, p)) + rng.normal(size=(n, 1))
    return X, X @ rng.normal(size=p) + 5 * rng.normal(size=n)


EASY, HARD = problem(60, 8), problem(170, 130)


def test_a_time_limit_reports_unproved_splits():
    result = lw.cross_validate(*HARD, cv=3, time_limit=0.1, max_size=40)
    assert result.unproved.tolist() == [0, 1, 2]
    assert "NOT PROVED in 3 of 3 splits" in repr(result)
    greedy = lw.cross_validate(*HARD, cv=3, search="forward", max_size=40)
    assert (result.train_mse <= greedy.train_mse * (1 + 1e-9)).all()
    assert not len(greedy.unproved)
    assert not len(lw.cross_validate(*EASY, time_limit=math.inf).unproved)


def test_no_repeat_starts_once_the_time_is_up():
    for result in (
        lw.stability(*EASY, repeats=1000, cv=2, time_limit=0, threads=2),
        lw.compare(*EASY, repeats=2000, methods="ols", time_limit=0),
    ):
        assert len(result.errors) == 1
        assert "of the 2,000 splits" in repr(result)


def test_a_gap_holds_in_every_split():
    X, y = problem(90, 30)
    exact, near = (lw.cross_validate(X, y, cv=3, gap=gap) for gap in (0, 0.2))
    for best, found in zip(exact.searches, near.searches, strict=True):
        assert (found.rss <= 1.2 * best.rss).all()
    assert near.unproved.tolist() == [i for i in range(3) if not near.searches[i].proved]
    assert "gap=0.2" in repr(near)


def stopping(when):
    """Stops at the first report of progress at which `when(report)` holds."""
    stop = threading.Event()
    return {"stop": stop, "progress": lambda report: when(report) and stop.set()}


def test_an_interrupted_study_keeps_its_whole_repeats():
    with pytest.raises(lw.Interrupted) as caught:
        lw.stability(*EASY, repeats=10**6, **stopping(lambda report: report.done >= 100))
    partial = caught.value.result
    assert "INCOMPLETE" in repr(partial)
    assert len(partial.splits) == 10 * len(partial.sizes) < 10**7
    assert np.array_equal(partial.errors[:3], lw.stability(*EASY, repeats=3).errors)


def test_an_interrupted_search_is_scored_as_unproved():
    def stopped_at(report):
        reports = itertools.count()
        how = stopping(lambda _: next(reports) >= report)
        with pytest.raises(lw.Interrupted) as caught:  # no machine could finish a split
            lw.cross_validate(*HARD, max_size=40, time_limit=math.inf, threads=1, **how)
        return caught.value.result

    # A stop before the search has any model leaves no result, so stop later until there is one.
    partial = next(filter(None, (stopped_at(2**power) for power in range(10))))
    assert (len(partial.splits), partial.unproved.tolist()) == (1, [0])
    assert "from 1 of the 10 splits" in repr(partial)
    assert partial.refit(1).size == 1


def test_ctrl_c_in_python_code_keeps_the_splits_done():
    def progress(state):
        if state.done == 3:
            raise KeyboardInterrupt

    with pytest.raises(lw.Interrupted) as caught:
        lw.compare(*EASY, methods=["ols"], progress=progress)
    assert len(caught.value.result.errors) == 3


def test_a_study_that_is_too_long_gives_up_with_its_work(monkeypatch):
    clock = property(lambda job: 1e3 * (job.done > 0))  # the first batch seems to take this long
    monkeypatch.setattr("leapwise._studies.job.StudyJob.seconds", clock)
    monkeypatch.setattr("leapwise._studies.study._BATCH_BYTES", 10_000)
    with pytest.raises(lw.SearchTooLarge, match=r"max_size.*time_limit.*Fewer splits") as caught:
        lw.stability(*EASY, repeats=10**6)
    assert 0 < len(caught.value.result.sizes) < 10**6


class Failing(ThreadPoolExecutor):
    """Runs so many tasks in turn, and then refuses, as a broken pool or a closed client does."""

    def __init__(self, tasks):
        super().__init__(1)
        self.left = tasks

    def submit(self, function, task):
        self.left -= 1
        if self.left < 0:
            raise BrokenExecutor("a worker died")
        future = Future()
        future.set_result(function(task))
        return future


class Idle(ThreadPoolExecutor):
    """A cluster that has no workers."""

    def submit(self, function, task):
        return Future()


STUDIES = {
    "cross_validate": lambda **how: lw.cross_validate(*EASY, cv=60, **how),
    "stability": lambda **how: lw.stability(*EASY, cv=3, **how),
    "compare": lambda **how: lw.compare(*EASY, methods="ols", **how),
}


@pytest.mark.parametrize("name", STUDIES)
def test_a_broken_executor_leaves_the_splits_done(name):
    with pytest.raises(BrokenExecutor) as caught:
        STUDIES[name](executor=Failing(2))
    part = caught.value.result.errors
    assert "INCOMPLETE" in repr(caught.value.result)
    assert sorted(map(tuple, part.to_numpy())) == sorted(
        map(tuple, STUDIES[name]().errors[: len(part)].to_numpy())
    )


@pytest.mark.parametrize("name", STUDIES)
def test_a_time_limit_holds_without_workers(name):
    assert len(STUDIES[name](executor=Idle(1), time_limit=0).errors) >= 1


@pytest.mark.usefixtures("no_figures")
def test_a_report_that_fails_carries_what_it_has(tmp_path):
    with pytest.raises(BrokenExecutor) as caught:
        lw.report(*EASY, cv=60, executor=Failing(2), time_limit=None)
    part = caught.value.result
    assert (part.html, part.model.terms) == ("", lw.best_subsets(*EASY).best().terms)
    assert 0 < len(part.validation.splits) < 60

    (folder := tmp_path / "gone").mkdir()
    with pytest.raises(OSError, match="gone") as caught:
        lw.report(
            *EASY,
            folder / "page.html",
            repeats=None,
            progress=lambda _: folder.exists() and folder.rmdir(),
        )
    assert caught.value.result.html.startswith("<!DOCTYPE html>")


def studies(frame, **how):
    formula = "Sales ~ Price + ShelveLoc + bs(Age, df=4) + US"
    nested = lw.cross_validate(*EASY, cv=7, nested=True, **how)
    steady = lw.stability(*EASY, repeats=12, cv=3, **how)
    return [
        nested.errors,
        nested.nested_sizes,
        nested.searches[5].coefs,
        steady.errors,
        steady.inclusion,
        lw.stability(formula, frame, repeats=2, cv=2, **how).errors,
        lw.compare(*EASY, methods=["best_subset", "stepwise"], repeats=5, **how).errors,
    ]


def check_same(actual, expected):
    for a, b in zip(actual, expected, strict=True):
        assert np.array_equal(a, b)


def test_batches_change_nothing(carseats, monkeypatch):
    expected = studies(carseats)
    monkeypatch.setattr("leapwise._studies.study._BATCH_BYTES", 1000)
    monkeypatch.setattr("leapwise._splits.nested._CODES_AT_ONCE", 100)
    check_same(studies(carseats), expected)


def test_executors_change_nothing(carseats):
    expected = studies(carseats)
    for pool in (ThreadPoolExecutor(3), ProcessPoolExecutor(1, get_context("spawn"))):
        with pool:
            check_same(studies(carseats, executor=pool), expected)


def test_searches_too_large_to_keep_say_how_to_get_one(monkeypatch):
    monkeypatch.setattr("leapwise._studies.validating._KEPT_BYTES", 0)
    with pytest.raises(ValueError, match=r"train=splits\[i\].train"):
        _ = lw.cross_validate(*EASY, cv="loo").searches
