"""Variance inflation, standardised slopes, and the notes on rare levels and near dependence."""

import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from statsmodels.stats.outliers_influence import variance_inflation_factor

import leapwise as lw
from helpers import unwrapped


@pytest.fixture(scope="module")
def rare():
    """In g the reference has one row and d two. The cell of q and v has one row."""
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"y": rng.normal(size=60), "x": rng.normal(size=60)})
    return data.assign(
        g=["a", "d", "d", *["b"] * 30, *["c"] * 27],
        h=["p"] * 30 + ["q"] * 30,
        k=["u", "v"] * 15 + ["u"] * 29 + ["v"],
        flag=data.index != 7,
        pool=np.where(data.index == 9, 512.0, 0),
        w=rng.uniform(0.1, 9, 60),
    )


def test_inflation_equals_that_of_statsmodels(longley):
    X = longley.drop(columns="Employed")
    expected = [variance_inflation_factor(sm.add_constant(X - X.mean()), j) for j in range(1, 7)]
    assert_allclose(lw.ols(X, longley.Employed).summary().table.vif, [np.nan, *expected])


@pytest.mark.parametrize("weights", [None, "Population"])
def test_standardised_slopes_are_those_of_standardised_columns(carseats, weights):
    data = pd.get_dummies(carseats[["Sales", "Price", "ShelveLoc"]], drop_first=True, dtype=float)
    w = carseats[weights] if weights else np.ones(400)
    scaled = data / np.sqrt(np.diag(np.cov(data.T, aweights=w)))
    expected = sm.WLS(scaled.pop("Sales"), sm.add_constant(scaled), w).fit().params
    table = lw.ols("Sales ~ Price + ShelveLoc", carseats, weights=weights).summary().table
    assert_allclose(table.std_coef, [np.nan, *expected[1:]])


def test_a_family_standardises_only_its_columns(carseats):
    raw, scaled = (lw.glm(f"US ~ {x}", carseats, family="binomial") for x in ("Age", "scale(Age)"))
    assert raw.summary().table.std_coef["Age"] == pytest.approx(scaled.coef.iloc[1])


@pytest.mark.parametrize("family", ["gaussian", "poisson"])
def test_a_term_is_not_tested_for_what_an_aliased_column_takes_over(mtcars, family):
    data = mtcars.assign(four=(mtcars.cyl == 4) * 3.0, total=mtcars.wt + mtcars.qsec)
    model = lw.glm("carb ~ C(cyl) + four + wt + qsec + total + hp", data, family=family)
    tests, expected = model.summary().term_tests, model.drop1()
    assert tests.df.tolist() == [1, 0, 0, 0, 0, 1]
    assert_allclose(tests.iloc[:, :3], expected[tests.columns[:3]])
    same = lw.glm("carb ~ I(cyl == 8) + four + wt + qsec + hp", data, family=family)
    robust, plain = (m.summary(data, cov="HC1").term_tests.p_value for m in (model, same))
    assert robust.iloc[0] == pytest.approx(plain.iloc[0])


def test_a_family_that_lacks_its_rows_has_wald_tests(carseats):
    model = lw.glm("US ~ Advertising + ShelveLoc", carseats, family="binomial")
    summary = pickle.loads(pickle.dumps(model)).summary()
    assert summary.term_tests.wald["Advertising"] == pytest.approx(summary.table.z.iloc[1] ** 2)
    assert repr(summary) == repr(model.summary())


def test_groups_and_split_factors_are_tested_as_their_terms(carseats):
    formula = "Sales ~ Age + Income + Price * US"
    whole = lw.ols(formula, carseats, term_groups={"people": ["Age", "Income"]})
    split = lw.ols(formula, carseats, split_factors=True).summary().term_tests
    tests = whole.summary().term_tests
    assert tests.f["people"] == pytest.approx(whole.drop1().f["people"])
    assert_allclose(split.f[2:], tests.f[1:])


@pytest.mark.parametrize("options", [{}, {"ridge": 0.1}, {"split_factors": True}])
def test_rare_levels_and_columns_are_named_without_the_rows(rare, options, tmp_path):
    model = lw.ols("y ~ x + g + h * k + flag", rare, **options)
    model.save(tmp_path / "model.json")
    for each in (model, lw.load_model(tmp_path / "model.json"), model.summary(rare)):
        found = {(thin.what, thin.rows, thin.is_reference) for thin in each.thin}
        assert found == {("a", 1, True), ("d", 2, False), ("flag", 1, False), ("q:v", 1, False)}
    if not options:
        assert "RARE REFERENCE: g (a: 1 row)." in unwrapped(model)
        assert "g (d: 2 rows), flag (1 row), h:k (q:v: 1 row)." in unwrapped(model.summary())


def test_a_rare_cell_that_has_no_column_is_a_reference(rare):
    model = lw.ols("y ~ h * k", rare.replace({"q": "a"}))
    assert model.thin == (("h:k", "a:v", 1, True, False),)
    assert [thin[1:4] for thin in lw.ols("y ~ 0 + g", rare).thin] == [
        ("a", 1, False),
        ("d", 2, False),
    ]


def test_the_rows_give_counts_that_the_moments_cannot(rare):
    model = lw.ols("y ~ g + pool", rare, weights="w")
    assert [thin[1:3] for thin in model.summary(rare).thin] == [("a", 1), ("d", 2), ("pool", 1)]
    assert model.thin[0].by_weight
    assert model.thin[0].rows == pytest.approx(rare.w[0] / rare.w.mean(), abs=1e-5)
    assert "the weight of a row or two" in unwrapped(model)
    assert not lw.ols("y ~ g", rare.assign(f=3), frequencies="f").thin


def test_rounded_shares_are_named():
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.dirichlet([1, 2, 4, 8], 200).round(6), columns=list("abcd"))
    data = data.assign(y=rng.normal(size=200), x=rng.normal(size=200), g=rng.choice([*"pqr"], 200))
    data["near"] = (data.g == "q") + 1e-3 * rng.normal(size=200)
    model = lw.ols("y ~ .", data)
    assert model.nearly_dependent == (("a", "b", "c", "d"), ("g", "near"))
    for result in (model, model.summary()):
        assert "NEARLY DEPENDENT: a, b, c, d; g, near." in unwrapped(result)
    assert not model.drop("a", "near").nearly_dependent
    assert not lw.ols("y ~ .", data, ridge=0.01).nearly_dependent


def test_a_rare_reference_is_no_dependence_and_plain_data_has_no_note(carseats):
    rng = np.random.default_rng(0)
    data = {"y": rng.normal(size=9000), "g": ["a", *rng.choice([*"bc"], 8999)]}
    assert not lw.ols("y ~ g", data).nearly_dependent
    plain = lw.ols("Sales ~ .", carseats)
    assert plain.thin == plain.summary(carseats).thin == plain.nearly_dependent == ()


def test_the_rare_levels_of_ames_are_those_that_counting_finds(ames):
    model = lw.ols("log(Sale_Price) ~ .", ames)
    counts = {name: ames[name].value_counts() for name in ames.select_dtypes(exclude="number")}
    expected = {
        (name, level, rows, level == min(own.index, key=str.lower))
        for name, own in counts.items()
        for level, rows in own[own <= 2].items()
    }
    assert {thin[:4] for thin in model.thin} == expected
    assert ("Roof_Matl", "ClyTile", 1, True) in expected
    leverage = model.diagnostics(ames).leverage
    assert (leverage == 1).sum() == (leverage > 0.9999).sum() >= 10
