"""Exact sums that skip models, stop early, resume or run elsewhere, and samples that go wrong."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import leapwise as lw
from leapwise._core.average import ExactSum, LeastSquaresSpace, Pass, Sampling, SumTask
from leapwise._core.search import Piece
from leapwise._problem import prepare
from leapwise._runtime import Job, budget_of
from leapwise._weights import sampled, scheme_of
from oracles.averaging import random_problem


@pytest.fixture(scope="module")
def data():
    """Two billion models, nearly all of which lack some strong term."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 31)) + 0.5 * rng.normal(size=(300, 1))
    return X, X[:, :14] @ np.linspace(0.1, 0.7, 14) + rng.normal(size=300)


@pytest.fixture(scope="module")
def close(data):
    return lw.average(*data, method="exact", tolerance=1e-6, threads=1)


def assert_same(avg, other):
    assert avg.finished
    assert_array_equal(avg.inclusion, other.inclusion)
    assert_array_equal(avg.inclusion_error, other.inclusion_error)
    assert_array_equal(avg.table, other.table)


def test_the_bound_holds_on_what_is_skipped(data, close):
    # Without the strongest terms, a model weighs under 1e-12 of the best. The rest skips nothing.
    whole = lw.average(*data, tolerance=0, include=range(8, 14))
    assert not whole.inclusion_error.any()
    rough = lw.average(*data, method="exact", tolerance=0.2)
    for avg, tolerance in ((close, 1e-6), (rough, 0.2)):
        assert 0 < avg.inclusion_error.max() <= tolerance
        assert (abs(avg.inclusion - whole.inclusion) <= avg.inclusion_error + 1e-9).all()
        assert avg.top.proved
        assert_array_equal(avg.top.support, whole.top.support[: len(avg.top)])
    assert_allclose(close.coef, whole.coef, atol=1e-6)
    assert "proved to move no probability" in repr(close)


@pytest.mark.parametrize(("columns", "rows"), [(11, 70), (13, 90), (16, 5000)])
def test_single_precision_gives_the_sums_of_double(target, columns, rows):
    """Light subtrees are summed in single precision: in a huge unit all, in a tiny one none."""
    rng = np.random.default_rng(columns)
    X = rng.normal(size=(rows, columns)) + 2 * rng.normal(size=(rows, 1))
    y = X[:, :3] @ [4, -3, 2] / rows**0.5 + rng.normal(size=rows)
    with Job(threads=1) as job:
        scheme = scheme_of(prepare(X, y, {}, job), "aicc", None, "beta-binomial", job)
        space = LeastSquaresSpace(scheme.problem.core, scheme.weighing(), 1, job.runtime)
        exact, whole = ExactSum(space, 0, job.runtime), SumTask([Piece([], [], 0, [])], 10**12)
        single, double = (
            exact.work_on(Pass(space.seed.log_weight + up, -np.inf, np.inf), whole, np.inf).sums
            for up in (100, -100)
        )
    assert 1e-10 < abs(single.total / double.total * np.exp(200) - 1) < 5e-6
    for name in ("by_term", "by_size", "variance", "dense"):
        found, expected = (np.divide(getattr(s, name), s.total) for s in (single, double))
        assert_allclose(found, expected, rtol=2e-5, atol=1e-6 * abs(np.median(expected)))


def test_threads_change_no_digit(data, close):
    assert_same(lw.average(*data, method="exact", tolerance=1e-6, threads=3), close)


def test_a_sum_resumes_from_its_checkpoint(data, close, tmp_path):
    path, limit, turns = tmp_path / "sum.json", 0.0, 0
    while not (
        avg := lw.average(*data, tolerance=1e-6, checkpoint=path, time_limit=limit)
    ).finished:
        assert "NOT FINISHED" in repr(avg)
        assert (abs(avg.inclusion - close.inclusion) <= avg.inclusion_error + 1e-6).all()
        limit, turns = 1.5 * limit + 0.004, turns + 1
    assert turns
    assert_same(avg, close)
    assert_same(lw.average(*data, tolerance=1e-6, checkpoint=path, time_limit=0), close)
    with pytest.raises(ValueError, match="other tolerance"):
        lw.average(*data, checkpoint=path)
    with pytest.raises(ValueError, match="other data, or another criterion"):
        lw.average(*data, tolerance=1e-6, criterion="aic", checkpoint=path)
    with pytest.raises(ValueError, match="another kind of file"):
        lw.best_subsets(*data, checkpoint=path)


