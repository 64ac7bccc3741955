"""Seeded yes/no and count problems with every option, and the core's searches against brute force.

The long run: PYTHONPATH=tests python -m oracles.glm_problems FIRST_SEED COUNT [MOST_TERMS]
"""

import sys

import numpy as np
from scipy import stats
from scipy.special import expit

from leapwise import _core
from leapwise._core import glm, stepwise
from leapwise._core.search import Goal
from oracles.brute_force import LIMITED, all_subsets
from oracles.glm import Case, deviance_of, deviances, runtime
from oracles.seeds import long_run


def _columns(rng, n, terms):
    """Blocks of columns: numbers of several shapes, dummies, factors and dependent ones."""
    blocks, shared = [], rng.normal(size=(n, 1)) * rng.choice([0, 1, 4])
    hostile = rng.random() < 0.3
    for _ in range(terms):
        kind, noise = rng.random(), rng.normal(size=(n, 1))
        if hostile and blocks and kind < 0.3:
            known = np.hstack(blocks)
            parts = known[:, rng.integers(known.shape[1], size=2)] @ rng.integers(-1, 3, (2, 1))
            block = parts + noise * rng.choice([0, 0, 0, 1e-3, 1e-6])
        elif kind < 0.45:
            block = noise + shared
        elif kind < 0.55:
            block = np.exp(1.5 * noise)
        elif kind < 0.7:
            block = rng.integers(-2, 3, (n, 1))
        elif kind < 0.87:
            block = rng.random((n, 1)) < rng.choice([0.06, 0.2, 0.5])
        else:
            levels = rng.integers(3, 5)
            codes = rng.choice(levels, n, p=rng.dirichlet(np.full(levels, 2)))
            block = np.eye(levels)[codes][:, int(rng.random() < 0.85) :]
        blocks.append(block * 1.0)
    return blocks


