"""From rows to the triangle that every search and every model is computed from."""

from collections.abc import Iterable, Iterator
from functools import cache, partial

from leapwise import _core
from leapwise._core import NotFinite, Runtime, Triangle
from leapwise._core.rows import Route, Rows
from leapwise._design import Design
from leapwise._runtime import require_memory
from leapwise._support import Floats

# Responses are read p at a time, which costs three times what X does, but at least this many.
_LEAST_BATCH = 32


def rows_of(design: Design) -> Rows:
    return Rows(
        design.X, design.y, design.weights, design.frequencies, design.intercept, design.epsilon
    )


def require_room(count: int, width: int) -> None:
    """For the triangle of so many rows of [X y]."""
    size = _core.rows.triangle_bytes(count, width)
    require_memory(size, "the summary of these columns", "screen them first")


def triangle_of(rows: Rows, runtime: Runtime) -> Triangle:
    """Raises NotFinite, or KeyboardInterrupt if the runtime is stopped."""
    count, p = rows.X.shape
    require_room(count, p + 1)
    return _core.rows.triangle(rows, runtime)


def triangles_of(
    rows: Rows, epsilons: Iterable[Floats | None], runtime: Runtime
) -> Iterator[Triangle]:
    """The triangle of each column of `rows.y`. In a NotFinite, column p + k is response k."""
    p, epsilons = rows.X.shape[1], iter(epsilons)
    is_wide = _core.rows.triangle_height(rows) <= p  # so there are no products to share
    step = 1 if is_wide else max(p, _LEAST_BATCH)
    for first in range(0, rows.y.shape[1], step):
        batch = rows.replace(y=rows.y[:, first : first + step])
        try:
            if is_wide:
                yield triangle_of(batch.replace(epsilon=next(epsilons)), runtime)
            else:
                yield from _from_shared_moments(batch, epsilons, runtime)
        except NotFinite as error:
            error.column += first if error.column >= p else 0
            raise


def _from_shared_moments(
    rows: Rows, epsilons: Iterator[Floats | None], runtime: Runtime
) -> Iterator[Triangle]:
    (count, p), responses = rows.X.shape, rows.y.shape[1]
    require_room(count, p + responses)
    moments_by = cache(partial(_core.rows.moments, rows, runtime=runtime))
    distinct = len(_core.rows.distinct_rows(rows, runtime))
    for k, epsilon in zip(range(responses), epsilons, strict=False):
        for route in (Route.quick, Route.careful):
            own = moments_by(route=route).select([*range(p), p + k], runtime)
            if triangle := own.standardize(distinct, epsilon, runtime):
                yield triangle
                break
