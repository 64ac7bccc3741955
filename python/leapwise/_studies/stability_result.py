"""The result of `stability`."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from leapwise import _plots
from leapwise._display import SHORT_ROWS, Description, Grid
from leapwise._results import rebased_factors
from leapwise._runtime import require_memory
from leapwise._splits import RandomPlan
from leapwise._studies.fits import SparseSlopes
from leapwise._studies.result import StudyResult
from leapwise._studies.term_sets import Packed, names_in, pair_counts, percent, term_counts
from leapwise._support import Floats, Ints, advice, counted, listed, one_of

if TYPE_CHECKING:
    import pandas as pd

_SHOWN_TERMS, _SHOWN_MODELS = 30, 5  # more would make the printout longer than a screen
_FEW_TERMS, _FEW_SLOPES = 18, 6  # the rows of a short printout
_QUARTILES = {"min": 0, "25%": 0.25, "median": 0.5, "75%": 0.75, "max": 1}
_USUAL = 0.9  # a long printout names the terms that this share of the models hold


@dataclass(frozen=True, eq=False, repr=False)
class Stability(StudyResult):
    """The size that each repeat chose, and the training-set models of that size.

    Under a criterion or another procedure, each training set picks a model of its own.

    Attributes
    ----------
    sizes : numpy.ndarray
        The size chosen in each repeat; under a procedure, in each training set.
    ridges : numpy.ndarray or None
        Where the repeats chose among a list of ridges, the choice of each.
    splits : sequence of (train, test)
        The row positions of every split, repeat after repeat.
    unproved : numpy.ndarray
        The splits in which `time_limit` or `gap` left some size unproved.

    Examples
    --------
    >>> import leapwise as lw
    >>> homes = lw.load_example()
    >>> formula = "Sale_Price ~ Gr_Liv_Area + Year_Built + Year_Sold"
    >>> study = lw.stability(formula, homes, repeats=3, cv=4)
    >>> len(study.sizes), float(study.inclusion["Gr_Liv_Area"])
    (3, 1.0)
    """

    _subject: str
    sizes: Ints
    ridges: Floats | None
    _ridge_list: tuple[float, ...]
    _tried: Ints | None  # the columns of `errors` among a split's models; None under a procedure
    _errors: Floats
    _subsets: Packed  # by split
    _coefs: tuple[Floats, SparseSlopes] | None  # by split, with the intercepts first

    @property
    def errors(self) -> "pd.DataFrame":
        """Repeats by sizes, or one column for a procedure: the mean test error of the folds."""
        if self._tried is None:
            return self._errors_frame(self._errors, "repeat", "search", [self.search])
        sizes, ridges = np.divmod(self._tried, len(self._ridge_list) or 1)
        listed = np.array(self._ridge_list)[ridges] if self._ridge_list else None
        return self._errors_frame(self._errors, "repeat", "size", self._size_index(sizes, listed))

    @property
    def inclusion(self) -> "pd.Series[float]":
        """For each term, the share of the training-set models of the chosen size that hold it."""
        import pandas as pd

        names = pd.Index(list(self.problem.terms.names), name="term")
        return pd.Series(self._shares(), names, name="inclusion")

    @property
    def pairs(self) -> "pd.DataFrame":
        """Terms by terms: the share of those models that hold both. The diagonal is `inclusion`."""
        import pandas as pd

        names = pd.Index(list(self.problem.terms.names), name="term")
        what = f"the pairs of {len(names):,} terms"
        require_memory(16.0 * len(names) ** 2, what, "use .models, or exclude some terms")
        shares, used = np.zeros((len(names), len(names))), np.flatnonzero(self._shares())
        shares[np.ix_(used, used)] = pair_counts(self._subsets, used) / len(self._subsets)
        return pd.DataFrame(shares, names, names)

    @property
    def models(self) -> "pd.DataFrame":
        """The `count` and `share` of each subset of `terms` among those models, commonest first."""
        import pandas as pd

        return pd.DataFrame(self._models(len(self._subsets)))

    @property
    def coefs(self) -> "pd.DataFrame":
        """Under a procedure, training sets by columns: the slopes, with 0 where a term is out."""
        import pandas as pd

        names = self.problem.terms.columns
        slopes = self._slopes(np.arange(len(names)))
        return pd.DataFrame(slopes, self._training_sets(), pd.Index(list(names), name="column"))

    @property
    def intercepts(self) -> "pd.Series[float]":
        """The intercept that goes with each row of `coefs`."""
        import pandas as pd

        return pd.Series(self._kept()[0], self._training_sets(), name="intercept", copy=True)

    def plot(
        self, kind: Literal["sizes", "inclusion", "coefs", "pairs"] = "sizes", *, ax: Any = None
    ) -> Any:
        """Plot the result with matplotlib, and return the axes.

        Parameters
        ----------
        kind : {"sizes", "inclusion", "coefs", "pairs"}
            The histogram of `sizes`; `inclusion`; the spread of each standardised slope; or how
            often each pair of terms is chosen together.
        ax : matplotlib Axes, optional
        """
        terms, shares = self.problem.terms, self._shares()
        if one_of("kind", kind, ("sizes", "inclusion", "coefs", "pairs")) == "sizes":
            return _plots.size_counts(self.sizes, ax)
        if kind == "inclusion":
            return _plots.inclusion(list(terms.names), shares, ax)
        if kind == "pairs":
            shown = self._commonest(_SHOWN_TERMS)
            joint = pair_counts(self._subsets, shown) / len(self._subsets)
            names = [terms.names[t] for t in shown.tolist()]
            return _plots.pair_shares(names, joint, len(terms.names), ax)
        return self._plot_slopes(ax)

    def _plot_slopes(self, ax: Any) -> Any:
        terms, triangle = self.problem.terms, self.problem.triangle
        columns, root_n = self._commonest_columns(_plots.MAX_NAMES), triangle.weight_sum**0.5
        names = [terms.columns[j] for j in columns.tolist()]
        slopes = self._slopes(columns) * (triangle.scale[columns] / root_n)
        for factor in rebased_factors(self.problem):
            # A factor's columns are shown together and in order, though the last may not fit.
            shown = np.flatnonzero(np.isin(columns, factor.columns))
            own = self._slopes(factor.columns) @ factor.contrasts.T * factor.spreads
            for place, values, meaning in zip(shown, own.T, factor.meanings, strict=False):
                slopes[:, place], names[place] = values, meaning.label
        # With a family, a slope is the change in the linear predictor for one standard deviation.
        if self.problem.likelihood is None:
            slopes /= triangle.scale[-1] / root_n
        held = self._shares()[terms.of_column[columns]]
        return _plots.slope_spread(names, slopes, held, len(terms.columns), ax)

    @property
    def _tunes_ridge(self) -> bool:
        return bool(self._ridge_list)

    def _shares(self) -> Floats:
        return term_counts(self._subsets, len(self.problem.terms.names)) / len(self._subsets)

    def _commonest(self, most: int) -> Ints:
        """The terms that are chosen most often, and at least once."""
        shares = self._shares()
        return np.argsort(-shares, kind="stable")[: min(np.count_nonzero(shares), most)]

    def _commonest_columns(self, most: int) -> Ints:
        shares = self._shares()[self.problem.terms.of_column]
        return np.argsort(-shares, kind="stable")[: min(np.count_nonzero(shares), most)]

    def _kept(self) -> tuple[Floats, SparseSlopes]:
        if self._coefs is not None:
            return self._coefs
        if self._tried is not None:
            raise ValueError(
                "coefficients are kept where each training set picks its own model: give "
                + advice("a {criterion}, or a procedure such as {search}", search="stepwise")
            )
        raise ValueError(
            advice("{min_count} or a transform gave the training sets different columns to fit")
        )

    def _slopes(self, columns: Ints) -> Floats:
        slopes, order = self._kept()[1], columns.argsort()
        what = f"{len(columns):,} slopes of {len(slopes.counts):,} models"
        require_memory(16.0 * len(columns) * len(slopes.counts), what, advice("lower {repeats}"))
        return slopes.dense(columns[order])[:, order.argsort()]

    def _training_sets(self) -> "pd.Index[int]":
        import pandas as pd

        count = len(self._subsets)
        return pd.RangeIndex(count, name="repeat" if count == len(self._errors) else "split")

    def _models(self, most: int) -> dict[str, Any]:
        subsets, counts = np.unique(self._subsets, axis=0, return_counts=True)
        order, names = np.argsort(-counts, kind="stable")[:most], self.problem.terms.names
        return {
            "count": counts[order],
            "share": counts[order] / len(self._subsets),
            "terms": [names_in(subsets[i], names) for i in order],
        }

    def _size_grid(self) -> Grid:
        sizes, counts = np.unique(self.sizes, return_counts=True)
        unit = "repeats" if len(self.sizes) == len(self._errors) else "splits"
        table = Grid.of({"size": sizes, unit: counts, "share": percent(counts / len(self.sizes))})
        if len(sizes) <= len(_QUARTILES):
            return table
        ends = np.quantile(self.sizes, list(_QUARTILES.values()), method="nearest")[:, None]
        return replace(table, short=Grid.of(dict(zip(_QUARTILES, ends, strict=True)), "Sizes:"))

    def _term_grid(self, most: int) -> Grid:
        names, order = self.problem.terms.names, self._commonest(most)
        which = " of the chosen size" * (self._tried is not None)
        some = f" ({len(order)} of {len(names):,} terms)" * (len(order) < len(names))
        shares = percent(self._shares()[order])
        return Grid.of(
            {"inclusion": shares, "term": [names[t] for t in order.tolist()]},
            f"Terms in the {counted(len(self._subsets), 'training-set model')}{which}{some}:",
        )

    def _spread(self) -> Grid:
        """Its short form leaves out factors, as one would fill it."""
        columns, terms = self._commonest_columns(_SHOWN_TERMS), self.problem.terms
        every = self._commonest_columns(len(terms.columns))
        single = every[np.bincount(terms.of_column)[terms.of_column[every]] == 1][:_FEW_SLOPES]
        short = self._spread_of(single if len(single) else columns[:_FEW_SLOPES], "Some of their")
        return replace(self._spread_of(columns, "Their"), short=short)

    def _spread_of(self, columns: Ints, whose: str) -> Grid:
        slopes, names = self._slopes(columns), self.problem.terms.columns
        low, middle, high = np.quantile(slopes, [0.025, 0.5, 0.975], axis=0)
        figures = {"2.5%": low, "median": middle, "97.5%": high, "mean": slopes.mean(axis=0)}
        return Grid.of(
            figures | {"column": [names[j] for j in columns.tolist()]},
            f"{whose} slopes, with 0 where the term is out:",
        )

    def _describe(self) -> Description:
        plan, names, shares = self.splits.plan, self.problem.terms.names, self._shares()
        models = self._models(_SHOWN_MODELS)
        shown = Grid.of(
            models | {"share": percent(models["share"])}, "The commonest of those models:"
        )
        terms = replace(self._term_grid(_SHOWN_TERMS), short=self._term_grid(_FEW_TERMS))
        tables = [self._size_grid(), terms, replace(shown, keep=())]
        notes = [f"The mean size chosen is {self.sizes.mean():.2f}."]
        if len(names) > SHORT_ROWS:
            usual = [names[t] for t in self._commonest(int((shares >= _USUAL).sum())).tolist()]
            notes[0] += f" The commonest model is {models['share'][0]:.1%} of them all."
            notes.append(f"In at least {_USUAL:.0%} of the models: {listed(usual, 10)}.")
        if self.ridges is not None:
            chosen = zip(*np.unique(self.ridges, return_counts=True), strict=True)
            each = ", ".join(f"{ridge:g} in {count:,}" for ridge, count in chosen)
            notes.append(f"The ridge chosen is {each} of the repeats.")
        if isinstance(plan, RandomPlan) and plan.scheme == "bootstrap":
            tables[2:2] = [self._spread()] if self._coefs is not None and shares.any() else []
            notes.append(
                "The bootstrap measures the noise of sampling: how other rows might choose."
            )
        elif isinstance(plan, RandomPlan) or plan.codes().min() >= -1:
            notes.append(
                "Repeated splits of the same rows measure the noise of splitting; "
                + advice("{bootstrap:bootstrap=True} measures that of sampling.")
            )
        return self._description(f"Stability of {self._subject}", tables, notes)
