"""Ridges, other losses and out-of-fold predictions, against a naive loop in NumPy."""

import itertools
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import leapwise as lw

RIDGES = [0, 0.05, 1]


def problem(seed, n=30, p=5):
    rng = np.random.default_rng(seed)
    X = (rng.normal(size=(n, p)) + rng.normal(size=(n, 1))) * 10.0 ** rng.integers(-2, 3, p)
    return X, X[:, :3] @ (1 / X[:, :3].std(axis=0)) + 2 * rng.normal(size=n)


def naive(X, y, train, size, ridge, w=None):
    """Every row's prediction by the subset of least objective on the training rows."""
    w = np.ones(len(train)) if w is None else w[train]
    mean, centre = np.average(X[train], 0, w), np.average(y[train], weights=w)
    fits = []
    for subset in map(list, itertools.combinations(range(X.shape[1]), size)):
        Z = (X - mean)[:, subset]
        gram, product = Z[train].T * w @ Z[train], Z[train].T * w @ (y[train] - centre)
        coef = np.linalg.solve(gram + ridge * np.diag(np.diag(gram)), product)
        fits.append((-product @ coef, centre + Z @ coef))
    return min(fits, key=lambda fit: fit[0])[1]


@pytest.mark.parametrize(("seed", "n", "p"), [(0, 30, 5), (1, 30, 5), (2, 9, 10)])
def test_a_list_of_ridges_equals_a_naive_loop(seed, n, p):
    X, y = problem(seed, n, p)
    w = np.random.default_rng(seed).uniform(0.5, 2, n) if seed == 1 else np.ones(n)
    result = lw.cross_validate(X, y, cv=3, ridge=[1, 0, 0.05], max_size=3, weights=w)
    pairs = list(itertools.product(range(4), RIDGES))
    assert result.errors.columns.tolist() == result.table.index.tolist() == pairs
    errors, training, predictions = [], [], result.predictions(X).to_numpy()
    for train, test in result.splits:
        fits = np.column_stack([naive(X, y, train, *pair, w) for pair in pairs])
        np.testing.assert_allclose(predictions[test], fits[test], rtol=1e-7)
        losses = (fits - y[:, None]) ** 2
        errors.append(np.average(losses[test], 0, w[test]))
        training.append(np.average(losses[train], 0, w[train]))
    np.testing.assert_allclose(result.errors, errors, rtol=1e-7)
    np.testing.assert_allclose(result.train_mse, np.mean(training, axis=0), rtol=1e-7)

    table = result.table
    assert (result.best_size, result.best_ridge) == table["mse"].idxmin()
    near = table[table["mse"] <= table["mse"].min() + table["se"][table["mse"].idxmin()]]
    assert result.size_1se == near.index[0][0]
    assert result.ridge_1se == table.loc[result.size_1se, "mse"].idxmin()
    for model, *pair in (
        (result.model, result.best_size, result.best_ridge),
        (result.refit(result.size_1se), result.size_1se, result.ridge_1se),
        (result.refit(2, ridge=0.3), 2, 0.3),
    ):
        np.testing.assert_allclose(model.predict(X), naive(X, y, np.arange(n), *pair, w))
    first, train = result.searches[0], result.splits[0].train
    np.testing.assert_allclose(first.predict(X)[:, 2], naive(X, y, train, 2, result.best_ridge, w))
    assert repr(pickle.loads(pickle.dumps(result))) == repr(result)


def test_a_ridge_allows_sizes_above_the_rows():
    X, y = problem(3, 6, 7)
    result = lw.validate(X, y, test=[0, 1], ridge=[0, 0.2])
    fit = naive(X, y, np.arange(2, 6), 6, 0.2)
    assert result.table.loc[(6, 0.2), "mse"] == pytest.approx(np.mean((fit - y)[:2] ** 2))
    assert result.table.loc[(6, 0), "mse"] == result.table.loc[(3, 0), "mse"]


