"""Averages against enumeration in NumPy, and against MuMIn's and BMS's figures."""

import math
import pickle
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import leapwise as lw
from leapwise import _core
from oracles.averaging import enumerate_models
from oracles.averaging_checks import assert_equal_to, check_least_squares
from oracles.averaging_coverage import coverage, problems
from references import expected_json, r_table


def test_sums_bounds_and_samples_agree_with_enumeration_with_every_option(target):
    first, counts = 25 * _core.supported_targets().index(target), Counter()
    for seed in range(first, first + 25):
        check_least_squares(seed, counts, 7)
    assert counts["compared"] > 20
    assert counts["skipped"] > 30


@pytest.fixture(scope="module")
def eleven():
    """Eleven columns, which are enough to reach every level of the vectorised sum."""
    rng = np.random.default_rng(1)
    X = pd.DataFrame(rng.normal(size=(90, 11)) + rng.normal(size=(90, 1))).add_prefix("x")
    y = X.x0 + 0.3 * X.x5 + 2 * rng.normal(size=90)
    return X, y, enumerate_models(X, y, criterion="aic")


def test_the_sum_in_bulk_keeps_ten_digits(eleven, target):
    X, y, expected = eleven
    assert_equal_to(lw.average(X, y, criterion="aic"), expected, 1e-10)


def test_predictions_and_intervals_allow_for_the_choice_of_model(eleven):
    X, y, expected = eleven
    avg, rows = lw.average(X, y, criterion="aic"), np.column_stack([np.ones(5), X[:5]])
    variance = np.einsum("ij,jk,ik->i", rows, expected.covariance, rows)
    quantile = stats.t.ppf(0.95, 89 - expected.sizes @ np.arange(12))
    assert_allclose(avg.predict(X[:5]), rows @ expected.coef)
    for interval, noise in (("confidence", 0), ("prediction", expected.noise)):
        found = avg.predict(X[:5], interval, 0.9)
        assert_allclose(found.upper - found.fit, quantile * np.sqrt(variance + noise))
    assert_allclose(avg.conf_int(0.9).upper - avg.coef, quantile * avg.table.std_err)
    assert_allclose(avg.table.conditional_coef[1:], avg.coef[1:] / avg.inclusion.to_numpy())
    assert avg.model.terms == tuple(X.columns[expected.inclusion > 0.5])


@pytest.mark.parametrize("gap", [1e-4, 1e-7, 1e-8, 1e-9])
def test_near_twins_make_no_interval_too_short(gap):
    rng = np.random.default_rng(6)
    X = rng.normal(size=(50, 3))
    X[:, 1] = X[:, 0] + gap * rng.normal(size=50)
    y = X[:, 0] + rng.normal(size=50)
    found, plain = lw.average(X, y, min_size=3), lw.ols(X, y)
    wide, right = (np.ptp(each.predict(X, "confidence").values, axis=1) for each in (found, plain))
    assert (wide > 0.9999 * right).all()
    assert gap < 1e-4 or (wide < 1.0001 * right).all()


def test_one_allowed_model_gives_its_own_intervals(mtcars):
    formula = "mpg ~ wt + C(cyl) + offset(0.01 * hp)"
    avg = lw.average(formula, mtcars, include=["wt", "C(cyl)"], weights="qsec")
    model = lw.ols(formula, mtcars, weights="qsec")
    assert_allclose(avg.conf_int(), model.conf_int())
    assert_allclose(*(each.predict(mtcars, "prediction", weights="qsec") for each in (avg, model)))


@pytest.fixture(scope="module")
def of_r():
    return expected_json("average_r.json")


@pytest.mark.parametrize("case", ["cement", "cars"])
def test_it_gives_the_figures_of_mumin(of_r, case, mtcars):
    expected = of_r["MuMIn"][case]
    table = r_table("MASS", "cement") if case == "cement" else mtcars
    avg = lw.average(expected["formula"], table, criterion="aicc")
    assert_allclose(avg.inclusion, expected["sw"], rtol=1e-7)
    assert_allclose(avg.top.weight[:3], expected["weights"], rtol=1e-7)
    for name in ("coef", "std_err", "conditional_coef"):
        assert_allclose(avg.table[name], expected[name], rtol=1e-7)


@pytest.mark.parametrize(
    ("case", "options"),
    [
        ("uniform", {"g": "unit"}),
        ("random", {"g": "benchmark", "model_prior": "beta-binomial"}),
        ("fixed", {"g": 10, "model_prior": 1 / 3}),
    ],
)
def test_it_gives_the_figures_of_bms(of_r, case, options):
    expected = of_r["BMS"][case]
    avg = lw.average("rating ~ .", r_table("datasets", "attitude"), **options)
    assert_allclose(avg.inclusion, expected["inclusion"], rtol=1e-7)
    assert_allclose(avg.top.weight[:3], expected["weights"], rtol=1e-7)
    assert_allclose(avg.coef[1:], expected["coef"], rtol=1e-7)
    assert_allclose(avg.table.std_err[1:], expected["std_err"], rtol=1e-7)


