"""Validation and stability with a family, against loops over the splits."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, logit
from sklearn import metrics

import leapwise as lw
from leapwise._studies import glm_splits
from searches import SEARCHES, correlated

BINOMIAL = {"family": "binomial"}


@pytest.fixture
def _side_by_side(monkeypatch):
    monkeypatch.setattr(glm_splits, "_LEAST_CELLS", 1)


def table(seed=0, n=150, family="binomial"):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(rng.normal(size=(n, 3)), columns=["a", "b", "c"])
    data["g"], data["h"] = rng.choice(list("pqrs"), n), rng.choice(list("uvw"), n)
    data["w"], data["t"] = rng.uniform(0.5, 2, n), rng.integers(1, 6, n)
    link = data.a - 0.4 * data.b + 1.5 * (data.g == "q") - (data.h == "v")
    if family == "poisson":
        return data.assign(y=rng.poisson(data.t * np.exp(link / 2)))
    return data.assign(y=rng.binomial(data.t if family == "trials" else 1, expit(link)))


def mean_deviance(kind, data, fit):
    family = sm.families.Poisson() if kind == "poisson" else sm.families.Binomial()
    trials = data.t if kind == "trials" else 1
    return family.deviance(data.y / trials, fit, data.w * trials) / data.w.sum()


CASES = {
    "binomial": ("y ~ a * b + c + g + h", BINOMIAL),
    "trials": ("y ~ ns(a, 3) + b + c + g", BINOMIAL | {"trials": "t", "include": "c"}),
    "poisson": ("y ~ a + b + c + g * h + offset(log(t))", {"family": "poisson", "min_size": 2}),
}


@pytest.mark.parametrize("search", SEARCHES)
@pytest.mark.parametrize("kind", CASES)
def test_each_size_is_that_of_a_search_of_the_training_rows(kind, search):
    (formula, options), data = CASES[kind], table(1, 200, kind)
    options = options | {"weights": "w"}
    found = lw.cross_validate(formula, data, cv=2, search=search, **options)
    predictions = found.predictions(data)
    for split, (train, test) in enumerate(found.splits):
        for size in found.sizes.tolist():
            own = SEARCHES[search](formula, data.iloc[train], max_size=size, **options)
            fit = own.predict(data.iloc[test])[:, own.deviance.argmin()]
            assert_allclose(predictions[size].iloc[test], fit, rtol=1e-4)
            error = mean_deviance(kind, data.iloc[test], fit)
            assert found.errors[size][split] == pytest.approx(error, rel=1e-4)


@pytest.mark.parametrize(
    ("scoring", "score"),
    [
        ("deviance", lambda *given, **weights: 2 * metrics.log_loss(*given, **weights)),
        ("auc", metrics.roc_auc_score),
        ("brier", metrics.brier_score_loss),
        ("error", lambda y, fit, **weights: metrics.zero_one_loss(y, fit > 0.5, **weights)),
        (metrics.log_loss, metrics.log_loss),
    ],
)
def test_scores_equal_those_of_scikit_learn(scoring, score):
    data = table()
    found = lw.cross_validate("y ~ a + g", data, cv=2, scoring=scoring, weights="w", **BINOMIAL)
    fit = found.predictions(data)
    for split, (_, test) in enumerate(found.splits):
        rows = data.iloc[test]
        expected = [score(rows.y, fit[size].iloc[test], sample_weight=rows.w) for size in fit]
        assert_allclose(found.errors.iloc[split], expected)
    means = found.errors.mean()
    assert found.best_size == (means.idxmax() if scoring == "auc" else means.idxmin())


@pytest.mark.parametrize(
    ("search", "choose"),
    [
        (lw.Stepwise(p_enter=0.1), lambda *a, **k: lw.stepwise(*a, p_enter=0.1, **k).model),
        (lw.BestSubset(criterion="aic"), lambda *a, **k: lw.best_subsets(*a, **k).best("aic")),
        (lw.BestSubset(size=1), lambda *a, **k: lw.best_subsets(*a, **k).model(1)),
    ],
)
def test_a_bootstrap_repeats_the_procedure(search, choose):
    data, formula = table(family="poisson"), "y ~ a + b + c + g"
    options = {"family": "poisson", "dispersion": "estimate"}
    study = lw.stability(formula, data, bootstrap=True, repeats=4, search=search, **options)
    for repeat, (train, _) in enumerate(study.splits):
        model = choose(formula, data.iloc[train], **options)
        assert_allclose(study.coefs.iloc[repeat], model.slopes, rtol=1e-5)


def test_a_procedure_may_validate_within_each_training_set():
    data = table()
    nested = lw.cross_validate("y ~ a + b + c", data, cv=3, nested=True, **BINOMIAL)
    inner = lw.cross_validate("y ~ a + b + c", data, cv=3, search=lw.BestSubset(), **BINOMIAL)
    assert_array_equal(inner.nested_sizes, nested.nested_sizes)
    assert inner.nested_error == pytest.approx(nested.nested_error)


def test_stability_selection_counts_the_best_models_of_its_halves():
    data, formula = table(), "y ~ a + b + c + w + t"
    study = lw.stability_selection(formula, data, size=1, repeats=4, **BINOMIAL)
    halves = [data.iloc[train] for train, _ in study.splits]
    held = [lw.best_subsets(formula, half, **BINOMIAL).which.loc[1] for half in halves]
    assert study.inclusion.to_dict() == pd.DataFrame(held).mean().to_dict()


def test_random_splits_share_out_rare_events():
    data = table().assign(y=np.arange(150) < 10)
    for found, each in (
        (lw.cross_validate("y ~ a + g", data, **BINOMIAL), 1),
        (lw.validate("y ~ a + g", data, test=0.2, **BINOMIAL), 2),
    ):
        assert {(len(test), data.y[test].sum()) for _, test in found.splits} == {(15 * each, each)}
        assert np.isfinite(found.table).all(axis=None)


def test_a_training_set_may_have_no_event():
    data = table().assign(y=np.arange(150) == 0)
    found = lw.cross_validate("y ~ a + g", data, cv=3, **BINOMIAL)
    assert np.isfinite(found.table).all(axis=None)
    with pytest.raises(ValueError, match="a test set holds only one class"):
        lw.cross_validate("y ~ a + g", data, cv=3, scoring="auc", **BINOMIAL)


@pytest.mark.parametrize("absent", ["p", "r"])
def test_a_level_that_the_training_rows_lack_gets_the_mean_effect(absent):
    data = table()
    test = data.g == absent
    found = lw.validate("y ~ a + g", data, test=test, include=["a", "g"], **BINOMIAL)
    model = lw.glm("y ~ a + g", data[~test], **BINOMIAL)
    level = model.predict(data[~test].assign(a=0), scale="link").mean()
    link = logit(found.predictions(data)[test].iloc[:, -1])
    assert_allclose(link, level + model.coef["a"] * data.a[test], atol=1e-6)


def test_a_transform_may_learn_other_columns_from_a_training_set():
    data, formula = table().assign(k=np.arange(150)), "y ~ C(floor(center(k) / 76)) + a"
    found = lw.validate(formula, data, train=np.arange(80), **BINOMIAL)
    own = lw.glm(formula, data.head(80), **BINOMIAL)
    assert found.train_deviance[-1] == pytest.approx(own.deviance / 80)


@pytest.mark.usefixtures("_side_by_side")
def test_threads_and_executors_change_nothing():
    data, options = table(), {"cv": 3, "repeats": 2, **BINOMIAL}
    alone = lw.stability("y ~ a + b + g", data, threads=1, **options)
    with ThreadPoolExecutor(2) as executor:
        for how in ({"threads": 4}, {"executor": executor}):
            other = lw.stability("y ~ a + b + g", data, **how, **options)
            assert_allclose(other.errors, alone.errors, rtol=1e-9)


@pytest.mark.usefixtures("_side_by_side")
@pytest.mark.parametrize("threads", [1, 3])
def test_a_stop_or_an_error_keeps_the_splits_done(threads):
    data, calls, stop = table(), [], threading.Event()

    def loss(y, fit):
        calls.append(1)
        if len(calls) > 30:
            raise ArithmeticError("no more")
        return abs(y - fit)

    options = {"cv": "loo", "threads": threads, **BINOMIAL}
    with pytest.raises(ArithmeticError) as raised:
        lw.cross_validate("y ~ a + b", data, scoring=loss, **options)
    assert 0 < len(raised.value.result.splits) < 15

    def stopping(y, fit):
        if len(y) == 1:
            stop.set()
        return abs(y - fit)

    with pytest.raises(lw.Interrupted) as raised:
        lw.cross_validate("y ~ a + b", table(n=5000), scoring=stopping, stop=stop, **options)
    assert 0 < len(raised.value.result.splits) < 5000


def test_a_study_with_no_time_does_as_well_as_forward_selection():
    X, y = correlated(30, 4000)
    options = {"cv": 2, **BINOMIAL}
    hurried = lw.cross_validate(X, y > 0, time_limit=0, **options)
    forward = lw.cross_validate(X, y > 0, search="forward", **options)
    assert_array_equal(hurried.sizes, forward.sizes)
    assert (hurried.train_deviance <= forward.train_deviance + 1e-9).all()


def test_the_searches_of_the_splits_are_those_of_their_rows():
    data = table()
    found = lw.cross_validate("y ~ a + b + g", data, cv=2, **BINOMIAL)
    for search, (train, _) in zip(found.searches, found.splits, strict=True):
        own = lw.best_subsets("y ~ a + b + g", data.iloc[train], **BINOMIAL)
        assert_allclose(search.table.bic, own.table.bic)
        assert_allclose(search.best().summary().table, own.best().summary().table, rtol=1e-5)


@pytest.mark.parametrize("groups", [None, np.arange(150) // 3])
def test_split_inference_estimates_on_the_other_rows(groups):
    data, formula = table(family="poisson"), "y ~ a + b + c + offset(log(t))"
    found = lw.split_inference(formula, data, size=2, groups=groups, family="poisson")
    train, test = found.splits[0]
    assert (
        found.terms == lw.best_subsets(formula, data.iloc[train], family="poisson").model(2).terms
    )
    rows, how = data.iloc[test], {}
    if groups is not None:
        how = {"cov_type": "cluster", "cov_kwds": {"groups": groups[test], "use_correction": False}}
    X = sm.add_constant(rows[list(found.terms)])
    fit = sm.GLM(rows.y, X, sm.families.Poisson(), exposure=rows.t.to_numpy()).fit(**how)
    assert_allclose(found.table.coef, fit.params, rtol=1e-6)
    assert_allclose(found.table.std_err, fit.bse * (np.sqrt(25 / 24) if how else 1), rtol=1e-5)
    if not how:
        assert_allclose(found.conf_int(), fit.conf_int(), rtol=1e-5)
