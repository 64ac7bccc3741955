"""Robust, clustered and Newey-West errors, against R's sandwich and car, and statsmodels."""

import contextlib
import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose

import leapwise as lw
from helpers import unwrapped
from oracles.inference_r import ERRORS, MODELS, TERMS, table_of
from references import expected_json

R = expected_json("inference_r.json")
SMALL = "Sales ~ Price + ShelveLoc"


@pytest.fixture(scope="module")
def seats(carseats):
    return table_of(carseats)


@pytest.fixture(scope="module")
def model(seats):
    return lw.ols(SMALL, seats)


def errors(model, *rows, **keywords):
    return model.summary(*rows, **keywords).table.std_err


@pytest.mark.parametrize("name", MODELS)
def test_errors_tests_and_inflation_equal_those_of_r(seats, name):
    left, family, weighted = MODELS[name]
    model = lw.glm(f"{left} ~ {TERMS}", seats, family=family, weights="w" if weighted else None)
    for kind, (keywords, _) in ERRORS.items():
        summary = model.summary(seats, **keywords)
        tests, std_err = summary.term_tests, summary.table.std_err
        assert std_err.to_dict() == pytest.approx(R[name][kind], rel=1e-7), kind
        assert tests.iloc[:, 1].to_dict() == pytest.approx(R[name][f"{kind} tests"], rel=1e-6), kind
        assert_allclose(np.diag(summary.cov), std_err**2)
        statistic = "f" if family == "gaussian" else "wald" if keywords else "lr"
        assert list(tests) == ["df", statistic, "p_value", "vif"]
    assert tests.vif.to_dict() == pytest.approx(R[name]["vif"], rel=1e-7)
    assert summary.table.vif["ShelveLocGood"] == tests.vif["ShelveLoc"]


def as_statsmodels(data, keywords):
    if "cluster" in keywords:
        return {"cov_type": "cluster", "cov_kwds": {"groups": data[keywords["cluster"]].to_numpy()}}
    if "lags" in keywords:
        return {"cov_type": "HAC", "cov_kwds": {"maxlags": keywords["lags"]}}
    return {"cov_type": keywords.get("cov", "nonrobust")}


@pytest.mark.parametrize("kind", ["classical", "HC1", "HC3", "one way", "two ways", "lags"])
@pytest.mark.parametrize("intercept", [True, False])
def test_the_whole_table_equals_that_of_statsmodels(seats, kind, intercept):
    keywords, X = ERRORS[kind][0], seats[["Price", "Income", "Advertising"]]
    model = lw.ols(X, seats.Sales, weights=seats.w, intercept=intercept)
    summary = model.summary(seats, seats.Sales, weights=seats.w, level=0.9, **keywords)
    theirs = sm.WLS(seats.Sales, sm.add_constant(X) if intercept else X, seats.w)
    theirs = theirs.fit(use_t=True, **as_statsmodels(seats, keywords))
    expected = [theirs.bse, theirs.tvalues, theirs.pvalues, *theirs.conf_int(0.1).T.to_numpy()]
    assert_allclose(summary.table[["std_err", "t", "p_value", "lower", "upper"]].T, expected, 1e-8)
    assert_allclose(summary.cov, theirs.cov_params(), 1e-8)
    assert_allclose([summary.f, summary.f_p_value], [theirs.fvalue, theirs.f_pvalue], 1e-8)
    assert kind != "classical" or model.cov.equals(summary.cov)


