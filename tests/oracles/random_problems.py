"""Seeded hard problems, and the check of an exact search on them against brute force.

The long run: PYTHONPATH=tests python -m oracles.random_problems FIRST_SEED COUNT [WORD ...]
The words are "hostile" (for dependencies that hold only to rounding, float32 and extreme weights),
"ridge", "dummies", "limited" (for `max_terms`), and the bounds to force in turn on each problem.
"""

import sys
from collections import Counter
from itertools import combinations
from typing import NamedTuple

import numpy as np

import leapwise as lw
from leapwise._problem.criteria import criterion_of
from oracles.brute_force import Table, all_subsets, obeys_rules, standardise
from oracles.invariant import check_against_ols, forced_bounds
from oracles.seeds import long_run


class Case(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    options: dict
    names: list[str]  # of the terms
    table: Table
    groups: list[list[int]]  # the columns of each term
    contradictory: bool  # some term, or every model, is ruled out by the rules alone


def predictors(rng, n, p):
    kind = rng.choice(["plain", "factor", "spectrum", "powers", "binary", "signs"])
    X = rng.standard_normal((n, p))
    if kind == "factor":
        X = X * 10 ** rng.uniform(-2, 0) + rng.standard_normal((n, 2)) @ rng.standard_normal((2, p))
    elif kind == "spectrum":
        rotation = np.linalg.qr(rng.standard_normal((p, p)))[0]
        X = X * np.logspace(0, -rng.uniform(1, 10), p) @ rotation
    elif kind == "powers":
        X[:, :8] = rng.uniform(rng.choice([-1, 0, 1]), 3, (n, 1)) ** np.arange(1, min(p, 8) + 1)
    elif kind == "binary":
        X = (rng.random((n, p)) < rng.uniform(0.1, 0.5)).astype(float)
    elif kind == "signs":  # orthogonal if the rows are a power of two, and full of ties
        products = np.arange(n)[:, None] & np.arange(1, p + 1)
        X = (-1.0) ** sum(products >> bit & 1 for bit in range(5))
    for _ in range(rng.choice([0, 0, 1, 2, 4]) if p > 3 else 0):
        a, b, c, d = rng.choice(p, 4, replace=False)
        plant = rng.choice(["twin", "sum", "constant", "near", "dummies"])
        if plant == "twin":
            X[:, a] = X[:, b] * rng.choice([1, -2, 0.3])
        elif plant == "sum":
            X[:, a] = X[:, b] + X[:, c] - rng.choice([0, 2]) * X[:, d]
        elif plant == "constant":
            X[:, a] = rng.choice([0, 7])
        elif plant == "near":
            noise = 10 ** rng.uniform(-10, -3) * rng.standard_normal(n)
            X[:, a] = X[:, b] + rng.choice([0, 1]) * X[:, c] + noise
        else:
            X[:, [a, b, c]] = np.eye(3)[rng.integers(3, size=n)]
    return X


def with_dummies(rng, X):
    """Turns most of the columns into full sets of dummies, or of shares that add up to one."""
    n, p = X.shape
    left = rng.permutation(p) if rng.random() < 0.5 else np.arange(p)
    while len(left) >= (width := rng.choice([3, 3, 3, 4, 5])) and rng.random() < 0.95:
        odds = rng.dirichlet(np.full(width, rng.choice([1, 20])))
        is_shares = rng.random() < 0.2
        X[:, left[:width]] = rng.multinomial(16 if is_shares else 1, odds, n)
        left = left[width - (rng.random() < 0.1) :]
    return X


def with_factors(rng, X, owner):
    """Turns some of the terms into factors, of which several may share a level."""
    shared = rng.random(len(X)) < 0.2
    for t in np.unique(owner):
        if len(columns := np.flatnonzero(owner == t)) > 1 and rng.random() < 0.7:
            levels = len(columns) + (rng.random() < 0.85)
            codes = rng.choice(levels, len(X), p=rng.dirichlet(np.full(levels, 3)))
            if rng.random() < 0.4:
                codes = np.where(shared, codes[0], np.where(codes == codes[0], codes[1], codes))
            X[:, columns] = np.eye(levels)[codes][:, -len(columns) :]
    return X


def owners(rng, p, most_terms):
    """The term of each column, where the terms have widths of all kinds."""
    if p <= most_terms and rng.random() < 0.3:
        return np.arange(p)
    count = min(p, most_terms)
    others = rng.choice(count, p - count, p=rng.dirichlet(np.full(count, rng.choice([0.3, 3]))))
    owner = np.r_[np.arange(count), others]
    return np.sort(owner) if rng.random() < 0.7 else rng.permutation(owner)


def blurred(rng, X):
    """Plants dependencies that hold only to rounding, or lie near the rank tolerance."""
    n, p = X.shape
    for _ in range(rng.choice([1, 1, 2, 3]) if p > 3 else 0):
        a, b, c, d = rng.choice(p, 4, replace=False)
        plant = rng.choice(["shifted", "times", "times", "twin", "twin", "slight"])
        if plant == "shifted":
            X[:, a] = X[:, b] + X[:, b].std() * 10 ** rng.uniform(3, 13)
        elif plant == "times":
            X[:, b] = 1.7e9 + rng.uniform(0, 10 ** rng.uniform(2, 8), n)
            X[:, a] = X[:, b] + X[:, c]
        elif plant == "twin":
            X[:, a] = X[:, b] + X[:, b].std() * 10 ** rng.uniform(-16, -8) * rng.standard_normal(n)
        else:
            X[:, a] = X[:, b] + rng.choice([0, 1]) * X[:, c] + 10 ** rng.uniform(-13, -5) * X[:, d]
    return X


def response(rng, X):
    n, p = X.shape
    beta = (rng.random(p) < rng.random()) * rng.choice([np.ones(p), rng.standard_normal(p)])
    kind = rng.choice(["noisy", "noisy", "close", "exact", "whole", "hidden"])
    noise = rng.standard_normal(n)
    if kind == "hidden":  # the signal lies where the columns nearly cancel
        left, values, _ = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
        return left[:, (values > 1e-11 * values[0]).sum() - 1] + 0.1 * noise
    if kind == "whole":
        return X @ np.round(beta) + rng.integers(2, size=n)
    level = {"noisy": 10 ** rng.uniform(-1, 1), "close": 10 ** rng.uniform(-9, -3), "exact": 0}
    return X @ beta + level[kind] * noise


def make(seed, most_columns=14, hostile=False, ridge=0, dummies=False, limited=False):
    """If it is `limited`, it has a `max_terms`, and `most_columns` limits its terms instead."""
    rng = np.random.default_rng(seed)
    p = int(rng.integers(most_columns - 3 if dummies else 1, most_columns + 1))
    if limited:
        p = int(rng.integers(most_columns // 2, 2.5 * most_columns))
    n = int(rng.choice([rng.integers(3, p + 5), 16, 32, rng.integers(20, 90)]))
    if limited and rng.random() < 0.6:
        n += 3 * p
    X = predictors(rng, n, p)
    if limited:
        owner = owners(rng, p, int(rng.integers(most_columns // 2, most_columns + 1)))
        X = with_factors(rng, X, owner) if rng.random() < 0.5 else X
    if dummies:
        X = with_dummies(rng, X)
    if hostile:
        X = blurred(rng, X)
    y = response(rng, X - X.mean(axis=0) if hostile else X)
    if np.ptp(y) <= 1e-6 * np.abs(y).max():
        y = rng.standard_normal(n)
    if hostile and rng.random() < 0.25:
        X = X.astype(np.float32).astype(float if ridge else np.float32)
    elif rng.random() < 0.3:
        X, y = X * 10.0 ** rng.integers(-100, 100, p), y * 10.0 ** rng.integers(-100, 100)
    options, weights = {"intercept": bool(rng.random() < 0.8)}, np.ones(n)
    if rng.random() < 0.25:
        weights = options["weights"] = rng.uniform(0.1, 5, n)
        if hostile:
            weights *= 10 ** rng.uniform(-6, 6, n)
        weights[rng.integers(n)] *= n < 9 or np.unique(y).size < 4
    if rng.random() < 0.1:
        options["frequencies"] = rng.integers(1, 4, n)
        weights = weights * options["frequencies"]

    if not limited:
        owner = np.arange(p) if rng.random() < 0.65 else rng.integers(max(1, 2 * p // 3), size=p)
    groups = sorted(np.flatnonzero(owner == t).tolist() for t in np.unique(owner))
    names = [f"x{g[0]}" if len(g) == 1 else f"g{g[0]}" for g in groups]
    options["term_groups"] = {f"g{g[0]}": [f"x{j}" for j in g] for g in groups if len(g) > 1}
    if len(groups) > 1 and rng.random() < 0.15:
        options["exclude"] = [names.pop(t := rng.integers(len(groups)))]
        groups.pop(t)

    def some(count):
        return rng.choice(len(groups), min(count, len(groups)), replace=False).tolist()

    forced = some(rng.integers(1, 3)) if rng.random() < 0.2 else []
    ruled = len(groups) > 2 and rng.random() < 0.35
    needs = [some(2) for _ in range(rng.integers(5) * ruled)]
    exclusive = [some(rng.integers(2, 4)) for _ in range(rng.integers(3) * ruled)]
    options["include"] = [names[t] for t in forced]
    options["requires"] = {names[a]: [names[c] for b, c in needs if b == a] for a, _ in needs}
    options["at_most_one"] = [[names[t] for t in rivals] for rivals in exclusive]
    rules = forced, needs, exclusive
    most_terms = None
    if limited:
        obeying = np.flatnonzero(obeys_rules(len(groups), *rules))
        least = min((int(model).bit_count() for model in obeying), default=0)
        most_terms = options["max_terms"] = int(rng.integers(least, max(len(groups), least + 1)))
    table = all_subsets(X, y, groups, weights, options["intercept"], *rules, ridge, most_terms)
    if ridge:
        options["ridge"] = ridge
    held = np.bitwise_or.reduce(np.flatnonzero(obeys_rules(len(groups), *rules)))
    if rng.random() < 0.3 and table.allowed.any() and not (hostile or table.murky):
        sizes = np.sort(rng.choice(table.size[table.allowed], 2)).tolist()
        options["min_size"], options["max_size"] = sizes
        table.allowed[(table.size < sizes[0]) | (table.size > sizes[1])] = False
    return Case(X, y, options, names, table, groups, held != 2 ** len(groups) - 1)


def numbers(fit):
    """Each model's entry in the brute-force table."""
    return fit.support @ (1 << np.arange(fit.support.shape[1]))


def check_sizes(case, fit, n_best=1, gap=0.0):
    """Checks all that a result claims, whether or not its search was finished."""
    table, found = case.table, numbers(fit)
    assert list(fit.term_names) == case.names
    assert len(set(found)) == len(found)
    assert table.allowed[found].all()
    assert (table.size[found] == fit.sizes).all()
    assert (abs(fit.objective / table.total - table.rss[found]) <= table.error[found]).all()
    finished = fit.proved or gap > 0
    for size in np.unique(table.size[table.allowed]):
        left = np.flatnonzero(table.allowed & (table.size == size))
        ranked = np.sort((table.rss + table.error)[left])
        rows = np.flatnonzero(fit.sizes == size)
        assert len(rows) == min(n_best, len(left)) or not finished
        assert len(rows) or size in fit.open_sizes
        for place, row in enumerate(rows):
            own, left = found[row], left[left != found[row]]
            low = table.rss[own] - table.error[own]
            assert fit.selection.rss_bound[row] - table.error[own] <= ranked[place]
            assert low <= (1 + gap) * ranked[place] or not finished
            if fit.selection.proved[row]:
                _check_place(table, own, left, fit.selection.tied[row])


def _check_place(table, own, rivals, tied):
    apart = table.rss[rivals] - table.rss[own]
    assert (apart >= -table.error[rivals] - table.error[own]).all()
    equal = rivals[abs(apart) <= 2e-13 * table.rss[own]]
    assert tied or not (len(equal) or (apart < 0).any())
    if (apart < -2e-13 * table.rss[own]).any():
        return  # it only just ties with a better one, and its equals may not have been met
    # A model with more rounding error can tie with a better one that its equal cannot.
    differ = own ^ equal[table.error[own] <= np.maximum(table.error[equal], 1e-10 * table.rss[own])]
    assert (own & differ & -differ).all()  # it holds the first term in which they differ


def eligible_models(table, rule):
    triangle = rule.problem.triangle
    saturated = table.size[-1] + triangle.intercept >= triangle.distinct
    eligible = table.allowed & rule.competes(table.size)
    eligible &= np.isfinite(rule.score(table.size, np.full(len(table.rss), table.total)))
    return eligible & ~(saturated & (table.rss == 0) & (not rule.exact_fits_count))


def check_ranking(case, fit, n_best, within):
    table, found, rule = case.table, numbers(fit), fit.ranked_by
    if not (fit.proved or is_undecidable(table, fit)):
        assert may_decline(case, fit)
        return
    assert table.allowed[found].all()
    assert len(set(found)) == len(found)
    eligible = eligible_models(table, rule)
    if (exact := eligible & (table.rss == 0)).any():
        assert fit.rss[0] == 0
        assert fit.sizes[0] == table.size[exact].min()
        return
    low = rule.score(table.size, np.maximum(table.rss - table.error, 1e-30) * table.total) - 1e-9
    high = rule.score(table.size, (table.rss + table.error) * table.total) + 1e-9
    ranked = np.sort(high[eligible])
    assert len(found) >= min(n_best, len(ranked))
    assert (low[found] <= ranked[: len(found)]).all()
    if within is None:
        assert len(found) <= n_best
    else:
        assert set(np.flatnonzero(eligible & (high < low[eligible].min() + within))) <= set(found)
        assert (low[found[n_best:]] <= ranked[0] + within).all()


def is_undecidable(table, fit):
    """Whether each model that is not proved ties with one whose RSS has lost its digits."""
    open_rows = ~fit.selection.proved
    blurred_sizes = table.size[table.allowed & (table.error > 1e-6 * table.rss)]
    return (
        fit.selection.tied[open_rows].all() and np.isin(fit.sizes[open_rows], blurred_sizes).all()
    )


def may_decline(case, fit):
    """No proof is promised where columns nearly cancel beside wide terms, rules or a full rank."""
    Z = standardise(case.X, case.y, np.ones(len(case.y)), case.options["intercept"])[0].astype(
        float
    )
    p = case.X.shape[1]
    sets = [*combinations(range(p), 2), *combinations(range(p), 3), range(p)]
    values = np.concatenate([np.linalg.svd(Z[:, list(s)], compute_uv=False) for s in sets])
    is_bound = any(case.options[k] for k in ("term_groups", "include", "requires", "at_most_one"))
    is_full = fit.sizes.max(initial=0) == case.table.size.max() < p
    return (is_bound or is_full) and ((values > 1e-14) & (values < 1e-4)).any()


def check_refusal(case, fit, criterion, message):
    """A refusal of top_models must be true of the brute-force table."""
    table, triangle = case.table, fit.problem.triangle
    spare = triangle.n - triangle.intercept - table.size
    if "error variance" in message:
        assert criterion == "cp"
        assert table.rss[-1] == 0 or spare[-1] <= 0
        return
    rule = criterion_of(criterion, fit.problem)
    eligible = eligible_models(table, rule)
    if "undefined" in message or "no model" in message:
        assert not eligible.any()
        return
    assert "degrees of freedom" in message, message
    low = rule.score(table.size, np.maximum(table.rss - table.error, 1e-30) * table.total) - 1e-9
    high = rule.score(table.size, (table.rss + table.error) * table.total) + 1e-9
    assert (eligible & (table.size > spare) & (low <= high[eligible].min())).any()


def run(seed, most_columns=14, hostile=False, ridge=False, bounds=(), dummies=False, limited=False):
    """Checks one problem. Returns how it was judged, and how often each bound pruned."""
    amount = 10 ** np.random.default_rng([seed, 2]).uniform(-8, 2) if ridge else 0
    case = make(seed, most_columns, hostile, amount, dummies, limited)
    rng = np.random.default_rng([seed, 1])
    n_best, gap = int(rng.choice([1, 1, 2, 3, 12])), float(rng.choice([0, 0, 0, 0, 0.05]))
    criterion = ["aic", "aicc", "bic", "ebic", "cp", "adj_r2", 0.5, "mbic"][rng.integers(8)]
    within = [None, None, 0.01 if criterion == "adj_r2" else 2][rng.integers(3)]
    usual = rng.choice(["automatic", "simple", "dual", "dual"])
    bounds, tally = bounds or [usual], Counter()

    def with_each_bound(search, **options):
        for bound in bounds:
            with forced_bounds(bound) as pruned:
                yield search(case.X, case.y, n_best=n_best, **options, **case.options)
            tally.update(pruned())

    try:
        fits = list(with_each_bound(lw.best_subsets, gap=gap))
    except ValueError as error:
        if "contradict" in str(error) and case.contradictory:
            return Counter(contradictory=1)
        raise
    tally["undecided"] = not (gap or all(fit.proved for fit in fits))
    if ridge and case.table.murky:  # a term's own columns can still be near the rank tolerance
        return Counter(unjudged=1)
    if not ridge and (hostile or case.table.murky):
        check_against_ols(case, fits, rng)
        return tally + Counter(ols=1)
    for fit in fits:
        assert fit.proved or gap or is_undecidable(case.table, fit) or may_decline(case, fit)
        check_sizes(case, fit, n_best, gap)
    if not ridge:
        try:
            tops = list(with_each_bound(lw.top_models, criterion=criterion, within=within))
        except ValueError as error:
            check_refusal(case, fits[0], criterion, str(error))
        else:
            for top in tops:
                check_ranking(case, top, n_best, within)
    return tally + Counter(brute_force=1)


if __name__ == "__main__":
    words = set(sys.argv[3:])
    kinds = {word: word in words for word in ("hostile", "ridge", "dummies", "limited")}
    bounds = sorted(words - set(kinds))
    most = 8 if kinds["hostile"] else 11 if kinds["limited"] else 14
    long_run(lambda seed, tally: tally.update(run(seed, most, bounds=bounds, **kinds)))