@pytest.mark.usefixtures("no_head_start")
def test_a_cluster_that_repeats_its_tasks_counts_no_model_twice(data, close):
    class Retrying(ThreadPoolExecutor):
        batches = 0

        def submit(self, function, batch):
            self.batches += 1
            return super().submit(lambda: [function(batch) for _ in range(2)][-1])

    with Retrying(3) as executor:
        assert_same(lw.average(*data, tolerance=1e-6, executor=executor, threads=1), close)
    assert executor.batches > 1


@pytest.mark.parametrize("method", ["exact", "sample"])
def test_a_stop_leaves_the_work_so_far(data, method):
    stop = threading.Event()
    with pytest.raises(lw.Interrupted) as caught:
        lw.average(
            *data,
            method=method,
            tolerance=0,
            time_limit=60,
            stop=stop,
            progress=lambda _: stop.set(),
        )
    assert not caught.value.result.finished
    assert "NOT FINISHED" in repr(caught.value.result)


def test_a_sample_with_no_time_says_that_its_error_is_unknown(data):
    avg = lw.average(*data, method="sample", time_limit=0)
    assert np.isinf(avg.inclusion_error).all()
    assert "too few models were drawn" in repr(avg)


def test_a_sample_finds_the_models_that_nearly_fit_every_row():
    """They have a fifth of the weight, and the sizes on the way to them have none."""
    X, y, options = random_problem(67, 27)
    drawn = lw.average(X, y, method="sample", tolerance=0.03, **options)
    assert drawn.sizes[19:].sum() == pytest.approx(0.191, abs=0.03)  # by an exact sum


def test_a_time_limit_ends_a_sweep_among_saturated_models():
    """Nearly every proposal there takes a fit, so whole sweeps would take many minutes."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(150, 1500))
    avg = lw.average(X, X[:, 0] + rng.normal(size=150), g="unit", time_limit=0.3)
    assert "NOT FINISHED" in repr(avg)


def test_chains_that_disagree_say_so():
    """Two rival sets of terms fit equally, each only as a whole, among many likely models."""
    rng = np.random.default_rng(1)
    parts = rng.normal(size=(200, 2))
    signal = rng.normal(size=(200, 1))
    X = pd.DataFrame(np.column_stack([parts, parts + signal, rng.normal(size=(200, 24))]))
    X = X.add_prefix("x")
    y = signal[:, 0] + 0.1 * rng.normal(size=200)
    rules = {"at_most_one": [["x0", "x1"], ["x2", "x3"], ["x0", "x3"], ["x1", "x2"]]}

    with Job(threads=1) as job:
        scheme = scheme_of(prepare(X, y, rules, job), 0.0, None, 0.5, job)
        space = LeastSquaresSpace(scheme.problem.core, scheme.weighing(), 1, job.runtime)
        shares = sampled(
            scheme.problem, space, Sampling(0.05, 0, 0.01), budget_of(None), job
        ).shares
    assert not shares.finished
    assert shares.disagreeing[:4] == (0, 1, 2, 3)
    assert "THE CHAINS DISAGREE on x0, x1, x2, x3" in shares.accuracy(X.columns)[1]


@pytest.mark.parametrize("name", ["ozone35", "growth_fls41"])
def test_a_sample_agrees_with_the_enumeration_of_a_real_table(shared, name):
    expected = json.loads((shared / "expected/average.json").read_text("utf-8"))[name]
    table = pd.read_csv(shared / f"data/bench/{name}.csv")
    avg = lw.average("y ~ .", table, g=expected["g"], method="sample", tolerance=0.01)
    assert_allclose(avg.inclusion, expected["inclusion"], atol=0.012)
    assert avg.top.weight[0] == pytest.approx(expected["best_model"], rel=0.1)