def test_a_family_has_robust_ratios_and_a_wald_test(seats):
    X, offset = sm.add_constant(seats[["Price", "Age"]]), np.log(seats.w)
    theirs = sm.GLM(seats.Sold, X, sm.families.Poisson(), offset=offset)
    theirs = theirs.fit(tol=1e-12, cov_type="HC0")
    for dispersion in (1, "estimate"):  # a sandwich does not depend on it
        formula = "Sold ~ Price + Age + offset(log(w))"
        model = lw.glm(formula, seats, family="poisson", dispersion=dispersion)
        summary = model.summary(seats, cov="HC0")
        assert_allclose(summary.table.p_value, theirs.pvalues, 1e-6)
        assert_allclose(summary.table[["ratio_lower", "ratio_upper"]], np.exp(theirs.conf_int()))
        test = theirs.wald_test(np.eye(3)[1:], scalar=True)
        assert_allclose([summary.wald, summary.wald_p_value], [test.statistic, test.pvalue], 1e-6)
        assert "Wald statistic" in repr(summary)
    with pytest.raises(ValueError, match="no robust form; use wald"):
        _ = summary.lr


def test_counts_of_events_cluster_as_their_trials_do(seats):
    grouped = seats.groupby(["Age", "ShelveLoc"], as_index=False).High.agg(["sum", "size"])
    model = lw.glm("sum ~ ShelveLoc + Age", grouped, family="binomial", trials="size")
    single = lw.glm("High ~ ShelveLoc + Age", seats, family="binomial")
    assert_allclose(errors(model, grouped, cluster="Age"), errors(single, seats, cluster="Age"))


@pytest.mark.parametrize(
    "keywords", [{"cov": "HC1"}, {"cov": "HC3"}, {"cluster": "Age"}, {"cluster": ["Age", "row"]}]
)
def test_frequencies_equal_the_rows_written_out(seats, keywords):
    data = seats.assign(f=seats.Education % 4, row=seats.index)
    written = data.loc[data.index.repeat(data.f)]
    counted = lw.ols(SMALL, data, weights="w", frequencies="f").summary(data, **keywords)
    expected = lw.ols(SMALL, written, weights="w").summary(written, **keywords)
    assert_allclose(counted.table, expected.table, 1e-8)


def test_incomplete_rows_leave_the_clusters_too(seats):
    data = seats.assign(Price=seats.Price.where(seats.Age > 30), Town=seats.Town.astype(float))
    data.loc[data.Price.isna(), "Town"] = np.nan
    model, complete = lw.ols(SMALL, data, missing="drop"), data.dropna()
    for keywords in ({"cluster": ["Age", "Town"]}, {"lags": 2}):
        expected = errors(lw.ols(SMALL, complete), complete, **keywords)
        assert_allclose(errors(model, data, **keywords), expected)


def test_clusters_come_in_any_form(seats, model):
    import polars as pl

    one, two = (errors(model, seats, cluster=way) for way in ("Age", ["Age", "Town"]))
    age, town = seats.Age, seats.Town
    dates, long = pd.to_datetime(age, unit="D"), age + 2**60
    for way in (age, age.to_numpy(), list(age), list(age.astype(str)), dates, long, ["Age"]):
        assert_allclose(errors(model, seats, cluster=way), one)
    for way in (age.astype("category"), pl.Series(long), pl.Series(list(age.astype(str)))):
        assert_allclose(errors(model, seats, cluster=way), one)
    for ways in ((age, "Town"), seats[["Age", "Town"]], np.column_stack([age, town])):
        assert_allclose(errors(model, seats, cluster=ways), two)
    assert model.summary(seats, cluster=[age, town.to_numpy()]).errors == (
        "clustered by Age (56 clusters) and (50 clusters)"
    )


@pytest.mark.parametrize("lags", [0, 7, 700])
def test_lags_reach_across_blocks_of_rows(lags):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(1500, 130)), np.cumsum(rng.normal(size=1500))
    X1 = sm.add_constant(X)
    influence = np.linalg.pinv(X1) * (y - X1 @ np.linalg.lstsq(X1, y, rcond=None)[0])
    kernel = (1 - np.abs(np.subtract.outer(range(1500), range(1500))) / (lags + 1)).clip(0)
    expected = np.sqrt(np.sum(influence[:5] @ kernel * influence[:5], axis=1))
    assert_allclose(errors(lw.ols(X, y), X, y, lags=lags)[:5], expected, 1e-8)


