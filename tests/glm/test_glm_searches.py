"""The public searches with a family: brute force, separation, limits, checkpoints and clusters."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_breast_cancer

import leapwise as lw
from oracles import glm_calls
from searches import PicklingPool, correlated

BINOMIAL = {"family": "binomial"}


def yes_or_no(p):
    X, y = correlated(p, 120)
    return X, y > 0


def test_random_problems_equal_brute_force():
    counts = Counter()
    for seed in range(16):
        glm_calls.check(seed, counts)
    assert counts["checked"] >= 12
    assert counts["separated"]


def test_the_runners_up_are_those_of_statsmodels():
    X, y = yes_or_no(4)
    fits = [sm.Logit(y, sm.add_constant(X[:, [j]])).fit(disp=False) for j in range(4)]
    found = lw.best_subsets(X, y, n_best=3, **BINOMIAL).table.loc[1]
    assert_allclose(found.aic, sorted(fit.aic for fit in fits)[:3])
    assert_allclose(found.deviance_bound, found.deviance, rtol=1e-6)


def test_frequencies_and_trials_are_rows_written_out():
    X, y = yes_or_no(5)
    copies = np.arange(120) % 3
    rows = np.repeat(np.arange(120), copies)
    written = lw.best_subsets(X[rows], y[rows], **BINOMIAL)
    counted = lw.best_subsets(X, y, frequencies=copies, **BINOMIAL)
    assert_allclose(counted.table.bic, written.table.bic)
    grouped = lw.best_subsets(X, y * copies, trials=copies, **BINOMIAL)
    table = written.model(3).summary().table
    assert_allclose(counted.model(3).summary().table, table, rtol=1e-5)
    same = table.columns.drop("std_coef")  # a column's spread is over the rows, not the trials
    assert_allclose(grouped.model(3).summary().table[same], table[same], rtol=1e-5)


def test_a_dispersion_gives_qaic():
    X, y = correlated(5, 120)
    counts = np.floor(np.exp(y / 4))
    plain = lw.best_subsets(X, counts, family="poisson")
    quasi = lw.best_subsets(X, counts, family="poisson", dispersion=4)
    likelihood = plain.table.aic - 2 * (plain.sizes + 1)
    assert_allclose(quasi.table.aic, likelihood / 4 + 2 * (plain.sizes + 2))
    top = lw.top_models(X, counts, family="poisson", dispersion=4, criterion="aic").best()
    assert top.terms == quasi.best("aic").terms
    steps = lw.stepwise(X, counts, family="poisson")
    for result in (plain, plain.best(), plain.best().summary(), steps):
        assert "OVERDISPERSED" in str(result)
        assert "dispersion='estimate'" in str(result)
    assert "OVERDISPERSED" not in str(quasi) + str(top.summary())
    calm = np.random.default_rng(0).poisson(3, 120)
    assert "OVERDISPERSED" not in str(lw.glm(X, calm, family="poisson").summary())


def test_a_result_does_not_follow_changes_to_the_arrays():
    X, y = yes_or_no(4)
    model, found = lw.glm(X, y, **BINOMIAL), lw.best_subsets(X, y, **BINOMIAL)
    smaller, y[:] = model.drop("x3"), 0
    assert_allclose(model.drop1(), found.model(4).drop1())
    X[0, 0] += 1e-6
    assert_allclose(found.model(4).coef, model.coef)
    assert_allclose(found.model(4).drop("x3").coef, smaller.coef)
    with pytest.raises(ValueError, match="X has changed since glm read it"):
        model.drop1()


def test_complete_separation_has_no_errors_and_finite_validation():
    X, y = load_breast_cancer(return_X_y=True)
    model = lw.glm(X, y, **BINOMIAL)
    assert (model.deviance, model.aic, len(model.separated)) == (0, pytest.approx(62), 30)
    assert model.summary().table.drop(columns="coef").isna().all(axis=None)
    assert "SEPARATED" in str(model)
    assert_allclose(model.predict(X), y, atol=1e-6)
    found = lw.cross_validate(X, y, cv=2, search="forward", **BINOMIAL)
    assert found.train_deviance[-1] == 0
    assert np.isfinite(found.table).all(axis=None)


@pytest.mark.parametrize("family", ["binomial", "poisson"])
def test_a_level_with_no_event_leaves_the_other_estimates_as_without_it(family):
    X, y = yes_or_no(2)
    data = pd.DataFrame({"x": X[:, 0], "g": list("abc") * 40})
    data["y"] = y & (data.g != "c")
    model = lw.glm("y ~ x + g", data, family=family)
    without = lw.glm("y ~ x + g", data[data.g != "c"], family=family)
    assert model.separated == ("g",)
    assert model.deviance == pytest.approx(without.deviance)
    table = model.summary().table
    estimates = table.columns.drop(["std_coef", "vif"])
    assert_allclose(table.drop("gc")[estimates], without.summary().table[estimates], rtol=1e-5)
    assert table.loc["gc"].drop("coef").isna().all()
    fit = model.predict(data.head(3), "confidence")
    assert fit.upper.isna().tolist() == [False, False, True]
    assert fit.fit[2] < 1e-8


def test_an_empty_cell_has_no_coefficient_and_no_prediction():
    data = pd.DataFrame({"a": list("ppqqp") * 8, "b": list("uvuuv") * 8, "y": np.arange(40) % 7})
    new = {"a": ["q", "q"], "b": ["u", "v"]}
    found = lw.best_subsets("y ~ a * b", data, family="poisson", include="a:b")
    assert found.best().aliased == ("aq:bv",)
    for each in (found, found.best()):
        with pytest.warns(UserWarning, match="aq:bv"):
            fit = each.predict(new).ravel()
        assert_allclose(fit, [data.y[data.a == "q"].mean(), np.nan])


def test_a_checkpoint_resumes_only_its_own_search(tmp_path):
    (X, y), path = yes_or_no(18), tmp_path / "search.json"
    whole = lw.best_subsets(X, y, **BINOMIAL)
    assert not lw.best_subsets(X, y, checkpoint=path, time_limit=0, **BINOMIAL).proved
    for other in ({}, {"family": "poisson"}, BINOMIAL | {"trials": 2}):
        with pytest.raises(ValueError, match="cannot resume"):
            lw.best_subsets(X, y, checkpoint=path, **other)
    resumed = lw.best_subsets(X, y, checkpoint=path, **BINOMIAL)
    assert resumed.proved
    assert_array_equal(resumed.support, whole.support)


@pytest.mark.usefixtures("no_head_start")
def test_a_cluster_proves_the_same_models():
    X, y = yes_or_no(18)
    with PicklingPool(2) as executor:
        found = lw.best_subsets(X, y, executor=executor, time_limit=np.inf, **BINOMIAL)
    assert executor.tasks
    assert found.proved
    assert_array_equal(found.support, lw.best_subsets(X, y, **BINOMIAL).support)
