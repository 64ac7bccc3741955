"""Checks an installed copy, from any folder and with no pytest: `python installed.py`."""

import importlib.util
import json
import subprocess
import sys
import sysconfig
from importlib import resources
from pathlib import Path

import numpy as np

import leapwise as lw

print(lw.__file__, lw.build_info())
if sysconfig.get_config_var("Py_GIL_DISABLED"):
    assert not sys._is_gil_enabled()
for name in "py.typed", "_core/__init__.pyi", "_report/style.css", "_example/NOTICE.txt":
    assert resources.files(lw).joinpath(name).is_file(), name

rng = np.random.default_rng(0)
X = rng.normal(size=(200, 45)) + rng.normal(size=(200, 1))
y = X[:, 3] - X[:, 7] + rng.normal(size=200)
fit = lw.best_subsets(X, y, threads=2)
assert fit.proved
assert fit.model(2).terms == ("x3", "x7")

command = Path(sysconfig.get_path("scripts"), "leapwise")
printed = json.loads(subprocess.check_output([command, "--example", "--json"]))
model = lw.best_subsets("Sale_Price ~ .", lw.load_example()).best("bic")
assert printed["model"]["formula"] == model.formula

if importlib.util.find_spec("sklearn"):  # which brings an OpenMP runtime of its own
    from sklearn.ensemble import HistGradientBoostingRegressor
    from threadpoolctl import threadpool_info, threadpool_limits

    assert HistGradientBoostingRegressor().fit(X, y).score(X, y) > 0.5
    np.testing.assert_array_equal(lw.best_subsets(X, y, threads=2).support, fit.support)
    with threadpool_limits(1):
        assert lw.build_info()["threads"] == 1 or not lw.build_info()["openmp"]
    print([pool["filepath"] for pool in threadpool_info() if pool["user_api"] == "openmp"])