def test_a_sandwich_keeps_its_digits_on_nearly_dependent_columns(seats):
    data = seats.assign(year=seats.Age + 1e4)
    raw = lw.ols("Sales ~ year + I(year^2) + Price", data).summary(data, cov="HC3")
    centred = lw.ols("Sales ~ Age + I(Age^2) + Price", data).summary(data, cov="HC3")
    assert_allclose(raw.table.std_err[2:], centred.table.std_err[2:], 1e-8)
    assert raw.f == pytest.approx(centred.f, rel=1e-7)


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_no_test_depends_on_the_units_of_a_column(seats, model, unit):
    data = seats.assign(Price=seats.Price * unit)
    scaled, plain = lw.ols(SMALL, data).summary(data, cov="HC3"), model.summary(seats, cov="HC3")
    assert_allclose(scaled.table.t, plain.table.t)
    assert_allclose(scaled.term_tests, plain.term_tests)
    assert "Tests of whole terms" in repr(scaled)


@pytest.mark.parametrize(("left", "family"), [("Sales", "gaussian"), ("Sold", "poisson")])
@pytest.mark.parametrize("cov", ["HC2", "HC3"])
def test_a_row_of_leverage_one_takes_the_classical_variance(seats, left, family, cov):
    data = seats.assign(alone=(seats.index == 0) * 1.0)
    model = lw.glm(f"{left} ~ Price + alone", data, family=family)
    summary = model.summary(data, cov=cov)
    others = lw.glm(f"{left} ~ Price", data[1:], family=family).summary(data[1:], cov=cov)
    assert_allclose(summary.table.std_err[:2], others.table.std_err, 1e-7)
    # Its coefficient is its response less the prediction that the other rows make of it.
    row = np.array([1, data.Price[0]])
    own = model.dispersion if family == "gaussian" else 1 / data.Sold[0]
    assert summary.cov.alone["alone"] == pytest.approx(own + row @ others.cov.to_numpy() @ row)
    text = unwrapped(summary)
    assert "1 row of leverage 1" in text
    assert "(alone) take the classical variance" in text
    assert "so they are TOO SMALL" in unwrapped(model.summary(data, cov="HC1"))
    first = model.diagnostics(data).iloc[0]
    assert first.leverage == 1
    assert np.isnan(first.standardized)


def test_what_few_clusters_cannot_give_is_nan_and_is_said(seats):
    model = lw.ols("Sales ~ Price + Age + Income + CompPrice", seats)
    summary = model.summary(seats, cluster="ShelveLoc")
    assert np.isnan(summary.f)
    assert summary.f_df == (4, 2)
    assert "3 clusters cannot test more than 2 slopes at once" in repr(summary)
    assert "With only 3 clusters" in repr(summary)
    within = lw.ols("Sales ~ 0 + ShelveLoc", seats).summary(seats, cluster="ShelveLoc")
    assert within.table.std_err.isna().all()
    assert "No error, as its variance comes out 0: ShelveLoc." in repr(within)


def test_aliased_and_separated_columns_have_no_error(seats, model):
    data = seats.assign(twice=2 * seats.Price, sure=(seats.Sales > 13) * 1.0)
    aliased = lw.ols("Sales ~ Price + twice + ShelveLoc", data).summary(data, cov="HC3")
    assert aliased.cov.twice.isna().all()
    assert_allclose(aliased.table.drop("twice"), model.summary(data, cov="HC3").table)
    separated = lw.glm("High ~ Price + sure", data, family="binomial").summary(data, cov="HC3")
    rest = data[data.sure == 0]
    expected = errors(lw.glm("High ~ Price", rest, family="binomial"), rest, cov="HC3")
    assert_allclose(separated.table.std_err, [*expected, np.nan], 1e-6)


