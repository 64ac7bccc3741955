"""Fits, tests, residuals and stepwise paths, against R's `glm` and `step`."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import leapwise as lw
from oracles.glm_r import EXAMPLES
from references import expected_json

IN_R = expected_json("glm_r.json")


def fitted(name):
    example = EXAMPLES[name]
    return lw.glm(example.formula, example.data, **example.options), example.data, IN_R[name]


@pytest.mark.parametrize("name", EXAMPLES)
def test_a_fit_equals_that_of_r(name):
    model, _, r = fitted(name)
    table = model.summary().table
    assert list(table.index) == [each.replace("(Intercept)", "Intercept") for each in r["names"]]
    for column in ("coef", "std_err", "p_value"):
        assert_allclose(table[column], r[column], rtol=2e-5, err_msg=column)
    figures = model.deviance, model.null_deviance, model.df_resid, model.dispersion
    assert_allclose(figures, r["fit"], rtol=1e-7)
    if "criteria" in r:
        assert_allclose([model.aic, model.bic], r["criteria"], rtol=1e-9)
    assert_allclose(model.drop1().p_value, r["drop1"], rtol=1e-5)
    assert model.separated == ()


@pytest.mark.parametrize("name", EXAMPLES)
def test_residuals_and_intervals_equal_those_of_r(name):
    model, data, r = fitted(name)
    table = model.diagnostics(data).head(3)
    columns = ["residual", "pearson", "leverage", "standardized", "cooks_distance"]
    for column in columns + ["studentized"] * ("studentized" in r):
        assert_allclose(table[column], r[column], rtol=1e-5, err_msg=column)
    link = model.predict(data.head(3), "confidence", scale="link")
    reach = model.conf_int().upper.iloc[0] - model.coef.iloc[0]
    assert_allclose(link.fit, r["link"], rtol=1e-6)
    assert_allclose((link.upper - link.fit) / reach * r["std_err"][0], r["link_error"], rtol=1e-5)
    mean = np.exp(link) if model.family == "poisson" else 1 / (1 + np.exp(-link))
    assert_allclose(model.predict(data.head(3), "confidence"), mean)
    assert_allclose(model.predict(data.head(3)), table.fitted)


@pytest.mark.parametrize("criterion", ["aic", "bic"])
@pytest.mark.parametrize("direction", ["backward", "both"])
@pytest.mark.parametrize("name", [name for name in EXAMPLES if "criteria" in IN_R[name]])
def test_a_stepwise_path_is_that_of_r(name, direction, criterion):
    example, r, key = EXAMPLES[name], IN_R[name], f"{direction} {criterion}"
    how = {"direction": direction, "criterion": criterion}
    steps = lw.stepwise(example.formula, example.data, **how, **example.options)
    assert list(steps.moves) == r[f"{key} moves"]
    assert_allclose(steps.deviance, r[f"{key} deviance"], rtol=1e-8)


def test_pima_by_bic(pima):
    for search in (lw.best_subsets, lw.top_models):
        model = search("type ~ .", pima, family="binomial").best("bic")
        assert model.terms == ("glu", "bmi", "ped", "age")
        assert model.bic == pytest.approx(207.573, abs=5e-4)
        assert model.proved


@pytest.mark.parametrize("name", ["trials", "offset", "weights", "quasi"])
def test_statsmodels_gets_the_same_fit(name):
    model, data, r = fitted(name)
    fit = model.to_statsmodels(data)
    assert_allclose(fit.params, r["coef"], rtol=1e-5)
    assert_allclose(fit.bse, r["std_err"], rtol=1e-5)
