"""Procedures that pick their own model, against the public searches run on each training set."""

import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import leapwise as lw
from helpers import unwrapped


def problem(seed, n=60, p=7):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, p)) + 0.6 * rng.normal(size=(n, 1))
    return X, X[:, 0] - 0.6 * X[:, 2] + 0.3 * X[:, 3] + rng.normal(size=n)


def rows(options, train):
    return {k: v[train] if isinstance(v, np.ndarray) else v for k, v in options.items()}


def stepwise(**how):
    return lw.Stepwise(**how), lambda *data, **options: lw.stepwise(*data, **how, **options).model


def by_criterion(criterion):
    def alone(*data, **options):
        return lw.top_models(*data, criterion=criterion, **options).best()

    return lw.BestSubset(criterion=criterion), alone


PROCEDURES = {
    "default": ("stepwise", lambda *data, **options: lw.stepwise(*data, **options).model),
    "bic": stepwise(criterion="bic", direction="backward"),
    "cp": stepwise(criterion="cp", start=["x1", "x4"]),
    "mbic": stepwise(criterion="mbic"),
    "p": stepwise(p_enter=0.1, p_remove=0.2),
    "f": stepwise(f_remove=3, direction="backward"),
    "exact aicc": by_criterion("aicc"),
    "exact cp": by_criterion("cp"),
    "exact penalty": by_criterion(1.0),
    "swap adj_r2": (
        lw.BestSubset(criterion="adj_r2", search="swap"),
        lambda *data, **options: lw.forward(*data, swap=True, **options).best("adj_r2"),
    ),
    "size": (lw.BestSubset(size=3), lambda *data, **rest: lw.best_subsets(*data, **rest).model(3)),
}


def test_default_stepwise_on_mtcars_agrees_with_r(mtcars):
    result = lw.cross_validate("mpg ~ .", mtcars, cv=np.arange(32) % 4, search="stepwise")
    assert result.mse == pytest.approx([8.89792], abs=5e-6)
    assert result.errors.shape == (4, 1)
    assert result.model.terms == lw.stepwise("mpg ~ .", mtcars).model.terms
    assert "by aic, in both directions from the empty model" in unwrapped(result)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", PROCEDURES)
def test_each_split_picks_what_the_procedure_does(name, seed):
    (search, alone), (X, y) = PROCEDURES[name], problem(seed, n=[60, 45, 18][seed])
    rng = np.random.default_rng(seed)
    options = [{}, {"frequencies": rng.integers(1, 4, len(y)), "include": "x5"}, {"max_size": 4}]
    options = options[seed]
    result = lw.cross_validate(X, y, cv=4, search=search, threads=2, **options)
    predictions = result.predictions(X).to_numpy()
    for i, (train, test) in enumerate(result.splits):
        model = alone(X[train], y[train], **rows(options, train))
        assert (result.chosen[i], result.nested_sizes[i]) == (model.terms, model.size)
        np.testing.assert_allclose(predictions[test, 0], model.predict(X[test]))
        weights = rows(options, test).get("frequencies")
        error = np.average((model.predict(X[test]) - y[test]) ** 2, weights=weights)
        assert result.errors.iloc[i, 0] == pytest.approx(error)
    assert result.model.terms == alone(X, y, **options).terms
    assert result.best_size == result.model.size


@pytest.mark.parametrize(("search", "alone"), [PROCEDURES["default"], by_criterion("ebic")])
def test_wide_data_and_few_distinct_rows(search, alone):
    for n, p in ((30, 60), (13, 6)):
        X, y = problem(5, n, p)
        study = lw.stability(X, 3 * y, bootstrap=True, repeats=8, search=search, max_size=3)
        for i, (train, _) in enumerate(study.splits):
            model = alone(X[train], 3 * y[train], max_size=3)
            np.testing.assert_allclose(study.coefs.iloc[i], model.slopes, atol=1e-9)


@pytest.mark.parametrize("rule", ["min", "1se"])
@pytest.mark.parametrize("ridge", [None, [0, 0.3]])
def test_a_size_by_inner_folds_is_that_of_compare_and_of_cross_validate(rule, ridge):
    X, y = problem(3)
    method = lw.BestSubset(cv=4, rule=rule, ridge=ridge)
    result = lw.cross_validate(X, y, cv=5, search=method, seed=2)
    compared = lw.compare(X, y, cv=5, methods=[method], seed=2)
    np.testing.assert_allclose(result.errors, compared.errors)
    plain = lw.cross_validate(X, y, cv=4, seed=2, ridge=ridge or 0)
    expected = plain.model if rule == "min" else plain.refit(plain.size_1se)
    np.testing.assert_allclose(result.model.slopes, expected.slopes)


def test_the_default_choice_follows_the_rows_of_each_training_set():
    X, y = problem(4, n=22, p=8)  # 16 training rows are few for 8 columns, and 17 are not
    result = lw.cross_validate(X, y, cv=4, search=lw.BestSubset())
    np.testing.assert_allclose(result.errors, lw.compare(X, y, cv=4, methods="best_subset").errors)


def test_a_formula_with_factors_and_a_spline(carseats):
    formula = "Sales ~ Price * ShelveLoc + bs(Age, df=4) + US + Education + offset(Income / 100)"
    result = lw.cross_validate(formula, carseats, cv=3, search="stepwise", criterion="bic")
    predictions = result.predictions(carseats).iloc[:, 0].to_numpy()
    for train, test in result.splits:
        model = lw.stepwise(formula, carseats.iloc[train], criterion="bic").model
        np.testing.assert_allclose(predictions[test], model.predict(carseats.iloc[test]))


