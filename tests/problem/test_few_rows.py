"""Choosing among many candidates for the rows, and coefficients from part of the rows."""

import itertools
import math
import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import leapwise as lw
from helpers import unwrapped


def sparse(n, p, slopes=(), seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, p))
    return X, X[:, : len(slopes)] @ np.array(slopes, dtype=float) + rng.normal(size=n)


def fitted_by(method, X, y):
    return lw.compare(X, y, methods={"it": method}, repeats=1, search="forward").models["it"]


DEFAULTS = {
    "forward": lambda X, y: lw.forward(X, y).best(),
    "max_size": lambda X, y: lw.forward(X, y, max_size=20).best(),
    "ebic": lambda X, y: lw.forward(X, y, max_size=20).best("ebic"),
    "stepwise": lambda X, y: lw.stepwise(X, y).model,
    "Stepwise": lambda X, y: fitted_by(lw.Stepwise(), X, y),
    "BestSubset": lambda X, y: fitted_by(lw.BestSubset(), X, y),
    "split_inference": lambda X, y: lw.split_inference(X, y, search="forward", test=15).model,
}


@pytest.mark.parametrize("name", DEFAULTS)
@pytest.mark.parametrize("p", [40, 68, 72, 2000])
def test_the_defaults_keep_the_signal_and_little_noise(name, p):
    for seed in range(3):
        assert DEFAULTS[name](*sparse(71, p, seed=seed)).size <= 2
        terms = DEFAULTS[name](*sparse(71, p, [3, -2], seed)).terms
        assert terms[:2] == ("x0", "x1")
        assert len(terms) <= 4


def test_the_default_changes_where_the_columns_pass_half_the_rows():
    for p, usual, stepping in ((10, "bic", "aic"), (11, "mbic", "mbic")):
        X, y = sparse(21, p, [2])
        assert f"by {usual}" in lw.best_subsets(X, y).best().claim
        assert lw.top_models(X, y).ranked_by.name == usual
        assert lw.stepwise(X, y).criterion.name == stepping
    assert lw.best_subsets(X, y, include=["x0", "x1"]).best().claim == "the best by bic"
    assert lw.stepwise(X, y, p_enter=0.05).criterion.name == "aic"


