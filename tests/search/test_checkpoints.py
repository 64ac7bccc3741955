"""Stopping and resuming."""

import hashlib
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import leapwise as lw
from helpers import run_python
from references import EXPECTED
from searches import assert_brackets, assert_same, correlated, endless, hard, once_under_way

SAMPLE = EXPECTED / "checkpoint_v1.json"


def sample_data():
    """Made by arithmetic alone, so that no library's random stream can change it."""
    table = np.arange(1, 45 * 37 + 1).reshape(45, 37) ** 3 % 1009 / 1009
    return table[:, 1:], table[:, 0]


def pieces_in(path):
    return json.loads(path.read_text())["search"]["pieces"]


@pytest.mark.parametrize(
    ("search", "options"),
    [
        (lw.best_subsets, {}),
        (lw.best_subsets, {"n_best": 3, "include": ["x40"], "at_most_one": [["x1", "x2"]]}),
        (lw.top_models, {"criterion": 1.0, "within": 1, "max_size": 30}),
    ],
)
def test_resuming_gives_the_uninterrupted_result(search, options, tmp_path):
    X, y = hard(54)
    X[:, 50] = X[:, 3]
    path, rng = tmp_path / "search.json", np.random.default_rng(0)
    whole = search(X, y, **options)
    fit, limit = search(X, y, checkpoint=path, time_limit=0, **options), 0.01
    assert not fit.proved
    while not fit.proved:
        limit *= 1.2
        threads = int(rng.integers(1, 4))
        fit = search(X, y, checkpoint=path, time_limit=limit, threads=threads, **options)
        if not options:
            assert_brackets(fit, whole)
    assert_same(fit, whole)
    assert_same(search(X, y, checkpoint=path, **options), whole)
    assert pieces_in(path) == []
    assert list(tmp_path.iterdir()) == [path]


def kill_while_saving(path):
    """Runs a search that dies in the middle of a write, once the file holds several pieces."""
    code = (
        "import os, sys, leapwise as lw; from pathlib import Path\n"
        "sys.path.insert(0, sys.argv[2])\n"
        "from search.test_checkpoints import hard, pieces_in\n"
        "from leapwise._search.tree.checkpoint import Checkpoint\n"
        "path, Checkpoint.seconds_to_next = Path(sys.argv[1]), 0.002\n"
        "os.fsync = lambda _: path.exists() and len(pieces_in(path)) > 1 and os._exit(9)\n"
        "lw.best_subsets(*hard(56), checkpoint=path, threads=1)"
    )
    run_python(code, path, Path(__file__).parents[1], status=9)


def test_a_killed_search_resumes_and_removes_only_its_own_temporary_files(tmp_path):
    path = tmp_path / "search.json"
    kill_while_saving(tmp_path / "other.json")
    others = set(tmp_path.iterdir())
    kill_while_saving(path)
    assert (len(others), len(set(tmp_path.iterdir()))) == (2, 4)
    assert_same(lw.best_subsets(*hard(56), checkpoint=path), lw.best_subsets(*hard(56)))
    assert set(tmp_path.iterdir()) == others | {path}


@pytest.mark.parametrize("ctrl_c", [False, True])
def test_a_failed_write_keeps_the_work(tmp_path, ctrl_c):
    def lose():
        shutil.rmtree(tmp_path, ignore_errors=True)
        if ctrl_c:
            raise KeyboardInterrupt

    path = tmp_path / "search.json"
    with pytest.raises(FileNotFoundError, match=r"search\.json") as caught:
        lw.best_subsets(*endless(), checkpoint=path, progress=once_under_way(lose))
    assert len(caught.value.result) == 131


def test_a_finished_search_opens_from_a_read_only_file(tmp_path):
    path = tmp_path / "search.json"
    fit = lw.best_subsets(*correlated(8), checkpoint=path)
    path.chmod(0o444)
    assert_same(lw.best_subsets(*correlated(8), checkpoint=path), fit)


