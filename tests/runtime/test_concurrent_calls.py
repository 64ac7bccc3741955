"""Calls from many threads at once, which on free-threaded Python truly overlap."""

import pickle
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest

import leapwise as lw
from leapwise._support import cached_work

THREADS = 4
FORMULA = "mpg ~ wt * hp + C(cyl) + disp + drat + qsec + am"
CALLS = {
    "best_subsets": lambda data: lw.best_subsets(FORMULA, data, threads=2).rss,
    "stepwise": lambda data: lw.stepwise(FORMULA, data).model.coef,
    "glm": lambda data: lw.best_subsets("carb ~ wt + hp + am", data, family="poisson").deviance,
    "cross_validate": lambda data: lw.cross_validate(FORMULA, data, seed=1, threads=2).error,
    "average": lambda data: lw.average(FORMULA, data).predict(data),
    "compare": lambda data: lw.compare(FORMULA, data, methods=["lasso"], cv=2, seed=1).table.values,
}


@pytest.fixture(autouse=True)
def frequent_switches():
    """With a GIL, this is as near as threads come to overlapping."""
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-4)
    yield
    sys.setswitchinterval(usual)


def at_once(call):
    barrier = threading.Barrier(THREADS)

    def work(_):
        barrier.wait()
        return call()

    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(work, range(THREADS)))


@pytest.mark.parametrize("name", CALLS)
def test_calls_on_the_same_table_agree(name, mtcars):
    alone, filters = CALLS[name](mtcars), list(warnings.filters)
    for answer in at_once(lambda: CALLS[name](mtcars)):
        assert answer.tolist() == alone.tolist()
    assert warnings.filters == filters


def test_threads_may_share_a_result_that_has_yet_to_fill_its_caches(mtcars):
    def use(fit):
        model = pickle.loads(pickle.dumps(fit.best("bic")))
        return repr(fit), repr(model.summary()), fit.predict(mtcars).tolist()

    alone, shared = use(lw.best_subsets(FORMULA, mtcars)), lw.best_subsets(FORMULA, mtcars)
    assert at_once(lambda: use(shared)) == [alone] * THREADS


def test_threads_may_search_the_same_moments(mtcars):
    X, y = mtcars.drop(columns="mpg"), mtcars["mpg"]
    moments = lw.Moments(list(X)).update(X, y)
    alone = lw.best_subsets(moments + moments).rss.tolist()
    assert at_once(lambda: lw.best_subsets(moments + moments).rss.tolist()) == [alone] * THREADS


def test_work_that_is_cached_on_one_object_does_not_hold_up_another():
    barrier = threading.Barrier(THREADS)

    class Waiting:
        @cached_work
        def place(self):
            return barrier.wait(60)

    def twice():
        waiting = Waiting()
        assert waiting.place == waiting.place
        return waiting.place

    assert sorted(at_once(twice)) == list(range(THREADS))
