"""Model averaging by fitting every subset in NumPy, and seeded problems with every option."""

import itertools
import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from oracles.brute_force import LIMITED


class Enumerated(NamedTuple):
    inclusion: pd.Series
    sizes: np.ndarray
    coef: np.ndarray  # the intercept first, if there is one
    covariance: np.ndarray
    noise: float
    models: dict  # from a frozenset of terms to its probability


def independent(X):
    """The columns that earlier ones do not span."""
    kept, basis = [], np.zeros((len(X), 0))
    for j, x in enumerate(X.T):
        left = x - basis @ (basis.T @ x)
        left -= basis @ (basis.T @ left)
        if np.linalg.norm(left) > 1e-10 * np.linalg.norm(x):
            kept.append(j)
            basis = np.column_stack([basis, left / np.linalg.norm(left)])
    return kept


def enumerate_models(X, y, *, criterion=None, g=None, model_prior=0.5, **options):
    """`X` is a frame. The options are those of `average`."""
    intercept, groups = options.get("intercept", True), options.get("term_groups", {})
    term_of = {c: name for name, members in groups.items() for c in members}
    term_of = [term_of.get(c, c) for c in X.columns]
    terms = list(dict.fromkeys(term_of))
    counts = np.asarray(options.get("frequencies", np.ones(len(y))), dtype=float)
    w, n, p = counts * options.get("weights", 1.0), counts.sum(), X.shape[1]
    Z = np.column_stack([X, y])
    mean = np.average(Z, axis=0, weights=w) * intercept
    Z = (Z - mean) * np.sqrt(w)[:, None]
    Z[:, np.ptp(np.column_stack([X, y]), axis=0) + (not intercept) == 0] = 0
    A, b, freedom = Z[:, :-1], Z[:, -1], n - intercept
    g = {"unit": n, "benchmark": max(n, p * p)}.get(g, g)
    shrink = 1 if g is None else g / (1 + g)

    def with_needs(held):
        more = {*held, *(u for t in held for u in options.get("requires", {}).get(t, ()))}
        return more if more == set(held) else with_needs(more)

    def columns_of(held):
        columns = np.flatnonzero([t in held for t in term_of])
        return columns[independent(A[:, columns])]

    def is_idle(term, held, size):
        rest = {t for t in held if term not in with_needs([t])}
        return forced <= rest and len(columns_of(rest)) == size

    forced, fits = with_needs(options.get("include", ())), {}
    free = [t for t in terms if t not in forced]
    for m in range(len(free) + 1):
        for chosen in itertools.combinations(free, m):
            held = forced | set(chosen)
            rivals = (len(held & set(each)) > 1 for each in options.get("at_most_one", ()))
            if with_needs(held) != held or any(rivals) or len(held) > options.get("max_terms", p):
                continue
            k = len(columns := columns_of(held))
            if not options.get("min_size", 0) <= k <= options.get("max_size", p):
                continue
            if k < sum(t in held for t in term_of) and any(is_idle(t, held, k) for t in held):
                continue
            Q, R = np.linalg.qr(A[:, columns])
            root = np.linalg.inv(R)
            rss = np.sum((b - Q @ (Q.T @ b)) ** 2)
            if g is None:
                log_weight = -score(criterion, rss, n, k, p, intercept, options) / 2
                noise = rss / max(freedom - k, 1e-9)
            else:
                left = b @ b - shrink * (b @ b - rss)
                log_weight = -(k * math.log1p(g) + freedom * math.log(left)) / 2
                noise = left / (freedom - 2)
            if model_prior == "beta-binomial":
                log_weight -= math.log(math.comb(len(free), m))
            else:
                log_weight += m * math.log(model_prior / (1 - model_prior))
            slopes, within = np.zeros(p), np.zeros((p, p))
            slopes[columns] = shrink * root @ (Q.T @ b)
            within[np.ix_(columns, columns)] = shrink * noise * root @ root.T
            if log_weight > -math.inf:
                fits[frozenset(held)] = log_weight, k, slopes, within, noise
    if not fits:
        return None

    log_weights, sizes, slopes, within, noises = map(np.array, zip(*fits.values(), strict=True))
    weights = np.exp(log_weights - log_weights.max())
    weights /= weights.sum()
    coef, noise = weights @ slopes, weights @ noises
    covariance = np.tensordot(weights, within, 1) + (weights * (slopes - coef).T) @ (slopes - coef)
    if intercept:
        lift = np.vstack([-mean[:-1], np.eye(p)])
        coef, covariance = lift @ coef + np.eye(p + 1)[0] * mean[-1], lift @ covariance @ lift.T
        covariance[0, 0] += noise / w.sum()
    inclusion = pd.Series({t: weights @ [t in held for held in fits] for t in terms})
    models = dict(zip(fits, weights, strict=True))
    return Enumerated(inclusion, np.bincount(sizes, weights), coef, covariance, noise, models)


