"""The result of a search."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from leapwise._display import Description, Displayed, ranges
from leapwise._problem import choose
from leapwise._results import listing_plots, notes, prediction
from leapwise._results.aliases import Aliases
from leapwise._results.listing import Listing
from leapwise._results.listing_text import describe
from leapwise._results.model import Model
from leapwise._results.part import as_part
from leapwise._support import Floats, whole_number

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Subsets(Listing, Displayed):
    """The models that `best_subsets`, `top_models`, `forward` or `backward` found.

    `sizes`, `rss`, `support`, `coefs` and `intercepts` are read-only NumPy arrays in the order of
    `table`, and do not import pandas.
    """

    @property
    def table(self) -> "pd.DataFrame":
        """One row a model, indexed by size.

        `place` is 1 for the best of its size. `rss_bound` is the least RSS that the model which
        deserves this place can have. `tied` marks a model that rounding cannot separate from
        another of its size. `top_models` adds its criterion, `delta` and `weight`.
        """
        import pandas as pd

        return pd.DataFrame(self._columns, index=self._index(), copy=True)

    @property
    def which(self) -> "pd.DataFrame":
        """Models by terms: whether the model holds the term."""
        import pandas as pd

        return pd.DataFrame(self.support, self._index(), list(self.term_names), copy=True)

    @property
    def term_weights(self) -> "pd.Series[float]":
        """For `top_models`: each term's share of the weights of the models listed."""
        import pandas as pd

        if "weight" not in self._columns:
            raise AttributeError("term_weights needs top_models, by a criterion other than adj_r2")
        return pd.Series(self._term_shares(), pd.Index(self.term_names, name="term"), name="share")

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
        rows = np.flatnonzero(self.sizes == size)
        if not len(rows):
            sizes = ranges(sorted(self.sizes.tolist())) or "none"
            raise ValueError(f"size: no model here has size {size}; the sizes are {sizes}")
        if place > len(rows):
            raise ValueError(
                f"place must be at most {len(rows)} for size {size}, not {place}; "
                "n_best sets how many models a search keeps"
            )
        row = rows[place - 1]
        claim = f"the best of size {size}" if place == 1 else f"in place {place} of size {size}"
        return self._model(row, bool(self.selection.proved[row]), claim)

    def best(self, criterion: str | float | None = None) -> Model:
        """The best model by a criterion. Its `proved` says whether the bounds prove the choice.

        Parameters
        ----------
        criterion : {"aic", "aicc", "bic", "ebic", "mbic", "cp", "adj_r2"} or float, optional
            A number is a penalty for each parameter, in place of AIC's 2. The default is the
            criterion of `top_models`, and otherwise `"bic"`, or `"mbic"` where the candidate
            columns are more than half the rows. There `"ebic"` and `"mbic"` choose among the
            sizes that the rows support.

        Raises
        ------
        ValueError
            If another criterion favours more slopes than residual degrees of freedom and the
            search was given no `max_size`, or if the criterion is undefined for every model.
        """
        self._require_models()
        rule = self._criterion(criterion)
        row = choose(self.problem, self.sizes, self.rss, rule)
        claim, problem = f"the best by {rule.label}", self.problem
        size, most = int(self.sizes[row]), rule.narrowed().max_size
        if problem.min_size or problem.max_size_given or rule.largest is not None:
            claim += f" among sizes {problem.min_size} to {max(most, size)}"
        if self.rss[row] > 0:
            claim = ". ".join([claim, *notes.at_limit(problem, size, rule.largest)]).rstrip(".")
        return self._model(row, self._proves(row, rule), claim)

    def predict(self, new: Any) -> Floats:
        """Predictions of every model.

        Parameters
        ----------
        new : frame or array
            A frame needs only the columns that some model uses, matched by name.

        Returns
        -------
        numpy.ndarray
            Rows by models, in the order of `table`.
        """
        return prediction.predict_all(self, new)

    def plot(
        self,
        kind: Literal["criteria", "map", "bounds"] = "criteria",
        criterion: str | float | None = None,
        *,
        ax: Any = None,
    ) -> Any:
        """Plot the models with matplotlib.

        Parameters
        ----------
        kind : {"criteria", "map", "bounds"}
            Criteria against size, with each optimum marked; the terms of the models, ranked by a
            criterion; or each size's RSS with its lower bound, for an unfinished search.
        criterion : str or float, optional
            A criterion, `"rss"` or `"r2"`. By default `"criteria"` draws six panels, and where
            only one will do it is the criterion of `best()`.
        ax : matplotlib Axes, optional

        Returns
        -------
        matplotlib Axes
            An array of them for six panels.
        """
        return listing_plots.plot(self, kind, criterion, ax)

    def _model(self, row: int, proved: bool, claim: str) -> Model:
        model = Model(self.problem, self.support[row].nonzero()[0].tolist(), True, proved, claim)
        return model if self.whole is None else as_part(model, self.whole)

    def _index(self) -> "pd.Index[int]":
        import pandas as pd

        return pd.Index(self.sizes.copy(), name="size")

    def _describe(self) -> Description:
        return describe(self)