@pytest.mark.parametrize("seed", range(8))
def test_each_size_of_swaps_is_the_path_that_ends_there(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(60, 14)) + rng.normal(size=(60, 3)) @ rng.normal(size=(3, 14))
    y = X @ (rng.normal(size=14) * rng.choice([0, 0.3, 1], 14)) + rng.normal(size=60)
    names = [f"x{j}" for j in range(14)]
    rules = {"term_groups": {"a": names[:5], "b": names[5:8]}} if seed else {}
    rules |= [{}, {"include": "x13"}, {"requires": {"x9": "b"}}, {"min_size": 2}][seed % 4]
    result = lw.validate(X, y, search="swap", **rules)
    train, test = result.splits[0]
    for size in range(result.sizes[0], 15):
        path = lw.forward(X[train], y[train], swap=True, max_size=size, **rules)
        error = np.mean((path.predict(X[test])[:, path.rss.argmin()] - y[test]) ** 2)
        assert result.mse[result.sizes <= size][-1] == pytest.approx(error, rel=1e-8)


def test_the_bootstrap_keeps_coefficients_and_pairs(credit):
    formula = "Balance ~ Income + Limit + Rating + Age + Ethnicity + Student"
    study = lw.stability(formula, credit, bootstrap=True, criterion="aic", repeats=12)
    models = [
        lw.top_models(formula, credit.iloc[t], criterion="aic").best() for t, _ in study.splits
    ]
    np.testing.assert_allclose(study.coefs, [model.slopes for model in models], atol=1e-8)
    np.testing.assert_allclose(study.intercepts, [model.intercept for model in models])
    assert study.sizes.tolist() == [model.size for model in models]
    held = np.array([[term in model.terms for term in study.pairs] for model in models], float)
    np.testing.assert_allclose(study.pairs, held.T @ held / 12)
    np.testing.assert_allclose(np.diag(study.pairs), study.inclusion)
    assert repr(pickle.loads(pickle.dumps(study))) == repr(study)

    samples = np.array([train for train, _ in study.splits])
    given = lw.stability(formula, credit, train=samples, criterion="aic")
    pd.testing.assert_frame_equal(given.coefs, study.coefs)


def test_only_a_procedure_keeps_coefficients():
    X, y = problem(6)
    study = lw.stability(X, y, train=0.7, repeats=5)
    assert [len(train) for train, _ in study.splits] == [42] * 5
    with pytest.raises(ValueError, match="give a criterion"):
        _ = study.coefs
    by_fold = lw.stability(X, y, repeats=2, cv=3, criterion="bic")
    assert (by_fold.coefs.shape, by_fold.errors.shape, len(by_fold.sizes)) == ((6, 7), (2, 1), 6)


@pytest.mark.parametrize("search", ["stepwise", lw.Stepwise("cp"), lw.BestSubset(cv=3)])
def test_threads_and_executors_change_nothing(search):
    X, y = problem(7)
    how = {"bootstrap": True, "repeats": 9, "search": search}
    expected = lw.stability(X, y, threads=1, **how).coefs
    pd.testing.assert_frame_equal(lw.stability(X, y, threads=3, **how).coefs, expected)
    with ThreadPoolExecutor(2) as pool:
        pd.testing.assert_frame_equal(lw.stability(X, y, executor=pool, **how).coefs, expected)


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("criterion", ["aic", "cp"])
def test_a_stop_keeps_the_repeats_done(criterion, threads):
    stop = threading.Event()
    with pytest.raises(lw.Interrupted) as caught:
        lw.stability(
            *problem(8),
            bootstrap=True,
            repeats=10**6,
            criterion=criterion,
            threads=threads,
            stop=stop,
            progress=lambda state: state.done and stop.set(),
        )
    assert 0 < len(caught.value.result.coefs) == len(caught.value.result.sizes) < 10**6


def test_an_error_on_a_thread_of_the_core_reaches_the_caller():
    with pytest.raises(ValueError, match="cp needs an estimate"):
        lw.stability(*problem(9, 10, 20), criterion="cp", threads=2)


def test_no_time_still_gives_every_fold_a_model():
    result = lw.cross_validate(*problem(10, 150, 60), cv=3, criterion="aic", time_limit=0)
    assert np.isfinite(result.errors.to_numpy()).all()
    assert (result.unproved.tolist(), result.model.proved) == ([0, 1, 2], False)


@pytest.mark.parametrize(
    ("how", "error", "words"),
    [
        ({"search": lw.Lasso()}, TypeError, "lw.Stepwise or lw.BestSubset"),
        ({"search": lw.Stepwise}, TypeError, "an instance"),
        ({"search": "step"}, ValueError, "'stepwise'"),
        ({"search": lw.Stepwise(), "criterion": "bic"}, ValueError, "inside Stepwise"),
        ({"search": "stepwise", "ridge": 0.1}, ValueError, "takes no ridge"),
        ({"search": lw.Stepwise(start="x99")}, ValueError, "x99"),
        ({"search": lw.BestSubset(size=9)}, ValueError, "only 7 candidate"),
        ({"search": lw.BestSubset(ridge=1), "ridge": 1}, ValueError, "twice"),
        ({"criterion": "pbic", "ridge": [0.1, 1]}, ValueError, "list of ridges"),
        ({"criterion": "bic", "ridge": 0.1}, ValueError, "does not hold with ridge"),
        ({"criterion": "bicc"}, ValueError, "did you mean"),
    ],
)
@pytest.mark.parametrize("study", [lw.cross_validate, lw.stability])
def test_refusals(study, how, error, words):
    with pytest.raises(error, match=words):
        study(*problem(12), **how)


def test_a_mask_of_numbers_is_not_taken_for_a_bootstrap_sample():
    with pytest.raises(ValueError, match="convert it to bool"):
        lw.stability(*problem(13), train=np.arange(120).reshape(2, 60) % 2)