def test_models_with_no_slope_or_no_noise(seats):
    mean = lw.ols("Sales ~ 1", seats).summary(seats, cov="HC1")
    assert mean.table.std_err["Intercept"] == pytest.approx(seats.Sales.sem())
    exact = lw.ols("I(2 * Price) ~ Price", seats).summary(seats, cluster="Age")
    assert (exact.table.std_err == 0).all()
    nothing = lw.ols("Sales ~ 0 + Price", seats).keep().summary(seats, lags=1)
    assert nothing.table.empty
    assert nothing.term_tests.empty
    assert all("Model of" in repr(each) for each in (mean, exact, nothing))


def test_robust_errors_survive_pickling_and_follow_loading(seats, tmp_path):
    model = lw.best_subsets("Sales ~ . - High - Sold", seats).best()
    summary = model.summary(seats, cluster="Town")
    again = pickle.loads(pickle.dumps(summary))
    assert repr(again) == repr(summary)
    assert_allclose(again.term_tests, summary.term_tests)
    model.save(tmp_path / "model.json")
    loaded = lw.load_model(tmp_path / "model.json")
    assert_allclose(loaded.summary(seats, cluster="Town").table, summary.table)


def test_the_rows_are_copied_no_more_than_once():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(40_000, 50)), rng.normal(size=40_000)
    model, groups = lw.ols(X, y), rng.integers(100, size=40_000)
    for keywords in ({"cov": "HC3"}, {"cluster": groups}, {"lags": 5}):
        tracemalloc.start()
        model.summary(X, y, **keywords)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < 1.5 * X.nbytes


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"cov": "HC4"}, "cov must be one of 'classical', 'HC0'"),
        ({"cov": True}, "cov must be one of"),
        ({"cov": "HAC"}, "give lags"),
        ({"cov": "cluster"}, "give cluster"),
        ({"cov": "HC3", "cluster": "Age"}, "cov='HC3' is not supported with cluster"),
        ({"cov": "classical", "lags": 2}, "cov='classical' is not supported with lags"),
        ({"cluster": "Age", "lags": 2}, "errors with both are not supported"),
        ({"lags": 400}, "lags must be from 0 to 399"),
        ({"cluster": "age"}, "no column 'age'; did you mean 'Age'"),
        ({"cluster": ["Age", "Town", "US"]}, "one or two ways of clustering, not 3"),
        ({"cluster": []}, "not 0"),
        ({"cluster": [1, 2, 3]}, "cluster has 3 values, but the data has 400 rows"),
        ({"cluster": np.ones(400)}, "has one value"),
        ({"cluster": [None, *range(399)]}, "cluster is missing in 1 row"),
        ({"cluster": pd.Series(range(400), range(1, 401))}, "index of cluster differs"),
    ],
)
def test_bad_keywords_are_refused_by_name(seats, model, keywords, message):
    with pytest.raises(ValueError, match=message):
        model.summary(seats, **keywords)


def test_what_cannot_have_robust_errors_is_refused(seats, model):
    with pytest.raises(TypeError, match="need the rows of the fit"):
        model.summary(cov="HC3")
    with pytest.raises(ValueError, match="rows that the model was fitted on"):
        model.summary(seats[1:], cov="HC3")
    ridge = lw.ols(SMALL, seats, ridge=0.1)
    for ask in (lambda: ridge.summary(seats, lags=1), lambda: ridge.cov):
        with pytest.raises(ValueError, match=r"only for least squares.*ridge=0\.1"):
            ask()
    with pytest.raises(ValueError, match="lags needs one row for each time"):
        lw.ols(SMALL, seats, frequencies="w").summary(seats, lags=1)
    with pytest.raises(ValueError, match="need residual degrees of freedom"):
        lw.ols("Sales ~ Price", seats[:2]).summary(seats[:2], cov="HC0")


def test_renaming_a_column_of_one_table_leaves_the_next_alone(mtcars):
    model = lw.ols("mpg ~ wt", mtcars)
    with contextlib.suppress(ValueError):  # pandas 3 refuses it
        model.summary().table.columns.values[0] = "beta"
    assert model.summary().table.columns[0] == "coef"