def test_a_failure_leaves_a_checkpoint_that_resumes(tmp_path):
    path = tmp_path / "search.json"
    with pytest.raises(ZeroDivisionError) as caught:
        lw.best_subsets(*endless(), checkpoint=path, progress=once_under_way(lambda: 1 / 0))
    assert pieces_in(path)
    before, resumed = (
        caught.value.result,
        lw.best_subsets(*endless(), checkpoint=path, time_limit=0),
    )
    assert (resumed.rss <= before.rss * (1 + 1e-9)).all()
    assert (resumed.table.proved >= before.table.proved).all()
    assert before.table.proved.sum() > 2


def test_version_1_sample_resumes(tmp_path):
    path = Path(shutil.copy(SAMPLE, tmp_path))
    assert len(pieces_in(path)) > 1
    resumed = lw.best_subsets(*sample_data(), n_best=2, checkpoint=path)
    assert_same(resumed, lw.best_subsets(*sample_data(), n_best=2))


def test_other_data_or_options_are_refused_and_the_file_kept(tmp_path):
    (X, y), path = correlated(8), tmp_path / "search.json"
    lw.best_subsets(X, y, checkpoint=path)
    saved, nudged = path.read_bytes(), X.copy()
    nudged[5, 3] += 1e-5
    for data, options, cause in [
        ((nudged, y), {}, "other data"),
        ((X, y + 1), {}, "other data"),
        ((X, y[::-1]), {}, "other data"),
        ((X, y), {"weights": np.linspace(1, 2, len(y))}, "other data"),
        ((X, y), {"n_best": 2}, "other n_best"),
        ((X, y), {"gap": 0.1}, "other gap"),
        ((X, y), {"include": ["x1"]}, "other include"),
        ((X[:, :7], y), {}, "other terms"),
    ]:
        with pytest.raises(ValueError, match=cause):
            lw.best_subsets(*data, checkpoint=path, **options)
    with pytest.raises(ValueError, match="another criterion"):
        lw.top_models(X, y, checkpoint=path)
    assert path.read_bytes() == saved


def test_an_unwritable_path_fails_before_the_search(tmp_path):
    with pytest.raises(OSError, match="missing"):
        lw.best_subsets(*endless(), checkpoint=tmp_path / "missing" / "search.json")


def test_damaged_files_are_refused_and_kept(tmp_path):
    good, path = SAMPLE.read_bytes(), tmp_path / "search.json"
    rng = np.random.default_rng(0)
    files = [
        b"",
        b"[]",
        b"y,x\n1,2\n",
        b"[" * 100_000,
        good.replace(b'"version": 1', b'"version": 2'),
    ]
    for at in rng.integers(len(good) - 1, size=100):
        files += [good[:at], good[:at] + b"~" + good[at + 1 :]]
    for content in files:
        path.write_bytes(content)
        with pytest.raises(ValueError, match="left as it was"):
            lw.best_subsets(*sample_data(), n_best=2, checkpoint=path)
        assert path.read_bytes() == content
    assert lw.best_subsets(*sample_data(), checkpoint=tmp_path / "afresh.json").proved


def forge(content, rng):
    """Changes one value somewhere in the state, and mends the checksum."""
    holder, key = (
        content["search"],
        str(rng.choice(["models", "pieces", "pieces", "options", "data"])),
    )
    while isinstance(holder[key], list) and holder[key] and rng.random() < 0.85:
        holder, key = holder[key], rng.integers(len(holder[key]))
    values = [-1, 0, 7, 36, 2**31 - 1, 10**30, 0.5, 1e308, float("nan"), "x", None, [], [[]], {}]
    holder[key] = values[rng.integers(len(values))]
    body = json.dumps(content["search"], sort_keys=True).encode()
    return json.dumps(content | {"sha256": hashlib.sha256(body).hexdigest()})


def test_forged_files_are_refused_or_give_real_models(tmp_path):
    good, path = SAMPLE.read_text(), tmp_path / "search.json"
    rng, (X, y), refusals = np.random.default_rng(0), sample_data(), []
    least, count = lw.best_subsets(X, y).rss, 200
    for _ in range(count):
        path.write_text(forge(json.loads(good), rng))
        try:
            fit = lw.best_subsets(X, y, n_best=2, checkpoint=path)
        except ValueError as error:
            refusals.append(str(error))
        else:
            assert (fit.rss >= least[fit.sizes] * (1 - 1e-9)).all()
    assert count / 2 < len(refusals) < count
    assert all("left as it was" in refusal for refusal in refusals)