def draw(seed, most_terms=8):
    rng = np.random.default_rng(seed)
    n, terms = int(rng.choice([6, 12, 20, 35, 60, 120])), int(rng.integers(2, most_terms + 1))

    def sometimes(chance, value):
        return value if rng.random() < chance else None

    blocks = _columns(rng, n, terms)
    X = np.hstack(blocks)
    if rng.random() < 0.2:
        X = X[rng.integers(n // 2, size=n)]
    ends = np.cumsum([block.shape[1] for block in blocks])
    groups = [list(range(a, b)) for a, b in zip([0, *ends], ends, strict=False)]
    family = "poisson" if rng.random() < 0.35 else "binomial"
    offset = sometimes(0.25, rng.normal(size=n).round(rng.choice([0, 6])))
    link = (X - X.mean(axis=0)) @ (rng.normal(size=X.shape[1]) * (rng.random(X.shape[1]) < 0.5))
    link = link / (link.std() + 1e-9) * rng.choice([0, 0.5, 1.5, 5]) + rng.choice([0, 0, -2, 2])
    link += 0 if offset is None else offset
    trials = sometimes(0.25 * (family == "binomial"), rng.integers(1, rng.choice([4, 50]), n))
    if family == "poisson":
        y = rng.poisson(np.exp(np.clip(link, -6, 6)))
    else:
        y = rng.binomial(1 if trials is None else trials, expit(link))
    X = X * 2.0 ** rng.integers(-8, 9, X.shape[1])
    case = Case(X, y * 1.0, family, groups, offset=offset, intercept=rng.random() < 0.85)
    case.trials = None if trials is None else trials * 1.0
    case.weights = sometimes(0.25, np.exp(rng.normal(size=n)) * rng.choice([0.01, 1, 100]))
    case.frequencies = sometimes(0.25, np.r_[1, rng.integers(0, 4, n - 1)] * 1.0)
    if rng.random() < 0.4:
        pairs = [tuple(map(int, rng.choice(terms, 2, replace=False))) for _ in range(4)]
        case.needs = tuple(pairs[: rng.integers(4)])
        case.exclusive = tuple(tuple(sorted(pair)) for pair in pairs[3 : 3 + rng.integers(2)])
        case.forced = tuple(map(int, rng.choice(terms, rng.integers(2))))
    if rng.random() < 0.3:
        case.min_size, case.max_size = sorted(map(int, rng.integers(0, X.shape[1] + 1, 2)))
    if seed >= LIMITED:
        needed = set(case.forced)
        for _ in case.needs:
            needed |= {b for a, b in case.needs if a in needed}
        case.max_terms = int(rng.integers(len(needed), terms + 1))
    return case


def terms_of(index):
    return [t for t in range(int(index).bit_length()) if index >> t & 1]


def index_of(terms):
    return sum(1 << int(t) for t in terms)


class Truth:
    """Entry i is the model that holds term t where bit t of i is set."""

    def __init__(self, case):
        self.case, self.count = case, len(case.groups)
        rules = case.intercept, case.forced, case.needs, case.exclusive
        response = np.cos(np.arange(len(case.y)) ** 2)  # only the ranks are wanted
        table = all_subsets(case.X, response, case.groups, case.weight, *rules, 0, case.max_terms)
        self.size, self.obeys, self.murky = table.size, table.obeys, table.murky
        self.most = case.X.shape[1] if case.max_size is None else case.max_size
        self.allowed = table.allowed & (self.size >= case.min_size) & (self.size <= self.most)
        self.loss = deviances(case, [case.columns(terms_of(i)) for i in range(2**self.count)])
        self.tolerance = 1e-7 * (self.loss[0] + case.weight.mean())

    def check_models(self, result):
        """Returns their entries."""
        models = result.models
        found = np.array([index_of(np.flatnonzero(row)) for row in models.support], int)
        assert self.allowed[found].all()
        assert len(set(found)) == len(found)
        assert list(models.sizes) == list(self.size[found])
        assert np.allclose(models.rss, self.loss[found], rtol=0, atol=self.tolerance)
        link = models.coefs @ self.case.X.T + result.intercepts[:, None]
        link = (link + self.case.each("offset", 0)) * (self.case.weight > 0)
        assert np.allclose(deviance_of(self.case, link), models.rss, rtol=0, atol=self.tolerance)
        return found


def _search(problem, goal, bounds, rng, counts):
    """Runs whole, or is paused at every chance and handed to a new search."""

    def start():
        search = glm.Search(problem, goal, runtime(int(rng.integers(1, 3))))
        search.bounds_used = bounds
        return search

    search = start()
    if rng.random() < 0.3:
        search.run(_core.Budget(rng.choice([0, 60])), until=0)
        search.advance(0)
        models, pieces, search = search.models(), search.pieces(), start()
        search.offer(models)
        search.set_pieces(pieces)
    search.run(_core.Budget())
    if bounds != glm.Bounds.automatic:
        counts[bounds.name] += search.pruned()[bounds.value]
    return search.result()


def _is_imprecise(case, index):
    """Whether the model needs slopes so large that rounding could show in its deviance."""
    fit = glm.fit(case.problem(), terms_of(index), runtime())
    return np.abs(fit.slopes * case.X.std(axis=0)[fit.columns]).max(initial=0) > 1e8


def _check_ranking(truth, found, rivals, values, goal, proved):
    """The models found are the best of the rivals, and ties go to the first."""
    rivals = rivals[np.argsort(values[rivals], kind="stable")]
    assert len(found) >= min(goal.n_best, len(rivals))
    slack = truth.tolerance + goal.gap * truth.loss[rivals[: len(found)]].max(initial=0)
    assert (values[found] <= values[rivals[: len(found)]] + slack).all()
    if not len(rivals) or goal.gap:
        return
    assert proved.all() or any(_is_imprecise(truth.case, i) for i in rivals)
    near = values[rivals] < values[rivals[0]] + goal.within
    assert len(found) <= max(
        goal.n_best, (values[rivals] < values[rivals[0]] + goal.within + 1e-4).sum()
    )
    assert len(found) >= (near & (values[rivals] < values[rivals[0]] + goal.within - 1e-4)).sum()
    if ((truth.loss[rivals] >= 1e-11) & (truth.loss[rivals] < 2e-9)).any():
        return  # such a fit may count as perfect or not
    perfect = [i for i in rivals if truth.loss[i] < 1e-11 and values[i] < values[rivals[0]] + 1e-9]
    perfect.sort(key=lambda i: [not i >> t & 1 for t in range(truth.count)])
    assert list(found[: len(perfect)]) == perfect[: len(found)]


def check_exact(truth, problem, rng, counts):
    p = truth.case.X.shape[1]
    price = rng.choice([0.5, 2, 4]) * truth.case.weight.mean()
    for bounds in glm.Bounds:
        goal = Goal(n_best=int(rng.choice([1, 1, 3])), gap=rng.choice([0, 0, 0, 0.05]))
        result = _search(problem, goal, bounds, rng, counts)
        found, models = truth.check_models(result), result.models
        assert not result.open_sizes
        for size in range(p + 1):
            own, rivals = models.sizes == size, np.flatnonzero(truth.allowed & (truth.size == size))
            _check_ranking(truth, found[own], rivals, truth.loss, goal, models.proved[own])
            least = np.sort(truth.loss[rivals])[: own.sum()]
            assert (models.rss_bound[own] <= least + truth.tolerance).all()

        score = _core.Score(np.ones(p + 1), price * np.arange(p + 1))
        goal = goal.replace(score=score, within=rng.choice([0, 0, 1.3 * price]))
        result = _search(problem, goal, bounds, rng, counts)
        values, rivals = truth.loss + price * truth.size, np.flatnonzero(truth.allowed)
        _check_ranking(
            truth, truth.check_models(result), rivals, values, goal, result.models.proved
        )


def _single_moves(truth, held, adding):
    """Where every rank is full: the allowed models that one term more or less gives."""
    others = [held ^ 1 << t for t in range(truth.count) if bool(held >> t & 1) != adding]
    return [other for other in others if truth.obeys[other]]


def check_greedy(truth, problem, rng):
    case, loss, size = truth.case, truth.loss, truth.size
    paths = [glm.forward(problem, swap, runtime()) for swap in (False, True)]
    for result in (*paths, glm.backward(problem, runtime())):
        found = truth.check_models(result)
        for i, proved, bound in zip(
            found, result.models.proved, result.models.rss_bound, strict=True
        ):
            least = loss[truth.allowed & (size == size[i])].min() + truth.tolerance
            assert (loss[i] if proved else bound) <= least
    for held in truth.check_models(paths[1]):
        for larger in (held | 1 << t for t in range(truth.count)):
            others = [larger & ~(1 << t) for t in terms_of(held)]
            rivals = [i for i in others if truth.allowed[i] and size[i] == size[held]]
            assert loss[held] <= loss[rivals].min(initial=np.inf) + truth.tolerance

    model = int(rng.choice(np.flatnonzero(truth.obeys))) if truth.obeys.any() else None
    if model is None:
        return
    for adding in (True, False):
        changes = glm.single_changes(problem, terms_of(model), adding, None, runtime(2))
        expected = _single_moves(truth, model, adding)
        assert [model ^ 1 << change.term for change in changes] == expected
        assert [change.size for change in changes] == list(size[expected])
        assert np.allclose([c.rss for c in changes], loss[expected], rtol=0, atol=truth.tolerance)
    mutual = any((b, a) in case.needs for a, b in case.needs) or len(case.needs) > 2
    if size[-1] == case.X.shape[1] and case.max_size is None and not mutual:
        _check_walks(truth, problem, model)


def _check_walks(truth, problem, start):
    """Each step is the best that the rule allows, and none is left at the end."""
    loss, size, p = truth.loss, truth.size, truth.case.X.shape[1]
    values = loss + 2 * size
    score = _core.Score(np.ones(p + 1), 2.0 * np.arange(p + 1))
    procedure = stepwise.Procedure(start=terms_of(start), score=score)
    held = start
    for step in [*glm.walk(problem, procedure, runtime()).steps[1:], None]:
        rivals = [held, *_single_moves(truth, held, True), *_single_moves(truth, held, False)]
        held ^= index_of(step.terms) if step else 0
        assert values[held] <= values[rivals].min() + truth.tolerance

    def p_value(a, b):
        return stats.chi2.sf(abs(loss[a] - loss[b]), abs(size[a] - size[b]))

    procedure = procedure.replace(test=stepwise.Test.p_value, enter=0.05, remove=0.1)
    walk, held = glm.walk(problem, procedure, runtime()), start
    for step in walk.steps[1:]:
        rivals = [p_value(held, other) for other in _single_moves(truth, held, step.adds)]
        made = p_value(held, held := held ^ index_of(step.terms))
        assert made <= min(*rivals, 0.05) + 1e-3 if step.adds else made >= max(*rivals, 0.1) - 1e-3
    if walk.ending != stepwise.Ending.cycle:
        assert all(p_value(held, other) > 0.049 for other in _single_moves(truth, held, True))
        assert all(p_value(held, other) < 0.101 for other in _single_moves(truth, held, False))


def check(seed, counts, most_terms=8):
    case = draw(seed, most_terms)
    truth = Truth(case)
    if truth.murky:  # either verdict on some rank would be fair
        counts["passed over"] += 1
        return
    problem, rng = case.problem(), np.random.default_rng([seed, 1])
    full = glm.fit(problem, range(truth.count), runtime())
    counts.update(checked=1, perfect=int(full.is_perfect), separated=int(bool(full.separated)))
    check_exact(truth, problem, rng, counts)
    check_greedy(truth, problem, rng)


if __name__ == "__main__":
    long_run(lambda seed, tally: check(seed, tally, *map(int, sys.argv[3:])))
