"""What can be trusted of products that were summed elsewhere.

Products resolve a column only to the square root of their precision. `noise[i] * noise[j]` bounds
the error of product (i, j), so a combination v of the columns is uncertain by |noise * v|.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leapwise import _core
from leapwise._core import Triangle
from leapwise._support import Floats

# A residual counts as real from this multiple of its uncertainty, and as zero up to the other.
_CLEAR, _HIDDEN = 100.0, 2.0


def _growth(n: float, width: int) -> float:
    """Rounding grows with the length of the sums, and with the width in the factorisation."""
    return 16 + width + math.sqrt(n)


def factor_gram(gram: NDArray[Any], n: int, mean: Floats, centered: bool) -> tuple[Floats, Floats]:
    """R with R'R equal to the centred products, and the noise."""
    precision = np.finfo(np.float64).eps
    if gram.dtype.kind == "f":
        precision = max(precision, np.finfo(gram.dtype).eps)
    products = gram.astype(np.float64)
    if (products.diagonal() < 0).any():
        raise ValueError("gram has a negative diagonal entry, so it holds no products of columns")
    rounding = precision * _growth(n, len(gram))
    noise = np.sqrt(products.diagonal()) * np.sqrt(rounding)
    if centered:
        noise = np.hypot(noise, n**0.5 * rounding * mean)  # the mean that was subtracted is inexact
    else:
        products -= n * np.outer(mean, mean)
    units = np.where(noise > 0, noise, np.finfo(np.float64).tiny ** 0.25)
    products = products / units / units[:, None]
    if np.abs(products - products.T).max() > _HIDDEN:
        raise ValueError("gram must be symmetric")
    values, vectors = np.linalg.eigh(products)
    if values[0] < -len(gram):
        raise ValueError(
            "gram is not positive semidefinite once centred; check that it, n and the sums or "
            "mean come from the same complete rows, and were not rounded"
        )
    root = np.sqrt(values.clip(0))[:, None] * vectors.T
    return np.linalg.qr(root, mode="r") * noise, noise


def with_exact_dependencies(triangle: Triangle, noise: Floats, names: Sequence[str]) -> Triangle:
    """Make exact each dependency that lies within the noise, and refuse a column in doubt."""
    r = triangle.r.copy(order="F")
    # Chunks whose means are inexact disagree a little, which moves the columns themselves.
    drift = np.abs(triangle.mean) / triangle.scale * triangle.weight_sum**0.5
    drift *= np.finfo(np.float64).eps * _growth(triangle.n, len(r))
    live = r.any(axis=0) & (_HIDDEN * drift < 1)
    r *= live
    noise, drift = noise / triangle.scale * live, drift * live
    if not _is_clear(r, noise):
        _snap_dependencies(r, noise, drift, names)
    scale = np.where(r.any(axis=0), triangle.scale, 1.0)
    return triangle.replace(r=r, scale=scale, from_gram=True)


def _is_clear(r: Floats, noise: Floats) -> bool:
    if (r.diagonal() <= _CLEAR * noise).any():
        return False
    return bool(np.linalg.norm(noise[:, None] * np.linalg.inv(r), axis=0).max() * _CLEAR <= 1)


def _snap_dependencies(r: Floats, noise: Floats, drift: Floats, names: Sequence[str]) -> None:
    """Gram-Schmidt in column order, where `r @ inverse` is the orthonormal `basis` so far."""
    given = r.copy()
    basis, inverse = np.zeros_like(r), np.zeros_like(r)
    blurred = np.zeros(len(r), bool)  # in a dependency whose coefficients are inexact
    for j in np.flatnonzero(r.any(axis=0)).tolist():
        residual, combination = r[:, j].copy(), np.eye(1, len(r), j)[0]
        for _ in range(2):
            along = residual @ basis[:, :j]
            residual -= basis[:, :j] @ along
            combination -= inverse[:, :j] @ along
        length, doubt = np.linalg.norm(residual), np.linalg.norm(noise * combination)
        if length >= _CLEAR * doubt:
            basis[:, j], inverse[:, j] = residual / length, combination / length
            continue
        # Noise in a coefficient that should be zero would hide the dependency from a subset.
        basis_doubt = np.linalg.norm(noise[:, None] * inverse)
        blur = doubt * basis_doubt
        support = np.flatnonzero(
            np.abs(combination[:j]) > _HIDDEN * blur * np.linalg.norm(inverse[:j], axis=1)
        )
        r[:, j] = r[:, support] @ np.linalg.lstsq(r[:, support], r[:, j], rcond=None)[0]
        # A real residual, however short, still shows in its products with the other columns.
        allowed = doubt * (noise + basis_doubt) + np.linalg.norm(drift * combination)
        visible = np.abs(residual @ given) > _HIDDEN * allowed
        visible[j] = length > _HIDDEN * doubt
        # Two dependencies on the same columns may imply a third, which their errors would hide.
        inexact = len(support) > 1 and blur > _core.rank_tolerance
        if visible.any() or (inexact and blurred[support].any()):
            raise ValueError(
                f"the Gram matrix has too few digits to tell whether {names[j]!r} is constant or "
                "depends on the columns before it; centre the columns before taking their "
                "products, exclude it, or pass the rows to Moments.update"
            )
        blurred[support] |= inexact
        if len(support):
            r[:, j] /= np.linalg.norm(r[:, j])
