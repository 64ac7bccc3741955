"""Predictions and errors on the response's own scale, against Duan's mean over the residuals."""

import copy
import json
import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose

import leapwise as lw
from references import EXPECTED

# Each left side, in a spelling that statsmodels reads too, with its inverse.
INVERSES = {
    "np.log(y)": np.exp,
    "np.log1p(y)": np.expm1,
    "np.log10(y / 100 + 2)": lambda z: (10**z - 2) * 100,
    "I(-np.log2(y))": lambda z: 2**-z,
    "np.sqrt(y)": np.square,
    "np.cbrt(y - 60)": lambda z: z**3 + 60,
    "I((y**0.25 - 1) / 0.25)": lambda z: (1 + z / 4) ** 4,
    "I(y**0.3)": lambda z: z ** (1 / 0.3),
    "I(1 / np.sqrt(y))": lambda z: z**-2,
    "I(-1000 / (y + 200))": lambda z: -1000 / z - 200,
    "I((y + 500)**2)": lambda z: np.sqrt(z) - 500,
    "np.arcsinh(y)": np.sinh,
}


@pytest.fixture(scope="module")
def table():
    rng, n = np.random.default_rng(3), 120
    frame = pd.DataFrame(rng.uniform(-1, 1, (n, 3)), columns=["a", "b", "c"])
    frame["g"] = rng.choice(list("pqr"), n)
    signal = 4 + 0.3 * frame.a + 0.2 * (frame.g == "q") + 0.1 * frame.c
    return frame.assign(y=np.exp(signal + 0.2 * rng.normal(size=n)), w=rng.uniform(0.5, 3, n))


def duan(fit, new, inverse):
    """From a statsmodels fit."""
    values = inverse(fit.predict(new).to_numpy()[:, None] + fit.resid.to_numpy())
    return np.average(values, axis=1, weights=fit.model.weights)


@pytest.mark.parametrize("left", INVERSES)
def test_the_mean_is_duans(table, left, tmp_path):
    formula, new = f"{left} ~ a + g", table.head(9)
    expected = duan(smf.wls(formula, table, weights=table.w).fit(), new, INVERSES[left])
    model = lw.ols(formula, table, weights="w")
    model.save(tmp_path / "m.json")
    for each in (model, lw.load_model(tmp_path / "m.json"), pickle.loads(pickle.dumps(model))):
        assert_allclose(each.predict(new, scale="response"), expected, 1e-10)
    assert_allclose(model.predict(new, scale="link"), model.predict(new))


def test_few_distinct_residuals_frequencies_and_an_offset(table):
    few = table.head(5).assign(f=[1, 3, 2, 1, 4])
    model = lw.ols("y**0.3 ~ a + offset(b / 10)", few, frequencies="f")
    rows = few.loc[few.index.repeat(few.f)]
    fit = smf.ols("I(y**0.3 - b / 10) ~ a", rows).fit()
    left = (fit.predict(few) + few.b / 10).to_numpy()[:, None] + fit.resid.to_numpy()
    assert_allclose(model.predict(few, scale="response"), (left ** (1 / 0.3)).mean(axis=1), 1e-10)


@pytest.mark.parametrize(("power", "tolerance"), [(0.3, 1e-6), (0.7, 1e-4), (2, 1e-3)])
def test_a_fit_that_comes_within_a_residual_of_zero(power, tolerance):
    """There the back-transform has a kink, and the values that stand for the residuals are near."""
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"x": (x := rng.uniform(size=9000)), "y": rng.gamma(0.7, 1 + 5 * x)})
    fit, test = smf.ols(f"I(y**{power}) ~ x", rows[20:]).fit(), np.arange(20)
    expected = duan(fit, rows[:20], lambda z: np.maximum(z, 0) ** (1 / power))
    study = lw.validate(f"y**{power} ~ x", rows, test=test, scale="response")
    assert_allclose(study.predictions(rows)[1][:20], expected, tolerance)
    training = study.searches[0].model(1).predict(rows[20:], scale="response")
    assert_allclose(study.train_mse[1], np.mean((rows.y[20:] - training) ** 2), 1e-6)


