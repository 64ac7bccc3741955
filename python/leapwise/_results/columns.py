"""Between the triangle's scaled columns and the user's terms and units."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from leapwise._design import Terms
from leapwise._moments import Triangle
from leapwise._support import Floats, Ints

_CELLS_AT_ONCE = 1 << 15  # they stay in the cache


def columns_of(terms: Terms, chosen: Sequence[int] | Ints) -> Ints:
    held = np.zeros(len(terms.names), dtype=bool)
    held[np.asarray(chosen, dtype=np.int64)] = True
    return np.flatnonzero(held[terms.of_column])


def restrict_terms(terms: Terms, chosen: Sequence[int]) -> Terms:
    """The chosen terms, in ascending order, numbered afresh and with the rules among them."""
    number = {term: i for i, term in enumerate(chosen)}
    columns = columns_of(terms, chosen).tolist()
    return Terms(
        names=tuple(terms.names[term] for term in chosen),
        columns=tuple(terms.columns[j] for j in columns),
        of_column=np.array([number[terms.of_column[j]] for j in columns], dtype=np.int32),
        forced=tuple(number[term] for term in terms.forced if term in number),
        needs=tuple((number[a], number[b]) for a, b in terms.needs if {a, b} <= number.keys()),
    )


def restrict_triangle(triangle: Triangle, columns: Sequence[int] | Ints) -> Triangle:
    """The triangle of these columns and the response alone."""
    kept = np.append(np.asarray(columns, dtype=np.int64), -1)
    r = np.asfortranarray(np.linalg.qr(triangle.r[:, kept], mode="r"))
    mean, scale, noise = triangle.mean[kept], triangle.scale[kept], triangle.noise[kept]
    return replace(triangle, r=r, upper=True, mean=mean, scale=scale, noise=noise)


def fitted(triangle: Triangle, columns: Ints, slopes: Floats, X: Floats) -> Floats:
    """Centring first keeps the digits that a large intercept would cancel."""
    values, mean = np.empty((len(X), *slopes.shape[1:])), triangle.mean[columns]
    step = max(_CELLS_AT_ONCE // max(len(columns), 1), 64)
    for first in range(0, len(X), step):
        some = values[first : first + step]
        # One layout, so that the last digits do not depend on how the rows were given.
        np.matmul(np.subtract(X[first : first + step], mean, order="F"), slopes, out=some)
        some += triangle.mean[-1]
    return values