@pytest.mark.parametrize("search", ["exact", "forward", "backward", "swap"])
def test_each_listed_ridge_is_the_study_of_that_ridge(carseats, search):
    formula, how = "Sales ~ Price + ShelveLoc + US + Age", {"cv": 3, "search": search}
    with ThreadPoolExecutor(2) as pool:
        listed = lw.cross_validate(formula, carseats, ridge=RIDGES, executor=pool, **how)
    for ridge in RIDGES:
        alone = lw.cross_validate(formula, carseats, ridge=ridge, **how)
        errors = listed.errors.xs(ridge, axis=1, level="ridge")
        np.testing.assert_allclose(errors[alone.sizes], alone.errors)
        assert alone.best_ridge == alone.model.ridge == ridge


def test_nested_chooses_the_ridge_within_each_training_set():
    X, y = problem(4, 40)
    labels = np.arange(40) % 4
    result = lw.cross_validate(X, y, cv=labels, ridge=RIDGES, nested=True, scoring="mae")
    inner = [
        lw.cross_validate(X[t], y[t], cv=labels[t], ridge=RIDGES, scoring="mae")
        for t, _ in result.splits
    ]
    assert result.nested_sizes.tolist() == [each.best_size for each in inner]
    assert result.nested_ridges.tolist() == [each.best_ridge for each in inner]
    left = np.array(
        [y[t] - each.model.predict(X[t]) for each, (_, t) in zip(inner, result.splits, strict=True)]
    )
    assert result.nested_error == pytest.approx(np.abs(left).mean())
    assert result.nested_mse == pytest.approx((left**2).mean())


def test_stability_and_split_inference_with_ridges():
    X, y = problem(5, 40)
    study = lw.stability(X, y, repeats=3, cv=4, ridge=RIDGES)
    for repeat in range(3):
        alone = lw.cross_validate(X, y, cv=study.splits[4 * repeat :][:4], ridge=RIDGES)
        assert (study.sizes[repeat], study.ridges[repeat]) == (alone.best_size, alone.best_ridge)
    for criterion in ("pbic", "gcv"):
        study = lw.stability(X, y, bootstrap=True, repeats=3, ridge=0.2, criterion=criterion)
        for i, (train, _) in enumerate(study.splits):
            model = lw.best_subsets(X[train], y[train], ridge=0.2).best(criterion)
            np.testing.assert_allclose(study.coefs.iloc[i], model.slopes)
    result = lw.split_inference(X, y, ridge=0.5, size=2)
    train, test = result.splits[0]
    assert result.terms == lw.best_subsets(X[train], y[train], ridge=0.5).model(2).terms
    plain = lw.ols(X[test][:, list(result.model.term_numbers)], y[test])
    np.testing.assert_allclose(result.table["coef"], plain.coef)


def test_a_time_limit_scores_every_ridge():
    result = lw.cross_validate(*problem(6, 40, 200), cv=3, ridge=RIDGES, max_size=8, time_limit=0)
    assert result.errors.shape == (3, 27)
    assert np.isfinite(result.errors.to_numpy()).all()
    assert "NOT PROVED in 3 of 3 splits" in repr(result)


def absolute(y, prediction):
    return np.abs(y - prediction)


def weighted_absolute(y, prediction, sample_weight=None):
    return np.average(np.abs(y - prediction), weights=sample_weight)


@pytest.mark.parametrize("scoring", ["mae", "rmse", absolute, weighted_absolute])
def test_other_losses_rank_the_sizes(scoring):
    X, y = problem(7)
    w = np.random.default_rng(7).uniform(0.5, 2, 30)
    result = lw.cross_validate(X, y, cv=3, weights=w, scoring=scoring)
    power, errors = 2 if scoring == "rmse" else 1, []
    for train, test in result.splits:
        left = np.array([(naive(X, y, train, size, 0, w) - y)[test] for size in range(6)])
        errors.append(np.average(np.abs(left) ** power, 1, w[test]) ** (1 / power))
    np.testing.assert_allclose(result.errors, errors)
    np.testing.assert_allclose(result.table[result.scoring], np.mean(errors, axis=0))
    np.testing.assert_allclose(result.se, np.std(errors, axis=0, ddof=1) / np.sqrt(3))
    np.testing.assert_allclose(result.mse, lw.cross_validate(X, y, cv=3, weights=w).mse)
    assert result.best_size == np.mean(errors, axis=0).argmin()


