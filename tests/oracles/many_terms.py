"""Problems with `max_terms` and too many terms for brute force, on which the bounds must agree.

The simple bound rests on the drop costs alone, so it checks the dual bound by term on trees that
are deep enough for that to be inherited and tightened.

The long run: PYTHONPATH=tests python -m oracles.many_terms FIRST_SEED COUNT
"""

from collections import Counter

import numpy as np

import leapwise as lw
from oracles.invariant import forced_bounds
from oracles.random_problems import owners, predictors, response, with_factors
from oracles.seeds import long_run


def make(seed, count=30):
    """X, y and the keywords."""
    rng = np.random.default_rng(seed)
    p = int(rng.integers(count + 5, 3 * count))
    owner = owners(rng, p, count)
    X = predictors(rng, int(p * rng.choice([1.3, 3, 8])), p)
    X = with_factors(rng, X, owner) if rng.random() < 0.7 else X
    y = response(rng, X)
    y = y + rng.standard_normal(len(y)) * (y.std() + 1) * 10 ** rng.uniform(-5, 0)
    groups = {f"g{t}": np.flatnonzero(owner == t).tolist() for t in range(count)}
    return X, y, {"term_groups": groups, "max_terms": int(rng.integers(3, 7))}


def check(seed):
    """Returns how often each bound pruned."""
    X, y, options = make(seed)
    fits, tally = [], Counter()
    for bound in ("simple", "dual", "automatic"):
        with forced_bounds(bound) as pruned:
            fits.append(lw.best_subsets(X, y, n_best=1 + seed % 2, threads=1 + seed % 3, **options))
        tally += pruned()
    simple = fits[0]
    for fit in fits[1:]:
        np.testing.assert_array_equal(fit.sizes, simple.sizes)
        clear = ~(fit.selection.tied | simple.selection.tied)
        clear &= fit.selection.proved & simple.selection.proved
        np.testing.assert_array_equal(fit.support[clear], simple.support[clear])
        np.testing.assert_allclose(fit.rss[clear], simple.rss[clear], rtol=1e-9)
        tally["models compared"] += int(clear.sum())
    return tally


if __name__ == "__main__":
    long_run(lambda seed, tally: tally.update(check(seed)))
