"""A single model: estimates, intervals and residuals, against R and statsmodels."""

import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose

import leapwise as lw

TEN = "AtBat Hits Walks CAtBat CRuns CRBI CWalks Division PutOuts Assists"


def assert_as_in_r(model, data, expected):
    summary = model.summary(data)
    assert list(model.coef.index) == ["Intercept", *expected["names"][1:]]
    found = {
        "coef": model.coef,
        "std_err": summary.table.std_err,
        "p": summary.table.p_value,
        "conf_int": model.conf_int(),
        "f": [summary.f, *summary.f_df],
        "press": model.press(data),
    } | {name: getattr(model, name) for name in ("sigma", "r2", "adj_r2", "aic", "bic")}
    for name, value in found.items():
        assert_allclose(value, expected[name], rtol=1e-9, err_msg=name)


def test_hitters_model_10(hitters, textbook):
    model, expected = (
        lw.best_subsets("Salary ~ .", hitters).model(10),
        textbook["hitters"]["model_10"],
    )
    assert_as_in_r(model, hitters, expected)
    for interval in ("confidence", "prediction"):
        found = model.predict(hitters[TEN.split()[::-1]].head(3), interval=interval)
        assert list(found.columns) == ["fit", "lower", "upper"]
        assert_allclose(found, expected[f"first_rows_{interval}"], rtol=1e-9)
    assert "take the model as given" in repr(model.summary())
    refitted = lw.ols(model.formula, hitters)
    assert_allclose(refitted.coef, model.coef, rtol=1e-9)
    assert "as given" not in repr(refitted.summary())


def test_carseats_weighted_by_population(carseats, textbook):
    model = lw.ols("Sales ~ Price + ShelveLoc + Advertising", carseats, weights="Population")
    expected = textbook["carseats"]["weighted_by_population"]
    assert_as_in_r(model, carseats, expected)


@pytest.mark.parametrize("seed", range(12))
def test_agrees_with_statsmodels(seed):
    rng = np.random.default_rng(seed)
    n, p, intercept = 30, rng.integers(1, 6), bool(seed % 2)
    X = (rng.normal(size=(n, p)) + rng.normal(size=p)) * 10.0 ** rng.integers(-2, 3, p)
    y = X @ (rng.normal(size=p) / X.std(axis=0)) + rng.normal(size=n)
    weights = rng.uniform(0.2, 3, n) if seed % 3 else None
    w = np.ones(n) if weights is None else weights
    exog = sm.add_constant(X) if intercept else X
    model, theirs = lw.ols(X, y, intercept=intercept, weights=weights), sm.WLS(y, exog, w).fit()

    summary = model.summary(X, y, weights=weights)
    expected = np.column_stack([theirs.params, theirs.bse, theirs.tvalues, theirs.pvalues])
    assert_allclose(summary.table.iloc[:, :4], expected, rtol=1e-8)
    assert_allclose(model.conf_int(0.8), theirs.conf_int(0.2), rtol=1e-8)
    assert_allclose([summary.f, summary.f_p_value], [theirs.fvalue, theirs.f_pvalue], rtol=1e-8)
    assert_allclose([model.r2, model.adj_r2], [theirs.rsquared, theirs.rsquared_adj])
    assert_allclose(summary.residual_quantiles, np.percentile(theirs.wresid, [0, 25, 50, 75, 100]))

    predicted = theirs.get_prediction(exog, weights=w)
    assert_allclose(model.predict(X, "confidence").iloc[:, 1:], predicted.conf_int())
    found = model.predict(X, "prediction", weights=weights)
    assert_allclose(found.iloc[:, 1:], predicted.conf_int(obs=True))

    influence = sm.OLS(theirs.model.wendog, theirs.model.wexog).fit().get_influence()
    expected = [theirs.fittedvalues, theirs.resid, influence.hat_matrix_diag]
    expected += [influence.resid_studentized_internal, influence.resid_studentized_external]
    expected += [influence.cooks_distance[0]]
    assert_allclose(model.diagnostics(X, y, weights=weights).T, expected, rtol=1e-7)
    assert model.press(X, y, weights=weights) == pytest.approx(influence.ess_press)
    converted = model.to_statsmodels(X, y, weights=weights)
    assert_allclose([*converted.bse, converted.rsquared], [*theirs.bse, theirs.rsquared])