@pytest.mark.parametrize("scoring", ["mae", absolute])
def test_one_split_has_the_standard_error_of_its_losses(scoring):
    X, y = problem(8)
    result = lw.validate(X, y, test=range(10), scoring=scoring)
    losses = np.abs(result.searches[0].predict(X[:10]) - y[:10, None])
    np.testing.assert_allclose(result.se, losses.std(axis=0, ddof=1) / np.sqrt(10))


def test_a_function_sees_the_response_as_observed(mtcars):
    formula = "mpg ~ wt + hp + offset(qsec)"
    result = lw.validate(formula, mtcars, test=range(8), scoring=lambda y, fit: abs(1 - fit / y))
    shares = result.searches[0].predict(mtcars[:8]) / mtcars[["mpg"]][:8].to_numpy()
    np.testing.assert_allclose(result.error, np.abs(1 - shares).mean(axis=0))
    assert "loss" in repr(pickle.loads(pickle.dumps(result)))


@pytest.mark.parametrize(
    ("how", "error", "words"),
    [
        ({"scoring": "r2"}, ValueError, "'mse', 'rmse', 'mae'"),
        ({"scoring": 2}, TypeError, "a function of"),
        ({"scoring": lambda y, fit: -np.var(y - fit)}, ValueError, "lower must be better"),
        ({"scoring": lambda y, fit: np.nan}, ValueError, "not finite"),
        ({"scoring": lambda y, fit: [1, 2]}, ValueError, "a loss for each"),
        ({"scoring": lambda y, f: np.var(y - f), "weights": np.ones(30)}, ValueError, "sample_w"),
        ({"ridge": []}, ValueError, "from 1 to"),
        ({"ridge": [0.1, -1]}, ValueError, "ridge must be at least 0"),
        ({"ridge": "auto"}, TypeError, "ridge must be a number"),
    ],
)
def test_refusals(how, error, words):
    with pytest.raises(error, match=words):
        lw.cross_validate(*problem(9), **how)


def test_predictions_keep_the_rows_as_given_and_give_the_errors(hitters_raw):
    data = hitters_raw.set_axis([f"p{i}" for i in range(322)])
    data.loc[["p1", "p2"], "League"] = ["rare", "rarer"]
    formula = "Salary ~ Hits * League + bs(Years, df=4) + Division"
    result = lw.cross_validate(formula, data, cv=4, missing="drop")
    predictions = result.predictions(data.drop(columns="Salary"))
    pd.testing.assert_series_equal(predictions[0].isna(), data["Salary"].isna(), check_names=False)
    losses = predictions.sub(data["Salary"], axis=0) ** 2
    np.testing.assert_allclose([losses.iloc[t].mean() for _, t in result.splits], result.errors)
    with pytest.raises(ValueError, match="the 322 rows that were validated"):
        result.predictions(data.dropna())


def test_a_row_that_is_tested_twice_has_the_mean_prediction():
    X, y = problem(10)
    pairs = [(np.arange(5, 30), [0, 1]), (np.arange(10, 30), [1, 2])]
    predictions = lw.cross_validate(X, y, cv=pairs).predictions(X)[2].to_numpy()
    first, second = (naive(X, y, train, 2, 0) for train, _ in pairs)
    expected = [first[0], (first[1] + second[1]) / 2, second[2], np.nan]
    np.testing.assert_allclose(predictions[:4], expected)


def test_predictions_refuse_the_same_rows_in_another_order(hitters):
    result = lw.cross_validate("Salary ~ Hits + Division + bs(Years, df=4)", hitters, cv=3)
    assert result.predictions(hitters.reset_index(drop=True)).notna().all(axis=None)
    with pytest.raises(ValueError, match="in the same order"):
        result.predictions(hitters.sample(frac=1, random_state=0))
