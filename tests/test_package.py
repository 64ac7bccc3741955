"""The public names, what an import loads, and the errors for missing extras."""

import inspect
import os
import subprocess
import sys

import pytest
from threadpoolctl import threadpool_limits

import leapwise as lw


def python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)


def test_all_lists_the_public_names():
    public = {name for name, value in vars(lw).items() if not inspect.ismodule(value)}
    assert {name for name in public if name[0] != "_"} == {*lw.__all__} - {"__version__", "rcompat"}


def test_build_info_gives_the_threads_that_a_call_would_use():
    info = lw.build_info()
    assert info["simd"] in info["simd_supported"]
    with threadpool_limits(3):
        assert lw.build_info()["threads"] == (3 if info["openmp"] else info["threads"])


def test_the_default_is_every_usable_core_unless_the_environment_says_otherwise(monkeypatch):
    def default():
        return int(python("import leapwise as lw; print(lw.build_info()['threads'])").stdout)

    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    assert default() == cores
    monkeypatch.setenv("OMP_NUM_THREADS", "5,2")
    assert default() == 5


def test_a_search_of_arrays_loads_only_numpy():
    ran = python(
        "import sys, numpy as np; before = {*sys.modules}; import leapwise as lw\n"
        "lw.best_subsets(np.eye(9)[:, :3], np.arange(9.0)).coefs\n"
        "print(*{name.partition('.')[0] for name in {*sys.modules} - before})"
    )
    assert {*ran.stdout.split()} - sys.stdlib_module_names - {"numpy"} == {"leapwise"}


@pytest.mark.parametrize(
    ("module", "extra", "call"),
    [
        ("matplotlib", "plot", "lw.forward(X, y).plot()"),
        ("sklearn", "sklearn", "import leapwise.sklearn"),
        ("sklearn", "sklearn", "lw.compare(X, y, methods=['lasso'])"),
        ("statsmodels", "statsmodels", "lw.ols(X, y).to_statsmodels(X, y)"),
    ],
)
def test_a_missing_extra_is_named(module, extra, call):
    ran = python(
        f"import sys; sys.modules[{module!r}] = None; import numpy as np, leapwise as lw\n"
        f"X, y = np.vander(np.arange(30.0), 3)[:, :2], np.sin(np.arange(30.0)); {call}"
    )
    assert ran.stderr.splitlines()[-1].endswith(f"with the extra [{extra}]")
