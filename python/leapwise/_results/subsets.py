"""The result of a search."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from leapwise import _core
from leapwise._display import Description, Displayed, ranges
from leapwise._problem import Criterion, Found, Problem, Selection, choose, criterion_of, rss_unit
from leapwise._results import notes, prediction
from leapwise._results.aliases import Aliases
from leapwise._results.contrasts import as_part
from leapwise._results.model import Model, Scale, Unseen
from leapwise._results.solution import columns_of
from leapwise._results.subsets_plots import PLOTS
from leapwise._results.subsets_table import table_columns
from leapwise._results.subsets_text import describe_subsets
from leapwise._results.winners import deciding_criterion, is_proved_best, losses
from leapwise._runtime import Job
from leapwise._support import Bools, Floats, Frozen, Ints, advice, one_of, read_only, whole_number
from leapwise._weights import Shares, shares_of

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Subsets(Frozen, Displayed):
    """The models that `best_subsets`, `top_models`, `forward` or `backward` found.

    `sizes`, `rss`, `objective`, `edf`, `support`, `coefs` and `intercepts` are read-only NumPy
    arrays in the order of `table`, and do not import pandas.
    """

    problem: Problem
    selection: Selection
    method: str  # "exact", "forward", "forward with swaps" or "backward"
    gap: float = 0.0
    ranked_by: Criterion | None = None
    # Sizes with no model yet that may have one, with bounds on their scaled objective.
    open_sizes: dict[int, float] = field(default_factory=dict)
    whole: Problem | None = None  # of all the rows, where these are a training set's models
    finished: bool = False  # the exact search ran to its end
    levels: Floats | None = None  # with a family, each linear predictor at the columns' means

    @classmethod
    def of_path(cls, problem: Problem, path: Found, method: str) -> "Subsets":
        return cls(problem, path.models, method, levels=path.levels)

    def __len__(self) -> int:
        return len(self.selection.sizes)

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

    def criterion(self, criterion: str | float) -> Floats:
        """The value of a criterion for each model, such as `"aicc"`, which the table lacks."""
        rule = criterion_of(criterion, self.problem, of_fits=True)
        return rule.value(self.sizes, losses(self, rule))

    @property
    def table(self) -> "pd.DataFrame":
        """One row a model, indexed by size.

        `place` is 1 for the best of its size. `rss_bound` is the least RSS that the model which
        deserves this place can have. `tied` marks a model that rounding cannot separate from
        another of its size. `top_models` adds its criterion, `delta` and `weight`.

        With a ridge, `objective` and `objective_bound` are what the search minimised and bounded,
        and `edf`, `gcv` and `pbic` stand where the criteria of least squares do. With a family,
        `deviance` and `deviance_bound` stand for `rss` and `rss_bound`, and `explained` is the
        share of the null deviance that is gone.
        """
        import pandas as pd

        return pd.DataFrame(self._columns, index=self._index(), copy=True)

    @property
    def which(self) -> "pd.DataFrame":
        """Models by terms: whether the model holds the term."""
        import pandas as pd

        return pd.DataFrame(self.support, self._index(), list(self.term_names), copy=True)

    @property
    def weight(self) -> Floats:
        """For `top_models`: each model's share of `exp(-criterion / 2)` over all allowed models.

        They are summed or sampled as by `average`, when a weight is first asked for or shown.
        With a family, the table and the printout leave them out.
        """
        return self._weighed[1]

    @property
    def term_weights(self) -> "pd.Series[float]":
        """For `top_models`: the weight of all the allowed models that hold each term."""
        import pandas as pd

        index = pd.Index(self.term_names, name="term")
        return pd.Series(self._weighed[0].inclusion, index, name="share", copy=True)

    @cached_property
    def aliases(self) -> Aliases:
        """A mapping from each column that depends on earlier ones to their combination."""
        return Aliases(self.problem)

    def model(self, size: int, place: int = 1) -> Model:
        """The model of a size.

        Parameters
        ----------
        size : int
            The number of slopes.
        place : int
            1 for the best of that size, 2 for the next, up to the search's `n_best`.
        """
        size, place = whole_number("size", size), whole_number("place", place, 1)
        rows = (self.sizes == size).nonzero()[0]
        if not len(rows):
            sizes = ranges(sorted(self.sizes.tolist())) or "none"
            raise ValueError(f"size: no model here has size {size}; the sizes are {sizes}")
        if place > len(rows):
            raise ValueError(
                f"place must be at most {len(rows)} for size {size}, not {place}; "
                + advice("{n_best} sets how many models a search keeps")
            )
        row = rows[place - 1]
        claim = f"the best of size {size}" if place == 1 else f"in place {place} of size {size}"
        claim += notes.within_max_terms(self.problem)
        return self._model(row, bool(self.selection.proved[row]), claim)

    def best(self, criterion: str | float | None = None) -> Model:
        """The best model by a criterion. Its `proved` says whether the bounds prove the choice.

        Parameters
        ----------
        criterion : str or float, optional
            The name of a criterion, such as `"aic"` or `"cp"`, or a penalty for each parameter in
            place of AIC's 2. The default is the criterion of `top_models`, and otherwise `"bic"`,
            or `"mbic"` where the candidate columns are more than half the rows. There `"ebic"`
            and `"mbic"` choose among the sizes that the rows support. With a ridge the defaults are
            `"pbic"` and `"pmbic"`, and the only other name is `"gcv"`.

        Raises
        ------
        ValueError
            If another criterion favours more slopes than residual degrees of freedom and the
            search was given no `max_size`, or if the criterion is undefined for every model.
        """
        self._require_models()
        rule = deciding_criterion(self, criterion)
        row = choose(self.problem, self.sizes, losses(self, rule), rule)
        claim, problem = f"the best by {rule.label}", self.problem
        size, most = int(self.sizes[row]), rule.narrowed().max_size
        if problem.min_size or problem.max_size_given or rule.largest is not None:
            claim += f" among sizes {problem.min_size} to {max(most, size)}"
        claim += notes.within_max_terms(problem)
        if self.objective[row] > 0 and (limit := notes.limit_reached(problem, size, rule.largest)):
            claim += ". " + limit
        return self._model(row, is_proved_best(self, row, rule), claim)

    def predict(self, new: Any, *, scale: Scale | None = None, unseen: Unseen = "error") -> Floats:
        """Predictions of every model.

        Parameters
        ----------
        new : frame or array
            A frame needs only the columns that some model uses, matched by name.
        scale : {"response", "link"}, optional
            As in `Model.predict`.
        unseen : {"error", "average", "nan"}
            As in `Model.predict`.

        Returns
        -------
        numpy.ndarray
            Rows by models, in the order of `table`.
        """
        return prediction.predict_all(self, new, scale, unseen)

    def plot(
        self, kind: str = "criteria", criterion: str | float | None = None, *, ax: Any = None
    ) -> Any:
        """Plot the models with matplotlib.

        Parameters
        ----------
        kind : {"criteria", "map", "bounds", "correlations"}
            Criteria against size, with each optimum marked; the terms of the models, ranked by a
            criterion; each size's RSS with its lower bound, for an unfinished search; or the
            correlations among the response and the terms that the most models hold.
        criterion : str or float, optional
            A criterion, or a column of `table` such as `"rss"` or `"r2"`. By default `"criteria"`
            draws several panels, and where only one will do it is the criterion of `best()`.
        ax : matplotlib Axes, optional

        Returns
        -------
        matplotlib Axes
            An array of them for several panels.
        """
        draw = PLOTS[one_of("kind", kind, PLOTS)]
        self._require_models()
        return draw(self, criterion, ax)

    @cached_property
    def _columns(self) -> dict[str, Any]:
        return table_columns(self) | ({"weight": self.weight} if self._shows_weights else {})

    @property
    def _has_weights(self) -> bool:
        """Only a criterion on the scale of a deviance gives them."""
        rule = self.ranked_by
        return rule is not None and not (rule.definition.like_r2 or self.ridge)

    @property
    def _shows_weights(self) -> bool:
        """With a family they take too many fits for a table to wait for."""
        return self._has_weights and self.problem.likelihood is None

    @cached_property
    def _weighed(self) -> tuple[Shares, Floats]:
        if self.ranked_by is None or not self._has_weights:
            raise AttributeError(
                "weight and term_weights need top_models, with no ridge and by a criterion "
                "other than adj_r2"
            )
        return shares_of(self.ranked_by, self.selection)

    def _require_models(self) -> None:
        if not len(self):
            raise ValueError("the search found no model: give it more time, or relax its rules")

    def _model(self, row: int, proved: bool, claim: str) -> Model:
        model = Model(self.problem, self.support[row].nonzero()[0].tolist(), True, proved, claim)
        return model if self.whole is None else as_part(model, self.whole)

    def _index(self) -> "pd.Index[int]":
        import pandas as pd

        return pd.Index(self.sizes.copy(), name="size")

    def _describe(self) -> Description:
        return describe_subsets(
            self, self._columns, self._weighed[0] if self._shows_weights else None
        )
