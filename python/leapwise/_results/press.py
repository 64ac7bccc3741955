"""The leave-one-out sums of squares of a search's models, from one reading of the rows."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from leapwise._results.coded_rows import CodedRows
from leapwise._results.model import Model
from leapwise._results.notes import require_press
from leapwise._results.residuals import Residuals
from leapwise._results.solution import Solution
from leapwise._results.solving import solve
from leapwise._support import Floats, Ints, advice, counted

if TYPE_CHECKING:
    from leapwise._results.subsets import Subsets


class Press(NamedTuple):
    """By model. A row of leverage 1 cannot be predicted from the others."""

    exact_rows: Ints  # those of leverage 1
    bounded: Floats  # the sum, with each of those predicted by the mean
    fixed_rows: int  # those that fixed effects give leverage 1, which no model tells apart

    @property
    def values(self) -> Floats:
        return np.where(self.exact_rows > 0, np.inf, self.bounded)


def press_of(found: "Subsets", data: Any, y: Any, **weighting: Any) -> Press:
    problem, triangle = found.problem, found.problem.triangle
    require_press(problem)
    used = Model(problem, np.flatnonzero(found.support.any(axis=0)).tolist(), selected=True)
    rows = Residuals(used, CodedRows.read(used, data, y, **weighting))
    counts, centred = rows.frequencies * rows.weights, rows.target - triangle.mean[-1]
    empty = np.full(len(counts), triangle.intercept / triangle.weight_sum)
    fixed = int(np.count_nonzero(rows.leverage_of(empty, slice(None)) == 1))
    total = Press(np.zeros(len(found), dtype=np.int64), np.zeros(len(found)), fixed)
    solutions = (solve(problem, own.nonzero()[0].tolist()) for own in found.support)
    first = 0
    for run in _nested_runs(solutions):
        columns, root, held, slopes = _factors(run)
        at, models = np.searchsorted(used.solution.columns, columns), slice(first, first + len(run))
        is_exact = np.array([[solution.rss == 0] for solution in run])
        for some in rows.blocks():
            X = rows.X[some][:, at].T - triangle.mean[columns, None]
            ratios = held @ (root.T @ X) ** 2 + triangle.intercept / triangle.weight_sum
            spare = 1 - rows.leverage_of(ratios, some)
            misses = centred[some] - slopes @ X
            misses *= ~is_exact
            if not spare.all():
                full = spare == 0
                total.exact_rows[models] += full.sum(axis=1)
                misses, spare = np.where(full, centred[some], misses), np.where(full, 1, spare)
            misses /= spare
            total.bounded[models] += misses**2 @ counts[some]
        first += len(run)
    return total


def _nested_runs(solutions: Iterator[Solution]) -> Iterator[list[Solution]]:
    """Runs in which each least-squares model has the columns of the one before."""
    run: list[Solution] = []
    for solution in solutions:
        if run and (solution.problem.ridge or not np.isin(run[-1].kept, solution.kept).all()):
            yield run
            run = []
        run.append(solution)
    yield from [run] * bool(run)


def _factors(run: Sequence[Solution]) -> tuple[Ints, Floats, Floats, Floats]:
    """The columns, a root that whitens them, and by model the parts of that it has, and its slopes.

    With the columns in the order of their entry, each model's whitened columns are the first of the
    last model's. So a whole path costs little more than its largest model.
    """
    last, triangle = run[-1], run[-1].problem.triangle
    slopes, has = np.zeros((2, len(run), len(last.kept)))
    for i, solution in enumerate(run):
        at = np.searchsorted(last.kept, solution.kept)
        slopes[i, at], has[i, at] = solution.slopes, 1
    if len(run) == 1:
        root = last.root / triangle.scale[last.kept, None]
        return last.kept, root, np.ones((1, root.shape[1])), slopes
    order = np.argsort(-has.sum(axis=0), kind="stable")
    columns = last.kept[order]
    root = np.linalg.inv(np.linalg.qr(triangle.r[:, columns], mode="r"))
    return columns, root / triangle.scale[columns, None], has[:, order], slopes[:, order]


def least_press(found: "Subsets", press: Press) -> int:
    """The row of the winner. Ties go to the smaller size."""
    row = int(np.lexsort((found.sizes, press.bounded))[0])
    if (rows := press.exact_rows[row] - press.fixed_rows) > 0:
        raise ValueError(
            f"press cannot choose here: the model of size {found.sizes[row]} may be the best, but "
            f"has {counted(rows, 'row')} of leverage 1, such as the only row of a "
            + advice(
                "level, which makes its PRESS infinite. Merge rare levels with {min_count}, or "
                "choose by {cross_validate}"
            )
        )
    return row
