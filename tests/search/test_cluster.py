"""Searches on executors, and studies on Dask."""

import math
import multiprocessing
import os
from concurrent.futures import (
    BrokenExecutor,
    CancelledError,
    Executor,
    Future,
    ProcessPoolExecutor,
    ThreadPoolExecutor,
)

import pytest
from distributed import Client, LocalCluster

import leapwise as lw
from leapwise._search.tree import cluster
from searches import assert_brackets, assert_same, correlated, endless, hard, once_under_way

pytestmark = pytest.mark.usefixtures("no_head_start")

# With no dashboard address, Dask still serves HTTP, on a fixed port of every interface.
LOCAL = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}


@pytest.fixture(scope="module")
def whole():
    return lw.best_subsets(*hard(58))


@pytest.fixture(scope="module")
def client():
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **LOCAL) as local,
        Client(local) as connected,
    ):
        yield connected


@pytest.fixture
def no_workers():
    with LocalCluster(n_workers=0, **LOCAL) as local, Client(local) as connected:
        yield connected


class Inline(Executor):
    """Runs each task as it is submitted, so that they end in a known order."""

    def submit(self, function, *arguments):
        future = Future()
        future.set_result(function(*arguments))
        return future


def test_threads_and_processes(whole):
    with ThreadPoolExecutor(3) as pool:
        assert_same(lw.best_subsets(*hard(58), executor=pool), whole)
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        options = {"criterion": 1.0, "n_best": 5, "max_size": 30}
        top = lw.top_models(*hard(58), executor=pool, **options)
    assert_same(top, lw.top_models(*hard(58), **options))


def test_a_killed_dask_worker_loses_nothing(client, whole, tmp_path):
    def die_on_the_first_task(mark):
        work_on = cluster.work_on

        def work_or_die(task):
            if not mark.exists():
                mark.touch()
                os._exit(1)
            return work_on(task)

        cluster.work_on = work_or_die

    client.run(die_on_the_first_task, tmp_path / "died")
    assert_same(lw.best_subsets(*hard(58), executor=client), whole)
    assert (tmp_path / "died").exists()


def test_a_dead_pool_worker_keeps_the_work():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        die = once_under_way(lambda: pool.submit(os._exit, 1))
        with pytest.raises(BrokenExecutor) as caught:
            lw.best_subsets(*endless(), executor=pool, time_limit=math.inf, progress=die)
    assert len(caught.value.result) == 131


def test_a_closed_client_keeps_the_work(no_workers):
    close = once_under_way(no_workers.close)
    with pytest.raises(Exception, match="work so far") as caught:
        lw.best_subsets(*endless(), executor=no_workers, time_limit=math.inf, progress=close)
    assert len(caught.value.result) == 131
    with pytest.raises(RuntimeError, match="client is closed"):
        lw.best_subsets(*hard(58), executor=no_workers)


def test_a_time_limit_holds_with_no_workers(no_workers, whole):
    partial = lw.best_subsets(*hard(58), executor=no_workers, time_limit=0.2)
    assert not partial.proved
    assert_brackets(partial, whole)


def test_a_dask_cluster_runs_repeats(client):
    data = correlated(8, n=60)
    result = lw.stability(*data, repeats=200, executor=client)
    assert result.errors.equals(lw.stability(*data, repeats=200).errors)


def test_a_study_with_no_workers_ends_here_once_the_time_is_up(no_workers):
    data, options = hard(8), {"search": "forward", "time_limit": 0.1}
    study = lw.cross_validate(*data, executor=no_workers, **options)
    assert study.errors.equals(lw.cross_validate(*data, **options).errors)
    assert len(lw.stability(*data, cv=2, executor=no_workers, **options).sizes) >= 1
    assert len(lw.compare(*data, methods="ols", executor=no_workers, time_limit=0.1).errors) >= 1


def test_a_study_keeps_its_splits_when_the_executor_shuts_down():
    with ThreadPoolExecutor(1) as pool, pytest.raises((RuntimeError, CancelledError)) as caught:
        lw.stability(
            *hard(8),
            cv=2,
            repeats=10**6,
            time_limit=math.inf,
            executor=pool,
            progress=lambda state: state.done and pool.shutdown(cancel_futures=True),
        )
    assert 0 < len(caught.value.result.sizes) < 10**6


def test_a_cluster_stops_and_a_laptop_resumes(client, whole, tmp_path):
    path = tmp_path / "search.json"
    partial = lw.best_subsets(*hard(58), executor=client, checkpoint=path, time_limit=0.4)
    assert_brackets(partial, whole)
    assert_same(lw.best_subsets(*hard(58), checkpoint=path), whole)


def test_a_broken_executor_leaves_the_checkpoint_whole(whole, tmp_path):
    path = tmp_path / "search.json"
    with ThreadPoolExecutor(1) as pool, pytest.raises(RuntimeError, match="shutdown") as caught:
        lw.best_subsets(
            *hard(58), executor=pool, checkpoint=path, progress=lambda _: pool.shutdown()
        )
    assert_brackets(caught.value.result, whole)
    assert_same(lw.best_subsets(*hard(58), checkpoint=path), whole)


def test_small_sizes_come_first_and_ctrl_c_keeps_them():
    def interrupt(progress):
        if progress.seconds_left is not None and progress.done > 3:
            raise KeyboardInterrupt

    with pytest.raises(lw.Interrupted) as caught:
        lw.best_subsets(*endless(), executor=Inline(), time_limit=math.inf, progress=interrupt)
    proved = caught.value.result.table.proved
    assert proved[:4].all()
    assert not proved[10:120].any()
