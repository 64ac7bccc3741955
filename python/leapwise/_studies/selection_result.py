"""The result of `stability_selection`."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from leapwise import _plots
from leapwise._display import SHORT_ROWS, Description, Grid
from leapwise._results import Model
from leapwise._studies.result import StudyResult
from leapwise._studies.term_sets import percent
from leapwise._support import (
    Floats,
    Ints,
    advice,
    listed,
    one_of,
)

if TYPE_CHECKING:
    import pandas as pd

_SHOWN_TERMS = 30  # more would make the printout longer than a screen


@dataclass(frozen=True, eq=False, repr=False)
class StabilitySelection(StudyResult):
    """The terms that at least a share `threshold` of the half samples selected.

    Attributes
    ----------
    size : int
        The most slopes in the model of a half sample.
    threshold : float
        The least `inclusion` of a stable term.
    expected_false : float
        The bound on the expected number of stable terms that are selected no more than by chance.
    assumption : str
        What the bound assumes.
    splits : sequence of (train, test)
        The half samples are the training rows.

    Examples
    --------
    >>> import leapwise as lw
    >>> homes = lw.load_example()
    >>> stable = lw.stability_selection("log(Sale_Price) ~ .", homes, repeats=10)
    >>> stable.size, stable.expected_false <= 1
    (2, True)
    """

    size: int
    threshold: float
    expected_false: float
    assumption: str
    _paths: Floats  # the sizes up to `size`, by terms
    _too_wide: Ints  # the terms that no model of that size can hold

    @property
    def inclusion(self) -> "pd.Series[float]":
        """For each term, the share of the half samples that selected it."""
        last: pd.Series[float] = self.paths.iloc[-1]
        return last.rename("inclusion")

    @property
    def paths(self) -> "pd.DataFrame":
        """Sizes by terms: the inclusion if the half samples were held to each size."""
        import pandas as pd

        names = pd.Index(list(self.problem.terms.names), name="term")
        return pd.DataFrame(self._paths, self._size_index(self._sizes, None), names, copy=True)

    @property
    def terms(self) -> tuple[str, ...]:
        """The stable terms, with any that are forced in."""
        return tuple(self.problem.terms.names[t] for t in self._stable)

    @cached_property
    def model(self) -> Model:
        """Those terms, fitted on all the rows."""
        return Model(self.problem, self._stable, selected=True)

    def plot(self, kind: Literal["paths", "inclusion"] = "paths", *, ax: Any = None) -> Any:
        """Plot `paths` or `inclusion` with the threshold, and return the axes."""
        names = list(self.problem.terms.names)
        if one_of("kind", kind, ("paths", "inclusion")) == "paths":
            return _plots.stability_paths(self._sizes, names, self._paths, self.threshold, ax)
        return _plots.stable_terms(names, self._paths[-1], self.threshold, ax)

    @property
    def _sizes(self) -> Ints:
        return np.arange(self.size + 1 - len(self._paths), self.size + 1)

    @property
    def _stable(self) -> list[int]:
        return np.flatnonzero(self._paths[-1] >= self.threshold).tolist()

    def _describe(self) -> Description:
        shares, names = self._paths[-1], self.problem.terms.names
        count = min(int(np.count_nonzero(shares)), max(_SHOWN_TERMS, len(self._stable)))
        order, stable = np.argsort(-shares, kind="stable")[:count].tolist(), set(self._stable)
        table: dict[str, list[Any]] = {
            "inclusion": percent(shares[order]),
            "stable": [t in stable for t in order],
            "term": [names[t] for t in order],
        }
        some = f" ({count} of {len(names):,} terms)" * (count < len(names))
        caption = f"Terms in the half samples' models of size {self.size} or less{some}:"
        assumed = "if their selection is unimodal" * (self.assumption == "unimodal")
        notes = [
            f"Stable, with an inclusion of {100 * self.threshold:.4g}% or more: "
            f"{listed(self.terms)}.",
            f"At most {self.expected_false:.3g} of those are expected to be terms that are "
            f"selected no more than by chance{', ' * bool(assumed)}{assumed}.",
        ]
        if len(self._too_wide):
            wide = listed([names[t] for t in self._too_wide.tolist()], 8)
            notes.append(
                f"No model of size {self.size} can hold {wide}: "
                + advice(
                    "raise {expected_false}{: or size}, or use {split_factors}.", split_factors=True
                )
            )
        subject = f"Stability selection by the {self.search} search"
        return self._description(
            subject, [replace(Grid.of(table, caption), keep=range(SHORT_ROWS))], notes
        )
