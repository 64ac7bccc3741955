"""The result of `average`."""

import os
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from leapwise._average.averaged_glm import AveragedGlm
from leapwise._average.averaged_model import AveragedModel
from leapwise._average.likeliest import LikeliestModels
from leapwise._average.plots import PLOTS
from leapwise._average.text import describe_average
from leapwise._design import INTERCEPT
from leapwise._display import Description, Displayed
from leapwise._problem import Problem
from leapwise._results import Interval, Model, Scale, Unseen
from leapwise._support import Floats, Frozen, advice, one_of
from leapwise._weights import Shares, WeightScheme

if TYPE_CHECKING:
    import pandas as pd

_ROUNDING = 1e-9  # an inclusion this near a half, as that of a duplicate is, is not over it


@dataclass(frozen=True, eq=False, repr=False)
class Average(Frozen, Displayed):
    """All the allowed models, averaged by their weights.

    Attributes
    ----------
    top : Subsets
        The likeliest models in order, each fitted alone. Their `weight` is their probability among
        all the models.
    averaged : AveragedModel
        The part that predicts, and holds no rows.

    Examples
    --------
    >>> import leapwise as lw
    >>> homes = lw.load_example()
    >>> formula = "Sale_Price ~ Gr_Liv_Area + Year_Built + Year_Sold"
    >>> lw.average(formula, homes).inclusion.round(2).tolist()
    [1.0, 1.0, 0.03]
    """

    problem: Problem
    scheme: WeightScheme
    shares: Shares
    averaged: AveragedModel
    top: LikeliestModels

    @property
    def inclusion(self) -> "pd.Series[float]":
        """Each term's probability: the share of the weight of the models that hold it."""
        return self._by_term(self.shares.inclusion, "inclusion")

    @property
    def inclusion_error(self) -> "pd.Series[float]":
        """A proved bound on each one's error if `exact`, and otherwise one standard error."""
        return self._by_term(self.shares.error, "inclusion_error")

    @property
    def exact(self) -> bool:
        """Whether the models were summed, rather than sampled."""
        return self.shares.exact

    @property
    def finished(self) -> bool:
        """Whether the error met the tolerance, with no chains that disagree."""
        return self.shares.finished

    @property
    def disagreeing(self) -> tuple[str, ...]:
        """The terms on which a sample's chains disagree, so that its errors may be too small."""
        return tuple(self.problem.terms.names[t] for t in self.shares.disagreeing)

    @property
    def separated(self) -> tuple[str, ...]:
        """With a family, the columns that have no finite coefficient in some likely models."""
        averaged = self.averaged
        if not isinstance(averaged, AveragedGlm):
            return ()
        return tuple(compress(averaged.names, averaged.separated))

    @property
    def g(self) -> float | None:
        """The g of Zellner's prior as a number; None where a criterion gave the weights."""
        return self.scheme.g

    @property
    def sizes(self) -> "pd.Series[float]":
        """The probability of each number of slopes."""
        import pandas as pd

        least, shares = self.problem.min_size, self.shares.sizes
        index = pd.RangeIndex(least, len(shares), name="size")
        return pd.Series(shares[least:], index, name="probability", copy=True)

    @property
    def table(self) -> "pd.DataFrame":
        """The averaged coefficients by column, `"Intercept"` first.

        `coef` counts a model that lacks the column as 0, and `conditional_coef` leaves it out.
        `std_err` allows for the error within each model and for the spread between them. `lower`
        and `upper` are a 95% interval from it.
        """
        import pandas as pd

        return pd.DataFrame(self.figures(0.95), pd.Index(self.names, name="column"))

    @property
    def coef(self) -> "pd.Series[float]":
        """The averaged coefficients by column, `"Intercept"` first."""
        return self.table["coef"]

    def conf_int(self, level: float = 0.95) -> "pd.DataFrame":
        """Intervals that allow for the choice of model, as columns `lower` and `upper`."""
        import pandas as pd

        table = pd.DataFrame(self.figures(level), pd.Index(self.names, name="column"))
        return table[["lower", "upper"]]

    @property
    def names(self) -> list[str]:
        """Those of the coefficients: the intercept, if there is one, and then the columns."""
        return [INTERCEPT] * self.problem.coding.intercept + list(self.problem.terms.columns)

    def figures(self, level: float = 0.95) -> dict[str, Floats]:
        """The columns of `table` as NumPy arrays, with intervals of this coverage."""
        intercept, own = int(self.problem.coding.intercept), set(self.averaged.columns)
        flags = [True] * intercept + [name in own for name in self.problem.terms.columns]
        is_kept = np.array(flags, dtype=bool)
        figures = {}
        for name, values in self.averaged.figures(level).items():
            figures[name] = np.full(len(is_kept), np.nan if name == "conditional_coef" else 0.0)
            figures[name][is_kept] = values
        return figures

    @cached_property
    def model(self) -> Model:
        """The plain fit of the terms whose inclusion is over a half."""
        inclusion, terms = self.shares.inclusion, self.problem.terms
        chosen = np.flatnonzero(inclusion > 0.5 + _ROUNDING).tolist()
        limit = ""
        if terms.max_terms is not None and len(chosen) > terms.max_terms:
            likeliest = sorted(chosen, key=lambda t: (t not in terms.forced, -inclusion[t]))
            chosen = sorted(likeliest[: terms.max_terms])
            limit = advice(", as far as {max_terms} allows")
        # A term may then be left without one that it needs, as it may by the error of a sample.
        while broken := terms.broken_rule(chosen):
            is_rival = broken.other in chosen and inclusion[broken.other] < inclusion[broken.term]
            chosen.remove(broken.other if is_rival else broken.term)
        claim = f"the terms whose inclusion by {self.scheme.label} is over a half" + limit
        is_clear = np.abs(inclusion - 0.5) > self.shares.error + _ROUNDING
        proved = self.exact and bool(is_clear.all()) and len(chosen) == (inclusion > 0.5).sum()
        return Model(self.problem, chosen, True, bool(proved), claim)

    @overload
    def predict(
        self,
        new: Any,
        interval: None = None,
        *,
        scale: Scale | None = None,
        unseen: Unseen = "error",
    ) -> Floats: ...
    @overload
    def predict(
        self,
        new: Any,
        interval: Interval,
        level: float = 0.95,
        weights: Any = None,
        *,
        scale: Scale | None = None,
        unseen: Unseen = "error",
    ) -> "pd.DataFrame": ...
    def predict(
        self,
        new: Any,
        interval: Interval | None = None,
        level: float = 0.95,
        weights: Any = None,
        *,
        scale: Scale | None = None,
        unseen: Unseen = "error",
    ) -> "Floats | pd.DataFrame":
        """The weighted mean of the models' predictions. It takes what `Model.predict` takes.

        An interval allows for the error within each model and for the spread between them.
        """
        averaged: Any = self.averaged
        found: Floats | pd.DataFrame = averaged.predict(
            new, interval, level, weights, scale=scale, unseen=unseen
        )
        return found

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the averaged model as JSON, for `load_average`. The file holds no rows."""
        self.averaged.save(path)

    def plot(self, kind: str = "inclusion", *, ax: Any = None) -> Any:
        """Plot the average with matplotlib.

        Parameters
        ----------
        kind : {"inclusion", "sizes", "models", "coefs"}
            Each term's inclusion with its error; the probability of each size; the terms of the
            likeliest models, each as wide as it is probable; or the averaged slopes with their
            intervals, on standardised columns.
        ax : matplotlib Axes, optional

        Returns
        -------
        matplotlib Axes
        """
        return PLOTS[one_of("kind", kind, PLOTS)](self, ax)

    def _by_term(self, values: Floats, name: str) -> "pd.Series[float]":
        import pandas as pd

        index = pd.Index(list(self.problem.terms.names), name="term")
        return pd.Series(values, index, name=name, copy=True)

    def _describe(self) -> Description:
        return describe_average(self)
