"""The rows that a validation tested, each beside its prediction, in the response's own units."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from leapwise import _plots
from leapwise._plots import Axes
from leapwise._support import Floats
from leapwise._tables import product_of, take

if TYPE_CHECKING:
    from leapwise._studies.validation import Validation


class HeldOut(NamedTuple):
    response: str  # the column itself, where the left side is a function of it that can be undone
    observed: Floats  # of a binomial response, the share of events
    predicted: Floats
    weight: Floats  # times frequency and trials
    is_binomial: bool

    @property
    def outcomes(self) -> _plots.Outcomes:
        events = self.weight * self.observed
        return _plots.Outcomes(self.predicted, events, self.weight, self.is_binomial, False)

    def plot(self, ax: Axes, label: str = "predicted with the row held out") -> Axes:
        """Outcomes of 0 and 1 show nothing one by one, so those are drawn in groups."""
        if not self.is_binomial:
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
    table = validation.predictions(data, scale="response" if back else None, **given)
    predicted = take(table.to_numpy()[:, validation.error.argmin()], seen.rows)
    observed = seen.y if back is None else back.inverse(seen.y)
    observed = observed if seen.trials is None else observed / seen.trials
    weight, tested = product_of(seen.weights, seen.frequencies, seen.trials), ~np.isnan(predicted)
    return HeldOut(
        coding.response if back is None else back.column,
        observed[tested],
        predicted[tested],
        np.ones(tested.sum()) if weight is None else weight[tested],
        coding.family == "binomial",
    )
