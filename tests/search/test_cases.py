"""Faults reported of other tools, through every search that could have them."""

import numpy as np
import pytest

import leapwise as lw

BEST_RSS = [1126.047187, 278.321938, 191.171966, 169.285930, 160.066460, 153.437807]
BEST_RSS += [150.093255, 148.528285, 147.842824, 147.574301, 147.494430]
SEARCHES = [lw.best_subsets, lw.forward, lw.backward, lambda *data: lw.top_models(*data, n_best=9)]


def subsets(found):
    return found.table["terms"].tolist()


@pytest.mark.parametrize("most", [2, 3, 10])
def test_the_answer_does_not_depend_on_the_sizes_asked_for(mtcars, most):
    found = lw.best_subsets(mtcars, "mpg", max_size=most)
    assert found.rss == pytest.approx(BEST_RSS[: most + 1], abs=1e-6)
    assert subsets(found)[:4] == [(), ("wt",), ("cyl", "wt"), ("wt", "qsec", "am")][: most + 1]


@pytest.mark.parametrize("search", SEARCHES)
def test_a_constant_column_is_reported_and_never_chosen(mtcars, search):
    cars = mtcars.assign(seven=7)[["seven", *mtcars.columns]]
    found, expected = search(cars, "mpg"), search(mtcars, "mpg")
    assert subsets(found) == subsets(expected)
    assert found.rss == pytest.approx(expected.rss)
    assert dict(found.aliases) == {"seven": {"Intercept": 7}}
    assert "Constant, so of no use: seven" in repr(found)


def test_twin_columns_are_never_both_in_and_keep_their_own_coefficients(mtcars):
    X = mtcars.assign(twin=mtcars["wt"])[["twin", "wt", "cyl", "disp", "hp", "qsec", "am"]]
    for search in SEARCHES:
        assert not search(X, mtcars["mpg"]).which[["twin", "wt"]].all(axis=1).any()
    expected = {"Intercept": 9.617781, "twin": -3.916504, "qsec": 1.225886, "am": 2.935837}
    model = lw.best_subsets(X, mtcars["mpg"]).model(3)
    assert model.coef.to_dict() == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("search", SEARCHES)
def test_units_change_no_subset(mtcars, search):
    changes = {"wt": mtcars["wt"] + 1e10, "mpg": mtcars["mpg"] * 1e18, "hp": mtcars["hp"] * 1e-12}
    expected = subsets(search(mtcars, "mpg"))
    for some in (*({name: values} for name, values in changes.items()), changes):
        assert subsets(search(mtcars.assign(**some), "mpg")) == expected


def test_a_noiseless_response():
    X = np.random.default_rng(0).normal(size=(100, 5))
    y = 2 * X[:, 0] + 3 * X[:, 1]
    for found in (lw.best_subsets(X, y).best("bic"), lw.top_models(X, y).best()):
        assert (found.terms, found.exact) == (("x0", "x1"), True)
    assert lw.stepwise(X, y).model.terms == ("x0", "x1")