@pytest.mark.parametrize("left", ["y**0.3", "1 / y"])
def test_the_errors_of_many_rows_are_those_of_their_predictions(left):
    """They are interpolated, which one far row must not spoil."""
    rng, test = np.random.default_rng(1), np.arange(9000)
    x = np.append(5000, rng.uniform(size=9499))
    y = (1 + x + rng.uniform(-0.9, 0.9, len(x))) ** (-1 if left == "1 / y" else 1 / 0.3)
    rows = pd.DataFrame({"x": x, "y": y, "w": np.where(x > 1, 1e-30, 1)})
    study = lw.validate(f"{left} ~ x", rows, test=test, weights="w", scale="response")
    misses = y[test, None] - study.predictions(rows).to_numpy()[test]
    assert_allclose(study.mse, np.average(misses**2, 0, rows.w[test]), 1e-6)


def test_arcsinh_is_exact_for_wide_residuals_of_both_signs(table):
    wide = table.assign(y=np.sinh(table.a + 9 * table.b**3))
    expected = duan(smf.ols("np.arcsinh(y) ~ a", wide).fit(), wide, np.sinh)
    for left in ("arcsinh(y)", "I(2 - arcsinh(y) / 3)"):
        own = lw.ols(f"{left} ~ a", wide).predict(wide, scale="response")
        assert_allclose(own, expected, 1e-9)


@pytest.mark.parametrize("left", ["np.log(y)", "np.sqrt(y)", "I(1 / np.sqrt(y))"])
def test_intervals(table, left):
    formula, new, inverse = f"{left} ~ a + g", table.head(6), INVERSES[left]
    fit = smf.wls(formula, table, weights=table.w).fit()
    ends, model = fit.get_prediction(new, weights=new.w), lw.ols(formula, table, weights="w")
    own = model.predict(new, "prediction", weights="w", scale="response")
    assert_allclose(own.fit, duan(fit, new, inverse))
    assert_allclose(own[["lower", "upper"]], np.sort(inverse(ends.conf_int(obs=True))))
    means = np.average(inverse(ends.conf_int()[..., None] + fit.resid.to_numpy()), 2, table.w)
    own = model.predict(new, "confidence", scale="response")
    assert_allclose(own[["lower", "upper"]], np.sort(means))


def test_every_model_of_a_search_has_its_own_residuals(table):
    found = lw.best_subsets("log(y) ~ . - w", table, weights="w", n_best=2)
    every = found.predict(table, scale="response")
    for row, terms in enumerate(found.table.terms):
        fit = smf.wls(f"np.log(y) ~ {' + '.join(terms) or 1}", table, weights=table.w).fit()
        assert_allclose(every[:, row], duan(fit, table, np.exp))
    smaller = copy.deepcopy(found).model(2).keep("a")
    fit = smf.wls("np.log(y) ~ a", table, weights=table.w).fit()
    assert_allclose(smaller.predict(table, scale="response"), duan(fit, table, np.exp))


def test_an_average_smears_by_its_own_residuals(table, tmp_path):
    found = lw.average("log(y) ~ . - w", table, weights="w")
    left = found.predict(table)
    expected = np.exp(left) * np.average(table.y / np.exp(left), weights=table.w)
    found.save(tmp_path / "a.json")
    for each in (found, lw.load_average(tmp_path / "a.json"), pickle.loads(pickle.dumps(found))):
        assert_allclose(each.predict(table, scale="response"), expected)
    ends = found.predict(table, "prediction", weights=1, scale="response")
    assert_allclose(ends.upper, np.exp(found.predict(table, "prediction", weights=1).upper))


def test_no_pickle_or_file_holds_the_rows(table, tmp_path):
    many = pd.concat([table] * 40)
    found, study = lw.best_subsets("y**0.3 ~ a + b", many), lw.validate("log(y) ~ a", many)
    assert max(len(pickle.dumps(each)) for each in (found, found.best())) < 8000
    assert many.a.to_numpy()[:8].tobytes() not in pickle.dumps(study)
    assert pickle.loads(pickle.dumps(study)).model.predict(table, scale="response").min() > 30
    found.best().save(tmp_path / "m.json")
    assert len(json.loads((tmp_path / "m.json").read_text())["smearing"]["nodes"]) <= 66
    loaded = lw.load_model(tmp_path / "m.json")
    for lacking in (pickle.loads(pickle.dumps(found)).best(), loaded.drop("a")):
        with pytest.raises(ValueError, match=r"summary of the residuals.*Fit it again"):
            lacking.predict(table, scale="response")


def test_a_pickled_split_inference_still_smears(table):
    found = lw.split_inference("log(y) ~ a + b", table, size=1)
    loaded, rows = pickle.loads(pickle.dumps(found)), table.iloc[found.splits[0].test]
    expected = duan(smf.ols("np.log(y) ~ a", rows).fit(), table, np.exp)
    assert_allclose(loaded.model.predict(table, scale="response"), expected)


