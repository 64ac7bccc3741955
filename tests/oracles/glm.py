"""Logistic and Poisson fits by NumPy alone, and the same problems as the core takes them."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import linprog
from scipy.special import expit, xlogy

from leapwise import _core
from leapwise._core import glm


@dataclass
class Case:
    X: np.ndarray
    y: np.ndarray
    family: str = "binomial"
    groups: list | None = None  # the columns of each term
    weights: np.ndarray | None = None
    frequencies: np.ndarray | None = None
    trials: np.ndarray | None = None
    offset: np.ndarray | None = None
    intercept: bool = True
    forced: tuple = ()
    needs: tuple = ()
    exclusive: tuple = ()
    min_size: int = 0
    max_size: int | None = None
    max_terms: int | None = None

    def __post_init__(self):
        if self.groups is None:
            self.groups = [[j] for j in range(self.X.shape[1])]

    def each(self, name, default):
        given = getattr(self, name)
        return np.full(len(self.y), float(default)) if given is None else given

    @property
    def weight(self):
        return self.each("weights", 1) * self.each("frequencies", 1)

    def columns(self, terms):
        return sorted(j for t in terms for j in self.groups[t])

    def design(self, columns):
        return np.c_[np.ones((len(self.y), int(self.intercept))), self.X[:, columns]]

    def problem(self, dispersion=1.0):
        p = self.X.shape[1]
        rows = _core.rows.Rows(self.X, self.y, self.weights, self.frequencies, self.intercept)
        of_column = np.empty(p, np.int32)
        for t, group in enumerate(self.groups):
            of_column[group] = t
        rules = self.forced, self.needs, self.exclusive, self.max_terms
        terms = _core.Terms((), (), of_column, *rules)
        most = p if self.max_size is None else self.max_size
        base = _core.Problem(_core.rows.triangle(rows, runtime()), terms, self.min_size, most)
        return glm.Problem(
            base, rows, glm.Family[self.family], self.trials, self.offset, dispersion
        )


def runtime(threads=1):
    return _core.Runtime(threads, lambda *_: False, print)


def deviance_of(case, link):
    """Of linear predictors that hold the offset, with the rows in the last axis."""
    y, trials = case.y, case.each("trials", 1)
    if case.family == "poisson":
        rows = xlogy(y, y) - y * link + np.exp(np.minimum(link, 300)) - y
    else:
        rest = trials - y
        rows = xlogy(y, y / trials) + xlogy(rest, rest / trials)
        rows = rows + y * np.logaddexp(0, -link) + rest * np.logaddexp(0, link)
    return 2 * rows @ case.weight


def _derivatives(case, link):
    trials, weight = case.each("trials", 1), case.weight
    if case.family == "poisson":
        mean = np.exp(np.minimum(link, 300))
        return weight * (case.y - mean), weight * mean
    up, down = expit(link), expit(-link)
    return weight * (case.y * down - (trials - case.y) * up), weight * trials * up * down


def _orthonormal(case, columns, width):
    X = case.design(columns) * (case.weight > 0)[:, None]
    if case.intercept:
        X[:, 1:] -= X[:, :1] * X[case.weight > 0, 1:][0]
    lengths = np.linalg.norm(X, axis=0)
    basis = np.zeros((len(X), width))
    if lengths.any():
        u, s, _ = np.linalg.svd(X[:, lengths > 0] / lengths[lengths > 0], full_matrices=False)
        basis[:, : (s > 1e-12).sum()] = u[:, s > 1e-12]
    return basis


def deviances(case, models):
    """The infimum for each list of columns."""
    link = links(case, models)
    loss = np.maximum(deviance_of(case, link), 0)
    # So long a step along a separating direction lets the other rows gain from the rounding of
    # the basis. They are fitted again alone.
    for i in np.flatnonzero((np.abs(link).max(axis=1) > 1e4) & (loss > 1e-9)):
        residual, _ = _derivatives(case, link[i])
        is_live = (np.abs(link[i]) < 20) | (np.abs(residual) > 1e-9 * case.weight)
        rest = replace(case, frequencies=case.each("frequencies", 1) * is_live)
        if 0 < np.count_nonzero(rest.weight) < np.count_nonzero(case.weight):
            loss[i] = deviances(rest, [models[i]])[0]
    return loss


def links(case, models):
    """Each model's linear predictors, by damped Newton steps on an orthonormal basis."""
    width = max(map(len, models)) + 1
    bases = np.array([_orthonormal(case, columns, width) for columns in models])
    link = np.tile(case.each("offset", 0), (len(models), 1))
    loss, going = deviance_of(case, link), np.arange(len(models))
    for _ in range(300):
        residual, weight = _derivatives(case, link[going])
        basis = bases[going]
        _, s, vt = np.linalg.svd(basis * np.sqrt(weight)[:, :, None], full_matrices=False)
        turned = basis @ vt.transpose(0, 2, 1)
        gradient = (residual[:, None, :] @ turned)[:, 0]
        gradient[np.abs(gradient) < 1e-14 * np.linalg.norm(residual, axis=1, keepdims=True)] = 0
        along = gradient / (s**2 + 1e-24 * s[:, :1] ** 2 + 1e-300)
        step = (turned @ along[:, :, None])[:, :, 0]
        step *= np.minimum(1, 1e4 / (1e-300 + np.abs(step).max(axis=1, keepdims=True)))
        moved = np.zeros(len(going), bool)
        trying = np.flatnonzero((gradient * along).sum(axis=1) > 1e-13 * (loss[going] + 0.1))
        for share in 0.5 ** np.arange(40):
            trial = link[going[trying]] + share * step[trying]
            new = deviance_of(case, trial)
            better = new < loss[going[trying]]
            link[going[trying[better]]], loss[going[trying[better]]] = trial[better], new[better]
            moved[trying[better]] = True
            if not len(trying := trying[~better]):
                break
        if not len(going := going[moved]):
            break
    return link


def separated_rows(case, columns):
    """Those that some direction fits ever better, with no row worse: a linear programme."""
    X = case.design(columns)
    top = case.y == case.each("trials", 1) if case.family == "binomial" else np.zeros(len(X), bool)
    sign = np.where(top, 1, np.where(case.y == 0, -1, 0))
    edge, inside = (sign != 0) & (case.weight > 0), (sign == 0) & (case.weight > 0)
    k, m = X.shape[1], edge.sum()
    solution = linprog(
        np.r_[np.zeros(k), -np.ones(m)],
        np.c_[-sign[edge, None] * X[edge], np.eye(m)],
        np.zeros(m),
        np.c_[X[inside], np.zeros((inside.sum(), m))],
        np.zeros(inside.sum()),
        [(None, None)] * k + [(0, 1)] * m,
    )
    rows = np.zeros(len(X), bool)
    rows[edge] = solution.x[k:] > 0.5
    return rows
