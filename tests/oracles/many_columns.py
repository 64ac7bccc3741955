"""Seeded problems of 24 to 34 columns, checked at every size by an independent tree search.

The long run: PYTHONPATH=tests python -m oracles.many_columns FIRST_SEED COUNT
"""

import ctypes
import os
import subprocess
import tempfile
from collections import Counter
from functools import cache
from pathlib import Path

import numpy as np

import leapwise as lw
from oracles.brute_force import standardise
from oracles.invariant import Alone, forced_bounds
from oracles.random_problems import with_dummies
from oracles.seeds import long_run

KINDS = ("plain", "twins", "near twins", "blurred", "sums", "low rank", "dummies")


@cache
def drop_tree():
    with tempfile.TemporaryDirectory() as folder:
        source, library = Path(__file__).with_name("drop_tree.cpp"), Path(folder, "tree.so")
        compiler = os.environ.get("CXX", "c++")
        subprocess.run([compiler, "-O2", "-shared", "-fPIC", source, "-o", library], check=True)
        return ctypes.CDLL(str(library)).subsets_below


def subsets_below(Z, bounds, dependent, room=2000, nodes=20_000_000):
    """The subsets of the columns of Z whose share of the RSS is below the bound for their size."""
    Z, found = np.ascontiguousarray(Z), np.zeros(room, np.uint64)
    count = drop_tree()(
        *(Z.ctypes, len(Z), Z.shape[1] - 1, bounds.ctypes, ctypes.c_double(dependent)),
        *(found.ctypes, room, ctypes.c_int64(nodes)),
    )
    assert 0 <= count < room, "the oracle ran out of nodes or room"
    return [[j for j in range(Z.shape[1]) if mask >> j & 1] for mask in found[:count].tolist()]


def make(seed):
    rng = np.random.default_rng(seed)
    kind = KINDS[seed % len(KINDS)]
    p = int(rng.integers(24, 35))
    n = int(rng.choice([p + 3, p + 12, 3 * p]))
    X = rng.standard_normal((n, p)) + rng.uniform(0, 2) * rng.standard_normal((n, 1))
    if kind == "low rank":
        X = X[:, : (rank := rng.integers(2, 5))] @ rng.standard_normal((rank, p))
    if kind == "dummies":
        X[:, :15] = with_dummies(rng, X[:, :15])
    for a, b, c in rng.choice(p, (rng.integers(1, 4), 3), replace=rng.random() < 0.3):
        if kind == "twins":
            X[:, a] = -3 * X[:, b]
        elif kind == "near twins":
            X[:, a] = X[:, b] + 10 ** rng.uniform(-14, -5) * rng.standard_normal(n)
        elif kind == "blurred":
            X[:, b] += 10 ** rng.uniform(4, 10)
            X[:, a] = X[:, b] + rng.integers(2) * X[:, c] + 1 / 3
        elif kind == "sums":
            X[:, a] = X[:, b] + 10 ** rng.choice([0, 0, -4, -9.0]) * X[:, c]
    effects = rng.standard_normal(p) * (rng.random(p) < rng.uniform(0.2, 1))
    y = (X - X.mean(axis=0)) @ effects + 10 ** rng.uniform(-3, 0.5) * rng.standard_normal(n)
    return X, y, 10 ** rng.uniform(-6, 6, n) if rng.random() < 0.4 else np.ones(n)


def run(seed):
    """Checks one problem under each choice of bounds. Returns how often each bound pruned."""
    (X, y, weights), tally = make(seed), Counter(problems=1)
    Z, total = standardise(X, y, weights, intercept=True)
    bounds = np.zeros(X.shape[1] + 1)
    for name in ("automatic", "simple", "dual"):
        with forced_bounds(name) as pruned:
            fit = lw.best_subsets(X, y, weights=weights)
        tally += pruned() + Counter(undecided=not fit.proved)
        assert fit.sizes.tolist() == list(range(len(fit)))
        for size, held, rss in zip(fit.sizes, fit.support, fit.rss, strict=True):
            assert Alone(X, y, held.nonzero()[0], {"weights": weights}).matches(size, rss)
        bounds[: len(fit)] = np.maximum(bounds[: len(fit)], fit.selection.rss_bound)
    # Just above the bounds, the oracle must find the winners too, which shows that it can.
    is_tied = fit.selection.tied | (fit.selection.rss_bound < fit.selection.rss)
    is_lone = np.append(~is_tied, np.zeros(len(bounds) - len(fit), bool))
    # A shorter pivot is rounding: of the computation, or of values that are mostly offset.
    centred = X - np.average(X, axis=0, weights=weights)
    dependent = max(5e-12, 2e-16 * np.sqrt((weights @ X**2) / (weights @ centred**2)).max())
    subsets = subsets_below(Z, bounds * np.where(is_lone, 1 + 1e-6, 1 - 1e-6), dependent)
    assert all(held.nonzero()[0].tolist() in subsets for held in fit.support[1:][~is_tied[1:]])
    for columns in subsets:
        rival = Alone(X, y, columns, {"weights": weights})
        assert rival.rss + rival.slack >= bounds[rival.size] * total, (rival.size, columns)
    return tally


if __name__ == "__main__":
    long_run(lambda seed, tally: tally.update(run(seed)))
