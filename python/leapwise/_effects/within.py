"""Takes the fixed effects off the columns of [X y].

By the theorem of Frisch, Waugh and Lovell, every subset of what is left has the slopes and the
residuals that it would have beside the dummies. The columns keep their means, so the intercept is
the mean fixed effect.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from leapwise import _core
from leapwise._core.rows import Rows, subtract_effects
from leapwise._effects.absorbed import DETERMINED, Absorbed
from leapwise._effects.factors import RowLevels
from leapwise._effects.system import ACCURACY, LevelSystem, not_converging
from leapwise._runtime import Job, require_memory
from leapwise._support import Floats, advice
from leapwise._tables import DOUBLE, product_of

# A pass is the last if another would change a column by less than this many times the accuracy.
_NO_CHANGE = 10
_MOST_PASSES = 8
# Weak links between the levels of several factors magnify what the solver leaves. So a column's
# noise is then at least this share of its spread, and so many times what it leaves of pure effects.
_NOISE_OF_SEVERAL, _MARGIN = 1e-9, 1000
# The squares of a column's spread must neither underflow nor overflow.
_LEAST_SPREAD, _MOST_SPREAD = 1e-130, 1e150
# As in cpp/linalg/rank.hpp: a larger share of a column is real, whatever its noise.
_CLEAR_RESIDUAL = 1e-2
# A new row may miss a column that the effects span by this share of its standard deviation.
_NEGLIGIBLE = 1e-4


class Within(NamedTuple):
    X: Floats  # less the effects
    y: Floats
    epsilon: Floats  # which gives each column the noise that it had, in the data's units
    absorbed: Absorbed


def within(rows: Rows, levels: RowLevels, job: Job, overwrite: bool) -> Within:
    """The effects come from the rows of positive weight, and are taken off every row.

    With `overwrite`, X must be float64 in Fortran order, and is changed in place. Raises NotFinite
    for a column whose squares cannot be computed.
    """

    def check() -> None:
        if job.poll(0, 0):
            raise KeyboardInterrupt

    (n, p), sizes = rows.X.shape, [len(factor.cells) for factor in levels.factors]
    what = advice("the columns less the fixed effects of {absorb}")
    require_memory(
        8.0 * (p + 1) * (n * (not overwrite) + 5 * sum(sizes)), what, "screen them first"
    )
    weights = product_of(rows.weights, rows.frequencies)
    codes, count = levels.codes, sum(sizes)
    system = LevelSystem(codes, sizes, weights)
    total = system.total

    mean, spread, sums = _about_the_means(rows, system, weights, job)
    offset = np.abs(mean) * np.sqrt(total)

    # Each pass takes off what the rounding of the one before has left.
    tolerance = np.maximum(ACCURACY * spread, DOUBLE * offset)
    X, y = rows.X if overwrite else np.empty((n, p), order="F"), np.empty(n)
    step, effects, source = system.solve(sums, tolerance, check), np.zeros_like(sums), rows
    for _ in range(_MOST_PASSES):
        _centre(step, system)
        sums, squares = subtract_effects(source, codes, count, mean, step, X, y, job.runtime)
        effects += step
        source = rows.replace(X=X, y=y)
        step = system.solve(sums, _NO_CHANGE * tolerance, check)
        if (np.einsum("ij,ij->j", step, sums) <= (_NO_CHANGE * tolerance) ** 2).all():
            break
    else:
        raise not_converging()

    rank, exact = system.rank()
    seen = system.totals > 0
    all_linked = exact and rank == seen.sum() - len(sizes) + 1
    idle, accuracy = None, _core.rank_tolerance if len(sizes) == 1 else _NOISE_OF_SEVERAL
    if not all_linked or (weights is not None and len(sizes) > 1):
        idle = system.idle_effects(check)
        accuracy = max(accuracy, _MARGIN * _usual_miss(idle, codes, weights))

    # The rank rule of cpp/linalg/rank.hpp, for each column beside the dummies.
    stored = np.full(p + 1, DOUBLE) if rows.epsilon is None else rows.epsilon
    noise = np.maximum(accuracy * spread, 2 * stored * (spread + offset))
    length = np.sqrt(squares)
    spanned = length <= np.minimum(noise, _CLEAR_RESIDUAL * spread)
    counting = slice(None) if weights is None else weights > 0
    for j in np.flatnonzero(spanned).tolist():
        (X[:, j] if j < p else y)[counting] = mean[j]
    epsilon = np.divide(noise, 2 * (length + offset), out=stored.copy(), where=~spanned)

    absorbed = Absorbed(
        factors=levels.factors,
        effects=effects,
        seen=seen,
        idle=None if all_linked else idle,
        means=mean,
        spreads=spread,
        slack=np.where(spanned, _NEGLIGIBLE * spread / np.sqrt(total), 0),
        df=rank - 1,
        exact_df=exact,
        rows=n if weights is None else int(np.count_nonzero(weights)),
    )
    return Within(X, y, epsilon, absorbed)


def _about_the_means(
    rows: Rows, system: LevelSystem, weights: Floats | None, job: Job
) -> tuple[Floats, Floats, Floats]:
    """Each column's mean, and about that mean its length and its weighted sums by level."""
    # Sums about one of the rows keep the digits that a large offset would cancel.
    row = 0 if weights is None else weights.argmax()
    origin = np.append(rows.X[row], rows.y[row]).astype(np.float64)
    codes, count = system.codes, len(system.totals)
    sums, squares = subtract_effects(rows, codes, count, origin, None, None, None, job.runtime)
    with np.errstate(over="ignore", invalid="ignore"):
        shift = sums[system.levels_of(0)].sum(axis=0) / system.total
        spread = np.sqrt(np.maximum(squares - system.total * shift**2, 0))
    usable = (spread < _MOST_SPREAD) & ((spread > _LEAST_SPREAD) | ~sums.any(axis=0))
    if not usable.all():
        error = _core.NotFinite()
        error.column = int(usable.argmin())
        raise error
    sums -= np.outer(system.totals, shift)
    return origin + shift, spread, sums


def _usual_miss(idle: Floats, codes: NDArray[np.int32], weights: Floats | None) -> float:
    """Idle effects should add up to 0 in every row, so they show what the solver can miss."""
    misses = idle[codes].sum(axis=0)
    if np.abs(misses if weights is None else misses[weights > 0]).max() > DETERMINED / 10:
        raise not_converging()
    return float(np.average(misses**2, weights=weights) ** 0.5)


def _centre(effects: Floats, system: LevelSystem) -> None:
    """Gives each factor's effects a weighted mean of 0, which is then that of a level not seen."""
    for factor in range(len(system.sizes)):
        totals, own = system.totals[levels := system.levels_of(factor)], effects[levels]
        own -= totals @ own / totals.sum()
        own[totals == 0] = 0
