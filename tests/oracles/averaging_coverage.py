"""How often the stated errors of a sample cover the exact inclusions.

The long run: PYTHONPATH=tests python -m oracles.averaging_coverage COUNT TOLERANCE
"""

import sys

import numpy as np
from scipy import stats
from scipy.special import expit

import leapwise as lw

CHAINS = 32  # the errors come from their spread, so they have one degree of freedom fewer


def near_twins(rows, columns):
    """Pairs of columns, some of which differ by a thousandth."""
    rng = np.random.default_rng(4)
    X = rng.normal(size=(rows, columns))
    gaps = np.resize([1e-3, 1e-2, 0.1, 0.3], columns // 2)
    X[:, 1::2] = X[:, ::2] + gaps * rng.normal(size=(rows, columns // 2))
    return X, X[:, :8:2] @ [2, 1, 0.4, 0.2], rng


def problems():
    for name, columns in (("8 twins", 8), ("24 twins", 24)):
        X, signal, rng = near_twins(60, columns)
        yield name, X, signal + rng.normal(size=60), {}
    X = rng.normal(size=(70, 26)) + 1.5 * rng.normal(size=(70, 1))
    yield "26 correlated", X, X[:, :10] @ np.linspace(-1, 1, 10) + rng.normal(size=70), {"g": 676}
    X, signal, rng = near_twins(120, 14)
    yield "14 logistic twins", X, rng.random(120) < expit(signal), {"family": "binomial"}


def coverage(X, y, options, seeds, tolerance):
    """The shares of the inclusions that lie in their intervals of 68%, 95% and 99.7%."""
    exact = lw.average(X, y, tolerance=0, **options).shares.inclusion
    how = {"method": "sample", "tolerance": tolerance, "n_best": 1, "threads": 1} | options
    drawn = [lw.average(X, y, seed=seed, **how).shares for seed in range(seeds)]
    is_open = (exact > 0.001) & (exact < 0.999)
    z = np.array([(each.inclusion - exact)[is_open] / each.error[is_open] for each in drawn])
    reaches = stats.t.ppf(stats.norm.cdf([1, 1.96, 3]), CHAINS - 1)
    return [float(np.mean(abs(z) < reach)) for reach in reaches]


if __name__ == "__main__":
    for name, *problem in problems():
        shares = coverage(*problem, int(sys.argv[1]), float(sys.argv[2]))
        print(f"{name}:", *(f"{share:.1%}" for share in shares), flush=True)
