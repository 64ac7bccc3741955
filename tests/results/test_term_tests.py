"""add1, drop1 and stepping by hand."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import leapwise as lw


def assert_as_in_r(table, expected):
    assert table.index.tolist() == expected["term"]
    for name in ("df", "sum_sq", "rss", "f"):
        assert_allclose(table[name], expected[name], rtol=1e-8)
    assert_allclose(table.p_value, expected["p"], rtol=1e-8)


def test_add1_to_price(carseats, textbook):
    model = lw.ols("Sales ~ .", carseats).keep("Price")
    assert_as_in_r(model.add1(), textbook["carseats"]["add1_to_price"])
    assert model.add1(["US", "Age"]).equals(model.add1().loc[["US", "Age"]])


def test_drop1_from_full(carseats, textbook):
    assert_as_in_r(lw.ols("Sales ~ .", carseats).drop1(), textbook["carseats"]["drop1_from_full"])


@pytest.mark.parametrize("seed", range(6))
def test_each_row_is_the_changed_model(seed):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(rng.normal(size=(40, 5)), columns=list("yabcd"))
    data = data.assign(f=rng.choice(list("pqr"), 40), twin=data.a, total=data.b + data.c)
    data["g"] = np.where(data.f == "p", "p", rng.choice(list("st"), 40))  # shares a level with f
    groups = {"pair": ["b", "d"]} if seed % 2 else None
    full = lw.ols("y ~ .", data, weights=rng.uniform(0.5, 2, 40), term_groups=groups)
    model = full.keep(rng.choice(full.terms, 4, replace=False))
    for table, change in ((model.add1(), model.add), (model.drop1(), model.drop)):
        for term, row in table.iterrows():
            other = change(term)
            assert row.df == abs(other.size - model.size)
            assert_allclose(
                row[["rss", "cp", "aic", "bic"]], [other.rss, other.cp, other.aic, other.bic]
            )
            assert np.isnan(row.p_value) == (row.df == 0)


def test_the_rules_hold(mtcars):
    rules = {"include": ["wt"], "at_most_one": [["am", "vs"]]}
    empty = lw.forward("mpg ~ hp * qsec + wt + am + vs", mtcars, **rules).model(1)
    assert set(empty.add1().index) == {"hp", "qsec", "am", "vs"}
    assert empty.drop1().empty
    model = empty.add("hp", "qsec", "qsec : hp", "am")
    assert model.add1().empty
    assert set(model.drop1().index) == {"am", "hp:qsec"}
    for change, term, message in [
        (empty.add, "hp:qsec", "'hp:qsec' needs"),
        (empty.add1, "hp:qsec", "'hp:qsec' needs"),
        (model.drop, "hp", "needs 'hp'"),
        (model.drop, "wt", "forced"),
        (model.keep, "am", "forced"),
        (model.add, "vs", "at_most_one"),
        (model.add, "am", "already in"),
        (model.drop, "vs", "not in"),
        (model.drop, "qsecs", "did you mean 'qsec'"),
    ]:
        with pytest.raises(ValueError, match=message):
            change(term)
    assert empty.terms == ("wt",)


def test_a_model_changed_by_hand_counts_as_selected_and_not_as_proved(mtcars):
    model = lw.best_subsets("mpg ~ .", mtcars).model(2).add("am")
    assert (model.selected, model.proved) == (True, False)


def test_a_term_that_makes_the_fit_exact():
    X = np.random.default_rng(0).normal(size=(20, 3))
    full = lw.ols(X, X[:, 0] - X[:, 1])
    assert full.keep("x0").add1().loc["x1", ["rss", "f", "p_value"]].tolist() == [0, np.inf, 0]
    assert np.isnan(full.drop1().f["x2"])
