"""Every figure for a subset is what `ols` gives for it alone, and no subset beats a bound."""

from collections import Counter
from contextlib import contextmanager, suppress
from functools import cache
from unittest.mock import patch

import numpy as np

import leapwise as lw
from leapwise import _core
from leapwise._search.exact.one import ExactRequest


@contextmanager
def forced_bounds(name):
    """Makes exact searches use one bound. Yields a function that counts what it has pruned."""
    start, searches = ExactRequest.start, []

    def forced(request, runtime):
        searches.append(start(request, runtime))
        searches[-1].bounds_used = _core.exact.Bounds[name]
        return searches[-1]

    def pruned():
        return +Counter({str(name): sum(search.pruned() for search in searches)})

    with patch.object(ExactRequest, "start", forced):
        yield pruned


class Alone:
    """The fit of some columns, from a table that has no others."""

    def __init__(self, X, y, columns, options):
        rows = {k: options[k] for k in ("weights", "frequencies", "intercept") if k in options}
        model = lw.ols(X[:, sorted(columns)] if len(columns) else 0 * X[:, :1], y, **rows)
        triangle = model.problem.triangle
        self.size, self.rss, total = model.size, model.rss, triangle.scale[-1] ** 2
        # Two computations of one fit differ by the rounding of its coefficients.
        squares = 1 + np.sum((model.slopes * triangle.scale[:-1] / triangle.scale[-1]) ** 2)
        self.error = 1e-9 * self.rss + 2e-14 * total * np.sqrt(self.rss / total * squares)
        # Up to about the noise of the response, a fit may be exact in one and not in the other.
        self.error += total * (1.1 * triangle.noise[-1] ** 2 + min(1e-28 * squares, 1e-12))
        self.error += total * (1e-31 * squares)  # what rounding leaves of an exact fit
        self.error += (
            2e-14 * total * min(squares, 1e7 * self.rss / total) * (self.rss > 1e-7 * total)
        )
        # Its own rounding may take a fit below a true bound, but never far.
        self.slack = 2e-6 * self.rss + min(self.error, 1e-3 * self.rss + 1e-12 * total)
        self.slack += 4e-16 * total * np.sqrt(self.rss / total * squares)  # the last place

    def matches(self, size, rss, updated=False):
        """A figure that comes by updating another model inherits that model's rounding too."""
        error = 20 * self.error + 1e-6 * self.rss if updated else self.error
        return size == self.size and abs(rss - self.rss) <= error


def check_against_ols(case, fits, rng):
    """Checks exact searches, the paths, stepwise, add1 and drop1 on one problem."""
    names, table, fit = case.names, case.table, fits[0]

    @cache
    def alone(terms):
        return Alone(case.X, case.y, [j for t in terms for j in case.groups[t]], case.options)

    def of(model):
        return tuple(sorted(names.index(name) for name in model.terms))

    subsets = np.flatnonzero(table.obeys)
    if len(subsets) > 256:  # the best of each size, and some others
        by_rss = subsets[np.argsort(table.rss[subsets])]
        best = [by_rss[table.size[by_rss] == k][:16] for k in np.unique(table.size)]
        subsets = np.concatenate([*best, rng.choice(subsets, 64)])
    rivals = [alone(tuple(t for t in range(len(names)) if s >> t & 1)) for s in subsets.tolist()]

    results = [*fits, lw.forward(case.X, case.y, swap=bool(rng.integers(2)), **case.options)]
    with suppress(ValueError):  # too few rows
        results.append(lw.backward(case.X, case.y, **case.options))
    for found in results:
        first = dict(zip(*np.unique(found.sizes, return_index=True), strict=True))
        for row, held in enumerate(found.support):
            own = alone(tuple(np.flatnonzero(held).tolist()))
            assert own.matches(found.sizes[row], found.rss[row]), (found.method, row)
        bounds = found.selection.rss_bound * found.problem.triangle.scale[-1] ** 2
        for rival in rivals:
            if (row := first.get(rival.size)) is None:
                is_complete = found.proved and any(found is each for each in fits)
                assert not is_complete or rival.size > fit.problem.max_size
                continue
            assert rival.rss + rival.slack >= bounds[row], (
                found.method,
                rival.size,
                rival.rss / bounds[row],
            )

    with suppress(ValueError):  # the forced terms leave no degrees of freedom
        steps = lw.stepwise(case.X, case.y, criterion="aic", **case.options)
        assert alone(of(steps.model)).matches(steps.sizes[-1], steps.rss[-1], updated=True)
    if len(fit):
        model = fit.model(int(rng.choice(fit.sizes)))
        for changes in (model.add1(), model.drop1()):
            for name, df, rss in zip(changes.index, changes.df, changes.rss, strict=True):
                changed = alone(tuple(sorted({*of(model)} ^ {names.index(name)})))
                assert abs(changed.size - model.size) == df, name
                assert changed.matches(changed.size, rss, updated=True), name