def test_whole_factors_with_empty_cells_and_hierarchy(mtcars):
    cars = mtcars.assign(cyl=mtcars.cyl.astype(str), gear=mtcars.gear.astype(str))
    formula = "mpg ~ cyl * gear + wt * am"
    exact = lw.average(formula, cars, criterion="aic")
    every = lw.top_models(formula, cars, criterion="aic", n_best=100)
    weights = np.exp(-every.table.delta.to_numpy() / 2)
    assert len(every) == len(exact.top) == 25
    assert_allclose(exact.inclusion, weights @ every.support / weights.sum())
    assert_allclose(exact.coef[1:], weights @ every.coefs / weights.sum())
    drawn = lw.average(formula, cars, criterion="aic", method="sample", tolerance=0.02)
    assert_allclose(drawn.inclusion, exact.inclusion, atol=0.02)
    assert (abs(drawn.coef - exact.coef) <= 0.05 * exact.table.std_err).all()


def test_thousands_of_candidates_on_few_rows():
    rng = np.random.default_rng(2)
    X = rng.normal(size=(60, 1500))
    X[:, 1] = X[:, 0]
    y = 2 * X[:, 0] + 2 * X[:, 700] + rng.normal(size=60)
    avg = lw.average(X, y, tolerance=0.03)
    assert "mbic" in repr(avg)
    assert not avg.exact
    assert_allclose(avg.inclusion.iloc[[0, 1, 700]], [0.5, 0.5, 1], atol=0.03)
    assert avg.inclusion.sum() < 2.3
    model = lw.ols(X[:, [0, 700]], y).predict(X[:5, [0, 700]], "confidence")
    assert_allclose(avg.predict(X[:5], "confidence"), model, atol=0.15)
    pairs = lw.average(X[:, :300], y, max_size=2, method="exact")
    drawn = lw.average(X[:, :300], y, max_size=2, method="sample", tolerance=0.03)
    assert_allclose(drawn.inclusion, pairs.inclusion, atol=0.03)
    assert_allclose(
        drawn.predict(X[:5, :300], "prediction"), pairs.predict(X[:5, :300], "prediction"), atol=0.1
    )
    with pytest.raises(ValueError, match=r"cannot tell signal from noise|fits exactly"):
        lw.average(X, y, criterion="bic")


def test_weights_far_beyond_the_range_of_floating_point():
    """The forward path misses the pair, so the sum meets models e^10000 times as likely."""
    rng = np.random.default_rng(3)
    X = pd.DataFrame(rng.normal(size=(200, 7))).add_prefix("x")
    X["x1"] = X.x0 + 0.05 * rng.normal(size=200)
    y = 20 * (X.x1 - X.x0) + 0.3 * (X.x2 + X.x3) + 0.1 * rng.normal(size=200)
    options = {"criterion": "bic", "frequencies": np.full(200, 500), "max_size": 2}
    assert_equal_to(lw.average(X, y, **options), enumerate_models(X, y, **options))


def test_the_stated_errors_cover_the_exact_values_on_near_twins():
    _, *problem = next(problems())
    assert_allclose(coverage(*problem, 80, 0.05), [0.683, 0.95, 0.997], atol=0.045)


def test_one_seed_gives_one_answer_on_any_threads(hitters):
    one, three, other = (
        lw.average("Salary ~ .", hitters, method="sample", tolerance=0.03, threads=t, seed=s)
        for t, s in ((1, 5), (3, 5), (1, 6))
    )
    assert_array_equal(one.inclusion, three.inclusion)
    assert_array_equal(one.table, three.table)
    assert_array_equal(one.top.weight, three.top.weight)
    assert not np.array_equal(one.inclusion, other.inclusion)


def test_top_models_weighs_its_models_among_all(eleven):
    X, y, expected = eleven
    top = lw.top_models(X, y, criterion="aic", n_best=3)
    assert "_weighed" not in vars(top)
    assert_allclose(top.term_weights, expected.inclusion)
    assert_allclose(top.table.weight, sorted(expected.models.values())[:-4:-1])
    assert "Weights are shares of all the allowed models. Exact" in repr(top)
    assert_allclose(pickle.loads(pickle.dumps(top)).weight, top.weight)
    assert lw.top_models(X, X.x0 + X.x1, n_best=2).weight[0] == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"g": 10, "criterion": "aic"}, "criterion or g, not both"),
        ({"g": 0}, "g must be from"),
        ({"g": "UIP"}, "'unit', 'benchmark'"),
        ({"criterion": "adj_r2"}, "gives the models no weights"),
        ({"model_prior": 1}, "model_prior must lie between 0 and 1"),
        ({"model_prior": "uniform"}, "'beta-binomial'"),
        ({"method": "mcmc"}, "method must be one of"),
        ({"tolerance": math.nan}, "tolerance must be from"),
        ({"method": "sample", "tolerance": 0}, "needs a time_limit"),
        ({"method": "sample", "checkpoint": "sum.json"}, "are for an exact sum"),
        ({"ridge": 0.1}, "does not take ridge"),
        ({"n_best": 0}, "n_best must be from"),
    ],
)
def test_bad_arguments_are_named(mtcars, options, message):
    with pytest.raises(ValueError, match=message):
        lw.average("mpg ~ .", mtcars, **options)


def test_an_exact_fit_is_refused_by_a_criterion_and_weighed_by_g(mtcars):
    leaky = mtcars.assign(litres=3 * mtcars.mpg)
    with pytest.raises(ValueError, match="fits exactly"):
        lw.average("mpg ~ .", leaky)
    assert lw.average("mpg ~ .", leaky, g="unit").model.terms == ("litres",)
