"""Transforms that learn from the rows, and the memory that keeps what they learnt."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from leapwise._support import Bools, Floats, Ints, whole_number

# Far above any useful value, so that a slip gets an error and not a huge array.
MAX_DEGREE = 50
MAX_DF = 1_000
MAX_WIDTH = MAX_DF + MAX_DEGREE  # columns of one transform

Learnt = tuple[tuple[float, ...], ...]


class Memory:
    """Learns from the given rows or, with none, hands back in turn what was learnt before.

    The fit drops the rows marked `incomplete`, but they teach wherever they have a finite value.
    """

    def __init__(
        self, rows: Ints | None, learnt: Learnt = (), incomplete: Bools | None = None
    ) -> None:
        self.rows, self._incomplete = rows, incomplete
        self.learnt = learnt
        self._recalled = iter(learnt)

    def __call__(self, x: Floats, learn: Callable[[Floats], ArrayLike]) -> Floats:
        if self.rows is None:
            if (values := next(self._recalled, None)) is None:
                raise ValueError("what it learnt in the fit was not kept")
            return np.array(values)
        rows = self.rows
        if self._incomplete is not None:
            rows = rows[(np.isfinite(x) | ~self._incomplete)[rows]]
        result = np.atleast_1d(np.asarray(learn(x[rows]), dtype=np.float64))
        if not np.isfinite(result).all():
            raise ValueError("it is undefined for these rows")
        self.learnt += (tuple(result.tolist()),)
        return result


def statistic(compute: Callable[..., Any], **fixed: int) -> Callable[..., Any]:
    """Missing values are always left out, so R's `na.rm` changes nothing."""
    return lambda memory, x, *, na_rm=True: memory(x, lambda rows: compute(rows, **fixed))[0]


def quantile(memory: Memory, x: Floats, q: float | list[float], *, na_rm: bool = True) -> Any:
    values = memory(x, lambda rows: np.quantile(rows, q if isinstance(q, list) else float(q)))
    return values.tolist() if isinstance(q, list) else values[0]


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
    *,
    Boundary_knots: Sequence[float] | None = None,
) -> Floats:
    """B-splines less the first, continued as polynomials beyond the rows learnt from, as in R."""
    from scipy.interpolate import BSpline

    k = _count("degree", degree, 1, MAX_DEGREE)
    inner = _inner_count(df, knots, k)
    padded = np.pad(_knots(memory, x, knots, inner, Boundary_knots), k, mode="edge")
    basis = BSpline(padded, np.eye(len(padded) - k - 1), k)(x)
    return _widened(basis[:, 1:], inner + k)


def ns(
    memory: Memory,
    x: Floats,
    df: float | None = None,
    knots: Sequence[float] | None = None,
    *,
    Boundary_knots: Sequence[float] | None = None,
) -> Floats:
    """Natural cubic splines that span what R's do, with knots at quantiles of the rows."""
    inner = _inner_count(df, knots, 1)
    return _widened(_natural(x, _knots(memory, x, knots, inner, Boundary_knots))[:, 1:], inner + 1)


def cr(
    memory: Memory, x: Floats, df: float | None = None, knots: Sequence[float] | None = None
) -> Floats:
    """mgcv's natural cubic splines: they span the constant, with knots among distinct values."""
    inner = _inner_count(df, knots, 2)
    return _widened(_natural(x, _knots(memory, x, knots, inner, among=np.unique)), inner + 2)


def _natural(x: Floats, knots: Floats) -> Floats:
    """For each distinct knot, the natural spline that is 1 there and 0 at the others.

    Then for each repeat of a knot, one whose curvature, slope or value jumps there.
    """
    from scipy.interpolate import CubicSpline

    distinct, counts = np.unique(knots, return_counts=True)
    spline = CubicSpline(distinct, np.eye(len(distinct)), bc_type="natural")
    inside = np.clip(x, knots[0], knots[-1])
    columns = [spline(inside) + (x - inside)[:, None] * spline(inside, 1)]
    for knot, count in zip(distinct[counts > 1], counts[counts > 1], strict=True):
        u = np.maximum(x - knot, 0) / (knots[-1] - knot)
        columns += [np.where(u < 1, u**2 - u**3 / 3, u - 1 / 3), u, x >= knot][: count - 1]
    return np.column_stack(columns)


def _inner_count(df: float | None, knots: Sequence[float] | None, least_df: int) -> int:
    if knots is None:
        return 0 if df is None else _count("df", df, least_df, MAX_DF) - least_df
    if df is not None:
        raise ValueError("give df or knots, not both")
    return _count("the number of knots", np.size(np.asarray(knots)), 0, MAX_DF)


def _knots(
    memory: Memory,
    x: Floats,
    given: Sequence[float] | None,
    inner: int,
    ends: Sequence[float] | None = None,
    among: Callable[[Floats], Floats] = np.asarray,
) -> Floats:
    """The ends, by default the least and greatest value, around the knots strictly between them."""

    def place(rows: Floats) -> Floats:
        low, high = (rows.min(), rows.max()) if ends is None else np.sort(ends)[[0, -1]]
        rows = rows[(low <= rows) & (rows <= high)]
        if len(rows) == 0 or rows.min() == rows.max():
            raise ValueError("a spline needs a column that varies between its ends")
        if given is None:
            # Whole positions stay exact, so that rounding cannot part knots that are tied.
            values = np.sort(among(rows))
            positions = np.arange(1, inner + 1) * (len(values) - 1) / (inner + 1)
            knots = np.interp(positions, np.arange(len(values)), values)
        else:
            knots = np.sort(np.array(given, dtype=np.float64), axis=None)
        return np.concatenate([[low], knots[(low < knots) & (knots < high)], [high]])

    knots = memory(x, place)
    if not 2 <= len(knots) <= inner + 2 or knots[0] >= knots[1] or knots[-2] >= knots[-1]:
        raise ValueError("the knots that it learnt do not fit its arguments")
    return knots


def _widened(basis: Floats, width: int) -> Floats:
    # Knots at the ends leave zero columns, so that a term is as wide in every training set.
    return np.pad(basis, ((0, 0), (0, width - basis.shape[1])))


def _count(name: str, value: object, least: int, most: int) -> int:
    whole = isinstance(value, float) and value.is_integer()
    return whole_number(name, int(value) if whole else value, least, most)  # type: ignore[call-overload]