def test_frequencies_are_repeated_rows_and_weights_are_not(mtcars):
    data = mtcars.assign(count=mtcars.carb - 1)
    repeated = data.loc[data.index.repeat(data["count"])]
    model = lw.ols("mpg ~ wt + hp", data, frequencies="count", weights="gear")
    written_out = lw.ols("mpg ~ wt + hp", repeated, weights="gear")
    assert_allclose(model.summary().table, written_out.summary().table)
    assert_allclose([model.bic, model.press(data)], [written_out.bic, written_out.press(repeated)])
    assert_allclose(
        model.summary(data).residual_quantiles, written_out.summary(repeated).residual_quantiles
    )
    assert_allclose(model.diagnostics(data).loc[repeated.index], written_out.diagnostics(repeated))
    assert_allclose(model.to_statsmodels(data).bse, model.summary().table.std_err)
    assert lw.ols("mpg ~ wt + hp", data, weights="count").df_resid == 25 - 3


def test_an_offset_is_added_back(mtcars):
    model = lw.ols("mpg ~ wt + offset(qsec)", mtcars)
    shifted = lw.ols(mtcars[["wt"]], mtcars.mpg - mtcars.qsec)
    assert_allclose(model.summary().table, shifted.summary().table)
    expected = shifted.predict(mtcars, "prediction").add(mtcars.qsec, axis=0)
    assert_allclose(model.predict(mtcars, "prediction"), expected)
    assert_allclose(model.diagnostics(mtcars).fitted, expected.fit)
    assert_allclose(model.to_statsmodels(mtcars).params, model.coef)
    assert_allclose(lw.ols(model.formula, mtcars).coef, model.coef)


def test_an_aliased_column_has_no_coefficient(mtcars):
    data = mtcars.assign(total=mtcars.wt + mtcars.hp, seven=7)
    model, plain = (
        lw.ols("mpg ~ seven + wt + hp + total + am", data),
        lw.ols("mpg ~ wt + hp + am", data),
    )
    assert (model.size, model.aliased) == (3, ("seven", "total"))
    assert model.summary().table.loc[["seven", "total"]].isna().all(axis=None)
    assert_allclose(model.summary().table.dropna(how="all"), plain.summary().table)
    assert_allclose(model.predict(data, "prediction"), plain.predict(data, "prediction"))
    assert_allclose(model.to_statsmodels(data).params, plain.coef)
    assert_allclose(model.predict(data.astype("float32")), plain.predict(data), rtol=1e-6)
    for name in model.aliased:
        with pytest.warns(UserWarning, match=f"do not determine them: {name} depended"):
            predictions = model.predict(data.assign(**{name: data[name] + (data.index < 2)}))
        assert np.flatnonzero(np.isnan(predictions)).tolist() == [0, 1]


def test_a_cell_that_had_no_rows_has_no_prediction(mtcars):
    formula, new = "mpg ~ C(cyl) * C(gear)", {"cyl": [8, 8], "gear": [4, 3]}
    with pytest.warns(UserWarning, match="do not determine"):
        single = lw.ols(formula, mtcars).predict(new)
    assert_allclose(single, [np.nan, 15.05])
    with pytest.warns(UserWarning, match="do not determine"):
        every = lw.best_subsets(formula, mtcars).predict(new)
    assert_allclose(every[:, -1], single)
    assert np.isfinite(every[:, :-1]).all()


