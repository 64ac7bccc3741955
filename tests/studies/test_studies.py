"""Studies against a naive loop, and what must never reach a training search."""

import itertools
import pickle

import numpy as np
import pandas as pd
import pytest

import leapwise as lw
from searches import SEARCHES


def problem(seed, n=40, p=5):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, p)) + rng.normal(size=(n, 1))
    return X, X[:, 0] - 0.5 * X[:, 2] + rng.normal(size=n)


def naive_errors(X, y, train, test, w=None, intercept=True, most=None):
    """By size, the test error of the subset that brute force finds on the training rows."""
    w = np.ones(len(y)) if w is None else w
    root, errors = np.sqrt(w[train]), []
    for size in range((X.shape[1] if most is None else most) + 1):
        fits = []
        for subset in itertools.combinations(range(X.shape[1]), size):
            Z = np.column_stack([np.ones((len(y), int(intercept))), X[:, list(subset)]])
            coef = np.linalg.lstsq(Z[train] * root[:, None], y[train] * root, rcond=None)[0]
            losses = (y - Z @ coef) ** 2
            fits.append((w[train] @ losses[train], np.average(losses[test], weights=w[test])))
        errors.append(min(fits)[1])
    return errors


@pytest.mark.parametrize("seed", range(24))
def test_equal_to_a_naive_loop(seed):
    rng = np.random.default_rng(seed)
    n, p = rng.choice([12, 25, 70]), rng.integers(3, 6)
    X, y = problem(seed, n, p)
    if seed % 3 == 0:  # too ill conditioned to be solved from cross-products
        X[:, 1] = X[:, 0] + 1e-5 * X[:, 1]
    X = np.asfortranarray(X * 10.0 ** rng.integers(-2, 3, p)) if seed % 2 else X
    weights = rng.uniform(0.2, 3, n) * (np.arange(n) != 3) if seed % 4 == 1 else None
    frequencies = rng.integers(1, 4, n) if seed % 5 == 2 else None
    w = (1 if weights is None else weights) * (np.ones(n) if frequencies is None else frequencies)
    options = {"weights": weights, "frequencies": frequencies, "intercept": seed % 7 != 3}
    cv = [3, 7, "loo" if n < 70 else 2, np.arange(n) % 4][seed // 2 % 4]
    result = lw.cross_validate(X, y, cv=cv, seed=seed, **options)
    errors = np.array([naive_errors(X, y, *s, w, options["intercept"]) for s in result.splits])
    np.testing.assert_allclose(result.errors, errors, rtol=1e-6)
    se = errors.std(axis=0, ddof=1) / np.sqrt(len(errors))
    np.testing.assert_allclose(result.se, se, rtol=1e-6)
    mse = errors.mean(axis=0)
    assert result.size_1se == np.flatnonzero(mse <= mse.min() + se[mse.argmin()])[0]
    assert result.model.terms == lw.best_subsets(X, y, **options).model(mse.argmin()).terms
    train = [
        fit.rss / w[split.train].sum()
        for fit, split in zip(result.searches, result.splits, strict=True)
    ]
    np.testing.assert_allclose(result.train_mse, np.mean(train, axis=0), rtol=1e-9)


@pytest.mark.parametrize("search", ["exact", "forward", "backward"])
def test_each_split_is_the_search_of_its_training_rows(carseats, search):
    alone = SEARCHES[search]
    formula = "Sales ~ Price * ShelveLoc + bs(Age, df=4) + scale(Income) + US"
    result = lw.cross_validate(formula, carseats, cv=3, search=search, include="US")
    for i, (train, test) in enumerate(result.splits):
        fit = alone(formula, carseats.iloc[train], include="US")
        np.testing.assert_allclose(result.searches[i].rss, fit.rss, rtol=1e-9)
        rows = carseats.iloc[test]
        for size in result.sizes:
            short = alone(formula, carseats.iloc[train], include="US", max_size=size)
            predicted = short.model(short.sizes[short.rss.argmin()]).predict(rows)
            error = np.mean((predicted - rows["Sales"]) ** 2)
            assert result.errors.loc[i, size] == pytest.approx(error, rel=1e-8)


@pytest.mark.parametrize("search", ["forward", "backward"])
@pytest.mark.parametrize("seed", range(16))
def test_each_size_is_the_path_that_ends_there(search, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(90, 18)) + rng.normal(size=(90, 1))
    y = X @ (rng.normal(size=18) * rng.choice([0, 0.3, 1], 18)) + rng.normal(size=90)
    names = [f"x{j}" for j in range(18)]
    rules = {"term_groups": {"a": names[:6], "b": names[6:10], "c": names[10:12]}}
    rules |= [{}, {"include": "x17"}, {"requires": {"x12": "c", "x13": "x12"}}, {}][seed % 4]
    least = 3 if seed % 4 == 3 else 0
    result = lw.cross_validate(X, y, cv=3, search=search, min_size=least, **rules)
    for i, (train, test) in enumerate(result.splits):
        for size in range(result.sizes[0], 19):
            path = SEARCHES[search](X[train], y[train], min_size=least, max_size=size, **rules)
            error = np.mean((path.predict(X[test])[:, -1] - y[test]) ** 2)
            listed = result.sizes[result.sizes <= size][-1]
            assert result.errors.loc[i, listed] == pytest.approx(error, rel=1e-8)


@pytest.mark.parametrize("search", ["forward", "backward"])
def test_sizes_below_a_wide_first_term_pass_over_it(ames, search):
    formula = "Sale_Price ~ Neighborhood + Lot_Area + Year_Built + Fireplaces + Bldg_Type"
    result = lw.validate(formula, ames, search=search)
    train, test = (ames.iloc[rows] for rows in result.splits[0])
    assert result.searches[0].model(result.searches[0].sizes[1]).terms == ("Neighborhood",)
    model = SEARCHES[search](formula, train, max_size=3).model(3)
    error = np.mean((model.predict(test) - test["Sale_Price"]) ** 2)
    assert result.table.loc[3, "mse"] == pytest.approx(error)
    assert error < 0.7 * result.mse[0]


def test_wide_data():
    X, y = problem(1, n=9, p=12)
    result = lw.cross_validate(X, y, cv=3, max_size=2)
    np.testing.assert_allclose(
        result.errors, [naive_errors(X, y, *s, most=2) for s in result.splits]
    )
    assert lw.cross_validate(X, y, cv=3, search="forward").sizes.max() == 5
    with pytest.raises(ValueError, match="forward"):
        lw.cross_validate(X, y, cv=3, search="backward")


def test_one_split_has_a_standard_error_from_its_rows():
    X, y = problem(2, n=400)
    result = lw.validate(X, y)
    test = result.splits[0].test
    losses = (result.searches[0].predict(X[test]) - y[test, None]) ** 2
    assert len(test) == 133
    np.testing.assert_allclose(result.se, losses.std(axis=0, ddof=1) / np.sqrt(133))
    counts = np.arange(400) % 3 + 1
    mask = np.arange(400) < 100
    repeated = lw.validate(*(np.repeat(a, counts, 0) for a in (X, y)), test=np.repeat(mask, counts))
    pd.testing.assert_frame_equal(
        lw.validate(X, y, test=mask, frequencies=counts).table, repeated.table
    )


@pytest.mark.parametrize("cv", [2, 5, "loo"])
@pytest.mark.parametrize("outlier", [3.0, 1e12, 1e100])
def test_test_rows_change_no_bit_of_their_search(cv, outlier):
    X, y = problem(3, n=30)
    before = lw.cross_validate(X, y, cv=cv)
    for i in (0, 1):
        test, changed_X, changed_y = before.splits[i].test, X.copy(), y.copy()
        changed_X[test[0]], changed_y[test] = outlier, -outlier
        after = lw.cross_validate(changed_X, changed_y, cv=cv).searches[i]
        assert np.array_equal(after.support, before.searches[i].support)
        assert np.array_equal(after.coefs, before.searches[i].coefs)


def test_transforms_learn_nothing_from_test_rows(mtcars):
    formula, changed = "mpg ~ bs(hp, df=5) + poly(wt, 2) + qsec", mtcars.copy()
    changed.loc[:7, ["hp", "wt"]] *= 3
    before, after = (lw.validate(formula, d, test=range(8)).searches[0] for d in (mtcars, changed))
    assert np.array_equal(before.coefs, after.coefs)


def test_an_exact_fit_is_carried_to_larger_sizes():
    X, _ = problem(4, n=100)
    result = lw.cross_validate(X, 2 * X[:, 0] + 3 * X[:, 1])
    assert (result.best_size, result.model.terms, result.model.exact) == (2, ("x0", "x1"), True)


def test_a_training_set_with_a_constant_response():
    X, _ = problem(5, n=12, p=3)
    y = np.arange(12.0) * (np.arange(12) < 3)
    assert lw.validate(X, y, test=[0, 1, 2]).mse == pytest.approx([5 / 3])


def test_nested_equals_a_cross_validation_within_each_training_set():
    X, y = problem(7, n=50)
    labels = np.arange(50) % 5
    result = lw.cross_validate(X, y, cv=labels, nested=True)
    sizes = [lw.cross_validate(X[t], y[t], cv=labels[t]).best_size for t, _ in result.splits]
    assert result.nested_sizes.tolist() == sizes
    assert result.nested_mse == pytest.approx(np.mean(result.errors.to_numpy()[range(5), sizes]))
    assert "Nested mse" in repr(result)


@pytest.mark.parametrize("cv", [2, "loo", [(range(30), range(30, 40)), (range(40), range(40, 50))]])
def test_nested_sizes_see_no_test_row(cv):
    X, y = problem(8, n=50)
    before = lw.cross_validate(X, y, cv=cv, nested=True)
    y[before.splits[0].test] += 1e3
    assert lw.cross_validate(X, y, cv=cv, nested=True).nested_sizes[0] == before.nested_sizes[0]


@pytest.mark.parametrize("how", [{"cv": 4}, {"test": 0.3}, {"bootstrap": True}])
def test_stability_counts_what_each_repeat_chose(how):
    X, y = problem(9, p=10)
    result = lw.stability(X, y, repeats=6, max_size=4, **how)
    each, chosen = len(result.splits) // 6, []
    for repeat in range(6):
        alone = lw.cross_validate(X, y, cv=result.splits[repeat * each :][:each], max_size=4)
        assert result.sizes[repeat] == alone.best_size
        np.testing.assert_allclose(result.errors.loc[repeat], alone.mse)
        chosen += [fit.model(alone.best_size).terms for fit in alone.searches]
    first = result.splits[0]
    np.testing.assert_allclose(
        lw.cross_validate(X, y, cv=[first], max_size=2).mse, naive_errors(X, y, *first, most=2)
    )
    shares = {f"x{j}": np.mean([f"x{j}" in terms for terms in chosen]) for j in range(10)}
    assert result.inclusion.to_dict() == pytest.approx(shares)
    counts = dict(zip(result.models["terms"], result.models["count"], strict=True))
    assert counts == {terms: chosen.count(terms) for terms in chosen}
    assert ("noise of sampling:" in repr(result)) == ("bootstrap" in how)


def test_a_repeat_depends_on_neither_the_threads_nor_the_other_repeats():
    X, y = problem(10, n=90, p=8)
    many = lw.stability(X, y, repeats=9, seed=5, threads=1)
    for threads in (2, 8):
        few = lw.stability(X, y, repeats=3, seed=5, threads=threads)
        assert np.array_equal(few.errors, many.errors[:3])
    assert not np.array_equal(lw.stability(X, y, repeats=3, seed=6).errors, few.errors)
    assert lw.cross_validate(X, y, seed=5).mse == pytest.approx(many.errors.loc[0])


def test_results_pickle_and_hold_no_rows():
    X, y = problem(11, n=5000)
    X.setflags(write=False)
    studies = [
        lw.validate(X, y),
        lw.cross_validate(X, y, nested=True),
        lw.stability(X, y, repeats=3),
        lw.compare(X, y, repeats=2),
        lw.split_inference(X, y),
    ]
    for result in studies:
        stored = pickle.dumps(result)
        assert len(stored) < y.nbytes
        copy = pickle.loads(stored)
        assert repr(copy) == repr(result)
        assert "<table>" in copy._repr_html_()
        assert np.array_equal(copy.splits[-1].test, result.splits[-1].test)
