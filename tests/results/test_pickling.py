"""What a pickled model keeps, and what it leaves behind."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest

import leapwise as lw


def repickled(value):
    return pickle.loads(pickle.dumps(value))


def test_a_model_of_wide_data_pickles_to_its_own_terms():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(40, 3000)), rng.normal(size=40)
    model = lw.forward(X, y, max_size=2).model(2)
    used = np.flatnonzero(model.slopes)
    for value in (model, model.summary(X, y)):
        assert len(pickle.dumps(value)) < len(pickle.dumps(lw.ols(X[:, used], y))) + 500
    np.testing.assert_array_equal(repickled(model).predict(X), model.predict(X))


def test_a_pickle_does_not_tell_rows_with_the_same_products_apart():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(6, 30))
    turned = np.linalg.qr(rng.normal(size=(6, 6)))[0] @ rows
    models = (lw.ols(a[:, 1:], a[:, 0], intercept=False).keep("x0", "x1") for a in (rows, turned))
    first, second = (np.abs(repickled(model).problem.triangle.r) for model in models)
    np.testing.assert_allclose(first, second)


def test_the_levels_of_an_unused_factor_stay_behind():
    frame = pd.DataFrame({"patient": ["case 4711", "case 4712"] * 5, "x": np.arange(10.0)})
    model = lw.ols("y ~ patient + x", frame.assign(y=np.sin(frame.x)))
    assert b"case 4712" in pickle.dumps(model)
    assert b"case 4712" not in pickle.dumps(model.keep("x"))


@pytest.mark.parametrize(
    "terms", [(), ("Price",), ("ShelveLoc", "bs(Age, df=4)"), ("Price", "I(2 * Price)", "US")]
)
def test_a_pickled_model_gives_the_same_figures(carseats, terms):
    formula = "Sales ~ Urban + Price + I(2 * Price) + ShelveLoc + bs(Age, df=4) + US"
    model = lw.ols(formula, carseats, weights="Education").keep(*terms)
    same = repickled(repickled(model))
    assert str(same.summary(carseats)) == str(model.summary(carseats))
    assert (same.formula, same.aliased) == (model.formula, model.aliased)
    for name in ("aic", "bic", "cp", "adj_r2", "ebic", "mbic"):
        assert same.criterion(name) == model.criterion(name)
    np.testing.assert_array_equal(same.predict(carseats), model.predict(carseats))
    for table in (
        lambda m: m.predict(carseats, "confidence"),
        lambda m: m.diagnostics(carseats),
        lambda m: m.drop1(),
    ):
        pd.testing.assert_frame_equal(table(same), table(model))


@pytest.mark.usefixtures("no_figures")
def test_copies_and_whole_results_keep_the_candidates(mtcars):
    model = lw.ols("mpg ~ .", mtcars).keep("wt")
    for duplicate in (copy.copy, copy.deepcopy):
        pd.testing.assert_frame_equal(duplicate(model).add1(), model.add1())
        pd.testing.assert_frame_equal(duplicate(model.summary()).model.add1(), model.add1())
    for result, model_of in (
        (lw.forward("mpg ~ .", mtcars), lambda fit: fit.model(2)),
        (lw.stepwise("mpg ~ .", mtcars), lambda steps: steps.model),
        (lw.cross_validate("mpg ~ .", mtcars), lambda study: study.model),
        (lw.report("mpg ~ .", mtcars, repeats=2), lambda report: report.model),
        (lw.split_inference("mpg ~ .", mtcars, size=2), lambda split: split.selected),
    ):
        pd.testing.assert_frame_equal(model_of(repickled(result)).add1(), model_of(result).add1())
