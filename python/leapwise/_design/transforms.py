"""Transforms that learn from the rows, and the memory that keeps what they learnt."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from leapwise._checks import whole_number
from leapwise._types import Floats, Ints

MAX_DEGREE = 50
MAX_DF = 1_000

Learnt = tuple[tuple[float, ...], ...]


class Memory:
    """Learns from the given rows or, with none, hands back in turn what was learnt before."""

    def __init__(self, rows: Ints | None, learnt: Learnt = ()) -> None:
        self.rows = rows
        self.learnt = learnt
        self._recalled = iter(learnt)

    def __call__(self, x: Floats, learn: Callable[[Floats], ArrayLike]) -> Floats:
        if self.rows is None:
            if (values := next(self._recalled, None)) is None:
                raise ValueError("what it learnt in the fit was not kept")
            return np.array(values)
        result = np.atleast_1d(np.asarray(learn(x[self.rows]), dtype=np.float64))
        if not np.isfinite(result).all():
            raise ValueError("it is undefined for these rows")
        self.learnt += (tuple(result.tolist()),)
        return result


def statistic(compute: Callable[..., Any], **fixed: int) -> Callable[[Memory, Floats], Any]:
    return lambda memory, x: memory(x, lambda rows: compute(rows, **fixed))[0]


def quantile(memory: Memory, x: Floats, q: float) -> Any:
    return memory(x, lambda rows: np.quantile(rows, float(q)))[0]


def scale(memory: Memory, x: Floats, center: bool = True, scale: bool = True) -> Floats:
    """As in R: either argument may also be the number to use."""

    def spread(rows: Floats) -> float:
        return float(np.sqrt(rows @ rows / max(1, len(rows) - 1))) or 1.0

    x = x - (memory(x, np.mean)[0] if center is True else center)
    return x if scale is False else x / (memory(x, spread)[0] if scale is True else scale)


def center(memory: Memory, x: Floats) -> Floats:
    return scale(memory, x, scale=False)


def poly(memory: Memory, x: Floats, degree: float = 1, raw: bool = False) -> Floats:
    """Powers 1 to `degree`, orthonormal on the rows learnt from, as in R."""
    count = _count("degree", degree, 1, MAX_DEGREE)
    if raw:
        return x[:, None] ** np.arange(1, count + 1)

    def recurrence(rows: Floats) -> list[float]:
        # Stieltjes: norm[k] p[k+1] = (x - shift[k]) p[k] - norm[k-1] p[k-1]
        if len(np.unique(rows)) <= count:
            raise ValueError("degree must be below the number of distinct values")
        steps = [len(rows) ** -0.5]
        before, now, norm = np.zeros_like(rows), np.full_like(rows, steps[0]), 0.0
        for _ in range(count):
            shift = float(rows @ now**2)
            after = (rows - shift) * now - norm * before
            norm = float(np.linalg.norm(after))
            before, now = now, after / norm
            steps += [shift, norm]
        return steps

    steps = memory(x, recurrence)
    basis, last = [np.zeros_like(x), np.full_like(x, steps[0])], 0.0
    for shift, norm in steps[1:].reshape(count, 2):
        basis.append(((x - shift) * basis[-1] - last * basis[-2]) / norm)
        last = norm
    return np.column_stack(basis[2:])


def bs(
    memory: Memory,
    x: Floats,
    df: float | None = None,
    knots: Sequence[float] | None = None,
    degree: float = 3,
) -> Floats:
    """B-splines less the first, continued as polynomials beyond the rows learnt from, as in R."""
    from scipy.interpolate import BSpline

    k = _count("degree", degree, 1, MAX_DEGREE)
    inner = _inner_count(k if df is None and knots is None else df, knots, k)
    padded = np.pad(_knots(memory, x, knots, inner), k, mode="edge")
    basis = BSpline(padded, np.eye(len(padded) - k - 1), k)(x)
    return _widened(basis[:, 1:], inner + k)


def ns(
    memory: Memory, x: Floats, df: float | None = None, knots: Sequence[float] | None = None
) -> Floats:
    """Natural cubic splines that span what R's do, with knots at quantiles of the rows."""
    inner = _inner_count(df, knots, 1)
    return _widened(_natural(x, _knots(memory, x, knots, inner))[:, 1:], inner + 1)


def cr(
    memory: Memory, x: Floats, df: float | None = None, knots: Sequence[float] | None = None
) -> Floats:
    """mgcv's natural cubic splines: they span the constant, with knots among distinct values."""
    inner = _inner_count(df, knots, 2)
    return _widened(_natural(x, _knots(memory, x, knots, inner, np.unique)), inner + 2)


def _natural(x: Floats, knots: Floats) -> Floats:
    """For each knot, the natural spline that is 1 there and 0 at the others."""
    from scipy.interpolate import CubicSpline

    spline = CubicSpline(knots, np.eye(len(knots)), bc_type="natural")
    inside = np.clip(x, knots[0], knots[-1])
    return np.asarray(spline(inside) + (x - inside)[:, None] * spline(inside, 1))


def _inner_count(df: float | None, knots: Sequence[float] | None, least_df: int) -> int:
    if (df is None) == (knots is None):
        raise ValueError("give either df or knots")
    if df is None:
        return _count("the number of knots", np.size(np.asarray(knots)), 0, MAX_DF)
    return _count("df", df, least_df, MAX_DF) - least_df


def _knots(
    memory: Memory,
    x: Floats,
    given: Sequence[float] | None,
    inner: int,
    among: Callable[[Floats], Floats] = np.asarray,
) -> Floats:
    """The distinct knots, with the least and greatest value at the ends."""

    def place(rows: Floats) -> Floats:
        low, high = rows.min(), rows.max()
        if low == high:
            raise ValueError("a spline needs a column that varies")
        if given is None:
            return np.unique(np.quantile(among(rows), np.linspace(0, 1, inner + 2)))
        return np.unique(np.clip(np.append(given, (low, high)), low, high))

    knots = memory(x, place)
    if not 2 <= len(knots) <= inner + 2:
        raise ValueError("the knots that it learnt do not fit its arguments")
    return knots


def _widened(basis: Floats, width: int) -> Floats:
    # Knots that coincide leave zero columns, so that a term is as wide in every training set.
    return np.pad(basis, ((0, 0), (0, width - basis.shape[1])))


def _count(name: str, value: object, least: int, most: int) -> int:
    whole = isinstance(value, float) and value.is_integer()
    return whole_number(name, int(value) if whole else value, least, most)  # type: ignore[call-overload]
