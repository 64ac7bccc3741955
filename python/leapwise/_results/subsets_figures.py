"""The figures of a search's models, as NumPy arrays."""

from functools import cached_property

import numpy as np

from leapwise import _core
from leapwise._problem import Problem, Selection, rss_unit
from leapwise._results import notes
from leapwise._results.solution import columns_of
from leapwise._runtime import Job
from leapwise._support import Bools, Floats, Ints, read_only


class SubsetsFigures:
    """The part of `Subsets` that needs neither the rows nor pandas."""

    problem: Problem
    selection: Selection
    open_sizes: dict[int, float]
    levels: Floats | None

    @property
    def term_names(self) -> tuple[str, ...]:
        """The candidate terms, in the order of the columns of `support`."""
        return tuple(self.problem.terms.names)

    @property
    def column_names(self) -> tuple[str, ...]:
        """The candidate columns, in the order of the columns of `coefs`."""
        return tuple(self.problem.terms.columns)

    @property
    def n(self) -> float:
        """The rows used, each counted by its frequency."""
        return self.problem.triangle.n

    @property
    def dropped(self) -> dict[str, int]:
        """With `missing="drop"`, how many rows each column cost."""
        return dict(self.problem.dropped)

    @property
    def sizes(self) -> Ints:
        """The number of slopes in each model."""
        return self.selection.sizes

    @property
    def support(self) -> Bools:
        """Models by terms: whether the model holds the term."""
        return self.selection.support

    @property
    def proved(self) -> bool:
        """Whether every model is proved to deserve its place, and none is missing."""
        return bool(self.selection.proved.all()) and not self.open_sizes

    @cached_property
    def rss(self) -> Floats:
        """The residual sum of squares of each model; exactly 0 for an exact fit."""
        notes.require_no_family(self.problem, "sums of squares")
        if not self.problem.ridge:
            return self.objective
        r, coefs = self.problem.triangle.r, self.selection.coefs
        used = columns_of(self.problem.terms, np.flatnonzero(self.support.any(axis=0)))
        residuals = r[:, -1] - coefs[:, used] @ r[:, used].T
        rss = np.minimum(np.einsum("mi,mi->m", residuals, residuals), self.selection.rss)
        return read_only(np.asarray(rss * rss_unit(self.problem)))

    @cached_property
    def deviance(self) -> Floats:
        """The deviance of each model, which is its infimum under separation; or else `rss`."""
        likelihood = self.problem.likelihood
        return self.rss if likelihood is None else read_only(likelihood.shown(self.objective))

    @cached_property
    def objective(self) -> Floats:
        """What the search minimised: each model's deviance or RSS, plus any ridge's penalty."""
        return read_only(self.selection.rss * rss_unit(self.problem))

    @cached_property
    def edf(self) -> Floats:
        """The effective degrees of freedom of each model's slopes: with no ridge, its size."""
        if not self.problem.ridge:
            return read_only(self.sizes.astype(np.float64))
        with Job() as job:
            edf = _core.stepwise.effective_sizes(self.problem.core, self.support, job.runtime)
            return read_only(np.array(job.finish(edf), dtype=np.float64))

    @property
    def ridge(self) -> float:
        """The ridge of the search; 0 for least squares."""
        return self.problem.ridge

    @cached_property
    def coefs(self) -> Floats:
        """Models by columns: the slopes, with 0 for a column that is out or aliased."""
        scale = self.problem.triangle.scale
        return read_only(np.asarray(self.selection.coefs * (scale[-1] / scale[:-1])))

    @cached_property
    def intercepts(self) -> Floats:
        """The intercept of each model; zeros with `intercept=False`."""
        mean = self.problem.triangle.mean
        return read_only(
            np.asarray((mean[-1] if self.levels is None else self.levels) - self.coefs @ mean[:-1])
        )