def score(criterion, rss, n, k, p, intercept, options):
    """Up to a constant."""
    if criterion == "cp":
        return rss / options["sigma2"] + 2 * k
    q = k + intercept + 1
    if q > n or (criterion == "aicc" and q + 1 >= n):
        return math.inf
    penalty = {"aic": 2, "aicc": 2, "bic": math.log(n), "ebic": math.log(n)}.get(
        criterion, criterion
    )
    extra = 2 * q * (q + 1) / (n - q - 1) if criterion == "aicc" else 0
    extra += 2 * math.log(math.comb(p, k)) if criterion == "ebic" else 0
    return n * math.log(rss) + penalty * q + extra


def random_problem(seed, most_columns=8):
    """A frame, a response and the arguments of `average`."""
    rng = np.random.default_rng(seed)

    def chance(share):
        return rng.random() < share

    p = int(rng.integers(1, most_columns + 1))
    is_wide = p > 5 and chance(0.15)
    n = p - 1 if is_wide else int(rng.choice([2 * p + 6, 60, 400]))
    X = rng.normal(size=(n, p)) + rng.choice([0, 1, 5]) * rng.normal(size=(n, 1))
    for _ in range(rng.choice([0, 0, 1, 2]) if p > 2 else 0):
        a, b, c = rng.permutation(p)[:3]
        near = X[:, b] + rng.choice([1e-2, 1e-4, 1e-6]) * rng.normal(size=n)
        X[:, a] = [X[:, b], X[:, b] - 2 * X[:, c], near, np.ones(n)][rng.integers(4)]
    effects = rng.normal(size=p) * (rng.random(p) < 0.4) * rng.choice([0.2, 1])
    y = 3 + X @ effects + rng.normal(size=n) * rng.choice([1, 1, 1, 1e-5])
    frame = pd.DataFrame(X * 2.0 ** rng.integers(-8, 8, p), columns=[f"x{j}" for j in range(p)])

    options, terms = {}, list(frame.columns)
    if is_wide or chance(0.5):
        options["g"] = [5.0, 1e4, "unit", "benchmark"][rng.integers(4)]
    else:
        options["criterion"] = ["aic", "aicc", "bic", "ebic", "cp", 4.0][rng.integers(6)]
        if options["criterion"] == "cp":
            options["sigma2"] = 1.5
    options["model_prior"] = [0.5, 0.2, 0.8, "beta-binomial"][rng.integers(4)]
    for name in ("G", "H"):
        singles = [t for t in terms if t.startswith("x")]
        if len(singles) > 2 and chance(0.3):
            members = rng.permutation(singles)[: rng.integers(2, 4)].tolist()
            options.setdefault("term_groups", {})[name] = members
            terms = [t for t in terms if t not in members] + [name]

    def some(count):
        return rng.permutation(terms)[:count].tolist()

    if len(terms) > 2 and chance(0.35):
        options["requires"] = {a: rest for a, *rest in (some(2), some(2), some(3))}
    elif len(terms) > 2 and chance(0.3):
        options["at_most_one"] = [some(3), some(2)]
    if chance(0.2):
        options["include"] = some(1)
    if chance(0.3):
        options["max_size"] = int(rng.integers(p // 2, p + 1))
    if chance(0.15):
        options["min_size"] = int(rng.integers(0, min(options.get("max_size", p), n - 2) + 1))
    if chance(0.25):
        options["weights"] = rng.uniform(0.2, 3, n)
    if chance(0.2):
        options["frequencies"] = rng.integers(1, 4, n)
    if chance(0.15):
        options["intercept"] = False
    if seed >= LIMITED:
        options["max_terms"] = int(rng.integers(1, len(terms) + 1))
    return frame, y, options