def test_the_model_of_the_mean(mtcars):
    model = lw.ols("qsec ~ 1", mtcars)
    assert model.predict(mtcars.head(2)) == pytest.approx([17.84875] * 2)
    assert model.summary().table.std_err.item() == pytest.approx(mtcars.qsec.sem())
    assert model.diagnostics(mtcars).leverage.tolist() == pytest.approx([1 / 32] * 32)
    nothing = lw.best_subsets("qsec ~ 0 + wt", mtcars).model(0)
    assert nothing.predict(mtcars, "confidence").eq(0).all(axis=None)
    assert "0 terms" in repr(nothing.summary(mtcars))


def test_a_saturated_model_gives_nan_and_no_warning(mtcars):
    data = mtcars.iloc[[0, 2, 4]]
    model = lw.ols("mpg ~ wt + hp", data)
    assert model.exact
    assert np.isnan([model.sigma, model.aic, model.summary().f]).all()
    assert model.conf_int().isna().all(axis=None)
    assert model.press(data) == np.inf
    assert model.diagnostics(data).studentized.isna().all()
    assert "any response" in repr(model.summary(data))


def test_transformed_terms(mtcars):
    model = lw.ols("log(mpg) ~ log(wt) + log(hp)", mtcars)
    assert model.coef.tolist() == pytest.approx([4.834693, -0.562282, -0.255319], abs=1e-6)
    assert model.predict({"wt": 3, "hp": 150}) == pytest.approx([2.937655], abs=1e-6)


def test_a_large_offset_in_a_column_costs_predictions_no_digits(mtcars):
    moved = mtcars.assign(hp=mtcars.hp + 2.0**40)
    expected = lw.ols("mpg ~ hp + wt", mtcars).predict(mtcars, "confidence")
    model = lw.ols("mpg ~ hp + wt", moved)
    assert_allclose(model.predict(moved, "confidence"), expected, rtol=1e-6)
    assert len(model.diagnostics(moved)) == 32


def test_extreme_units(mtcars):
    expected = lw.ols("mpg ~ wt + hp", mtcars).summary().table.t
    scaled = mtcars.assign(wt=mtcars.wt * 1e200, hp=mtcars.hp * 1e-200, mpg=mtcars.mpg * 1e18)
    assert_allclose(lw.ols("mpg ~ wt + hp", scaled).summary().table.t, expected)
    for unit in (1e-200, 1e200):
        with pytest.raises(ValueError, match=r"'mpg'.*rescale"):
            lw.best_subsets("mpg ~ wt", mtcars.assign(mpg=mtcars.mpg * unit)).best()


@pytest.mark.parametrize("options", [{}, {"hierarchy": False}, {"split_factors": True}])
@pytest.mark.parametrize("intercept", ["0", "1"])
def test_the_formula_of_every_model_refits_to_it(carseats, options, intercept):
    data = carseats.rename(columns={"Age": "mean age"})
    formula = f"Sales ~ {intercept} + ShelveLoc * US + ShelveLoc * log(Price) + `mean age`"
    fit = lw.best_subsets(formula, data, n_best=2, **options)
    for size, place in fit.table.place.items():
        model = fit.model(size, place)
        refitted = lw.ols(model.formula, data)
        assert refitted.size == size
        assert_allclose(refitted.predict(data), model.predict(data), atol=1e-9)


def test_a_model_from_moments(mtcars, tmp_path):
    X, y, moments = mtcars[["wt", "hp"]], mtcars.mpg, lw.Moments(["wt", "hp"])
    for rows in (slice(0, 10), slice(10, 32)):
        moments.update(X[rows], y[rows], weights=mtcars.carb[rows])
    lw.ols(moments).save(tmp_path / "model.json")
    model, direct = lw.load_model(tmp_path / "model.json"), lw.ols(X, y, weights=mtcars.carb)
    assert_allclose(model.summary().table, direct.summary().table)
    assert_allclose(*(m.press(X, y, weights=mtcars.carb) for m in (model, direct)))
    with pytest.raises(ValueError, match="needs weights"):
        model.predict(X, "prediction")


