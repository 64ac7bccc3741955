"""The result of `validate` and `cross_validate`."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from leapwise import _plots
from leapwise._core.resample import KeptSearch
from leapwise._display import Description
from leapwise._problem import Problem, ridge_of
from leapwise._results import Model, Scale, Subsets, require_no_family
from leapwise._runtime import Job
from leapwise._studies.choice import method_of, search_at_most, search_once, within_one_se
from leapwise._studies.held_out import held_out
from leapwise._studies.out_of_fold import KeptFits, out_of_fold
from leapwise._studies.result import StudyResult
from leapwise._studies.sample import at_ridge, part_of, with_rows
from leapwise._studies.scoring import Scoring
from leapwise._studies.settings import StudySettings
from leapwise._studies.validation_text import describe_validation
from leapwise._support import Floats, Ints, advice, cached_work, one_of, whole_number
from leapwise._tables import index_of

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Validation(StudyResult):
    """The test error of each size. Size k means the best model found with at most k slopes.

    A procedure that picks its own size has one row in `table`, and one column in `errors`.

    Attributes
    ----------
    sizes : numpy.ndarray
        The size of each row of `table`; `mse`, `se` and `train_mse` are columns, without pandas.
        A family has `deviance` and `train_deviance` in place of the two mean squared errors.
    error : numpy.ndarray
        The column that ranks the sizes: the mean over the splits of the error by `scoring`.
        Lower is better, so for `"auc"` it is 1 - AUC, as `nested_error` is.
    ridges : numpy.ndarray or None
        Where a list of ridges was given, the ridge of each row of `table`.
    splits : sequence of (train, test)
        The row positions of each split.
    unproved : numpy.ndarray
        The splits in which `time_limit`, `gap` or a stop left some size unproved.
    nested_mse, nested_error : float or None
        With `nested=True`, the error of the whole procedure, the choice of size included: the mean
        squared one, and the one of `scoring`.
    nested_sizes, nested_ridges : numpy.ndarray or None
        With `nested=True`, the size and the listed ridge that each split chose from its training
        rows alone. A procedure always has `nested_sizes`.

    Examples
    --------
    >>> import leapwise as lw
    >>> homes = lw.load_example()
    >>> formula = "Sale_Price ~ Gr_Liv_Area + Year_Built + Year_Sold"
    >>> study = lw.cross_validate(formula, homes, cv=5)
    >>> study.size_1se, study.table.columns.tolist()
    (2, ['mse', 'se', 'train_mse'])
    >>> study.predictions(homes).shape
    (2930, 4)
    """

    _subject: str
    _scoring: Scoring
    _errors: Floats
    error: Floats
    _test: Floats  # the mean squared error, or with a family the mean deviance
    se: Floats
    _train: Floats
    _fits: Sequence[KeptFits]
    _places: Ints  # of the rows of `table`, among the models of a split
    sizes: Ints
    ridges: Floats | None = None
    _searches: Sequence[tuple[Problem, KeptSearch]] | None = None
    _tried: tuple[float, ...] = ()  # the list of ridges
    _model: Model | None = None
    nested_mse: float | None = None
    nested_error: float | None = None
    nested_sizes: Ints | None = None
    nested_ridges: Floats | None = None

    @property
    def scoring(self) -> str:
        """The name of the column that ranks the sizes: `"loss"` where it is a function's."""
        return self._scoring.name

    @property
    def scale(self) -> str:
        """`"response"` if the errors are in the response's own units, and otherwise `"link"`."""
        coding = self.problem.coding
        is_own = self._scoring.scale or coding.family or coding.outcome.expression is None
        return "response" if is_own else "link"

    @property
    def mse(self) -> Floats:
        """The mean squared error on the test rows."""
        if self.problem.likelihood is not None and self.scoring == "mse":
            return self.error
        require_no_family(self.problem, "the columns mse and train_mse")
        return self._test

    @property
    def train_mse(self) -> Floats:
        """The mean squared error on the training rows."""
        require_no_family(self.problem, "the columns mse and train_mse")
        return self._train

    @property
    def deviance(self) -> Floats:
        """The mean deviance of a test row; for least squares, `mse`."""
        return self._test

    @property
    def train_deviance(self) -> Floats:
        """The mean deviance of a training row; for least squares, `train_mse`."""
        return self._train

    @property
    def errors(self) -> "pd.DataFrame":
        """Splits by sizes, or by pairs of a size and a ridge: the error on the test rows."""
        return self._errors_frame(self._scoring.shown(self._errors), "split", "size", self._index())

    @property
    def table(self) -> "pd.DataFrame":
        """By size, or size and ridge: the error, its standard error `se`, and the training one."""
        import pandas as pd

        return pd.DataFrame(self._columns(), self._index(), copy=True)

    @property
    def best_size(self) -> int:
        """The size of least error."""
        return int(self.sizes[self._best])

    @property
    def best_ridge(self) -> float:
        """The ridge of least error, or the one that was given."""
        return self._ridge(self._best)

    @property
    def size_1se(self) -> int:
        """The smallest size whose error, at some ridge, is within one `se` of the least."""
        return int(self.sizes[self._simplest])

    @property
    def ridge_1se(self) -> float:
        """The ridge of least error at `size_1se`."""
        return self._ridge(self._simplest)

    @property
    def model(self) -> Model:
        """The model of `best_size` and `best_ridge`, searched again on all the rows."""
        if self._model is None:  # the study was stopped before it got this far
            object.__setattr__(self, "_model", self.refit(self.best_size))
        assert self._model is not None
        return self._model

    @cached_work
    def searches(self) -> Sequence[Subsets]:
        """The `Subsets` of each split, from its training rows alone, at `best_ridge`."""
        if self.problem.likelihood is not None:
            return self._searched_again()
        if self._searches is None:
            raise ValueError(
                "the searches of all the splits were too large to keep; for split i, call "
                "validate with train=splits[i].train and test=splits[i].test"
            )
        ridge, how = self.best_ridge, (method_of(self.search), self.gap, None)
        searches, plan = [], self.splits.plan
        for split, (problem, kept) in zip(self.splits.numbers, self._searches, strict=True):
            whole = at_ridge(problem, ridge)
            found = kept.found[self._tried.index(ridge) if self._tried else 0]
            part = part_of(whole, kept.triangle)
            if whole.fit_rows is not None:
                part = replace(part, fit_rows=whole.fit_rows.only(plan.split(int(split)).train))
            searches.append(Subsets(part, found.models, *how, found.open_sizes, whole))
        return tuple(searches)

    def _searched_again(self) -> Sequence[Subsets]:
        """With a family each search holds a weight for every row, so none was kept."""
        if len(self.unproved) or any(kept.coding is not self.problem.coding for kept in self._fits):
            raise ValueError(
                "with a family the splits are searched again for .searches, which cannot repeat a "
                "search that was cut short, or a transform that learns; search splits[i].train"
            )
        settings, plan = StudySettings.of(self.search, self.gap, math.inf), self.splits.plan
        with Job("sizes") as job:
            trains = (plan.split(number).train for number in self.splits.numbers.tolist())
            parts = (with_rows(self.problem, train, job.runtime) for train in trains)
            found = (job.finish(search_once(part, job, settings)) for part in parts)
            return tuple(replace(each, whole=self.problem) for each in found)

    def ridge_at(self, size: int) -> float:
        """The ridge of least error at this size, or the one that was given."""
        nearest = self.sizes[self.sizes <= whole_number("size", size)].max(initial=self.sizes[0])
        return self._ridge(int(np.where(self.sizes == nearest, self.error, np.inf).argmin()))

    def refit(
        self, size: int, *, ridge: float | None = None, time_limit: float | None = None
    ) -> Model:
        """Search all the rows for the best model of at most `size` slopes, such as `size_1se`.

        Parameters
        ----------
        size : int
        ridge : float, optional
            By default the ridge of least error at that size, or the one that was given.
        time_limit : float, optional
            Seconds, as in `best_subsets`.
        """
        size = whole_number("size", size, 0, self.problem.max_size)
        problem = at_ridge(self.problem, self.ridge_at(size) if ridge is None else ridge_of(ridge))
        settings = StudySettings.of(self.search, self.gap, time_limit)
        with Job("sizes", progress="auto") as job:
            return search_at_most(size, problem, job, settings)

    def predictions(
        self, data: Any, *, scale: Scale | None = None, weights: Any = None, frequencies: Any = None
    ) -> "pd.DataFrame":
        """Each row's predictions by the models that were not trained on it.

        Parameters
        ----------
        data : frame or array
            The rows that were validated, as they were given. Only smearing needs the response.
        scale : {"response", "link"}, optional
            As in `Model.predict`, and by default the scale of the errors. Each model is smeared by
            the residuals of its own training rows.
        weights, frequencies : array, optional
            For smearing, those of the study, if they were not the names of columns.

        Returns
        -------
        pandas.DataFrame
            Rows by the columns of `errors`. A row that no split tests has NaN, and one that
            several test has the mean of their predictions. With a family, those are probabilities
            or mean counts.
        """
        import pandas as pd

        if not self._fits:
            raise ValueError(
                "the coefficients of all the splits were too large to keep; "
                + advice("use fewer folds, or lower {max_size}")
            )
        how = scale or self._scoring.scale, weights, frequencies
        values = out_of_fold(data, self.problem, self.splits, self._fits, self._places, *how)
        return pd.DataFrame(values, index_of(data), self._index())

    def plot(
        self,
        kind: Literal["errors", "predicted"] = "errors",
        data: Any = None,
        y: Any = None,
        *,
        ax: Any = None,
        weights: Any = None,
        frequencies: Any = None,
        trials: Any = None,
    ) -> Any:
        """Plot the result with matplotlib, and return the axes.

        Parameters
        ----------
        kind : {"errors", "predicted"}
            The test error against size, or for a procedure that of each split against the size
            that it picked. Or the response, in its own units, against its out-of-fold predictions
            at `best_size`. A yes/no response is drawn in groups, as a calibration plot.
        data, y, weights, frequencies, trials
            For `"predicted"`, the rows that were validated, as `Model.diagnostics` takes them.
        ax : matplotlib Axes, optional
        """
        if one_of("kind", kind, ("errors", "predicted")) == "errors":
            return self._plot_errors(ax)
        if data is None:
            raise TypeError("this plot needs the rows, as in plot('predicted', data)")
        rows = held_out(self, data, y, weights=weights, frequencies=frequencies, trials=trials)
        return rows.plot(ax)

    def _plot_errors(self, ax: Any) -> Any:
        figures, label = (self.error, self.se), self._scoring.label
        if self.ridges is not None:
            marked = self._best, self._simplest
            return _plots.ridge_validation(self.sizes, self.ridges, *figures, *marked, label, ax)
        training = {self._loss: self._train}.get(self.scoring)
        if self.scoring == "rmse" and self.problem.likelihood is None:
            training = np.sqrt(self._train)
        marked = self.best_size, self.size_1se
        return _plots.validation(self.sizes, *figures, training, *marked, ax, label)

    @property
    def _tunes_ridge(self) -> bool:
        return bool(self._tried)

    @property
    def _loss(self) -> str:
        return "mse" if self.problem.likelihood is None else "deviance"

    @property
    def _best(self) -> int:
        return int(self.error.argmin())

    @property
    def _simplest(self) -> int:
        return within_one_se(self.error, best := self._best, self.se[best], self.sizes)

    def _ridge(self, row: int) -> float:
        return self.problem.ridge if self.ridges is None else float(self.ridges[row])

    def _index(self) -> "pd.Index[Any]":
        return self._size_index(self.sizes, self.ridges)

    def _columns(self) -> dict[str, Floats]:
        ranking = {self.scoring: self._scoring.shown(self.error), "se": self.se}
        return ranking | {self._loss: self._test, f"train_{self._loss}": self._train}

    def _describe(self) -> Description:
        return describe_validation(self)
