"""Times a fit with robust errors, p-values and intervals, beside statsmodels.

`python -m bench.robust` prints a Markdown table of CPU times. The errors must agree.
"""

import argparse
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
import statsmodels.api as sm
import statsmodels.formula.api as smf

import leapwise as lw
from bench.clock import cpu_time

KINDS = ("HC3", "cluster", "two-way", "12 lags")
Calls = tuple[Callable[[], Any], Callable[[], Any]]


def table_of(rows: int, columns: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.normal(size=(rows, columns))).add_prefix("x")
    return data.assign(
        y=data["x0"] + rng.normal(size=rows) * (1 + data["x1"].abs()),
        firm=rng.integers(max(rows // 20, 20), size=rows),
        year=rng.integers(20, size=rows),
    )


def keywords(kind: str, data: pd.DataFrame) -> tuple[dict[str, Any], dict[str, Any]]:
    """Those of leapwise and of statsmodels."""
    if kind == "HC3":
        return {"cov": "HC3"}, {"cov_type": "HC3"}
    if kind == "12 lags":
        return {"lags": 12}, {"cov_type": "HAC", "cov_kwds": {"maxlags": 12}}
    groups = data["firm" if kind == "cluster" else ["firm", "year"]].to_numpy()
    return {"cluster": groups}, {"cov_type": "cluster", "cov_kwds": {"groups": groups}}


def calls(kind: str, data: pd.DataFrame) -> Iterator[tuple[str, Calls]]:
    """Each call returns the standard errors, after computing the p-values and intervals too."""
    ours, theirs = keywords(kind, data)
    frame, y = data.filter(like="x"), data["y"].to_numpy()
    X, formula = np.ascontiguousarray(frame), "y ~ " + " + ".join(frame.columns)
    with_ones = sm.add_constant(X)

    def errors(model: Any) -> Any:
        fit = model.fit(use_t=True, **theirs)
        return (fit.bse, fit.pvalues, fit.conf_int())[0]

    yield (
        "formula",
        (
            lambda: lw.ols(formula, data, threads=1).summary(data, **ours).table["std_err"],
            lambda: errors(smf.ols(formula, data)),
        ),
    )
    yield (
        "arrays",
        (
            lambda: lw.ols(X, y, threads=1).summary(X, y, **ours).table["std_err"],
            lambda: errors(sm.OLS(y, with_ones)),
        ),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", default=["200x5", "10000x20", "1000000x20"])
    parser.add_argument("--seconds", type=float, default=1.0, help="to spend on each figure")
    arguments = parser.parse_args()
    for _, pair in calls("two-way", table_of(100, 2)):  # so that no import is timed
        for call in pair:
            call()
    print("| Rows x columns | Errors | Input | leapwise, ms | statsmodels, ms | Ratio |")
    print("|---|---|---|---:|---:|---:|")
    for shape in arguments.shapes:
        data = table_of(*map(int, shape.split("x")))
        for kind in KINDS:
            for given, pair in calls(kind, data):
                (own, errors), (peer, same) = (cpu_time(c, 1, arguments.seconds) for c in pair)
                np.testing.assert_allclose(errors, same, rtol=1e-8)
                times = f"{1e3 * own:,.2f} | {1e3 * peer:,.2f} | {peer / own:.1f}"
                print(f"| {shape} | {kind} | {given} | {times} |", flush=True)


if __name__ == "__main__":
    main()
