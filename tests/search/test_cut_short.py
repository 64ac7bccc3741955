"""What a search has to show when it is cut short, and searches that need not be."""

import time

import numpy as np
import pandas as pd
import pytest

import leapwise as lw
from leapwise._core import Budget
from leapwise._core.exact import Search
from leapwise._core.search import Goal
from leapwise._problem import prepare
from leapwise._results import Subsets
from leapwise._runtime import Job
from oracles import random_problems
from oracles.brute_force import all_subsets
from searches import hard


def factors(n, levels, numbers, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(n, numbers)) + rng.normal(size=(n, 1))).add_prefix("x")
    y = frame.sum(axis=1) / 3 + rng.normal(size=n)
    for i, count in enumerate(levels):
        codes = rng.permutation(np.arange(n) % count)
        frame[f"f{i}"], y = pd.Categorical(codes), y + 0.3 * rng.normal(size=count)[codes]
    return frame.assign(y=y)


def stopped_at_once(X, y, **options):
    """A search that is stopped after it has the triangle, and before any work."""
    job = Job(threads=1)
    problem = prepare(X, y, options, job)
    tree = Search(problem.core, Goal(), job.runtime)
    job.failure = KeyboardInterrupt()
    while job.seconds < 0.06:  # the core asks about a stop only so often
        time.sleep(0.01)
    tree.run(Budget(np.inf, np.inf))
    found = tree.result()
    return Subsets(problem, found.models, "exact", open_sizes=found.open_sizes)


def test_no_time_still_gives_a_model_wherever_the_rules_allow_one():
    checked = 0
    for seed in range(300):
        case = random_problems.make(seed, 10)
        if case.table.murky or case.contradictory or not case.table.allowed.any():
            continue
        size = int(np.random.default_rng(seed).choice(case.table.size[case.table.allowed]))
        case.table.allowed[case.table.size != size] = False
        options = case.options | {"min_size": size, "max_size": size}
        fit = lw.best_subsets(case.X, case.y, time_limit=0, **options)
        assert len(fit) == 1
        random_problems.check_sizes(case, fit)
        checked += 1
    assert checked > 150


def test_a_size_that_no_step_of_a_greedy_search_reaches_is_found():
    # Only the two weakest terms add up to 8, and the strong ones are the best of their sizes.
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 17))
    groups = {"a": "0123", "b": "4567", "c": "89", "d": "abcdefg"}
    groups = {name: [f"x{int(j, 17)}" for j in held] for name, held in groups.items()}
    y = X[:, 8:].sum(axis=1) + rng.normal(size=60)
    fit = lw.best_subsets(X, y, term_groups=groups, min_size=8, max_size=8, time_limit=0)
    assert fit.model(8).terms == ("a", "b")


@pytest.mark.parametrize("shape", [(200, 100), (300, 6000)])
def test_a_stop_before_any_work_leaves_a_model_of_the_least_size(shape):
    rng = np.random.default_rng(0)
    X = rng.normal(size=shape)
    fit = stopped_at_once(X, X[:, 7] + rng.normal(size=len(X)), min_size=90)
    assert fit.sizes[0] == 90
    assert fit.support[0, 7]


def test_local_search_gives_whole_factors_every_size():
    frame = factors(200, [3, 4, 4, 5, 6, 7, 7, 9], 5)
    exact = lw.best_subsets("y ~ .", frame)
    with Job() as job:
        subsets = lw._core.stepwise.improve(exact.problem.core, job.runtime)
    fits = [lw._core.fit(exact.problem.triangle, exact.problem.terms, s) for s in subsets]
    assert [fit.size for fit in fits] == exact.sizes.tolist()
    assert max(fit.rss / rss for fit, rss in zip(fits, exact.selection.rss, strict=True)) < 1.01


def test_no_bound_is_below_the_full_model():
    X, y = hard(100)
    X[:, 50], X[:, 70] = X[:, 0] + X[:, 1], X[:, 2] - X[:, 60]
    full = np.linalg.lstsq(np.c_[np.ones(len(y)), X], y, rcond=1e-9)[0]
    least = np.sum((y - full[0] - X @ full[1:]) ** 2)
    table = lw.best_subsets(X, y, time_limit=0).table
    assert not table.proved.all()
    assert table.rss_bound.min() == pytest.approx(least, rel=1e-9)


@pytest.mark.parametrize("ridge", [0, 0.1])
def test_wide_data_get_every_size_with_no_time(ridge):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(250, 9000))
    y = X[:, :5].sum(axis=1) + rng.normal(size=250)
    fit = lw.best_subsets(X, y, time_limit=0, max_size=240, ridge=ridge)
    assert fit.sizes.tolist() == list(range(241))
    greedy = lw.forward(X, y, max_size=60, ridge=ridge).objective
    assert (fit.objective[:30] <= greedy[:30] * (1 + 1e-9)).all()
    assert fit.objective[60] < greedy[50]
    held = fit.support[200]
    again = lw.ols(X[:, held], y, ridge=ridge)
    assert fit.objective[200] == pytest.approx(again.objective, rel=1e-6)


@pytest.mark.parametrize("ridge", [0, 0.1])
def test_wide_data_get_several_models_of_each_size_before_the_tree_begins(ridge):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(50, 400))
    y = X[:, :6].sum(axis=1) + rng.normal(size=50)
    job = Job(threads=1)
    problem = prepare(X, y, {"max_size": 8, "ridge": ridge}, job)
    tree = Search(problem.core, Goal(n_best=4), job.runtime)
    tree.run(Budget(np.inf, np.inf), until=0)
    sizes = [len(terms) for terms in tree.models()]
    assert all(sizes.count(size) >= 4 for size in range(1, 9))


@pytest.mark.parametrize("nested", [False, True])
def test_very_wide_factors_agree_with_brute_force(nested):
    frame = factors(150, [60, 50], 4)
    if nested:
        frame["f1"] = pd.Categorical(frame.f0.cat.codes % 40)
    blocks = [frame[[f"x{i}"]] for i in range(4)]
    blocks += [pd.get_dummies(frame[name], drop_first=True) for name in ("f0", "f1")]
    ends = np.cumsum([0, *(block.shape[1] for block in blocks)])
    groups = [list(range(ends[t], ends[t + 1])) for t in range(6)]
    X, y = np.hstack(blocks).astype(float), frame.y.to_numpy()
    table = all_subsets(X, y, groups, np.ones(150))
    case = random_problems.Case(X, y, {}, list(frame)[:-1], table, groups, False)
    fit = lw.best_subsets("y ~ .", frame, n_best=2)
    assert fit.proved
    random_problems.check_sizes(case, fit, 2)
    for path in (lw.forward("y ~ .", frame), lw.backward("y ~ .", frame)):
        expected = table.rss[random_problems.numbers(path)] * table.total
        np.testing.assert_allclose(path.rss, expected)


def test_a_hopeless_search_for_several_models_is_refused_with_one_of_each_size():
    rng = np.random.default_rng(0)
    with pytest.raises(lw.SearchTooLarge, match="years") as caught:
        lw.best_subsets(rng.normal(size=(60, 2000)), rng.normal(size=60), max_size=20, n_best=3)
    assert set(caught.value.result.sizes) == set(range(21))
