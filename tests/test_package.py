"""The public names, the version, the example, what an import loads, and missing extras."""

import inspect
import os
import sys
import tomllib
from pathlib import Path

import pandas as pd
import pytest
from threadpoolctl import threadpool_limits

import leapwise as lw
from helpers import run_python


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
        return int(run_python("import leapwise as lw; print(lw.build_info()['threads'])").stdout)

    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    assert default() == cores
    monkeypatch.setenv("OMP_NUM_THREADS", "5,2")
    assert default() == 5


def test_arrays_load_only_numpy_and_tables_no_formulaic():
    script = """
import sys, numpy as np
X = np.random.default_rng(0).normal(size=(30, 5))
X, y, before = X[:, 1:], X[:, 0], {*sys.modules}
import leapwise as lw
fit = lw.best_subsets(X, y)
fit.rss, fit.coefs, fit.intercepts, fit.support, fit.predict(X), repr(fit)
repr(fit.best("bic")), fit.model(2).predict(X), lw.ols(X, y, exclude="x1").predict(X)
print(*{name.partition(".")[0] for name in {*sys.modules} - before})
lw.ols({"g": ["a", "b"] * 15}, y)
assert "formulaic" not in sys.modules
"""
    loaded = {*run_python(script).stdout.split()}
    assert loaded - sys.stdlib_module_names - {"numpy"} == {"leapwise"}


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
    ran = run_python(
        f"import sys; sys.modules[{module!r}] = None; import numpy as np, leapwise as lw\n"
        f"X, y = np.vander(np.arange(30.0), 3)[:, :2], np.sin(np.arange(30.0)); {call}",
        status=1,
    )
    assert ran.stderr.splitlines()[-1].endswith(f"with the extra [{extra}]")


def test_the_example_is_the_published_table(ames):
    example = lw.load_example()
    expected = ames[example.columns].assign(Sale_Price=ames.Sale_Price / 1000)
    pd.testing.assert_frame_equal(example, expected)


def test_the_version_is_the_packages():
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))
    assert lw.__version__ == project["project"]["version"]


@pytest.mark.parametrize(
    ("name", "ending"),
    [("regsubsets", "use best_subsets"), ("StepwiseRegressor", "leapwise.sklearn"), ("l", "'l'")],
)
def test_a_name_from_another_tool_points_the_way(name, ending):
    with pytest.raises(AttributeError, match=f"{ending}$"):
        getattr(lw, name)
