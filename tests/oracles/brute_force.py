"""Every subset of a small problem, by Gram-Schmidt in extended precision."""

from typing import NamedTuple

import numpy as np

TOLERANCE = 1e-11
CLEAR = 3.2e-11  # a longer residual, for coefficients of length 1, is surely no dependency
LIMITED = 1_000_000  # from this seed on, the problems of families and averages have a `max_terms`


class Table(NamedTuple):
    """Entry i is the model that holds term t where bit t of i is set."""

    size: np.ndarray
    rss: np.ndarray  # as a share of the total sum of squares
    error: np.ndarray  # what double precision can do to that
    allowed: np.ndarray
    total: float
    obeys: np.ndarray  # the rules, though it may have a term that adds nothing
    murky: bool  # some column is so near the rank tolerance that either verdict is fair


def standardise(X, y, weights, intercept):
    Z = np.c_[X, y].astype(np.longdouble)
    Z, weights = Z[weights > 0], weights[weights > 0].astype(np.longdouble)
    if intercept:
        Z = Z - Z[0]
        Z = Z - weights @ Z / weights.sum()
    Z = Z * np.sqrt(weights)[:, None]
    squares = (Z * Z).sum(axis=0)
    Z = Z / np.sqrt(np.where(squares > 0, squares, 1))
    if len(Z) <= Z.shape[1]:
        return Z, float(squares[-1])
    R = np.zeros((Z.shape[1],) * 2, np.longdouble)
    for j in range(Z.shape[1]):
        if (length := np.sqrt(Z[:, j] @ Z[:, j])) > 1e-18:
            q = Z[:, j] / length
            R[j, j:] = q @ Z[:, j:]
            Z[:, j:] -= np.outer(q, R[j, j:])
    return R, float(squares[-1])


def _penalty_rows(Z, groups, ridge, unpenalised):
    """Each penalised term's columns, repeated in rows of their own."""
    for t, end in enumerate(np.cumsum([len(group) for group in groups])):
        if t not in unpenalised:
            own = slice(end - len(groups[t]), end)
            block = Z[:, own] if len(groups[t]) > 1 else np.sqrt(Z[:, own].T @ Z[:, own])
            rows = np.zeros((len(block), Z.shape[1]), Z.dtype)
            rows[:, own] = np.sqrt(np.longdouble(ridge)) * block
            yield rows


def all_subsets(
    X,
    y,
    groups,
    weights,
    intercept=True,
    forced=(),
    needs=(),
    exclusive=(),
    ridge=0,
    max_terms=None,
):
    """`groups` lists the columns of each term. With a ridge, the table's RSS is the objective."""
    Z, total = standardise(X[:, np.concatenate(groups)], y, weights, intercept)
    if ridge:
        unpenalised = set(forced)
        for _ in groups:
            unpenalised |= {b for a, b in needs if a in unpenalised}
        Z = np.concatenate([Z, *_penalty_rows(Z, groups, ridge, unpenalised)])
    rows, width = Z.shape
    # Below each residual are the coefficients that made it.
    residuals = np.r_[Z, np.eye(width)][None]
    size, murky = np.zeros(1, int), False
    # The penalty's rows lengthen a column, and the rank tolerance with it.
    clear = _clear_residual(X[weights > 0], weights[weights > 0], intercept) * np.sqrt(1 + ridge)
    for group in groups:
        held, held_size = residuals, size
        for _ in group:
            pivot, rest = held[:, :, :1], held[:, :, 1:]
            squares = (pivot[:, :rows] ** 2).sum(axis=1, keepdims=True)
            adds = squares > TOLERANCE**2
            murky |= _is_murky(squares, (pivot[:, rows:] ** 2).sum(axis=1, keepdims=True), clear)
            along = (pivot[:, :rows] * rest[:, :rows]).sum(axis=1, keepdims=True)
            held = rest - pivot * np.where(adds, along / np.where(adds, squares, 1), 0)
            held_size = held_size + adds.ravel()
        residuals = np.concatenate([residuals[:, :, len(group) :], held])
        size = np.concatenate([size, held_size])
    rss = (residuals[:, :rows, 0] ** 2).sum(axis=1).astype(float)
    squares = (residuals[:, rows:, 0] ** 2).sum(axis=1).astype(float)
    murky |= _is_murky(rss, squares, CLEAR)
    rss[rss <= TOLERANCE**2] = 0
    error = (
        2e-14 * np.sqrt(rss * squares)
        + 4e-12 * rss
        + np.where(rss > 1e-7, 2e-14, 0) * np.minimum(squares, 1e7 * rss)
    )
    rules = len(groups), forced, needs, exclusive, max_terms
    return Table(size, rss, error, _allowed(size, *rules), total, obeys_rules(*rules), murky)


def _clear_residual(X, weights, intercept):
    """A column that is mostly offset has few digits, so it takes a longer residual to be clear."""
    X = X[:, np.ptp(X, axis=0) > 0]
    if not (intercept and X.size):
        return CLEAR
    X = X.astype(np.longdouble) / np.ptp(X, axis=0)
    mean = np.average(X, axis=0, weights=weights)
    spread = np.sqrt(np.average((X - mean) ** 2, axis=0, weights=weights))
    return float(max(CLEAR, 1e-14 * np.abs(X).max(), 2e-15 * (np.abs(mean) / spread).max()))


def _is_murky(residual, coefficients, clear):
    """From sums of squares: whether a dependence is neither exact nor clear of the rounding."""
    exact = (residual < 1e-27) & (coefficients < 1e6)
    return not (exact | (residual > clear**2 * coefficients)).all()


def obeys_rules(count, forced, needs, exclusive, max_terms=None):
    holds = [(np.arange(2**count) >> t & 1).astype(bool) for t in range(count)]
    obeys = np.ones(2**count, bool)
    for t in forced:
        obeys &= holds[t]
    for a, b in needs:
        obeys &= ~holds[a] | holds[b]
    for rivals in exclusive:
        obeys &= sum(holds[t].astype(int) for t in rivals) <= 1
    if max_terms is not None:
        obeys &= np.sum(holds, axis=0) <= max_terms
    return obeys


def _allowed(size, count, forced, needs, exclusive, max_terms):
    index, obeys = np.arange(len(size)), obeys_rules(count, forced, needs, exclusive, max_terms)
    allowed = obeys.copy()
    for t in range(count):
        leaving = {t}
        for _ in range(count):
            leaving |= {a for a, b in needs if b in leaving}
        rest = index & ~sum(1 << u for u in leaving)
        allowed &= ~((index >> t & 1 == 1) & obeys[rest] & (size[rest] >= size))
    return allowed
