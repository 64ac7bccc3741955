"""`Moments` from chunks, sums and Gram matrices, against the triangle of all the rows."""

import pickle

import numpy as np
import pandas as pd
import pytest

import leapwise as lw
from leapwise._core.rows import Rows
from leapwise._moments.triangle import triangle_of
from leapwise._runtime.job import Job
from references import EXPECTED


def of_moments(moments, columns=None, intercept=True):
    with Job() as job:
        return moments.triangle(columns, intercept, job.runtime)


def assert_matches(moments, X, y, weights=None, columns=None, intercept=True, atol=1e-13):
    with Job() as job:
        kept = X if columns is None else X[:, columns]
        expected = triangle_of(Rows(kept, y, weights, None, intercept), job.runtime)
    found = of_moments(moments, columns, intercept)
    np.testing.assert_allclose(found.r.T @ found.r, expected.r.T @ expected.r, atol=atol)
    assert not np.tril(found.r, -1).any()
    for name in ("mean", "scale", "n", "weight_sum", "log_weight_sum", "distinct"):
        assert getattr(found, name) == pytest.approx(getattr(expected, name), rel=10 * atol), name


def sample(n=900, p=6):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, p)) + rng.normal(size=(n, 1)) + 1
    return X, X[:, 0] - X[:, 2] + rng.normal(size=n)


def from_rows(X, y, raw):
    Z = np.column_stack([X, y])
    if raw:
        return lw.Moments.from_gram(Z.T @ Z, len(Z), sums=Z.sum(axis=0))
    return lw.Moments.from_gram(np.cov(Z.T) * (len(Z) - 1), len(Z), mean=Z.mean(axis=0))


def distance(triangle, columns):
    return np.linalg.svd(triangle.r[:, columns], compute_uv=False)[-1]


@pytest.mark.parametrize("columns", [None, [1, 2, 5], [0, 1]])
@pytest.mark.parametrize("intercept", [True, False])
def test_chunks_equal_the_whole(columns, intercept):
    X, y = sample()
    X = X * [1, 1e-150, 1e150, 1, 0, 1] + [1e10, 0, 0, 0, 0.1, 0]
    weights = np.arange(900) % 4 + 0.5
    chunks = np.split(np.arange(900), [1, 3, 40, 700])
    parts = [lw.Moments(6).update(X[rows], y[rows], weights[rows]) for rows in chunks]
    running = lw.Moments(6)
    for rows in chunks:
        running.update(X[rows], y[rows], weights[rows])
    for moments in (running, sum(parts), lw.Moments(6) + sum(parts[::-1])):
        assert_matches(moments, X, y, weights, columns, intercept)
        assert moments.weighted
    assert [part.n for part in parts] == [len(rows) for rows in chunks]


def test_dependencies_and_repeated_rows_survive_chunks():
    X, y = sample(4)
    X[:, 5] = 1.8 * X[:, 1] + 32
    moments = sum(lw.Moments(6).update(X[[i % 4]], y[[i % 4]]) for i in range(30))
    assert of_moments(moments).distinct == 4
    assert distance(of_moments(moments), [1, 5]) < 1e-13


def test_frames_are_matched_by_name(mtcars):
    names = ["wt", "hp", "cyl"]
    moments = lw.Moments(names)
    moments.update(mtcars[:10].assign(note="text", gap=np.nan), "mpg", "gear")
    moments.update(mtcars[10:20][names[::-1]], mtcars.mpg[10:20], mtcars.gear[10:20])
    moments.update(mtcars[20:][names].astype({"hp": "Int64"}), mtcars.mpg[20:], mtcars.gear[20:])
    assert_matches(moments, mtcars[names].to_numpy(), mtcars.mpg.values, mtcars.gear.values * 1.0)
    assert repr(moments) == "Moments of 32 weighted rows: 'mpg' on 'wt', 'hp', 'cyl'"


