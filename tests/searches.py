"""What the tests of searches share: problems of a known difficulty, a pool, and comparisons."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

import leapwise as lw

# The call that each value of a study's `search` stands for.
SEARCHES = {
    "exact": lw.best_subsets,
    "forward": lw.forward,
    "swap": partial(lw.forward, swap=True),
    "backward": lw.backward,
}


class PicklingPool(ThreadPoolExecutor):
    """Counts its tasks, and copies each as a pool of processes would."""

    tasks = 0

    def submit(self, *task):
        self.tasks += 1
        return super().submit(*pickle.loads(pickle.dumps(task)))


def correlated(p, n=300, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n, p)) + rng.standard_normal((n, 1))
    return X, X[:, : p // 3].sum(axis=1) + 4 * rng.standard_normal(n)


def hard(p, seed=0):
    """Barely more rows than columns leave the bounds weak: 56 columns take about a second."""
    return correlated(p, p + 8, seed)


def endless():
    return hard(130)


def once_under_way(action):
    """A progress callable that acts only after every size has a model and the search has a plan."""
    return lambda progress: progress.seconds_left is None or action()


def assert_same(a, b):
    assert a.proved
    assert b.proved
    np.testing.assert_array_equal(a.support, b.support)
    np.testing.assert_allclose(a.rss, b.rss, rtol=1e-9)


def assert_brackets(unfinished, whole):
    """What an unfinished search claims must hold for the finished one."""
    least = dict(zip(whole.sizes, whole.rss, strict=True))
    table = unfinished.table
    best = table.index.map(least).to_numpy()
    assert (table.rss_bound <= best * (1 + 1e-9)).all()
    assert (best <= table.rss * (1 + 1e-9)).all()
    np.testing.assert_allclose(table.rss[table.proved], best[table.proved], rtol=1e-9)
