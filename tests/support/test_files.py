"""What the writers refuse to replace."""

import os
import stat
from contextlib import nullcontext

import pytest

import leapwise as lw
from command_runner import run
from leapwise._support import check_writable, write_atomically
from searches import correlated

pytestmark = pytest.mark.usefixtures("no_figures")

X, Y = correlated(3, n=30)
WRITERS = {
    "model": lambda path: lw.ols(X, Y).save(path),
    "checkpoint": lambda path: lw.best_subsets(X, Y, checkpoint=path),
    "report": lambda path: lw.report(X, Y, path=path, search="ols"),
    "page": lambda path: lw.report(X, Y, search="ols").save(path),
}


@pytest.mark.posix
@pytest.mark.parametrize("writer", WRITERS)
def test_a_pipe_and_a_link_to_it_stay(writer, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    (link := tmp_path / "link").symlink_to(pipe)
    for path in (pipe, link):
        with pytest.raises((OSError, ValueError), match="a pipe or a device"):
            WRITERS[writer](path)
        assert stat.S_ISFIFO(path.stat().st_mode)
    assert set(tmp_path.iterdir()) == {pipe, link}


@pytest.mark.parametrize("writer", WRITERS)
def test_a_read_only_file_stays_until_it_is_made_writable(writer, tmp_path):
    path = tmp_path / "kept"
    lw.best_subsets(X, Y, checkpoint=path, time_limit=0)
    content = path.read_bytes()
    path.chmod(0o444)
    with pytest.raises((PermissionError, ValueError), match="read-only"):
        WRITERS[writer](path)
    assert path.read_bytes() == content
    path.chmod(0o640)
    mode = path.stat().st_mode
    WRITERS[writer](path)
    assert path.read_bytes() != content
    assert path.stat().st_mode == mode


@pytest.mark.posix
@pytest.mark.parametrize("flag", ["--save", "--report", "--output", "--checkpoint"])
def test_the_command_keeps_a_pipe_and_a_read_only_file(flag, tmp_path, cars_csv):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "kept").touch(0o444)
    for name, cause in (("pipe", "a pipe"), ("kept", "read-only")):
        ran = run(cars_csv, "-r", "mpg", "--predict", cars_csv, flag, tmp_path / name)
        assert ran.code == 1
        assert cause in ran.err
    assert (tmp_path / "pipe").is_fifo()
    assert (tmp_path / "kept").read_bytes() == b""


def test_a_device_is_refused():
    with pytest.raises(ValueError, match="a pipe or a device"):
        check_writable(os.devnull)


def test_checking_a_path_leaves_nothing(tmp_path):
    check_writable(tmp_path / "new")
    with pytest.raises(ValueError, match="does not exist or cannot be written"):
        check_writable(tmp_path / "absent" / "new")
    assert not any(tmp_path.iterdir())


def test_a_file_that_is_open_for_a_moment_is_replaced(tmp_path, monkeypatch):
    (path := tmp_path / "file").write_bytes(b"old")
    with path.open("rb") as reader:
        monkeypatch.setattr("time.sleep", lambda _: reader.close())
        write_atomically(path, b"new")
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"new"]


def test_a_file_that_stays_open_is_kept_on_windows(tmp_path, monkeypatch):
    (path := tmp_path / "file").write_bytes(b"old")
    monkeypatch.setattr("time.sleep", lambda _: None)
    on_windows = os.name == "nt"
    refusal = pytest.raises(PermissionError, match="close any program")
    with path.open("rb"), refusal if on_windows else nullcontext():
        write_atomically(path, b"new")
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old" if on_windows else b"new"]
