"""The result of a search."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from leapwise._display import Description, Displayed, ranges
from leapwise._problem import (
    CRITERIA,
    RIDGE_CRITERIA,
    Criterion,
    Found,
    Problem,
    Selection,
    choose,
    criterion_of,
    r_squared,
)
from leapwise._results import notes, prediction
from leapwise._results.aliases import Aliases
from leapwise._results.contrasts import as_part
from leapwise._results.model import Model, Scale, Unseen
from leapwise._results.pointers import Pointing, from_search, redirecting
from leapwise._results.press import least_press, press_of
from leapwise._results.subsets_figures import SubsetsFigures
from leapwise._results.subsets_plots import PLOTS
from leapwise._results.subsets_table import places, table_columns
from leapwise._results.subsets_text import describe_subsets
from leapwise._results.summary import Summary
from leapwise._results.winners import deciding_criterion, is_proved_best, losses
from leapwise._support import Floats, Frozen, advice, one_of, whole_number
from leapwise._weights import Shares, shares_of

if TYPE_CHECKING:
    import pandas as pd

# What `plot` can draw against size.
_FIGURES = ("rss", "r2", "deviance", "explained", "objective", "edf", *CRITERIA, *RIDGE_CRITERIA)
_R_NAMES = {"adjr2": "adj_r2", "rsq": "r2"}


@dataclass(frozen=True, eq=False, repr=False)
class Subsets(Frozen, SubsetsFigures, Pointing, Displayed):
    """The models that `best_subsets`, `top_models`, `forward` or `backward` found.

    `sizes`, `rss`, `objective`, `edf`, `support`, `coefs` and `intercepts` are read-only NumPy
    arrays in the order of `table`, and do not import pandas. `for model in fit` gives each `Model`
    in that order, and `len(fit)` counts them.

    Examples
    --------
    >>> import leapwise as lw
    >>> fit = lw.best_subsets("Sale_Price ~ .", lw.load_example(), max_size=2)
    >>> [model.terms for model in fit]
    [(), ('Gr_Liv_Area',), ('Gr_Liv_Area', 'Year_Built')]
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
        """The result of a greedy path, for the package's own searches."""
        return cls(problem, path.models, method, levels=path.levels)

    def __len__(self) -> int:
        return len(self.selection.sizes)

    def __iter__(self) -> Iterator[Model]:
        for row, place in enumerate(places(self.sizes).tolist()):
            if self.ranked_by is None:
                yield self._in_place(row, place, f"of size {self.sizes[row]}")
            else:
                yield self._in_place(row, row + 1, f"of the ranking by {self.ranked_by.label}")

    def criterion(self, criterion: str | float) -> Floats:
        """The value of a criterion for each model.

        Parameters
        ----------
        criterion : str or float
            Any name, such as `"aicc"`, which the table lacks, or a penalty in place of AIC's 2.

        Returns
        -------
        numpy.ndarray
        """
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

        Returns
        -------
        Model
        """
        if isinstance(size, str):
            raise TypeError(f"size must be a whole number; to choose by {size!r}, use best")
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
        return self._in_place(rows[place - 1], place, f"of size {size}")

    @redirecting({"size k id": "use model(size)", "cv": "use cross_validate"})
    def best(
        self,
        criterion: str | float | None = None,
        data: Any = None,
        y: Any = None,
        *,
        weights: Any = None,
        frequencies: Any = None,
    ) -> Model:
        """The best model by a criterion. Its `proved` says whether the bounds prove the choice.

        Parameters
        ----------
        criterion : str or float, optional
            The name of a criterion, such as `"aic"` or `"cp"`, or a penalty for each parameter in
            place of AIC's 2. The default is the criterion of `top_models`, and otherwise `"bic"`,
            or `"mbic"` where the candidate columns are more than half the rows. There `"ebic"`
            and `"mbic"` choose among the sizes that the rows support. With a ridge the defaults are
            `"pbic"` and `"pmbic"`, and the only other name is `"gcv"`. `"press"` needs the rows,
            holds with a ridge too, and chooses among the listed models alone.
        data, y : optional
            The rows of the search, as for `Model.diagnostics`.
        weights, frequencies : array, optional
            Those of the search, where they were arrays.

        Returns
        -------
        Model

        Raises
        ------
        ValueError
            If another criterion favours more slopes than residual degrees of freedom and the
            search was given no `max_size`, or if the criterion is undefined for every model.
        """
        self._require_models()
        if isinstance(criterion, str) and criterion.lower() == "press":
            if data is None:
                raise TypeError("press needs the rows of the search, as in best('press', data)")
            press = press_of(self, data, y, weights=weights, frequencies=frequencies)
            claim = "the best by press, which compared only the listed models"
            return self._model(least_press(self, press), False, claim)
        if any(given is not None for given in (data, y, weights, frequencies)):
            raise TypeError("best takes the rows only with the criterion 'press'")
        if criterion in ("cv", "loo"):
            raise ValueError("to choose by held-out rows, use cross_validate, or 'press' here")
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

    def press(
        self, data: Any, y: Any = None, *, weights: Any = None, frequencies: Any = None
    ) -> "pd.DataFrame":
        """Each model's leave-one-out sum of squares, with its terms held fixed.

        The terms were chosen on all the rows, so `cross_validate` gives a fairer error.

        Parameters
        ----------
        data, y
            The rows of the search, as for `Model.diagnostics`.
        weights, frequencies : array, optional
            Those of the search, where they were arrays.

        Returns
        -------
        pandas.DataFrame
            Indexed as `table`: `press`, and `predicted_r2`, which is R² with `press` for `rss`.
            `press` is infinite for a model that has a row of leverage 1.

        Examples
        --------
        >>> import leapwise as lw
        >>> homes = lw.load_example()
        >>> fit = lw.best_subsets("Sale_Price ~ .", homes, min_size=1, max_size=2)
        >>> fit.press(homes)["predicted_r2"].round(2).tolist()
        [0.5, 0.66]
        """
        import pandas as pd

        press = press_of(self, data, y, weights=weights, frequencies=frequencies).values
        columns = {"press": press, "predicted_r2": r_squared(self.problem, press)}
        return pd.DataFrame(columns, self._index())

    def summary(self, *rows: Any, **keywords: Any) -> Summary:
        """The summary of `best()`. For that of all the models, print the search or read `table`.

        Parameters
        ----------
        *rows, **keywords
            As in `Model.summary`.

        Returns
        -------
        Summary
        """
        return self.best().summary(*rows, **keywords)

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

    @redirecting({"scale": 'the map of terms is plot("map", "bic"), and the curve is plot("bic")'})
    def plot(
        self, kind: str = "criteria", criterion: str | float | None = None, *, ax: Any = None
    ) -> Any:
        """Plot the models with matplotlib.

        Parameters
        ----------
        kind : {"criteria", "map", "bounds", "correlations"}
            Criteria against size, with each optimum marked; the terms of the models, ranked by a
            criterion; each size's RSS with its lower bound, for an unfinished search; or the
            correlations among the response and the terms that the most models hold. A criterion
            alone, as in `plot("bic")`, is drawn against size.
        criterion : str or float, optional
            A criterion, or a column of `table` such as `"rss"` or `"r2"`. By default `"criteria"`
            draws several panels, and where only one will do it is the criterion of `best()`.
        ax : matplotlib Axes, optional

        Returns
        -------
        matplotlib Axes
            An array of them for several panels.
        """
        if criterion is None and str(kind).lower() in _FIGURES:
            kind, criterion = "criteria", kind.lower()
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

    def _pointer(self, name: str) -> str | None:
        own = _R_NAMES.get(name, name)
        if own in ("terms", "sigma", *_FIGURES) and own in table_columns(self):
            return f'use .table["{own}"]' + f", or .best().{own} for one model" * hasattr(
                Model, own
            )
        if own in CRITERIA:
            return f'use .criterion("{own}")'
        return from_search(name)

    def _require_models(self) -> None:
        if not len(self):
            raise ValueError("the search found no model: give it more time, or relax its rules")

    def _in_place(self, row: int, place: int, among: str) -> Model:
        claim = f"the best {among}" if place == 1 else f"in place {place} {among}"
        claim += notes.within_max_terms(self.problem)
        return self._model(row, bool(self.selection.proved[row]), claim)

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