def test_diagnostics_skip_the_rows_that_the_fit_dropped(mtcars):
    data = mtcars.assign(drat=mtcars.drat.mask(mtcars.index < 3)).set_axis(mtcars.index + 100)
    model = lw.ols("mpg ~ .", data, missing="drop").keep("wt")
    assert model.diagnostics(data).index.tolist() == list(range(103, 132))
    assert "3 rows dropped for missing values: 3 for drat" in repr(model)


def test_other_rows_are_refused(mtcars):
    model = lw.ols("mpg ~ wt", mtcars)
    with pytest.raises(ValueError, match="10 usable rows where the model had 32"):
        model.press(mtcars.head(10))
    with pytest.raises(ValueError, match="rows that the model was fitted on"):
        model.diagnostics(mtcars.assign(wt=mtcars.wt + 0.1))


def test_a_weighted_prediction_interval_needs_weights(mtcars):
    model, new = lw.ols("mpg ~ wt", mtcars, weights="carb"), mtcars.tail(2).assign(carb=2)
    with pytest.raises(ValueError, match="needs weights"):
        model.predict(new, "prediction")
    expected = model.predict(new, "prediction", weights=2)
    assert expected.index.tolist() == [30, 31]
    for weights in ("carb", [2, 2], new.carb):
        pd.testing.assert_frame_equal(model.predict(new, "prediction", weights=weights), expected)
    for weights in (0, [1, -1], [1, 2, 3], pd.Series([1, 2])):
        with pytest.raises(ValueError, match="weights"):
            model.predict(new, "prediction", weights=weights)


@pytest.mark.parametrize("level", [0, 1, 95, float("nan")])
def test_a_bad_level_is_refused(mtcars, level):
    with pytest.raises(ValueError, match="level"):
        lw.ols("mpg ~ wt", mtcars).conf_int(level)


def test_ols_refuses_what_it_cannot_honour(mtcars):
    with pytest.raises(ValueError, match="at_most_one"):
        lw.ols("mpg ~ wt + hp", mtcars, at_most_one=[["wt", "hp"]])
    with pytest.raises(ValueError, match="best_subsets"):
        lw.ols("mpg ~ wt + hp", mtcars, max_size=1)


def test_a_model_is_immutable_and_picklable(carseats):
    model = lw.ols("Sales ~ log(Price) + ShelveLoc", carseats)
    with pytest.raises(AttributeError):
        model.selected = True
    assert not model.slopes.flags.writeable
    copy = pickle.loads(pickle.dumps(model.summary(carseats)))
    assert repr(copy) == repr(model.summary(carseats))
    assert (copy.model.predict(carseats) == model.predict(carseats)).all()


def test_to_statsmodels_is_the_same_fit_or_says_how_to_get_one():
    noise = np.random.default_rng(0).normal(size=71)
    table = pd.DataFrame({"year": np.arange(1950.0, 2021), "y": noise})

    def robust(terms):
        fit = lw.ols(f"y ~ {terms}", table).to_statsmodels(table)
        return fit.get_robustcov_results("HC3").pvalues[-1]

    assert robust("year + I(year**2)") == pytest.approx(robust("poly(year, 2)"), rel=1e-4)
    with pytest.raises(ValueError, match=r"scale\(x\).*poly\(x, 3\)"):
        robust("year + I(year**2) + I(year**3)")
    with pytest.raises(ValueError, match="same fit"):
        robust("I(year * 1e17)")
    assert robust("scale(I(year * 1e17))") == pytest.approx(robust("year"))
    centred = smf.ols("y ~ t + I(t**2) + I(t**3)", table.assign(t=table.year - 1985))
    assert robust("poly(year, 3)") == pytest.approx(
        centred.fit(cov_type="HC3", use_t=True).pvalues.iloc[-1]
    )
