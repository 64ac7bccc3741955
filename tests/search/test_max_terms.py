"""max_terms in the searches, against brute force, and in what is built on them."""

import pickle
from collections import Counter

import numpy as np
import pytest

import leapwise as lw
from helpers import unwrapped
from oracles import averaging_checks, glm_problems, many_terms, random_problems
from oracles.brute_force import LIMITED
from searches import SEARCHES, PicklingPool, assert_brackets, assert_same, correlated


@pytest.fixture(scope="module")
def factors():
    """X, y and the keywords, for 30 terms of which some share a level."""
    X, y, options = many_terms.make(1)
    return X, y, options | {"max_terms": 6}


@pytest.mark.parametrize(
    ("count", "kinds"),
    [
        (40, {}),
        (25, {"ridge": True, "most_columns": 11}),
        (8, {"hostile": True, "most_columns": 6}),
    ],
)
def test_against_brute_force(count, kinds):
    how = {"most_columns": 9, "bounds": ["simple", "dual"], "limited": True} | kinds
    tally = sum((random_problems.run(seed, **how) for seed in range(count)), Counter())
    assert tally["brute_force"] + tally["ols"] > 0.7 * count
    assert "hostile" in kinds or min(tally["simple"], tally["dual"]) > 10


def test_families_against_brute_force():
    counts = Counter()
    for seed in range(LIMITED, LIMITED + 10):
        glm_problems.check(seed, counts, 6)
    assert min(counts["checked"], counts["own"], counts["added"]) > 5


@pytest.mark.parametrize(
    "check", [averaging_checks.check_least_squares, averaging_checks.check_glm]
)
def test_averages_against_enumeration(check):
    counts = Counter()
    for seed in range(LIMITED, LIMITED + 14):
        check(seed, counts)
    assert counts["compared"] > 3
    assert counts["skipped"]


def test_the_bounds_by_term_agree_on_many_terms():
    tally = sum(map(many_terms.check, range(4)), Counter())
    assert min(tally["simple"], tally["dual"]) > 200


@pytest.mark.parametrize("search", [lw.best_subsets, lw.top_models, lw.forward, lw.backward])
def test_for_single_columns_it_is_max_size(search):
    X, y = correlated(20)
    by_terms, by_size = (search(X, y, include="x19", **{k: 5}) for k in ("max_terms", "max_size"))
    assert by_terms.problem.max_size == 5
    np.testing.assert_array_equal(by_terms.support, by_size.support)


def test_a_forced_term_counts_even_if_it_adds_nothing():
    X, y = correlated(40)
    X[:, 0] = 1
    fit = lw.best_subsets(X, y, include="x0", max_terms=4)
    assert fit.proved
    assert fit.sizes.tolist() == [0, 1, 2, 3]


def test_a_limit_that_cannot_bind_is_none():
    assert lw.forward(*correlated(5), max_terms=5).problem.terms.max_terms is None
    assert lw.forward(*correlated(5), max_terms=10**30).problem.terms.max_terms is None


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"max_terms": -1}, ValueError, "max_terms must be at least 0"),
        ({"max_terms": 1.5}, TypeError, "max_terms must be a whole number"),
        ({"max_terms": 1, "include": "x0", "requires": {"x0": "x1"}}, ValueError, "in 2 terms"),
        ({"max_terms": 2, "min_size": 3}, ValueError, "max_terms=2 allows no size above 2"),
    ],
)
def test_bad_limits_are_refused(options, error, words):
    with pytest.raises(error, match=words):
        lw.best_subsets(*correlated(5), **options)


def test_results_say_what_the_limit_did(factors):
    X, y, options = factors
    fit = lw.best_subsets(X, y, **options | {"max_terms": 2})
    assert fit.table.n_terms.tolist() == [len(terms) for terms in fit.table.terms]
    assert "Only models with at most 2 terms are allowed." in str(fit)
    model = fit.best(0)
    assert model.rss == pytest.approx(fit.rss.min())
    assert "with at most 2 terms" in unwrapped(pickle.loads(pickle.dumps(model)))
    assert model.add1().empty
    with pytest.raises(ValueError, match="max_terms allows only 2, not 3"):
        model.add(next(name for name in fit.term_names if name not in model.terms))
    assert "max_terms" in lw.stepwise(X, y, **options | {"max_terms": 2}).stopped_because
    with pytest.raises(ValueError, match="ols fits all the terms, but max_terms"):
        lw.ols(X, y, **options)


@pytest.mark.parametrize("search", SEARCHES)
def test_validation_searches_each_training_set_within_the_limit(search, carseats):
    options = {"max_terms": 3, "term_groups": {"g": ["Price", "CompPrice", "Age"]}}
    found = lw.validate("Sales ~ .", carseats, search=search, **options)
    rows = carseats.iloc[found.splits[0].train]
    for size, error in zip(found.sizes.tolist(), found.table.train_mse, strict=True):
        own = SEARCHES[search]("Sales ~ .", rows, max_size=size, **options)
        assert own.support.sum(axis=1).max() <= 3
        assert error * len(rows) == pytest.approx(own.rss.min())


def test_stability_and_averages_keep_the_limit(factors):
    X, y, options = factors
    options = options | {"max_terms": 2}
    stable = lw.stability(X, y, repeats=4, criterion="aic", bootstrap=True, **options)
    assert np.sum(stable.inclusion) <= 2 + 1e-9
    average = lw.average(X, y, **options)
    assert average.inclusion.sum() <= 2 + 1e-9
    assert len(average.model.terms) <= 2


def test_a_checkpoint_resumes_only_with_the_same_limit(factors, tmp_path):
    X, y, options = factors
    whole, path, limit = lw.best_subsets(X, y, **options), tmp_path / "search.json", 0.001
    fit = lw.best_subsets(X, y, checkpoint=path, time_limit=0, **options)
    assert not fit.proved
    for other in (5, None):
        with pytest.raises(ValueError, match=r"with other .*max_terms"):
            lw.best_subsets(X, y, checkpoint=path, **options | {"max_terms": other})
    while not fit.proved:
        assert_brackets(fit, whole)
        limit *= 1.5
        fit = lw.best_subsets(X, y, checkpoint=path, time_limit=limit, threads=2, **options)
    assert_same(fit, whole)


@pytest.mark.usefixtures("no_head_start")
def test_workers_keep_the_limit(factors):
    X, y, options = factors
    with PicklingPool(2) as executor:
        shared = lw.best_subsets(X, y, executor=executor, time_limit=np.inf, **options)
    assert executor.tasks
    assert_same(shared, lw.best_subsets(X, y, **options))
