"""The triangle that summarises the rows, against their products in extended precision."""

import json
import threading
import tracemalloc
from itertools import repeat

import numpy as np
import pytest

from leapwise import Interrupted, _core
from leapwise._core.rows import Rows
from leapwise._moments import NotFinite, triangle_of, triangles_of
from leapwise._runtime.job import Job


def make(X, y, weights=None, frequencies=None, intercept=True, threads=1):
    with Job(threads=threads) as job:
        return triangle_of(Rows(X, y, weights, frequencies, intercept), job.runtime)


def sample(n, p, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, p)) + rng.normal(size=(n, 1)) + rng.normal(size=p)
    return X, X.sum(axis=1) + rng.normal(size=n)


def assert_describes(triangle, X, y, weights=None):
    data = np.column_stack([X, y]).astype(np.longdouble)
    w = np.ones(len(y)) if weights is None else weights
    mean = np.zeros(data.shape[1])
    if triangle.intercept:
        mean, data = data[0], data - data[0]
        shift = w @ data / w.sum()
        mean, data = mean + shift, data - shift
    data *= np.sqrt(w)[:, None]
    largest = np.abs(data).max(axis=0)
    scale = np.sqrt(((data / largest) ** 2).sum(axis=0)) * largest
    unit = data / scale
    np.testing.assert_allclose(triangle.scale, scale.astype(float), rtol=1e-13)
    assert np.all(np.abs(triangle.mean - mean) < 1e-14 * (np.abs(mean) + scale / w.sum() ** 0.5))
    np.testing.assert_allclose(triangle.r.T @ triangle.r, (unit.T @ unit).astype(float), atol=1e-14)
    assert triangle.r.flags.f_contiguous
    assert not triangle.upper or not np.tril(triangle.r, -1).any()


def assert_same(a, b):
    for name, value in a.as_dict().items():
        np.testing.assert_array_equal(value, getattr(b, name), err_msg=name)


@pytest.mark.parametrize(("n", "p"), [(2, 1), (5, 0), (9, 8), (8, 8), (7, 150), (700, 27)])
@pytest.mark.parametrize("intercept", [True, False])
def test_products(target, n, p, intercept):
    X, y = sample(n, p)
    weights, frequencies = np.linspace(0.1, 3, n), np.arange(n) % 3 + 1.0
    triangle = make(X, y, weights, frequencies, intercept)
    assert_describes(triangle, X, y, weights * frequencies)
    assert triangle.r.shape == (min(n, p + 1), p + 1)
    assert triangle.upper == (n > p)
    assert triangle.n == frequencies.sum()
    assert triangle.weight_sum == pytest.approx(weights @ frequencies)
    assert triangle.log_weight_sum == pytest.approx(np.log(weights) @ frequencies)


@pytest.mark.parametrize("dtype", [*"dfegbBhHiIlL?", ">f8"])
@pytest.mark.parametrize("n", [11, 300])
def test_layout_and_dtype_change_nothing(dtype, n):
    X, y = sample(n, 13)
    X = np.floor(np.abs(X) * 2).astype(dtype)
    expected = make(X.astype(float), y)
    spaced = np.repeat(np.repeat(X, 2, axis=0), 3, axis=1)[::2, ::3]
    for same in (X, np.asfortranarray(X), spaced, X[::-1, ::-1].copy()[::-1, ::-1]):
        assert_same(make(same, np.repeat(y, 2)[::2]), expected)


