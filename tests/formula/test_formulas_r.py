"""Formulas against the values of R 4.2's lm."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import leapwise as lw
from leapwise._design.make import make_design
from oracles.random_formulas import differences, tables
from references import expected_json

# Written by oracles/random_formulas.py, from its first 200 formulas.
SAMPLE = expected_json("formulas_r.json")


@pytest.mark.parametrize("options", [{}, {"split_factors": True}, {"hierarchy": False}], ids=str)
def test_random_formulas_equal_r(options):
    rows, new = tables()
    found = {text: differences(text, r, rows, new, **options) for text, r in SAMPLE.items()}
    assert len(found) > 150
    assert {text: wrong for text, wrong in found.items() if wrong} == {}


@pytest.mark.parametrize(
    ("terms", "rss"),
    [
        ("I(am == 1)/wt", 188.007665866),
        ("0 + I(am == 1) + wt", 278.319697222),
        ("0 + manual + wt", 278.319697222),
        ("wt:I(am == 1)", 269.757768331),
        ("wt:manual", 269.757768331),
        ("I(wt * cyl %in% c(4, 6))", 815.086124887),
        ("I(2 * carb %% 3)", 1060.26584687),
        ("wt*hp %in% qsec", 137.087861822),
        ("bs(hp, knots=[120, 120])", 266.544977799),
        ("ns(hp, knots=[120, 120])", 268.845024802),
    ],
)
@pytest.mark.parametrize("split", [False, True])
def test_the_rss_is_that_of_r_also_when_refitted_or_saved(mtcars, tmp_path, terms, rss, split):
    cars = mtcars.assign(manual=mtcars.am == 1)
    model = lw.ols(f"mpg ~ {terms}", cars, split_factors=split)
    model.save(tmp_path / "model.json")
    loaded = lw.load_model(tmp_path / "model.json")
    for same in (model, loaded, lw.ols(loaded.formula, cars)):
        assert ((same.predict(cars) - cars.mpg) ** 2).sum() == pytest.approx(rss, rel=1e-9)


def test_a_logical_is_a_factor_only_where_that_matters(mtcars):
    cars = mtcars.assign(manual=mtcars.am == 1)
    assert list(lw.ols("mpg ~ wt:manual", cars).coef.index[1:]) == [
        "wt:manualFALSE",
        "wt:manualTRUE",
    ]
    assert list(lw.ols("mpg ~ wt*manual", cars).coef.index[1:]) == ["wt", "manual", "wt:manual"]
    assert lw.ols("mpg ~ wt:as.numeric(manual)", cars).size == 1
    model = lw.ols(cars[["mpg", "wt", "manual"]], "mpg", intercept=False)
    assert (model.size, model.formula) == (2, "mpg ~ 0 + wt + as.numeric(manual)")


@pytest.mark.parametrize("options", [{}, {"hierarchy": False}, {"split_factors": True}], ids=str)
@pytest.mark.parametrize("terms", ["0 + I(am == 1) + I(vs == 1) + wt", "I(am == 1)*wt + C(cyl)/hp"])
def test_every_subset_is_what_its_own_formula_fits(mtcars, terms, options):
    fit = lw.best_subsets(f"mpg ~ {terms}", mtcars, min_size=1, **options)
    for model in map(fit.model, fit.sizes):
        assert lw.ols(model.formula, mtcars).rss == pytest.approx(model.rss)


def test_split_dummies_are_those_of_r_even_where_r_omits_one(mtcars):
    formula = "mpg ~ wt:hp + wt:factor(cyl)"
    assert lw.ols(formula, mtcars, split_factors=True).terms[1:] == (
        "wt:factor(cyl)6",
        "wt:factor(cyl)8",
    )
    assert lw.ols(formula, mtcars).size == 4


def test_python_operators_keep_their_precedence():
    x = np.arange(1.0, 9)
    X = make_design("y ~ I(2 * x % 3) + I(3 * x // 2) + I(2 * x in [2, 4])", {"x": x, "y": x}, {}).X
    assert_allclose(X.T, [2 * x % 3, 3 * x // 2, np.isin(2 * x, [2, 4])])


def test_round_is_that_of_r_and_the_method_that_of_numpy():
    x = np.array([0.15, 0.25, 0.35, 0.45, 0.65, 1.15])
    X = make_design("y ~ round(x, 1) + x.round(1)", {"x": x, "y": x}, {}).X
    assert_allclose(X.T, [[0.1, 0.2, 0.3, 0.4, 0.7, 1.1], x.round(1)])


def test_incomplete_rows_teach_where_they_have_a_value_and_deleted_rows_do_not():
    frame = pd.DataFrame({"x": [1, 2, 4, 8, 0, np.nan, 99], "y": [1, 3, 2, *[np.nan] * 3, 5]})
    options = {"missing": "drop", "weights": [1, 1, 1, 1, 1, 1, 0]}
    X = make_design("y ~ center(x) + center(log2(x))", frame, options).X
    assert_allclose(X.T, [[-2, -1, 1], [-1.5, -0.5, 0.5]])


@pytest.mark.parametrize("terms", ["ns(x, 3) + I(z > median(z))", "0 + p + I(x > mean(x)):z"])
def test_a_split_learns_from_its_training_rows_alone(terms):
    rows, formula = tables()[0], f"y ~ {terms}"
    train, test = rows[:120].dropna(subset="y"), rows[120:].dropna(subset="y")
    errors = test.y - lw.ols(formula, train).predict(test)
    found = lw.validate(formula, rows, train=np.arange(120), missing="drop")
    assert found.table.mse.iloc[-1] == pytest.approx((errors**2).mean())
