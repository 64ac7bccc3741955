"""The answers of the exact search."""

import itertools
from collections import Counter

import numpy as np
import pandas as pd
import pytest

import leapwise as lw
from leapwise import _core
from oracles import random_problems
from searches import assert_same, correlated, hard


def columns_held(fit):
    return [[fit.column_names[j] for j in np.flatnonzero(row)] for row in fit.coefs]


def test_equal_to_brute_force(target):
    first = 400 * _core.supported_targets().index(target)
    tally = sum(map(random_problems.run, range(first, first + 400)), Counter())
    assert tally["brute_force"] > 320
    assert min(tally["simple"], tally["dual"]) > 100


@pytest.mark.parametrize(
    "seed",
    [
        *(138309, 147126, 147251, 192224),  # an exact fit with huge coefficients
        *(191081, 373596),  # a dependency beside a near one, with exact fits
        206645,  # a group with a short residual, which adds less than its width
    ],
)
def test_rare_hard_problems(seed, target):
    assert random_problems.run(seed)["brute_force"]


@pytest.mark.parametrize("name", ["hitters", "fat_without_siri_density_free", "retinol"])
def test_textbook(name, textbook, request):
    data = request.getfixturevalue(name.partition("_")[0])
    formula = {"hitters": "Salary ~ .", "retinol": "retplasma ~ ."}.get(
        name, "brozek ~ . - siri - density - free"
    )
    fit, expected = lw.best_subsets(formula, data, min_size=1), textbook[name]["exact"]
    assert fit.proved
    assert columns_held(fit) == expected["columns"]
    for column in ("rss", "r2", "adj_r2", "cp"):
        np.testing.assert_allclose(fit.table[column], expected[column], rtol=1e-8)


def test_three_best(hitters, textbook):
    fit = lw.best_subsets("Salary ~ .", hitters, min_size=1, max_size=6, n_best=3)
    assert columns_held(fit) == textbook["hitters"]["three_best"]["columns"]
    np.testing.assert_allclose(fit.rss, textbook["hitters"]["three_best"]["rss"], rtol=1e-10)


def test_same_on_any_threads_and_target(monkeypatch):
    X, y = hard(44)
    X[:, 30], X[:, 31] = X[:, 2], X[:, 0] - X[:, 1]
    monkeypatch.setenv("LEAPWISE_SIMD", "baseline")
    expected = lw.best_subsets(X, y, n_best=3, threads=1)
    for target, threads in itertools.product(_core.supported_targets(), [1, 2, 8]):
        monkeypatch.setenv("LEAPWISE_SIMD", target)
        assert_same(lw.best_subsets(X, y, n_best=3, threads=threads), expected)


def test_unknown_target_is_named(monkeypatch):
    monkeypatch.setenv("LEAPWISE_SIMD", "sse9")
    with pytest.raises(ValueError, match="LEAPWISE_SIMD is 'sse9'"):
        lw.best_subsets(*correlated(3))


def test_answer_depends_on_neither_sizes_asked_nor_column_order():
    X, y = correlated(50)
    whole, order = lw.best_subsets(X, y), np.random.default_rng(0).permutation(50)
    for least, most in [(0, 2), (3, 3), (10, 20), (47, 50)]:
        part = lw.best_subsets(X[:, order], y, min_size=least, max_size=most)
        np.testing.assert_array_equal(part.support, whole.support[least : most + 1, order])


def test_many_exact_fits_end_quickly_and_go_to_the_first_columns():
    X, _ = correlated(100)
    fit = lw.best_subsets(X, 2 * X[:, 50] + 3 * X[:, 70])
    assert fit.proved
    assert fit.table.terms[2] == ("x50", "x70")
    assert fit.table.terms[5] == ("x0", "x1", "x2", "x50", "x70")
    assert fit.table.tied.tolist() == [False] * 3 + [True] * 97 + [False]
    assert lw.top_models(X, 2 * X[:, 50] + 3 * X[:, 70]).table.terms.tolist() == [("x50", "x70")]


def test_sizes_that_no_model_has_are_absent():
    X, y = correlated(60)
    pairs = [[f"x{j}", f"x{j + 30}"] for j in range(30)]
    grouped = lw.best_subsets(X, y, term_groups={f"g{j}": pair for j, pair in enumerate(pairs)})
    assert grouped.sizes.tolist() == list(range(0, 61, 2))
    assert lw.best_subsets(X, y, at_most_one=pairs).sizes.tolist() == list(range(31))


@pytest.mark.parametrize(("p", "size"), [(600, 2), (90, 3)])
def test_wide_data(p, size, target):
    X, y = correlated(p, n=20)
    X[:, 7] = -X[:, 3]
    fit = lw.best_subsets(X, y, max_size=size, n_best=2)
    subsets = np.array(list(itertools.combinations(range(p), size)))
    subsets = subsets[~((subsets == 3).any(axis=1) & (subsets == 7).any(axis=1))]
    X, y = X - X.mean(axis=0), y - y.mean()
    gram, moments = (X.T @ X)[subsets[:, :, None], subsets[:, None]], (X.T @ y)[subsets]
    rss = y @ y - (np.linalg.solve(gram, moments[..., None])[..., 0] * moments).sum(axis=1)
    assert fit.proved
    np.testing.assert_allclose(fit.rss[-2:], np.sort(rss)[:2], rtol=1e-8)