def test_what_cannot_be_undone_is_refused(table):
    for left in ("sin(y)", "log(y / w)", "log(log(y))"):
        with pytest.raises(ValueError, match="cannot undo"):
            lw.ols(f"{left} ~ a", table).predict(table, scale="response")
    with pytest.raises(ValueError, match="negative"):
        lw.cross_validate("I(b**2) ~ a", table, scale="response")
    with pytest.raises(ValueError, match="scale must be"):
        lw.ols("y ~ a", table).predict(table, scale="dollars")
    with pytest.warns(UserWarning, match="no finite mean in 1 row"):
        far = lw.ols("1 / y ~ a", table).predict({"a": [0, 9]}, scale="response")
    assert np.isnan(far).tolist() == [False, True]


def test_a_plain_response_and_a_change_of_units_need_no_smearing(table):
    plain = lw.ols("y ~ 0 + a + g", table).predict(table)
    for left in ("y", "I(y / 1000)"):
        assert_allclose(
            lw.ols(f"{left} ~ 0 + a + g", table).predict(table, scale="response"), plain
        )


@pytest.mark.parametrize("left", ["np.log(y)", "I(y**0.3)"])
def test_each_fold_smears_by_its_own_training_rows(table, left):
    gappy = table.assign(b=table.b.mask(table.index == 7))
    given = {"weights": "w", "missing": "drop", "cv": 3}
    study = lw.cross_validate(f"{left} ~ . - w", gappy, scale="response", scoring="mae", **given)
    predictions, size = study.predictions(gappy), 3
    squares, training = [], []
    for i, (train, test) in enumerate(study.splits):
        train, test, model = gappy.iloc[train], gappy.iloc[test], study.searches[i].model(size)
        fit = smf.wls(f"{left} ~ {' + '.join(model.terms)}", train, weights=train.w).fit()
        expected = duan(fit, test, INVERSES[left])
        assert_allclose(predictions.loc[test.index, size], expected)
        assert_allclose(model.predict(test, scale="response"), expected)
        assert_allclose(study.errors.loc[i, size], np.average(abs(test.y - expected), 0, test.w))
        squares.append(np.average((test.y - expected) ** 2, 0, test.w))
        training.append(np.average((train.y - duan(fit, train, INVERSES[left])) ** 2, 0, train.w))
    assert_allclose(study.table.loc[size, ["mse", "train_mse"]], np.mean([squares, training], 1))
    assert (study.scale, predictions.loc[7].isna().all()) == ("response", True)
    on_left = lw.cross_validate(f"{left} ~ . - w", gappy, **given)
    assert_allclose(on_left.predictions(gappy, scale="response"), predictions)
    assert_allclose(study.predictions(gappy, scale="link"), on_left.predictions(gappy))
    assert "errors are of y itself" in repr(study)
    assert "scale='response'" in repr(on_left)


def test_the_other_studies(table):
    formula, test = "log(y) ~ a + g + offset(c / 10)", np.arange(40)
    train, held = table.iloc[40:], table.iloc[:40]
    fit = smf.wls("I(np.log(y) - c / 10) ~ a + g", train, weights=train.w).fit()
    misses = held.y - duan(fit, held, np.exp) * np.exp(held.c / 10)
    mse, given = np.average(misses**2, weights=held.w), {"weights": "w", "scale": "response"}
    assert_allclose(lw.validate(formula, table, test=test, **given).mse[-1], mse)
    own = lw.validate(formula, table, test=test, scoring=lambda y, fit: (y - fit) ** 2, **given)
    assert_allclose(own.error[-1], mse)
    assert_allclose(lw.validate(formula, table, test=test, search="stepwise", **given).mse, mse)
    assert_allclose(lw.stability(formula, table, test=test, repeats=1, **given).errors[3], mse)
    compared = lw.compare(formula, table, test=test, methods=["ols"], **given)
    assert_allclose(compared.errors, mse)
    assert_allclose(held.y - compared.models["ols"].predict(held, scale="response"), misses)


def test_a_version_1_file_says_what_it_lacks(mtcars):
    with pytest.raises(ValueError, match=r"saved by leapwise 0\.1.*Fit it again"):
        lw.load_model(EXPECTED / "model_v1.json").predict(mtcars, scale="response")
