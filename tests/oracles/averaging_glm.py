"""Averages of logistic and Poisson models, by fitting every subset in NumPy."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from oracles.averaging import independent
from oracles.glm import deviance_of, links
from oracles.glm_problems import Truth, draw, terms_of

MURKY = object()  # rounding decides the rank of some model, or the oracle's own fit of it


class EnumeratedGlm(NamedTuple):
    inclusion: pd.Series
    sizes: np.ndarray
    models: dict  # from a frozenset of terms to its probability
    slack: float  # what the deviances' own errors may do to a probability
    rows: np.ndarray  # those of positive weight
    means: np.ndarray  # their averaged predictions
    coef: np.ndarray | None  # None where some model may be separated
    covariance: np.ndarray | None


def random_problem(seed, most_terms):
    """A frame, a response, the arguments of `average`, and what it should give."""
    case, rng = draw(seed, most_terms), np.random.default_rng([seed, 1])
    case.offset = None  # only a formula has one
    case.weights = None if case.weights is None else case.weights / case.weights.mean()
    X = pd.DataFrame(case.X).add_prefix("x")
    names = [f"x{g[0]}" if len(g) == 1 else f"G{t}" for t, g in enumerate(case.groups)]
    requires = {}
    for a, b in case.needs:
        requires.setdefault(names[a], []).append(names[b])
    options = {
        "family": case.family,
        "criterion": float(rng.choice([0.5, 2, 4])),
        "model_prior": [0.5, 0.2, "beta-binomial"][rng.integers(3)],
        "dispersion": float(rng.choice([1, 1, 2.5])),
        "term_groups": {
            name: [*X.columns[g]] for name, g in zip(names, case.groups, strict=True) if len(g) > 1
        },
        "include": [names[t] for t in case.forced],
        "requires": requires,
        "at_most_one": [[names[t] for t in rivals] for rivals in case.exclusive],
        "max_size": X.shape[1] if case.max_size is None else case.max_size,
    }
    for key in ("weights", "frequencies", "trials", "intercept", "min_size", "max_terms"):
        options[key] = getattr(case, key)
    return X, case.y, options, enumerate_glms(case, names, options)


def enumerate_glms(case, names, options):
    truth, prior, dispersion = Truth(case), options["model_prior"], options["dispersion"]
    if truth.murky:
        return MURKY
    if not len(allowed := np.flatnonzero(truth.allowed)):
        return None
    held = [terms_of(i) for i in allowed]
    forced = len(set.intersection(*(set(terms_of(i)) for i in np.flatnonzero(truth.obeys))))
    log_weights = -(truth.loss / dispersion + options["criterion"] * truth.size)[allowed] / 2
    if prior == "beta-binomial":
        log_weights -= [math.log(math.comb(len(names) - forced, len(t) - forced)) for t in held]
    else:
        log_weights += [len(terms) * math.log(prior / (1 - prior)) for terms in held]
    weights = np.exp(log_weights - log_weights.max())
    weights /= weights.sum()

    rows, columns = case.weight > 0, [case.columns(terms) for terms in held]
    link = links(case, columns)
    if not np.allclose(deviance_of(case, link), truth.loss[allowed], 0, truth.tolerance):
        return MURKY
    link = link[:, rows]
    means = expit(link) if case.family == "binomial" else np.exp(link)
    coef = covariance = None
    if abs(link[weights > 1e-20]).max() < 12:
        variances = means * (1 - means * (case.family == "binomial")) / dispersion
        fits = [_estimate(case, *each) for each in zip(columns, link, variances, strict=True)]
        each, within = map(np.array, zip(*fits, strict=True))
        coef = weights @ each
        covariance = np.tensordot(weights, within, 1) + (weights * (each - coef).T) @ (each - coef)
    models = {frozenset(names[t] for t in ts): w for ts, w in zip(held, weights, strict=True)}
    inclusion = pd.Series({name: weights @ [name in model for model in models] for name in names})
    sizes = np.bincount(truth.size[allowed], weights)
    slack = 0.01 * truth.tolerance
    return EnumeratedGlm(inclusion, sizes, models, slack, rows, weights @ means, coef, covariance)


def _estimate(case, columns, link, variances):
    """The coefficients of all the columns, the intercept's first, and their covariance."""
    rows, first = case.weight > 0, int(case.intercept)
    X = case.design(range(case.X.shape[1]))[rows]
    own = np.array([*range(first), *(first + j for j in columns)], dtype=int)
    own = own[independent(X[:, own])]
    roots = np.sqrt(variances * (case.weight * case.each("trials", 1))[rows])
    Q, R = np.linalg.qr(X[:, own] * roots[:, None])
    root = np.linalg.inv(R)
    coef, covariance = np.zeros(X.shape[1]), np.zeros((X.shape[1],) * 2)
    coef[own], covariance[np.ix_(own, own)] = root @ (Q.T @ (roots * link)), root @ root.T
    return coef, covariance
