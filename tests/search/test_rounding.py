"""Dependencies that hold only to the rounding of the values count as dependencies."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest

import leapwise as lw


@pytest.fixture
def table():
    random = np.random.default_rng(0)
    a, b, c, noise = random.normal(size=(4, 200))
    return pd.DataFrame({"a": a, "b": b, "c": c, "y": a + b + noise})


@pytest.mark.parametrize("offset", [1e6, 1e7, 1e10, 1e12])
@pytest.mark.parametrize("place", [0, 3])
def test_a_shifted_copy_is_a_twin(table, offset, place):
    expected = lw.best_subsets(table, "y")
    errors = lw.cross_validate(table, "y", cv=4).mse
    table.insert(place, "shifted", table["a"] + offset)
    moments = lw.Moments(table.columns[:-1]).update(table, "y")
    for data in ((table, "y"), (moments,)):
        for search in (lw.best_subsets, lw.forward, lw.backward):
            # A model with the shifted copy has that column's own rounding.
            assert search(*data).rss == pytest.approx(expected.rss, rel=1e-10 + 1e-16 * offset)
        assert lw.ols(*data).aliased == (("shifted",) if place else ("a",))
    assert lw.cross_validate(table, "y", cv=4).mse == pytest.approx(errors, rel=1e-4)
    (partners,) = lw.best_subsets(table, "y").aliases.values()
    assert set(partners) == {"Intercept", "a" if place else "shifted"}


@pytest.mark.parametrize("order", list(permutations(["start", "end", "seconds", "c"])))
def test_timestamps_and_their_difference_have_rank_two(table, order):
    random = np.random.default_rng(1)
    table["start"] = 1.7e9 + random.uniform(0, 86_400, len(table))
    table["seconds"] = 30 * np.exp(table["a"])
    table["end"] = table["start"] + table["seconds"]
    expected = lw.ols("y ~ start + seconds + c", table)
    X, y = table[list(order)], table["y"]
    assert (lw.ols(X, y).size, lw.ols(X, y).rss) == (3, pytest.approx(expected.rss))
    assert lw.ols(X, y).predict(X) == pytest.approx(expected.predict(table), abs=1e-6)
    found = lw.best_subsets(X, y, n_best=4)
    assert found.sizes.max() == 3
    assert all("c" in terms for terms in found.table.loc[[3], "terms"])


def test_two_shifted_copies_of_a_sum_are_twins_of_each_other(table):
    total = table["a"] + table["b"]
    found = lw.best_subsets(table.assign(u=total + 1e7, v=total + 1e8), "y", n_best=20)
    assert not found.which[["u", "v"]].all(axis=1).any()


def test_a_noiseless_response_under_an_offset_is_an_exact_fit(table):
    table["y"] = 2 * table["a"] + 3 * table["b"] + 1e8
    for model in (lw.best_subsets(table, "y").best(), lw.stepwise(table, "y").model):
        assert (model.terms, model.exact) == (("a", "b"), True)


def test_a_difference_above_the_rounding_is_kept(table):
    table["close"] = table["a"] + 1e-7 * table["b"] + 1e7
    model = lw.ols("y ~ a + close", table)
    assert model.rss == pytest.approx(lw.ols("y ~ a + b", table).rss, rel=0.01)


@pytest.mark.parametrize("order", list(permutations(range(4))))
def test_a_dependency_with_huge_coefficients_holds_in_every_subset(order):
    c, a, b, noise = np.random.default_rng(0).normal(size=(4, 200))
    start, seconds = 1.7e9 + 1e7 * a, 30 + b
    X, y = np.c_[c, start, start + seconds, seconds][:, order], b + noise
    full = lw.ols(np.c_[c, a, b], y).rss
    found = lw.best_subsets(X, y, n_best=4)
    assert found.rss[found.sizes >= 3] == pytest.approx([full] * 3, rel=1e-6)
    times = [f"x{order.index(j)}" for j in (1, 2)]
    for path in (lw.forward(X, y), lw.backward(X, y), lw.forward(X, y, include=times)):
        assert (path.sizes[-1], path.rss[-1]) == (3, pytest.approx(full, rel=1e-6))