def test_memory_map_is_not_copied(tmp_path):
    X, y = sample(20_000, 10)
    np.save(tmp_path / "X.npy", X.astype(np.float32))
    mapped = np.load(tmp_path / "X.npy", mmap_mode="r")
    tracemalloc.start()
    triangle = make(mapped, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < mapped.nbytes / 10
    assert_describes(triangle, mapped, y)


@pytest.mark.parametrize("n", [5, 900])
@pytest.mark.parametrize("twin", [False, True])
@pytest.mark.parametrize("weight", [1, 1e-120, 1e120])
def test_offsets_and_extreme_scales(n, twin, weight):
    X, y = sample(n, 6)
    X[:, 5] = X[:, 4] if twin else X[:, 5]
    X = X * [1, 1e-150, 1e150, 1e-200, 1, 1] + [1e10, 0, 0, 0, 0, 0]
    X[n // 2 :, 3] *= 1e250
    weights = np.full(n, float(weight))
    assert_describes(make(X, y * 1e18, weights), X, y * 1e18, weights)


def test_a_light_outlier_costs_no_accuracy():
    X, y = sample(600, 3)
    weights = np.ones(600)
    X[0], weights[0] = 1e12, 1e-30
    light = make(X, y, weights)
    np.testing.assert_allclose(light.r, make(X[1:], y[1:]).r, atol=1e-8)


@pytest.mark.parametrize("n", [4, 600])
@pytest.mark.parametrize("twin", [False, True])
def test_constant_columns_are_zero(n, twin):
    X, y = sample(n, 7)
    X[:, 0], X[:, 2], X[:, 3] = 0.1, 0, np.where(np.arange(n) % 2, 0.1 + 0.2, 0.3)
    X[:, 6] = X[:, 5] if twin else X[:, 6]
    triangle = make(X, y, np.linspace(1, 2, n))
    assert not triangle.r[:, [0, 2, 3]].any()
    assert list(triangle.scale[[0, 2, 3]]) == [1, 1, 1]
    rest = make(X[:, [1, 4, 5, 6]], y, np.linspace(1, 2, n)).r
    kept = triangle.r[:, [1, 4, 5, 6, 7]]
    np.testing.assert_allclose(kept.T @ kept, rest.T @ rest, atol=1e-14)
    assert make(X, y, intercept=False).r[:, 0].any()


@pytest.mark.parametrize("n", [12, 700])
def test_zero_weight_deletes_the_row(n):
    X, y = sample(n, 9)
    weights = np.arange(n) % 3.0
    X[weights == 0] = np.nan
    kept = weights > 0
    triangle, expected = make(X, y, weights), make(X[kept], y[kept], weights[kept])
    np.testing.assert_allclose(triangle.r, expected.r, atol=1e-13)
    assert (triangle.n, triangle.distinct) == (expected.n, expected.distinct)
    with pytest.raises(ValueError, match="no rows"):
        make(X, y, 0 * weights)


@pytest.mark.parametrize("n", [40, 200_000])
def test_dependencies_show_under_offsets(n):
    rng = np.random.default_rng(1)
    born, age, celsius = rng.uniform(1950, 1990, n), rng.uniform(18, 30, n), rng.normal(15, 5, n)
    X = np.column_stack([born, age, born + age, celsius, 1.8 * celsius + 32, *[age] * 30])
    triangle = make(X, rng.normal(size=n))
    assert not triangle.from_gram
    pivots = np.diag(triangle.r)[:-1]
    assert pivots[[0, 1, 3]].min() > 0.01
    assert np.delete(pivots, [0, 1, 3]).max() < _core.rank_tolerance / 50


def test_hidden_ill_conditioning_avoids_the_gram_matrix():
    # Every pivot of this triangle is large, and yet its inverse is huge.
    steps = np.eye(30) - np.triu(np.ones((30, 30)), 1)
    data = np.linalg.qr(np.random.default_rng(0).normal(size=(99, 30)))[0] @ steps
    assert not make(data[:, :-1], data[:, -1], intercept=False).from_gram
    assert make(*sample(5000, 30)).from_gram


def test_filip_keeps_all_ten_powers(shared):
    table = np.genfromtxt(shared / "data/raw/nist_filip.csv", delimiter=",", names=True)
    triangle = make(table["x"][:, None] ** np.arange(1, 11), table["y"])
    assert np.diag(triangle.r).min() > 100 * _core.rank_tolerance
    certified = json.loads((shared / "data/raw/nist_certified.json").read_text("utf-8"))
    rss = (triangle.r[-1, -1] * triangle.scale[-1]) ** 2
    assert rss == pytest.approx(certified["filip"]["rss"], rel=1e-7)


@pytest.mark.parametrize(("n", "p"), [(150_000, 12), (50, 45_000)])
@pytest.mark.parametrize("twin", [False, True])
def test_threads_change_no_bit(n, p, twin):
    X, y = sample(n, p)
    X[:, 1] = X[:, 0] if twin else X[:, 1]
    assert_same(make(X, y, threads=1), make(X, y, threads=3))


@pytest.mark.parametrize("n", [3, 1000])
@pytest.mark.parametrize("column", [0, 69, 70])
@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("row", [0, -1])
def test_non_finite_values_name_the_column(n, column, value, row):
    data = np.column_stack(sample(n, 70))
    data[row, column] = value
    with pytest.raises(NotFinite) as caught:
        make(data[:, :-1], data[:, -1])
    assert caught.value.column == column


def test_distinct_rows():
    X, y = sample(40, 5)
    assert make(X, y).distinct == 7
    assert make(X[np.arange(40) % 4], y).distinct == 4
    assert make(np.array([[0.0], [-0.0], [1.0]]), y[:3]).distinct == 2


def test_stop_is_honoured():
    stop = threading.Event()
    endless = np.broadcast_to(np.arange(40.0), (10**10, 40))
    with Job(threads=2, stop=stop) as job:
        stop.set()
        with pytest.raises(KeyboardInterrupt):
            triangle_of(Rows(endless, endless[:, 0]), job.runtime)
    with pytest.raises(Interrupted):
        job.finish(None)


@pytest.mark.parametrize("n", [5, 300])
def test_many_responses(n):
    X, _ = sample(n, 6)
    Y = np.random.default_rng(2).normal(size=(n, 70))
    Y[:, 40] = X[:, 0] - X[:, 1]
    weights = np.linspace(1, 2, n)
    with Job() as job:
        triangles = list(triangles_of(Rows(X, Y, weights), repeat(None), job.runtime))
        for y, triangle in zip(Y.T, triangles, strict=True):
            assert_describes(triangle, X, y, weights)
            alone = make(X, y, weights)
            assert (triangle.from_gram, triangle.distinct) == (alone.from_gram, alone.distinct)
        Y[1, 50] = np.nan
        with pytest.raises(NotFinite) as caught:
            list(triangles_of(Rows(X, Y), repeat(None), job.runtime))
    assert caught.value.column == 56
