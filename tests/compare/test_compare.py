"""`compare` against scikit-learn on the rows."""

import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import threadpoolctl
from scipy.linalg import hadamard
from sklearn import linear_model
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import leapwise as lw

SHRUNK = ["ridge", "lasso", "pcr", "pls"]


def problem(seed, n=80, p=6):
    rng = np.random.default_rng(seed)
    X = (rng.normal(size=(n, p)) + rng.normal(size=(n, 1))) * 10.0 ** rng.integers(-1, 3, p)
    return X, X[:, 0] / X[:, 0].std() + rng.normal(size=n)


@pytest.mark.parametrize("p", [6, 120])
def test_ridge_and_lasso_equal_scikit_learn_after_scaling(p):
    methods = {
        "ridge": lw.Ridge(7.0),
        "lasso": lw.Lasso(0.05),
        "their ridge": make_pipeline(StandardScaler(), linear_model.Ridge(7.0)),
        "their lasso": make_pipeline(StandardScaler(), linear_model.Lasso(0.05, tol=1e-9)),
    }
    errors = lw.compare(*problem(0, p=p), methods=methods, repeats=2).errors.to_numpy()
    np.testing.assert_allclose(errors[:, :2], errors[:, 2:], rtol=1e-5)


@pytest.mark.parametrize("seed", range(4))
def test_the_lasso_reaches_its_minimum_among_tied_columns(seed):
    rng = np.random.default_rng(seed)
    X = (rng.random((40, 100)) < 0.06).astype(float)
    X = np.column_stack([X, X[:, :50], 1 - X[:, :20]])
    y = rng.normal(size=40)
    (model,) = lw.compare(X, y, methods=lw.Lasso(0.01), test=[39]).models.values()
    scaler = StandardScaler().fit(X[:39])
    Z, centred = scaler.transform(X[:39]), y[:39] - y[:39].mean()
    theirs = linear_model.Lasso(0.01, tol=1e-8, max_iter=10**5).fit(Z, centred).coef_
    ours, least = (
        np.mean((centred - Z @ b) ** 2) / 2 + 0.01 * np.abs(b).sum()
        for b in (model.slopes * scaler.scale_, theirs)
    )
    assert ours == pytest.approx(least, rel=1e-4)


def test_frequencies_are_repeated_rows():
    (X, y), counts, test = problem(1), np.arange(80) % 3 + 1, np.arange(80) < 20
    methods = [lw.Ridge(3), lw.Lasso(0.1), lw.PCR(2), lw.PLS(2), linear_model.Ridge(), "stepwise"]
    weighted = lw.compare(X, y, methods=methods, test=test, frequencies=counts)
    X, y, test = (np.repeat(values, counts, axis=0) for values in (X, y, test))
    np.testing.assert_allclose(weighted.table, lw.compare(X, y, methods=methods, test=test).table)
    assert weighted.methods[:2] == ("Ridge(alpha=3)", "Lasso(alpha=0.1)")


def test_tuning_sees_no_test_row():
    X, y = problem(2)
    before = lw.compare(X, y, test=range(10))
    X[:10], y[:10] = 1e3 * X[:10], -y[:10]
    for name, model in lw.compare(X, y, test=range(10)).models.items():
        assert model.coef.equals(before.models[name].coef)


def test_models_of_the_first_split_predict_its_errors(carseats):
    result = lw.compare("Sales ~ . + offset(0.01 * Age)", carseats, repeats=2)
    rows = carseats.iloc[result.splits[0].test]
    errors = [np.mean((m.predict(rows) - rows["Sales"]) ** 2) for m in result.models.values()]
    np.testing.assert_allclose(result.errors.loc[0], errors)
    assert (result.table["mse"] < 1.5 * result.table["mse"]["ols"]).all()
    assert "alpha" in repr(result.models["ridge"])


@pytest.mark.parametrize("shape", [(30, 60), (64, 8)])
def test_tuning_beats_the_mean_on_wide_and_orthogonal_columns(shape):
    rng = np.random.default_rng(3)
    n, p = shape
    X = (
        np.tile(hadamard(16)[:, 1:9], (4, 1))
        if p < n
        else rng.normal(size=(n, 1)) + rng.normal(size=shape)
    )
    y = X[:, :4].sum(axis=1) + 0.1 * rng.normal(size=n)
    result = lw.compare(X, y, test=range(16) if p < n else range(8), max_size=3)
    assert ("ols" in result.methods) == (p < n)
    assert (result.table["mse"][SHRUNK] < y.var()).all()


def test_the_table_allows_for_overlapping_splits():
    # The trees have no seed of their own, so the last line shows that `compare` gives them one.
    methods = ["ols", lw.BestSubset(criterion="bic"), ExtraTreesRegressor(2)]
    result = lw.compare(*problem(4), methods=methods, repeats=8, test=0.25)
    errors = result.errors
    differences = errors.sub(errors[result.best], axis=0)
    se = np.sqrt(differences.var() * (1 / 8 + 1 / 3))
    expected = np.column_stack([errors.mean(), errors.var(), differences.mean(), se])
    np.testing.assert_allclose(result.table, expected)
    assert lw.compare(*problem(4), methods=methods, repeats=3, test=0.25).errors.equals(errors[:3])


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: ["elastic"], "must be one of"),
        (lambda: ["ols", "ols"], "each method once"),
        (lambda: [linear_model.Ridge], "instances"),
        (lambda: [lw.BestSubset(size=7)], "only 6 candidate"),
        (lambda: [lw.BestSubset(size=2, cv=5)], "only one of"),
        (lambda: [lw.Lasso(0)], "must be positive"),
        (lambda: [lw.PCR(1.5)], "whole number"),
    ],
)
def test_wrong_methods_are_refused(make, message):
    with pytest.raises((TypeError, ValueError), match=message):
        lw.compare(*problem(5), methods=make())


def test_overlapping_calls_leave_no_setting_behind():
    X, y = np.random.default_rng(0).normal(size=(40, 4)), np.arange(40.0)
    lw.compare(X, y, methods="ridge", repeats=1)
    first_began, second_began, first_ended = (threading.Event() for _ in range(3))

    def run(announce, wait_for):
        def progress(_):
            announce.set()
            wait_for.wait(600)

        lw.compare(X, y, methods="ridge", repeats=2, progress=progress)

    with threadpoolctl.threadpool_limits(2), ThreadPoolExecutor(2) as pool:
        before = threadpoolctl.threadpool_info(), list(warnings.filters)
        first = pool.submit(run, first_began, second_began)
        first.add_done_callback(lambda _: first_ended.set())
        first_began.wait(600)
        pool.submit(run, second_began, first_ended).result()
        first.result()
        assert (threadpoolctl.threadpool_info(), warnings.filters) == before


def test_a_pipeline_hands_weights_to_its_regressor(mtcars):
    methods = {"ols": "ols", "pipeline": make_pipeline(StandardScaler(), LinearRegression())}
    errors = lw.compare("mpg ~ wt + hp", mtcars, weights="cyl", methods=methods, repeats=3).errors
    np.testing.assert_allclose(errors["pipeline"], errors["ols"])
