"""Seeded panels with fixed effects, and least squares on their dummies to judge `absorb` by.

The long run: PYTHONPATH=tests python -m oracles.panels FIRST_SEED COUNT
"""

import itertools

import numpy as np
import pandas as pd

import leapwise as lw
from leapwise._effects import system
from oracles.seeds import long_run

SHAPES = ("random", "nested", "islands", "chain", "cohorts", "singletons")


def panel(seed):
    """A frame, the names of its factors, and keywords for its weights."""
    rng = np.random.default_rng(seed)
    n, shape = int(rng.integers(60, 200)), SHAPES[seed % len(SHAPES)]
    a = rng.integers(0, n // (2 if shape == "singletons" else 6), n)
    b, c = rng.integers(0, 7, n), rng.integers(0, 4, n)
    if shape == "nested":
        c = a % 3
    elif shape == "islands":
        b, c = b % 3 + 3 * (a % 3), c + 4 * (a % 2)
    elif shape == "chain":
        b = a + b % 2
    elif shape == "cohorts":
        b, c = b % 4, a % 5 + b % 4
    frame = pd.DataFrame({"a": a, "b": [f"b{level}" for level in b], "c": c / 2})
    factors = list(rng.permutation(["a", "b", "c"])[: rng.integers(1, 4)].tolist())
    X = rng.normal(size=(n, 5)) + rng.normal(size=(a.max() + 1, 5))[a] * rng.choice([0, 1, 100])
    level = pd.factorize(frame[factors[-1]])[0]
    if rng.random() < 0.4:
        X[:, 0] = np.sin(level)  # the fixed effects span it
    if rng.random() < 0.4:
        X[:, 1] = 2 * X[:, 2] + np.cos(level)  # dependent only beside them
    frame["y"] = X[:, 2:4].sum(axis=1) + np.cos(a) + b + rng.normal(size=n)
    X = (X + rng.choice([0, 1e3], 5)) * 10.0 ** rng.integers(-6, 7, 5)
    frame = frame[[*factors, "y"]].join(pd.DataFrame(X).add_prefix("x"))
    frame["g"] = rng.choice(list("pqr"), n)
    keywords = {}
    if rng.random() < 0.5:
        keywords["weights"] = 10 ** rng.uniform(-2, 2, n) * (rng.random(n) > 0.05)
    if rng.random() < 0.3:
        keywords["frequencies"] = rng.integers(0, 4, n).astype(float)
    return frame, factors, keywords


def dummies(frame, names):
    return pd.get_dummies(frame[list(names)].astype(str)).to_numpy(float)


def project(X, targets):
    """What least squares on X, whose columns are of about length 1, leaves; and its rank."""
    basis, values, _ = np.linalg.svd(X, full_matrices=False)
    basis = basis[:, values > 1e-9]
    return targets - basis @ (basis.T @ targets), basis.shape[1]


def best_by_size(frame, factors, weight):
    """The least RSS of each size among all the subsets, and the rank of the dummies."""
    numbers, root = frame.filter(like="x").to_numpy(), np.sqrt(weight / weight.sum())[:, None]
    numbers = (numbers - numbers.mean(axis=0)) / numbers.std(axis=0)
    Xy = np.column_stack([numbers, dummies(frame, "g"), frame.y])
    left, fixed = project(dummies(frame, factors) * root, Xy * root)
    terms, best = [[0], [1], [2], [3], [4], [5, 6, 7]], {}
    for held in itertools.product((0, 1), repeat=len(terms)):
        columns = [j for term in itertools.compress(terms, held) for j in term]
        residuals, size = project(left[:, columns], left[:, -1])
        best[size] = min(best.get(size, np.inf), weight.sum() * residuals @ residuals)
    return best, fixed


def check(seed):
    """The best model of each size, and its degrees of freedom, against all the subsets."""
    frame, factors, keywords = panel(seed)
    weight = np.prod([np.ones(len(frame)), *keywords.values()], axis=0)
    rows = keywords.get("frequencies", np.ones(len(frame)))[weight > 0].sum()
    best, fixed = best_by_size(frame, factors, weight)
    found = lw.best_subsets("y ~ .", frame, absorb=factors, **keywords)
    assert found.proved
    assert found.sizes.tolist() == sorted(best), (found.sizes, sorted(best))
    np.testing.assert_allclose(found.rss, [best[size] for size in sorted(best)], 1e-7, 1e-9)
    model = found.model(max(best))
    assert model.df_resid == rows - fixed - max(best)
    used = frame[weight > 0]
    misses = used.y - model.predict(used)
    np.testing.assert_allclose(weight[weight > 0] @ misses**2, model.rss, 1e-7, 1e-9)


if __name__ == "__main__":

    def by_either_solver(seed, tally):
        system._USUAL_STEPS = 10 * (seed // len(SHAPES) % 2)  # half by conjugate gradients
        check(seed)
        tally["checked"] += 1

    long_run(by_either_solver)
