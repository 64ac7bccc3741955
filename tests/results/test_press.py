"""PRESS and predicted R² of a search's models, and the models one by one."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import leapwise as lw

FORMULA = "mpg ~ wt + hp + qsec + drat + C(gear) + am + I(2 * wt)"


def by_refitting(model, data, weights):
    X, y = model.to_statsmodels(data).model.exog, data.mpg.to_numpy()
    total, root = 0, np.sqrt(weights)
    for row in range(len(y)):
        rest = np.arange(len(y)) != row
        coef = np.linalg.lstsq((X * root[:, None])[rest], (y * root)[rest], rcond=None)[0]
        total += weights[row] * (y[row] - X[row] @ coef) ** 2
    return total


@pytest.mark.parametrize("search", [lw.forward, lw.backward, lw.best_subsets])
@pytest.mark.parametrize("weights", [None, "disp"])
def test_press_is_the_error_of_leaving_out_each_row(mtcars, search, weights):
    fit = search(FORMULA, mtcars, weights=weights)
    w = mtcars.disp.to_numpy() if weights else np.ones(32)
    expected = np.array([by_refitting(model, mtcars, w) for model in fit])
    table = fit.press(mtcars)
    assert_allclose(table.press, expected)
    assert_allclose(table.predicted_r2, 1 - expected / fit.model(0).rss)
    assert table.index.equals(fit.table.index)
    best = fit.best("press", mtcars)
    assert (best.size, best.proved) == (fit.sizes[expected.argmin()], False)


@pytest.mark.parametrize(
    "options",
    [
        {"ridge": 0.1},
        {"intercept": False, "min_size": 1},
        {"frequencies": "carb"},
        {"absorb": "cyl"},
        {"include": ["wt", "I(2 * wt)"]},
    ],
)
def test_press_equals_that_of_each_model(mtcars, options):
    fit = lw.best_subsets(FORMULA + " + offset(vs)", mtcars, n_best=2, **options)
    assert_allclose(fit.press(mtcars).press, [model.press(mtcars) for model in fit])


def test_press_of_many_rows_and_of_many_columns():
    rng = np.random.default_rng(0)
    for shape in ((9000, 12), (8, 30)):
        X, y = rng.normal(size=shape), rng.normal(size=shape[0])
        fit = lw.forward(X, y)
        assert_allclose(fit.press(X, y).press, [model.press(X, y) for model in fit])
        assert fit.best("press", X, y).df_resid > 0


def test_a_lone_row_makes_press_infinite_and_cannot_hide_the_best_model(mtcars):
    useless = lw.best_subsets("mpg ~ wt + cyl + I(hp == 52)", mtcars)
    assert useless.press(mtcars).press.tolist()[-1] == np.inf
    assert useless.best("press", mtcars).terms == ("wt", "cyl")
    needed = lw.best_subsets("mpg ~ C(carb)", mtcars)
    with pytest.raises(ValueError, match=r"size 5 may be the best, but has 2 rows of leverage 1"):
        needed.best("press", mtcars)


def test_press_refuses_what_it_cannot_do(mtcars):
    fit = lw.best_subsets(FORMULA, mtcars)
    with pytest.raises(TypeError, match="press needs the rows"):
        fit.best("press")
    with pytest.raises(TypeError, match="only with the criterion 'press'"):
        fit.best("bic", mtcars)
    with pytest.raises(ValueError, match="rows that the model was fitted on"):
        fit.press(mtcars.assign(mpg=mtcars.mpg[::-1].to_numpy()))
    with pytest.raises(ValueError, match="PRESS holds only for least squares"):
        lw.forward("am ~ wt", mtcars, family="binomial").press(mtcars)


def test_a_search_gives_its_models_in_order(mtcars):
    fit = lw.best_subsets("mpg ~ .", mtcars, n_best=2, max_size=3)
    top = lw.top_models("mpg ~ .", mtcars, n_best=4)
    for found in (fit, top):
        assert len(list(found)) == len(found)
        assert [model.terms for model in found] == found.table.terms.tolist()
    assert repr(list(fit)[2]) == repr(fit.model(1, 2))
    assert "Proved to be in place 3 of the ranking by bic." in repr(list(top)[2])
