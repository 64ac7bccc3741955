"""The result of `validate` and `cross_validate`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from leapwise import _plots
from leapwise._core.resample import KeptSearch
from leapwise._display import Description, Grid, number
from leapwise._problem import Problem
from leapwise._results import Model, Subsets, at_limit
from leapwise._runtime import Job
from leapwise._studies.choice import search_at_most
from leapwise._studies.result import StudyResult
from leapwise._studies.sample import part_of
from leapwise._studies.settings import StudySettings
from leapwise._support import Floats, Ints, advice, listed, whole_number

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Validation(StudyResult):
    """The test error of each size. Size k means the best model found with at most k slopes.

    Attributes
    ----------
    sizes : numpy.ndarray
        The sizes of `table`; `mse`, `se` and `train_mse` are its columns, without pandas.
    splits : sequence of (train, test)
        The row positions of each split.
    unproved : numpy.ndarray
        The splits in which `time_limit`, `gap` or a stop left some size unproved.
    nested_mse : float or None
        With `nested=True`, the error of the whole procedure, the choice of size included.
    nested_sizes : numpy.ndarray or None
        With `nested=True`, the size that each split chose from its training rows alone.
    """

    sizes: Ints
    se: Floats
    train_mse: Floats
    _errors: Floats
    _searches: Sequence[tuple[Problem, KeptSearch]] | None
    _model: Model | None = None
    nested_mse: float | None = None
    nested_sizes: Ints | None = None

    @property
    def mse(self) -> Floats:
        """The mean over the splits of each size's test error."""
        return np.asarray(self._errors.mean(axis=0))

    @property
    def errors(self) -> "pd.DataFrame":
        """Splits by sizes: the weighted mean squared error on the test rows."""
        return self._errors_frame(self._errors, "split", "size", self.sizes)

    @property
    def table(self) -> "pd.DataFrame":
        """By size: `mse`, its standard error `se`, and `train_mse`."""
        import pandas as pd

        return pd.DataFrame(self._columns(), pd.Index(self.sizes, name="size"), copy=True)

    @property
    def best_size(self) -> int:
        """The size of least `mse`."""
        return int(self.sizes[self.mse.argmin()])

    @property
    def size_1se(self) -> int:
        """The smallest size whose `mse` is within one standard error of the least."""
        mse = self.mse
        best = mse.argmin()
        return int(self.sizes[np.argmax(mse <= mse[best] + np.nan_to_num(self.se[best]))])

    @property
    def model(self) -> Model:
        """The model of `best_size`, searched again on all the rows."""
        if self._model is None:  # the study was stopped before it got this far
            object.__setattr__(self, "_model", self.refit(self.best_size))
        assert self._model is not None
        return self._model

    @cached_property
    def searches(self) -> Sequence[Subsets]:
        """The `Subsets` of each split, from its training rows alone."""
        if self._searches is None:
            raise ValueError(
                "the searches of all the splits were too large to keep; for split i, call "
                "validate with train=splits[i].train and test=splits[i].test"
            )
        how = self.search, self.gap, None
        return tuple(
            Subsets(part_of(whole, kept.triangle), kept.models, *how, kept.open_sizes, whole)
            for whole, kept in self._searches
        )

    def refit(self, size: int, *, time_limit: float | None = None) -> Model:
        """Search all the rows for the best model of at most `size` slopes, such as `size_1se`.

        Parameters
        ----------
        size : int
        time_limit : float, optional
            Seconds, as in `best_subsets`.
        """
        size = whole_number("size", size, 0, self.problem.max_size)
        settings = StudySettings.of(self.search, self.gap, time_limit)
        with Job("sizes", progress="auto") as job:
            return search_at_most(size, self.problem, job, settings)

    def plot(self, *, ax: Any = None) -> Any:
        """Plot the test and training errors against size, and return the axes."""
        return _plots.validation(
            self.sizes, self.mse, self.se, self.train_mse, self.best_size, self.size_1se, ax
        )

    def _columns(self) -> dict[str, Floats]:
        return {"mse": self.mse, "se": self.se, "train_mse": self.train_mse}

    def _describe(self) -> Description:
        best, simple = self.best_size, self.size_1se
        marks = {simple: "smallest within 1 se", best: "least error"}
        chosen = [marks.get(size, "") for size in self.sizes.tolist()]
        lines = []
        if self._model is not None:
            unproved = self.search == "exact" and not self._model.proved
            lines.append(
                f"Size {best}, searched again on all rows{' and NOT PROVED' * unproved}: "
                f"{listed(self._model.terms)}."
            )
        lines += at_limit(self.problem, best)
        if self.nested_mse is not None:
            lines.append(
                f"Nested mse, with the choice of size included: {number(self.nested_mse)}."
            )
        elif len(self.sizes) > 1:
            lines.append(
                "The least mse is optimistic, as the size was chosen by it; "
                + advice("{python:cross_validate(nested=True)} allows for that.")
            )
        kind = "Validation" if len(self.splits.plan) == 1 else "Cross-validation"
        table = Grid.of({"size": self.sizes, **self._columns(), "": chosen})
        return self._description(f"{kind} of the {self.search} search", [table], lines, True)