def test_one_wide_factor_is_not_many_candidates():
    rng = np.random.default_rng(0)
    pairs = pd.DataFrame({"who": pd.Categorical(np.arange(60) // 2), "after": np.arange(60) % 2})
    pairs["y"] = 3 * rng.normal(size=30).repeat(2) + 2 * pairs.after + rng.normal(size=60)
    assert lw.stepwise(pairs, "y").model.terms == ("who", "after")
    with pytest.raises(ValueError, match="give max_size"):
        lw.best_subsets(pairs, "y").best()
    assert lw.best_subsets(pairs, "y", max_size=30).best().terms == ("who", "after")


def test_the_proved_winner_is_that_of_brute_force_among_the_sizes_that_it_names():
    (X, y), n, p = sparse(11, 12, [9, -5]), 11, 12

    def mbic(columns):
        design = np.column_stack([np.ones(n), X[:, columns]])
        rss = np.linalg.lstsq(design, y, rcond=None)[1][0]
        price = math.log(n) + 2 * math.log(p)
        return n * math.log(rss) + sum(price * n / (n - 2 - j) for j in range(len(columns)))

    winner = min((c for k in range(6) for c in itertools.combinations(range(p), k)), key=mbic)
    for model in (lw.best_subsets(X, y).best(), lw.top_models(X, y).best()):
        assert model.term_numbers == winner
        assert "Proved to be the best by mbic among sizes 0 to 5." in repr(model)
        gain = model.criterion("mbic") - model.keep().criterion("mbic")
        assert gain == pytest.approx(mbic(winner) - mbic(()))


@pytest.mark.parametrize("criterion", [None, "ebic"])
def test_many_strong_effects_are_all_kept(criterion):
    X, y = sparse(80, 200, [5] * 10)
    truth = tuple(f"x{j}" for j in range(10))
    assert lw.forward(X, y).best(criterion).terms == truth
    assert lw.stepwise(X, y, criterion=criterion or "mbic").model.terms[:10] == truth


def test_a_small_exact_fit_wins_on_wide_data():
    X, _ = sparse(12, 14)
    y = 2 * X[:, 0] + 3 * X[:, 1]
    for model in (lw.forward(X, y).best(), lw.best_subsets(X, y).best(), lw.stepwise(X, y).model):
        assert (model.terms, model.exact) == (("x0", "x1"), True)


def test_min_size_and_forced_terms_may_pass_half_the_rows():
    X, y = sparse(12, 14)
    for search in (lw.forward, lw.best_subsets, lw.top_models):
        assert search(X, y, min_size=8).best().size == 8
        assert "sizes 0 to 9" in search(X, y, include=[f"x{j}" for j in range(8)]).best().claim


@pytest.mark.parametrize("criterion", ["aic", "bic", "cp", "adj_r2"])
def test_the_advice_of_a_refusal_works(criterion):
    path = lw.forward(*sparse(30, 200, [4, -3]))
    with pytest.raises(ValueError, match="'mbic'"):
        path.best(criterion)
    assert path.best("mbic").terms == ("x0", "x1")


def test_a_winner_at_max_size_says_so():
    X, y = sparse(100, 8, [3] * 5)
    for most in (3, 7):
        fit, study = lw.best_subsets(X, y, max_size=most), lw.validate(X, y, max_size=most)
        results = [fit, fit.best(), lw.top_models(X, y, max_size=most), study]
        results.append(lw.split_inference(X, y, criterion="bic", max_size=most))
        for result in results:
            said = "Size 3 is max_size" in unwrapped(result)
            assert said == (most == 3)


def test_a_printout_marks_only_the_criteria_that_allow_for_the_candidates():
    text = repr(lw.forward(*sparse(71, 500, [3, -2]), max_size=20))
    assert "each criterion: ebic size 2, mbic size 2." in text


@pytest.mark.usefixtures("no_figures")
def test_a_size_passes_over_a_term_too_wide_for_it():
    X, y = sparse(300, 2, [6])
    table = pd.DataFrame(X, columns=["a", "b"]).assign(g=pd.Categorical(np.arange(300) % 12))
    table["y"] = y + 3 * table.g.cat.codes
    assert lw.forward(table, "y").model(11).terms == ("g",)
    for search in ("forward", "backward"):
        for model in (
            lw.report(table, "y", search=search, size=1, cv=None, repeats=None).model,
            lw.cross_validate(table, "y", search=search).refit(1),
            lw.cross_validate(table, "y", search=search, max_size=1).model,
            lw.split_inference(table, "y", search=search, size=1).model,
            lw.compare(
                table, "y", search=search, methods={"a": lw.BestSubset(1)}, repeats=1
            ).models["a"],
        ):
            assert model.terms == ("a",)


def three_levels():
    table = pd.DataFrame({"g": ["a"] * 4 + ["b", "c"] * 40})
    table["x"], noise = np.random.default_rng(0).normal(size=(2, 84))
    level = table.g.map({"a": 0, "b": 10, "c": 15})
    return table.assign(y=level * (1 + table.x) + noise)


def test_a_coefficient_without_its_reference_level_is_named_as_a_contrast():
    table, later = three_levels(), np.arange(44, 84)
    found = lw.split_inference("y ~ g * x", table, test=later, size=5).table.dropna()
    theirs = smf.ols("y ~ C(g, Treatment('c')) * x", table.iloc[later]).fit()
    assert found.index.tolist() == ["Intercept + gc", "gb - gc", "x + gc:x", "gb:x - gc:x"]
    assert found.coef.tolist() == pytest.approx(theirs.params.tolist())
    assert found.std_err.tolist() == pytest.approx(theirs.bse.tolist())


def test_every_model_of_a_training_set_names_its_contrasts():
    table, first = three_levels(), np.arange(10)
    for model in (
        lw.split_inference("y ~ g", table, test=first, size=2).selected,
        lw.compare("y ~ g", table, test=first, methods="ols").models["ols"],
        lw.validate("y ~ g", table, test=first).searches[0].model(1),
    ):
        for same in (model, pickle.loads(pickle.dumps(model))):
            assert same.coef.index.tolist() == ["Intercept + gc", "gb - gc", "gc"]


def test_names_stay_plain_where_the_meaning_is_that_of_all_the_rows():
    table = three_levels().assign(twice=lambda t: 2 * t.x)
    without_c = np.flatnonzero(table.g == "c")
    model = lw.compare("y ~ .", table, test=without_c, methods="ols").models["ols"]
    assert model.coef.index.tolist() == ["Intercept", "gb", "gc", "x", "twice"]
