"""One search on an executor."""

import multiprocessing
import os
import signal
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest
from distributed import Client, LocalCluster

import leapwise as lw
from leapwise._exact import driver
from searches import assert_brackets, assert_same, endless, hard


@pytest.fixture(autouse=True)
def _no_head_start(monkeypatch):
    monkeypatch.setattr(driver, "_HEAD_START", 0)


@pytest.fixture(scope="module")
def whole():
    return lw.best_subsets(*hard(58))


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster) as connected,
    ):
        yield connected


def test_threads_and_processes(whole):
    with ThreadPoolExecutor(3) as pool:
        assert_same(lw.best_subsets(*hard(58), executor=pool), whole)
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        options = {"criterion": 1.0, "n_best": 5, "max_size": 30}
        top = lw.top_models(*hard(58), executor=pool, **options)
    assert_same(top, lw.top_models(*hard(58), **options))


def test_a_killed_dask_worker_loses_nothing(client, whole):
    victims = list(client.run(os.getpid).values())[:1]

    def kill_one(_):
        if victims and all(client.processing().values()):
            os.kill(victims.pop(), signal.SIGKILL)

    assert_same(lw.best_subsets(*hard(58), executor=client, progress=kill_one), whole)
    assert not victims


def test_a_cluster_stops_and_a_laptop_resumes(client, whole, tmp_path):
    path = tmp_path / "search.json"
    partial = lw.best_subsets(*hard(58), executor=client, checkpoint=path, time_limit=0.4)
    assert_brackets(partial, whole)
    assert_same(lw.best_subsets(*hard(58), checkpoint=path), whole)


def test_a_broken_executor_leaves_the_checkpoint_whole(whole, tmp_path):
    path = tmp_path / "search.json"
    with ThreadPoolExecutor(1) as pool, pytest.raises(RuntimeError, match="shutdown"):
        lw.best_subsets(
            *hard(58), executor=pool, checkpoint=path, progress=lambda _: pool.shutdown()
        )
    assert_same(lw.best_subsets(*hard(58), checkpoint=path), whole)


def test_small_sizes_come_first_and_ctrl_c_keeps_them():
    def interrupt(progress):
        if progress.done > 4:
            raise KeyboardInterrupt

    with ThreadPoolExecutor(2) as pool, pytest.raises(lw.Interrupted) as caught:
        lw.best_subsets(*endless(), executor=pool, time_limit=600, progress=interrupt)
    assert caught.value.result.table.proved[:3].all()
