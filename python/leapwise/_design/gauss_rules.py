"""A few values with shares, which have nearly the same mean as many under any smooth function."""

import numpy as np

from leapwise._support import Floats

_NODES_PER_RUN = 8
# Values that are within this share of their range of the nodes so far need no more nodes.
_SETTLED = 1e-12
_CELLS_AT_ONCE = 1 << 15  # more would leave the cache, and fewer would take more calls


def rule_by_runs(values: Floats, shares: Floats, runs: int) -> tuple[Floats, Floats]:
    """Sorts each row of `values`, cuts it into so many runs, and joins a Gauss rule for each.

    A kink in the function then spoils only the run that it falls in.
    """
    models, n = values.shape
    if shares.min() == shares.max():  # sorting is several times quicker without the order
        values, shares = np.sort(values, axis=1), np.broadcast_to(shares, values.shape)
    else:
        order = values.argsort(axis=1)
        values, shares = np.take_along_axis(values, order, 1), shares[order]
    spare = (0, 0), (0, -n % runs)  # copies of the greatest, with no share, fill the last runs
    values = np.pad(values, spare, "edge").reshape(models * runs, -1)
    nodes, own = gauss_rule(values, np.pad(shares, spare).reshape(values.shape), _NODES_PER_RUN)
    return nodes.reshape(models, -1), own.reshape(models, -1)


def gauss_rule(values: Floats, shares: Floats, count: int) -> tuple[Floats, Floats]:
    """For each row of `values`, so many nodes and shares with its first `2 count - 1` moments.

    The nodes are the eigenvalues of a tridiagonal matrix, as in Golub and Welsch (1969).
    """
    shares = np.broadcast_to(shares, values.shape)
    low, total = values.min(axis=1, keepdims=True), shares.sum(axis=1, keepdims=True)
    unit = values.max(axis=1, keepdims=True) - low
    matrix = np.empty((len(values), count, count))
    step = _CELLS_AT_ONCE // values.shape[1] + 1
    for first in range(0, len(values), step):
        rows = slice(first, first + step)
        scaled = (values[rows] - low[rows]) / np.where(unit[rows] > 0, unit[rows], 1)
        start = np.sqrt(shares[rows] / np.where(total[rows] > 0, total[rows], 1))
        matrix[rows] = _tridiagonal(scaled, start, count)
    nodes, vectors = np.linalg.eigh(matrix)
    return low + nodes * unit, total * vectors[:, 0] ** 2


def _tridiagonal(values: Floats, start: Floats, count: int) -> Floats:
    """For each row, the lower half of the matrix of Lanczos' recurrence from a unit vector."""
    matrix = np.zeros((len(values), count, count))
    before, now, length = np.zeros_like(start), start, np.zeros((len(values), 1))
    for k in range(count):
        after = values * now
        after -= length * before
        matrix[:, k, k] = centre = np.einsum("ij,ij->i", after, now)
        if k + 1 == count:
            break
        after -= centre[:, None] * now
        length = np.sqrt(np.einsum("ij,ij->i", after, after))[:, None]
        length[length < _SETTLED] = 0
        matrix[:, k + 1, k] = length[:, 0]
        after *= 1 / np.where(length > 0, length, np.inf)
        before, now = now, after
    return matrix
