"""`absorb=` against the same factors as dummies."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.formula.api as smf

import leapwise as lw
from leapwise._effects import system
from oracles import panels

BOTH = ["firm", "year"]
DUMMIES = "C(firm) + year"


@pytest.fixture(scope="module")
def firms():
    rng = np.random.default_rng(0)
    n = 160
    firm, year = np.arange(n) % 16, rng.choice(list("abcd"), n)
    frame = pd.DataFrame({"firm": firm, "year": year, "g": rng.choice(list("pqr"), n)})
    for name in ("u", "v", "z"):
        frame[name] = rng.normal(size=n) + np.sin(firm)
    return frame.assign(
        w=rng.uniform(0.5, 2, n), y=10 + frame.u - frame.v / 2 + firm / 4 + rng.normal(size=n) / 2
    )


def with_dummies(terms, rows, left="y"):
    return smf.wls(f"{left} ~ {' + '.join([*terms, DUMMIES])}", rows, weights=rows.w).fit()


@pytest.mark.parametrize("iterates", [False, True])
def test_searches_agree_with_brute_force_on_dummies(iterates, monkeypatch):
    monkeypatch.setattr(system, "_USUAL_STEPS", 0 if iterates else 1e9)
    for seed in range(18):
        panels.check(seed + 18 * iterates)


@pytest.mark.parametrize("orders", [0, 6, 24])
def test_a_long_chain_of_levels_is_solved_or_refused(orders, monkeypatch):
    monkeypatch.setattr(system, "MOST_DENSE", 0)
    rng, n = np.random.default_rng(0), 1500
    worker = np.arange(n) // 3
    firm, x = worker + (np.arange(n) % 3 == 0), rng.normal(size=n)
    twin, weights = x + np.sin(worker) + np.cos(firm / 30), 10 ** rng.uniform(0, orders, n)
    rows = {"a": worker, "b": firm, "x": x, "twin": twin, "y": x + rng.normal(size=n)}
    if orders > 12:
        with pytest.raises(ValueError, match="cannot be estimated accurately"):
            lw.ols("y ~ .", rows, absorb=["a", "b"], weights=weights)
    else:
        model = lw.ols("y ~ .", rows, absorb=["a", "b"], weights=weights)
        assert (model.aliased, model.df_resid) == (("twin",), n - 1000 - 1)


def test_a_model_has_the_figures_of_dummies(firms):
    model = lw.ols("y ~ .", firms, absorb=BOTH, weights="w")
    expected = with_dummies(["g", "u", "v", "z"], firms)
    assert model.terms == ("g", "u", "v", "z")
    table, names = model.summary().table.iloc[1:], ["g[T.q]", "g[T.r]", "u", "v", "z"]
    np.testing.assert_allclose(table.coef, expected.params[names])
    np.testing.assert_allclose(table.p_value, expected.pvalues[names])
    assert (model.size, model.df_resid) == (5, expected.df_resid)
    assert model.aic == pytest.approx(expected.aic + 2)  # R counts the variance
    assert model.bic == pytest.approx(expected.bic + np.log(len(firms)))
    assert model.cp == pytest.approx(expected.df_model + 1)
    assert model.overall_r2 == pytest.approx(expected.rsquared)
    assert model.r2 == pytest.approx(1 - expected.ssr / with_dummies([], firms).ssr)
    np.testing.assert_allclose(model.predict(firms), expected.fittedvalues)
    effects = model.fixed_effects["year"]
    assert effects["c"] - effects["a"] == pytest.approx(expected.params["year[T.c]"])
    assert "firm (16 levels), year (4 levels)" in repr(model)


@pytest.mark.parametrize("absorb", [["firm"], BOTH, ["firm", "year", "g"]])
def test_leverages_and_robust_errors_are_those_of_dummies(firms, absorb):
    model = lw.ols("y ~ u + v", firms, absorb=absorb, weights="w")
    factors = " + ".join(f"C({name})" for name in absorb)
    expected = lw.ols(f"y ~ u + v + {factors}", firms, weights="w")
    pd.testing.assert_frame_equal(model.diagnostics(firms), expected.diagnostics(firms))
    found = lw.best_subsets("y ~ u + v", firms, absorb=absorb, weights="w")
    assert found.press(firms)["press"].iloc[-1] == pytest.approx(expected.press(firms))
    peer = smf.wls(f"y ~ u + v + {factors}", firms, weights=firms.w)
    for cov in ("HC1", "HC3"):
        errors = model.summary(firms, cov=cov).table.std_err[1:]
        np.testing.assert_allclose(errors, peer.fit(cov_type=cov).bse[["u", "v"]])


@pytest.mark.parametrize(
    ("absorb", "cluster", "expected"),
    [
        (["firm", "year"], ["firm"], [0.0297442608, 0.0353362703]),
        (["firm"], ["firm"], [0.0288968667, 0.0367598542]),
        (["firm", "year"], ["g"], [0.0256767506, 0.0395227955]),
        (["firm", "year"], ["firm", "year"], [0.0492244515, 0.061477351]),
    ],
)
def test_clustered_errors_are_those_of_fixest(firms, absorb, cluster, expected):
    """The values are from version 0.14.2, with `ssc(G.df = "conventional")`."""
    model = lw.ols("y ~ u + v", firms, absorb=absorb, weights="w")
    np.testing.assert_allclose(model.summary(firms, cluster=cluster).table.std_err[1:], expected)


def test_press_chooses_although_a_level_has_one_row(firms):
    rows = firms.assign(firm=firms.firm.mask(firms.index == 0, 99))
    best = [
        lw.best_subsets("y ~ .", own, absorb=BOTH).best("press", own) for own in (rows, rows[1:])
    ]
    assert best[0].terms == best[1].terms


def test_a_rare_level_is_still_named(firms):
    rows = firms.assign(g=firms.g.mask(firms.index == 0, "rare"))
    assert [each.what for each in lw.ols("y ~ u + g", rows, absorb=BOTH).thin] == ["rare"]


def test_every_way_to_search_counts_the_degrees_of_freedom(firms):
    plain = {"weights": "w", "include": ["C(firm)", "year"]}
    formula, absorbing = f"y ~ {DUMMIES} + g + u + v + z", {"weights": "w", "absorb": BOTH}
    steps, expected = lw.stepwise("y ~ .", firms, **absorbing), lw.stepwise(formula, firms, **plain)
    assert steps.model.aic == pytest.approx(expected.model.aic)
    pd.testing.assert_frame_equal(steps.model.add1(), expected.model.add1())
    averaged = lw.average("y ~ .", firms, criterion="aicc", **absorbing)
    expected = lw.average(formula, firms, criterion="aicc", **plain)
    np.testing.assert_allclose(averaged.predict(firms), expected.predict(firms))
    (many,) = lw.best_subsets_many(firms.drop(columns="y"), firms[["y"]], **absorbing)
    np.testing.assert_allclose(many.rss, lw.best_subsets("y ~ .", firms, **absorbing).rss)


@pytest.mark.parametrize("left", ["y", "np.log(y)"])
def test_each_fold_estimates_its_own_effects(firms, left):
    options = {"absorb": BOTH, "weights": "w", "cv": 3, "scale": "response"}
    result = lw.cross_validate(f"{left} ~ u + v", firms, **options)
    predictions = np.asarray(result.predictions(firms, scale="response"))[:, -1]
    for (train, test), error in zip(result.splits, np.asarray(result.errors)[:, -1], strict=True):
        seen, held = firms.iloc[train], firms.iloc[test]
        fit = with_dummies(["u", "v"], seen, left)
        expected = fit.predict(held)
        if left != "y":
            expected = np.exp(expected) * np.average(np.exp(fit.resid), weights=seen.w)
        np.testing.assert_allclose(predictions[test], expected)
        assert error == pytest.approx(np.average((held.y - expected) ** 2, weights=held.w))


@pytest.mark.parametrize("formula", [None, "y ~ u + v", "y ~ u + v + offset(z)"])
def test_a_scoring_function_sees_the_response_with_its_effects(firms, formula):
    def relative(y, fit):
        return np.abs(1 - fit / y)

    data = (formula, firms) if formula else (firms[["u", "v", "firm"]], firms.y)
    result = lw.cross_validate(*data, absorb="firm", cv=2, scoring=relative)
    train, test = (firms.iloc[rows] for rows in result.splits[0])
    fit = lw.ols(f"{formula or 'y ~ u + v'} + C(firm)", train).predict(test)
    assert result.errors.iloc[0, -1] == pytest.approx(relative(test.y, fit).mean())


def test_the_absorbed_column_can_be_the_groups(firms):
    result = lw.cross_validate("y ~ u", firms, absorb="firm", groups="firm", cv=2)
    train, test = (firms.iloc[rows] for rows in result.splits[0])
    fit = lw.ols("y ~ u", train, absorb="firm").predict(test, unseen="average")
    assert result.errors.iloc[0, 1] == pytest.approx(np.mean((test.y - fit) ** 2))


def test_studies_agree_with_dummies(firms):
    plain = {"data": firms, "include": ["C(firm)", "year"], "seed": 1}
    absorbing, formula = {"data": firms, "absorb": BOTH, "seed": 1}, "y ~ u + v + z + w"
    full = f"{formula} + {DUMMIES}"
    for search in (lw.BestSubset(cv=3), "stepwise"):
        errors = lw.cross_validate(formula, cv=2, search=search, **absorbing).errors
        np.testing.assert_allclose(
            errors, lw.cross_validate(full, cv=2, search=search, **plain).errors
        )
    samples = {"bootstrap": True, "repeats": 3, "criterion": "bic"}
    slopes = lw.stability(formula, **samples, **absorbing).coefs
    np.testing.assert_allclose(slopes, lw.stability(full, **samples, **plain).coefs[slopes.columns])
    table = lw.split_inference(formula, criterion="bic", **absorbing).table.iloc[1:]
    expected = lw.split_inference(full, criterion="bic", **plain).table.loc[table.index]
    pd.testing.assert_frame_equal(table, expected)


def test_compared_methods_never_see_a_test_response(firms):
    def models(rows):
        options = {"methods": ["lasso", "best_subset"], "test": np.arange(20), "absorb": BOTH}
        found = lw.compare("y ~ u + v + z", rows, **options).models
        return [model.predict(firms) for model in found.values()]

    changed = firms.assign(y=firms.y + 50 * (firms.index < 20))
    np.testing.assert_allclose(models(firms), models(changed))


def test_a_level_not_seen_is_an_error_or_the_mean_effect(firms):
    firms = firms.assign(spanned=firms.firm * 2)
    model = lw.ols("y ~ u + spanned", firms, absorb="firm")
    new = pd.DataFrame({"u": 1.0, "firm": [3, 99, np.nan], "spanned": 6})
    with pytest.raises(ValueError, match=r"'firm' has the level '99'.*unseen='average'"):
        model.predict(new)
    own, mean, missing = model.predict(new, unseen="average")
    assert mean == pytest.approx(model.predict(firms.assign(u=1.0)).mean())
    assert own == pytest.approx(mean + model.fixed_effects["firm"]["3"])
    assert np.isnan([missing, model.predict(new, unseen="nan")[1]]).all()


def test_levels_that_no_rows_link_have_no_prediction(firms):
    apart = firms[(firms.firm < 8) == firms.year.isin(["a", "b"])]
    model = lw.ols("y ~ u", apart, absorb=BOTH)
    assert model.df_resid == len(apart) - (16 + 4 - 2) - 1
    with pytest.raises(ValueError, match="no rows of the fit link them"):
        model.predict(firms)
    known = ~np.isnan(model.predict(firms, unseen="nan"))
    assert firms.index[known].equals(apart.index)


def test_saving_and_pickling_keep_the_effects(firms, tmp_path):
    rows = firms.assign(spanned=firms.firm - 7.5)
    model = lw.ols("y ~ u + spanned + v + z", rows, absorb=["firm", "year:g"]).drop("v")
    model.save(tmp_path / "model.json")
    for copy in (lw.load_model(tmp_path / "model.json"), pickle.loads(pickle.dumps(model))):
        assert repr(copy.summary()) == repr(model.summary())
        np.testing.assert_allclose(copy.predict(rows), model.predict(rows), equal_nan=False)
        np.testing.assert_allclose(copy.drop("z").predict(rows), model.drop("z").predict(rows))


def test_any_column_can_be_absorbed_and_the_data_are_left_alone(firms):
    rows = firms[["firm", "u", "v", "y"]]
    expected = lw.ols("y ~ .", rows, absorb="firm")
    dates = pd.to_datetime(rows.firm, unit="D")
    for firm in (
        dates,
        dates.dt.tz_localize("Asia/Tokyo"),
        dates.dt.date,
        rows.firm + 2**60,
        rows.firm.astype("category"),
        rows.firm / 3,
    ):
        own = rows.assign(firm=firm)
        for table in (own, pl.from_pandas(own) if firm.dtype != "category" else own):
            model = lw.ols("y ~ .", table, absorb="firm")
            np.testing.assert_allclose(model.predict(own), expected.predict(rows))
    array = np.asfortranarray(rows.to_numpy(float)[:, :3])
    before = array.copy()
    assert lw.ols(array, rows.y.to_numpy(), absorb=0).rss == pytest.approx(expected.rss)
    np.testing.assert_array_equal(array, before)
    model = lw.ols(array, rows.y.to_numpy(), absorb=0)
    np.testing.assert_allclose(model.predict(array), expected.predict(rows))
    gaps = rows.assign(firm=rows.firm.mask(rows.index < 3))
    long = pl.from_pandas(gaps).with_columns(pl.col("firm").cast(pl.Int64) + 2**60)
    for table in (gaps, long):
        model = lw.ols("y ~ .", table, absorb="firm", missing="drop")
        assert model.df_resid == expected.df_resid - 3


def test_three_large_factors_never_have_too_few_degrees_of_freedom(monkeypatch):
    frame, factors, _ = next(p for p in map(panels.panel, range(4, 99, 6)) if len(p[1]) == 3)
    exact = lw.ols("y ~ x3", frame, absorb=factors)
    monkeypatch.setattr(system, "MOST_DENSE", 0)
    model = lw.ols("y ~ x3", frame, absorb=factors)
    assert model.rss == pytest.approx(exact.rss)
    assert exact.df_resid - 3 <= model.df_resid <= exact.df_resid
    assert "a little too high" in repr(model)


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("y ~ u", {"absorb": "frim"}, "no column 'frim'; did you mean 'firm'"),
        ("y ~ u", {"absorb": [1.5]}, "absorb takes the names of columns"),
        ("y ~ u", {"absorb": np.arange(160)}, "not their values"),
        ("y ~ 0 + u", {"absorb": "firm"}, "hold an intercept"),
        ("y ~ u", {"absorb": "firm", "family": "poisson"}, "absorb does not take family"),
        ("firm ~ u", {"absorb": "firm"}, "nothing left to explain"),
        ("y ~ I(u * 1e-160)", {"absorb": "firm"}, "too large or too small"),
        ("y ~ u | firm", {}, "absorb="),
    ],
)
def test_refusals(firms, formula, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        lw.best_subsets(formula, firms, **options)
