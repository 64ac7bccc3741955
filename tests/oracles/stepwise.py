"""Stepwise selection the slow way: every candidate model is refitted from the rows."""

import itertools
import math
from functools import cache

import numpy as np
import pandas as pd
from scipy import special


def random_case(seed):
    """A frame and the keywords for it; the seed's bits choose factors, rules and so on."""
    rng = np.random.default_rng(seed)
    n = 60
    X = rng.normal(size=(n, 5)) + rng.normal(size=(n, 1))
    frame = pd.DataFrame(X, columns=list("abcde"))
    terms, options = list("abcde"), {}
    signal = X @ (rng.normal(size=5) * rng.integers(2, size=5)) * 0.4 + 0.4 * X[:, 0] * X[:, 1]
    if seed & 1:
        for name, levels in (("f", 3), ("g", 4)):
            codes = rng.permutation(np.arange(n) % levels)
            frame[name] = [f"level{code}" for code in codes]
            signal += 0.4 * rng.normal(size=levels)[codes]
            terms.append(name)
    if seed & 2:
        frame["twin"], frame["total"], frame["seven"] = -3 * frame.c, frame.d + frame.e, 7.0
        terms += ["twin", "total", "seven"]
        if seed & 1:
            frame["dummy"] = 1.0 * (frame.g == "level1")
            terms.insert(0, "dummy")
    if seed & 4:
        terms += ["a:b", "a:f"] if seed & 1 else ["a:b", "b:c"]
    if seed & 8:
        options["weights"] = rng.uniform(0.2, 3, n)
    if seed & 16:
        options["include"] = ["b"]
    if seed & 64:
        options["max_terms"] = 2 + seed % 3
    frame["y"] = signal + rng.normal(size=n)
    return frame, terms, options


class Oracle:
    """Models are frozensets of term names."""

    def __init__(self, frame, terms, weights=None, include=(), max_terms=math.inf):
        self.max_terms = max_terms
        self.terms, self.forced, self.n = terms, frozenset(include), len(frame)
        root = np.ones(self.n) if weights is None else np.sqrt(weights)
        self.y, self.one = frame.y.to_numpy() * root, root[:, None]
        self.columns = {term: self._coded(frame, term) * self.one for term in terms}
        self.fit = cache(self._fit)

    @staticmethod
    def _coded(frame, term):
        parts = [pd.get_dummies(frame[[name]]).to_numpy(float).T for name in term.split(":")]
        return np.array([math.prod(columns) for columns in itertools.product(*parts)]).T

    def _fit(self, model):
        X = np.hstack([self.one, *(self.columns[term] for term in self.terms if term in model)])
        coef, _, rank, _ = np.linalg.lstsq(X, self.y, rcond=1e-10)
        return rank - 1, np.sum((self.y - X @ coef) ** 2)

    def allows(self, model):
        return self.forced <= model and all(
            set(term.split(":")) <= model for term in model if ":" in term
        )

    def additions(self, model):
        larger = (model | {term} for term in self.terms if len(model) < self.max_terms)
        return [m for m in larger if self.allows(m) and self.fit(m)[0] > self.fit(model)[0]]

    def removals(self, model):
        smaller = (model - {term} for term in reversed(self.terms) if term in model)
        return [m for m in smaller if self.allows(m)]

    def without_idle(self, model):
        idle = [m for m in self.removals(model) if self.fit(m)[0] == self.fit(model)[0]]
        return self.without_idle(idle[0]) if idle else model

    def test(self, a, b):
        (small, rss_small), (large, rss_large) = sorted([self.fit(a), self.fit(b)])
        df, spare = large - small, self.n - 1 - large
        f = (rss_small - rss_large) / df / (rss_large / spare)
        return f, special.fdtrc(df, spare, f)

    def score(self, model, criterion):
        (size, rss), n = self.fit(model), self.n
        if criterion == "cp":
            full, least = self.fit(frozenset(self.terms))
            return rss / (least / (n - 1 - full)) + 2 * size
        if criterion == "adj_r2":
            return rss / (n - 1 - size)
        return n * math.log(rss) + {"aic": 2, "bic": math.log(n)}.get(criterion, criterion) * size

    def by_p(self, model, others, sign):
        return first_least(others, lambda other: sign * math.log(self.test(model, other)[1]))

    def walk(self, start, choose):
        path = [self.without_idle(frozenset(start) | self.forced)]
        while len(model := path[-1]) > self.max_terms:
            path.append(self.without_idle(self.by_p(model, self.removals(model), -1)))
        while (model := choose(path[-1])) is not None:
            path.append(self.without_idle(model))
        return path

    def forward(self):
        return self.walk((), lambda model: self.by_p(model, self.additions(model), 1))

    def backward(self):
        full = [t for t in self.terms if len({t, *t.split(":"), *self.forced}) <= self.max_terms]
        path = self.walk(full, lambda model: self.by_p(model, self.removals(model), -1))
        return [model for model in path[::-1] if len(model) <= self.max_terms]

    def by_criterion(self, start, direction, criterion):
        def choose(model):
            out = self.removals(model) * (direction != "forward")
            into = self.additions(model) * (direction != "backward")
            best = first_least([model, *out, *into], lambda other: self.score(other, criterion))
            return None if best == model else best

        return self.walk(start, choose)

    def by_tests(self, start, direction, enters, leaves):
        def choose(model):
            out = [m for m in self.removals(model) if leaves(*self.test(model, m))]
            if out and direction != "forward":
                return self.by_p(model, out, -1)
            into = [m for m in self.additions(model) if enters(*self.test(model, m))]
            return self.by_p(model, into, 1) if direction != "backward" else None

        return self.walk(start, choose)


def first_least(items, key):
    values = [key(item) for item in items]
    return next((i for i, v in zip(items, values, strict=True) if v <= min(values) + 1e-9), None)