def test_missing_values(mtcars):
    gaps = mtcars.assign(hp=mtcars.hp.where(mtcars.index > 2))
    moments = lw.Moments(["wt", "hp"]).update(mtcars, "mpg")
    with pytest.raises(ValueError, match=r"missing values.*'hp' \(3 rows\)"):
        moments.update(gaps, "mpg")
    assert moments.n == 32
    moments.update(gaps, "mpg", missing="drop")
    both = moments + moments
    assert (both.n, both.dropped, both.n_dropped) == (122, {"hp": 6}, 6)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: lw.Moments("abc"), "list of the predictors"),
        (lambda: lw.Moments(["a", "a"]), "duplicates: 'a'"),
        (lambda: lw.Moments(10**6), "20,000"),
        (lambda: lw.Moments(5).update(*sample()), "X has 6 columns"),
        (lambda: lw.Moments(["a"]).update({"b": [1, 2]}, [1, 2]), "no column 'a'"),
        (lambda: lw.Moments(["a"]).update({"a": ["u", "v"]}, [1, 2]), "'a' is not numeric"),
        (lambda: lw.Moments(["a"]).update({"a": [1, 2]}, "a"), "among the predictors"),
        (lambda: lw.Moments(["a"]).update([[1], [np.inf]], [1, 2]), "infinite"),
        (lambda: lw.Moments(6).update(*sample(2), [1, -1]), "weights"),
        (lambda: lw.Moments(2) + lw.Moments(3), "same names"),
        (lambda: lw.Moments(2, "u") + lw.Moments(2, "v"), "responses differ"),
        (lambda: of_moments(lw.Moments(2)), "no rows"),
        (lambda: lw.Moments.from_gram(np.eye(2), 5), "either sums"),
        (lambda: lw.Moments.from_gram(np.ones(2), 5, mean=[0, 0]), "square"),
        (lambda: lw.Moments.from_gram(np.eye(2), 5, mean=[0]), "2 entries"),
        (lambda: lw.Moments.from_gram([[2, 1], [0, 2]], 5, mean=[0, 0]), "symmetric"),
        (lambda: lw.Moments.from_gram(np.eye(2), 5, sums=[9, 9]), "semidefinite"),
        (lambda: lw.Moments.from_gram(np.eye(2), 5, sums=[0, np.nan]), "NaN"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()


def test_pickles_are_small_and_go_on():
    X, y = sample(20_000)
    stored = pickle.dumps(lw.Moments(6).update(X[:-5], y[:-5]))
    assert len(stored) < 2000
    assert_matches(pickle.loads(stored).update(X[-5:], y[-5:]), X, y)
    assert pickle.loads(pickle.dumps(lw.Moments(2))).n == 0


def test_a_pickle_of_version_one_loads(mtcars):
    moments = pickle.loads((EXPECTED / "moments-1.pickle").read_bytes())
    assert_matches(moments, mtcars[["wt", "hp"]].to_numpy(), mtcars.mpg.to_numpy())
    assert vars(moments).keys() == vars(lw.Moments(2)).keys()
    assert moments.epsilon is None
    twice = pickle.loads(pickle.dumps(moments + moments)).update(mtcars, "mpg")
    assert twice.n == 3 * len(mtcars)


def test_a_pickle_keeps_the_precision_of_its_rows():
    X, y = sample()
    moments = lw.Moments(6).update(X.astype(np.float32), y)
    noise = of_moments(pickle.loads(pickle.dumps(moments))).noise
    assert np.array_equal(noise, of_moments(moments).noise)
    assert (noise[:-1] > np.finfo(np.float32).eps).all()


def test_a_pickle_of_a_later_version_is_refused():
    version, fields = lw.Moments(2).__getstate__()
    with pytest.raises(ValueError, match="newer leapwise"):
        lw.Moments(2).__setstate__((version + 1, fields))


@pytest.mark.parametrize("raw", [True, False])
@pytest.mark.parametrize("intercept", [True, False])
def test_from_gram(raw, intercept):
    X, y = sample()
    X = X * [1, 1e-100, 1e100, 1, 0, 0] + [0, 0, 0, 0, 0, 0.1]
    assert_matches(from_rows(X, y, raw), X, y, intercept=intercept)
    mixed = from_rows(X[:3], y[:3], raw) + from_rows(X[3:500], y[3:500], raw)
    assert_matches(mixed.update(X[500:], y[500:]), X, y, intercept=intercept)


def test_from_gram_takes_names_from_a_frame(mtcars):
    Z = mtcars[["wt", "hp", "mpg"]]
    moments = lw.Moments.from_gram(Z.cov() * 31, 32, mean=Z.mean()[::-1])
    assert (moments.names, moments.response) == (("wt", "hp"), "mpg")
    assert_matches(moments, Z.to_numpy()[:, :2], Z.mpg.to_numpy())


@pytest.mark.parametrize("raw", [True, False])
def test_from_gram_keeps_dependencies_exact(raw):
    X, y = sample(p=9)
    X[:, 0] = 1970 + 5 * X[:, 0]
    X[:, 3], X[:, 5] = X[:, 0] + X[:, 1], 1.8 * X[:, 2] + 32
    X[:, 6:] = pd.get_dummies(np.arange(900) % 3)
    triangle = of_moments(from_rows(X, y, raw))
    for columns in ([0, 1, 3], [2, 5], [6, 7, 8]):
        assert distance(triangle, columns) < 1e-14
    assert_matches(from_rows(X, y, raw), X, y, atol=1e-9)
    assert distance(of_moments(from_rows(X, X[:, 1] - X[:, 4], raw)), [1, 4, 9]) < 1e-14


@pytest.mark.parametrize("gap", [1e-6, 1e-8, 1e-10])
def test_from_gram_refuses_a_near_twin_that_matters(gap):
    X, y = sample()
    X[:, 4] = X[:, 1] + gap * y
    moments = from_rows(X, y, raw=False)
    with pytest.raises(ValueError, match=r"too few digits.*'x4'"):
        of_moments(moments)
    assert_matches(moments, X, y, columns=[0, 1, 2, 3, 5])


@pytest.mark.parametrize("offset", [1e6, 1e8, 1e10])
def test_from_gram_refuses_a_column_lost_in_its_offset(offset):
    X, y = sample()
    X[:, 0] += offset
    with pytest.raises(ValueError, match=r"too few digits.*'x0'"):
        of_moments(from_rows(X, y, raw=True))


def test_gaps_in_an_array_are_counted_under_the_given_names():
    X, y = np.array([[1, np.nan], [2, 5], [3, 4]]), np.arange(3.0)
    moments = lw.Moments(["a", "b"]).update(X, y, missing="drop")
    assert moments.update(X[:1], y[:1], missing="drop").dropped == {"b": 2}


def test_a_chunk_with_no_rows_adds_nothing():
    X, y = sample()
    moments = lw.Moments(6).update(X[:0], y[:0]).update(X, y).update(X, y, np.zeros(900))
    moments.update(X[:4], np.full(4, np.nan), missing="drop")
    assert_matches(moments, X, y)
    assert (moments.dropped, moments.n_dropped, moments.weighted) == ({"y": 4}, 4, False)
    gaps = pd.DataFrame({"b": [1, np.nan, np.nan], "a": [np.nan, 2, 3], "t": 1.0, "w": [1, 1, 0]})
    empty = lw.Moments(["a", "b"]).update(gaps, "t", "w", missing="drop").update(gaps[:0], "t")
    assert (empty.n, empty.dropped, empty.n_dropped) == (0, {"a": 1, "b": 1}, 2)


@pytest.mark.parametrize("search", [lw.best_subsets, lw.top_models, lw.forward, lw.backward])
@pytest.mark.parametrize("options", [{}, {"exclude": "wt"}, {"intercept": False, "include": "vs"}])
def test_searches_agree_with_the_rows(mtcars, search, options):
    X, y = mtcars.drop(columns="mpg"), mtcars.mpg
    X = X.assign(twin=X.hp, seven=7.0)
    expected = search(X, y, **options)
    Z = X.assign(mpg=y)
    chunks = sum(lw.Moments(X.columns).update(X[i : i + 5], y[i : i + 5]) for i in range(0, 32, 5))
    for moments in (chunks, lw.Moments.from_gram(Z.T @ Z, 32, sums=Z.sum())):
        found = search(moments, **options)
        assert list(found.table.terms) == list(expected.table.terms)
        np.testing.assert_allclose(found.rss, expected.rss, rtol=1e-9)
        np.testing.assert_allclose(found.predict(X), expected.predict(X), rtol=1e-7)


@pytest.mark.parametrize("source", ["array", "frame", "moments"])
def test_the_formula_of_booleans_without_an_intercept_refits_the_same_model(source):
    rng = np.random.default_rng(0)
    X, y = rng.random((40, 2)) < 0.5, rng.standard_normal(40)
    frame = pd.DataFrame(X, columns=["x0", "x1"])
    given = {"array": (X, y), "frame": (frame, y), "moments": (lw.Moments(2).update(frame, y),)}
    model = lw.ols(*given[source], intercept=False)
    assert model.formula == "y ~ 0 + as.numeric(x0) + as.numeric(x1)"
    np.testing.assert_allclose(lw.ols(model.formula, frame.assign(y=y)).slopes, model.slopes)
    np.testing.assert_allclose(model.predict(X), X @ np.linalg.lstsq(1.0 * X, y, rcond=None)[0])
