"""The rows that a validation tested, each beside its prediction, in the response's own units."""

import warnings
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from leapwise import _plots
from leapwise._plots import Axes
from leapwise._results import Scale
from leapwise._splits import Splits
from leapwise._support import Floats, Ints, counted
from leapwise._tables import product_of, take

if TYPE_CHECKING:
    from leapwise._studies.validation import Validation


class HeldOut(NamedTuple):
    response: str  # the column itself, where the left side is a function of it that can be undone
    observed: Floats  # of a binomial response, the share of events
    predicted: Floats
    weight: Floats  # times frequency and trials
    guessed: Floats  # the mean response of the training rows
    is_binomial: bool
    is_smeared: bool = True  # False where that had no finite mean, so the fits were only undone
    unpredicted: int = 0  # rows that were tested, and are left out for want of a finite prediction

    def only(self, rows: Ints) -> Self:
        names = "observed", "predicted", "weight", "guessed"
        return self._replace(**{name: getattr(self, name)[rows] for name in names})

    @property
    def outcomes(self) -> _plots.Outcomes:
        events = self.weight * self.observed
        return _plots.Outcomes(self.predicted, events, self.weight, self.is_binomial, False)

    def plot(self, ax: Axes, label: str = "predicted with the row held out") -> Axes:
        """Outcomes of 0 and 1 show nothing one by one, so those are drawn in groups."""
        if not self.is_binomial:
            label += f"\n({counted(self.unpredicted, 'row')} not finite)" * bool(self.unpredicted)
            return _plots.predicted(self.observed, self.predicted, self.response, label, ax)
        _plots.calibration(self.outcomes, ax := _plots.axes(ax, 4.8, 4.5))
        ax.set_xlabel(f"probability {label}")
        return ax


def held_out(
    validation: "Validation",
    data: Any,
    y: Any = None,
    *,
    weights: Any = None,
    frequencies: Any = None,
    trials: Any = None,
) -> HeldOut:
    """By the models of least error. The arguments are those of `Model.diagnostics`."""
    coding = validation.problem.coding
    back, every = coding.back_transform, range(len(validation.problem.terms.names))
    given = {"weights": weights, "frequencies": frequencies}
    seen = coding.observed(data, y, terms=every, trials=trials, **given)
    observed = seen.y if back is None else back.inverse(seen.y)
    observed = observed if seen.trials is None else observed / seen.trials
    weight = product_of(seen.weights, seen.frequencies, seen.trials)
    weight = np.ones(len(observed)) if weight is None else weight
    guessed = _training_means(validation.splits, seen.rows, observed, weight)

    def predictions(scale: Scale | None) -> Floats:
        table = validation.predictions(data, scale=scale, **given).to_numpy()
        return take(table[:, validation.error.argmin()], seen.rows)

    tested, is_smeared = ~np.isnan(guessed), True
    if back is None or back.power > 0:
        predicted = predictions("response" if back else None)
    else:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".* has no finite mean")
            predicted = predictions("response")
        if not (is_smeared := bool(np.isfinite(predicted[tested]).all())):
            predicted = back.inverse(predictions(None))
    known = tested & np.isfinite(predicted)
    if not known.any():
        raise ValueError("no row that was held out has a finite prediction")
    name, lost = coding.response if back is None else back.column, int((tested & ~known).sum())
    is_binomial = coding.family == "binomial"
    rows = HeldOut(name, observed, predicted, weight, guessed, is_binomial, is_smeared, lost)
    return rows.only(np.flatnonzero(known))


def _training_means(splits: Splits, rows: Ints | None, y: Floats, weight: Floats) -> Floats:
    """For each of these rows, the mean of y in the training sets that it was held out of."""
    at = slice(None) if rows is None else rows
    values, weights = np.zeros((2, splits.plan.units.n_given))
    values[at], weights[at] = y, weight
    sums, counts = np.zeros((2, len(values)))
    for train, test in splits:
        sums[test] += np.average(values[train], weights=weights[train])
        counts[test] += 1
    return take(sums / np.where(counts > 0, counts, np.nan), rows)