@pytest.mark.parametrize("criterion", ["aic", "bic", "ebic", "cp", "adj_r2", 3.5])
def test_top_models_agree_with_every_size(criterion):
    X, y = correlated(45)
    every, top = lw.best_subsets(X, y, n_best=5), lw.top_models(X, y, criterion=criterion, n_best=5)
    order = np.argsort(every.criterion(criterion) * (-1 if criterion == "adj_r2" else 1))
    assert top.proved
    np.testing.assert_array_equal(top.support, every.support[order[:5]])


def test_top_models_never_lists_a_saturated_fit():
    rng = np.random.RandomState(42)
    X, y, counts = rng.rand(15, 30), rng.randint(0, 3, size=15), rng.randint(0, 5, size=15)
    top = lw.top_models(X, y, frequencies=counts, criterion="bic")
    assert top.best().terms == lw.best_subsets(X, y, frequencies=counts).best("bic").terms
    assert top.sizes.tolist() == [7]


def test_too_many_models_are_refused():
    X, y = correlated(40)
    with pytest.raises(ValueError, match="limit of 200,000 models"):
        lw.best_subsets(X, y, n_best=100_000)
    with pytest.raises(ValueError, match=r"more than 200,000 models.*within"):
        lw.top_models(X, y, within=1e6)
    assert len(lw.best_subsets(X[:, :5], y, n_best=100_000)) == 32


@pytest.mark.parametrize(
    ("option", "value", "error"),
    [
        ("n_best", 0, ValueError),
        ("n_best", 1.5, TypeError),
        ("gap", -0.1, ValueError),
        ("gap", float("nan"), ValueError),
        ("time_limit", -1, ValueError),
        ("time_limit", "1h", TypeError),
        ("threads", 0, ValueError),
        ("progress", "yes", ValueError),
        ("stop", True, TypeError),
        ("checkpoint", 3, TypeError),
        ("executor", "dask", TypeError),
    ],
)
def test_bad_options_are_named(option, value, error):
    with pytest.raises(error, match=option):
        lw.best_subsets(*correlated(3), **{option: value})


def test_one_column_and_two_rows():
    fit = lw.best_subsets([[1.0], [3.0]], [2.0, 6.0])
    assert fit.rss.tolist() == pytest.approx([8, 0])
    assert fit.coefs[1] == pytest.approx([2])


@pytest.mark.parametrize("n", [12, 200])
def test_many_responses_equal_single_searches(n):
    X, _ = correlated(14, n)
    rng = np.random.default_rng(1)
    Y, weights = X[:, :3] @ rng.random((3, 40)) + rng.random((n, 40)), rng.random(n)
    fits = lw.best_subsets_many(X, Y, weights=weights, max_size=5, n_best=2)
    assert len(fits) == 40
    for fit, y in zip(fits, Y.T, strict=True):
        assert_same(fit, lw.best_subsets(X, y, weights=weights, max_size=5, n_best=2))


def test_many_responses_from_frames_with_gaps(hitters_raw):
    Y, X = hitters_raw[["Salary", "Hits"]], hitters_raw.drop(columns=["Salary", "Hits"])
    with pytest.raises(ValueError, match="Salary"):
        lw.best_subsets_many(X, Y)
    with pytest.raises(ValueError, match="index of Y"):
        lw.best_subsets_many(X, Y[::-1])
    with pytest.raises(ValueError, match="'Hits' is a column of both"):
        lw.best_subsets_many(pd.concat([X, Y.Hits], axis=1), Y)
    X = X.assign(Runs=X.Runs.where(X.index > 4))
    for name, fit in zip(Y, lw.best_subsets_many(X, Y, missing="drop"), strict=True):
        single = lw.best_subsets(X, Y[name], missing="drop")
        assert_same(fit, single)
        assert fit.model(3).formula == single.model(3).formula
        np.testing.assert_allclose(fit.predict(X[5:]), single.predict(X[5:]))


@pytest.mark.parametrize("seed", range(8))
def test_exact_fits_among_groups_rules_and_dependent_columns_end(seed):
    rng = np.random.default_rng(seed)
    X = (rng.random((100, 60)) < 0.3).astype(float)
    for a, b, c in rng.choice(30, (4, 3), replace=False):
        X[:, a] = X[:, b] + rng.integers(2) * X[:, c]
    groups = {f"g{j}": [f"x{j}", f"x{j + 1}", f"x{j + 2}"] for j in range(0, 28, 7)}
    fit = lw.best_subsets(
        X, X[:, 50:53] @ [1, 2, 3], term_groups=groups, at_most_one=[["x4", "x18"]]
    )
    assert fit.proved
    assert (fit.rss[3:] == 0).all()


@pytest.mark.parametrize("n", [25, 300])
def test_threads_that_pass_one_chain_back_and_forth_agree(n):
    X, y = correlated(150, n)
    X[:, 5] = X[:, 1] + X[:, 2]
    options = {"max_size": 4, "n_best": 3, "term_groups": {"g": ["x7", "x8"]}}
    assert_same(*(lw.best_subsets(X, y, threads=threads, **options) for threads in (1, 4)))
