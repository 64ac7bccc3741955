"""Averages of logistic and Poisson models, against enumeration in NumPy and in R."""

import pickle
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit

import leapwise as lw
from oracles.averaging_checks import check_glm
from references import expected_json, r_table
from searches import PicklingPool

OF_R = expected_json("average_r.json")["glm"]


@pytest.fixture(scope="module")
def many():
    """Too many models to keep them all for predicting, and enough for a sum to skip some."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(150, 15)) + 0.7 * rng.normal(size=(150, 1))
    return X, rng.random(150) < expit(X[:, :4] @ [1.5, -1.5, 1, 0.4])


@pytest.fixture(scope="module")
def summed(many):
    return lw.average(*many, family="binomial", method="exact", tolerance=0.02, threads=1)


def test_sums_bounds_and_samples_agree_with_enumeration_with_every_option():
    counts = Counter()
    for seed in range(30):
        check_glm(seed, counts, 5)
    assert counts["compared"] > counts["separated"] + 8 > 14
    assert counts["skipped"] > 30


@pytest.mark.parametrize("case", ["pima", "insurance"])
def test_it_gives_the_figures_of_r(case, pima):
    if case == "pima":
        formula, table, family = "type ~ .", pima, "binomial"
    else:
        formula = "Claims ~ C(District) + C(Group) + C(Age) + offset(log(Holders))"
        table, family = r_table("MASS", "Insurance"), "poisson"
        table = table.assign(**{name: pd.factorize(table[name])[0] for name in ("Group", "Age")})
    avg, expected = lw.average(formula, table, family=family, criterion="aic"), OF_R[case]
    assert_allclose(avg.inclusion, expected["inclusion"], rtol=1e-7)
    assert_allclose(avg.table[["coef", "std_err"]].T, [expected["coef"], expected["std_err"]], 1e-6)
    assert_allclose(avg.predict(table[:3]), expected["predictions"], rtol=1e-7)
    assert avg.top.best().aic == pytest.approx(avg.top.table.aic.min())


def test_one_allowed_model_gives_its_own_intervals(pima):
    formula, options = "type ~ glu + bmi", {"family": "binomial", "dispersion": "estimate"}
    avg = lw.average(formula, pima, include=["glu", "bmi"], **options)
    model = lw.glm(formula, pima, **options)
    assert_allclose(avg.conf_int(), model.conf_int())
    for scale in ("response", "link"):
        assert_allclose(*(m.predict(pima, "confidence", scale=scale) for m in (avg, model)), 1e-6)
    with pytest.raises(ValueError, match="use interval='confidence'"):
        avg.predict(pima, "prediction")


def test_a_separated_term_has_no_average_and_spoils_no_other(pima, tmp_path):
    """The rows that it separates drop out of the likelihood, which leaves the fit of the rest."""
    table = pima.assign(rare=(pima.type == "Yes") & (pima.index % 4 == 0))
    options = {"family": "binomial", "criterion": "aic"}
    avg = lw.average("type ~ .", table, include="rare", **options)
    rest = lw.average("type ~ . - rare", table[~table.rare], **options)
    assert avg.separated == ("rare",)
    assert "SEPARATED: rare" in repr(avg)
    assert avg.table.loc["rare"].isna().all()
    assert_allclose(avg.table.drop("rare"), rest.table, rtol=1e-6)
    found = avg.predict(table, "confidence")
    assert_allclose(found[~table.rare], rest.predict(table[~table.rare], "confidence"), rtol=1e-6)
    assert_allclose(found[table.rare], [[1, np.nan, np.nan]] * table.rare.sum(), atol=1e-6)
    assert (avg.predict(table[table.rare], scale="link") > 10).all()

    avg.save(tmp_path / "average.json")
    assert "NaN" not in (tmp_path / "average.json").read_text()
    for other in (lw.load_average(tmp_path / "average.json"), pickle.loads(pickle.dumps(avg))):
        assert_array_equal(other.predict(table, "confidence"), found)
        assert_array_equal(other.table, avg.table)
    assert [text.get_text() for text in avg.plot("coefs").texts] == [" separated"]


def test_a_sample_agrees_with_a_sum_that_skips_on_any_threads(many, summed):
    assert 0 < summed.inclusion_error.max() <= 0.02
    one, three = (
        lw.average(*many, family="binomial", method="sample", tolerance=0.03, threads=threads)
        for threads in (1, 3)
    )
    assert_array_equal(one.table, three.table)
    assert_array_equal(one.predict(many[0]), three.predict(many[0]))
    assert_allclose(one.inclusion, summed.inclusion, atol=0.03)
    assert_allclose(one.predict(many[0]), summed.predict(many[0]), atol=0.01)


@pytest.mark.usefixtures("no_head_start")
def test_a_sum_resumes_from_its_checkpoint_on_a_cluster(many, summed, tmp_path):
    options = {"family": "binomial", "tolerance": 0.02, "checkpoint": tmp_path / "sum.json"}
    assert not lw.average(*many, time_limit=0, **options).finished
    with PicklingPool(2) as executor:
        resumed = lw.average(*many, executor=executor, threads=1, **options)
    assert executor.tasks
    assert_array_equal(resumed.table, summed.table)
    assert_array_equal(resumed.predict(many[0]), summed.predict(many[0]))
    with pytest.raises(ValueError, match="other family"):
        lw.average(*many, **options | {"family": "poisson"})


def test_top_models_has_weights_when_they_are_asked_for(pima):
    top = lw.top_models("type ~ .", pima, family="binomial", criterion="aic")
    assert "weight" not in repr(top)
    assert "_weighed" not in vars(top)
    assert_allclose(top.term_weights, OF_R["pima"]["inclusion"], rtol=1e-7)


def test_zellners_prior_is_refused_by_name(pima):
    with pytest.raises(ValueError, match="g is a prior for least squares"):
        lw.average("type ~ .", pima, family="binomial", g="unit")
