"""From the linear predictor to the response's own scale, by a family's link or by smearing."""

import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from leapwise._design import Coding, Smearing
from leapwise._formula import BackTransform
from leapwise._problem import DISTRIBUTIONS
from leapwise._support import Floats, advice, counted, one_of

if TYPE_CHECKING:
    import pandas as pd

    from leapwise._results.model import Model

SCALES = ("response", "link")


def on_scale(coding: Coding, scale: str | None) -> Callable[[Any], Floats] | None:
    """With a family, what turns a linear predictor into a prediction, or None if nothing need."""
    if scale is not None:
        one_of("scale", scale, SCALES)
    return None if coding.family is None or scale == "link" else DISTRIBUTIONS[coding.family].mean


def back_transform_for(coding: Coding, scale: str | None) -> BackTransform | None:
    """For least squares, what `scale` asks to have undone, or None if nothing need be."""
    if scale is None or one_of("scale", scale, SCALES) == "link":
        return None
    if coding.family or coding.outcome.expression is None:
        return None
    if (back := coding.back_transform) is not None:
        return back
    start = advice("{scale} cannot undo ", scale="response") + repr(coding.response)
    if coding.loses_sign:
        raise ValueError(start + ", as some of the values raised to that power are negative")
    raise ValueError(
        start + ". It undoes a logarithm, a root, a power or arcsinh of one column, and arithmetic "
        "with constants; write log(y / x) ~ ... as log(y) ~ offset(log(x)) + ..."
    )


def smearing_of(model: "Model") -> Smearing | None:
    """It is computed from the rows when first wanted. None if they are not at hand."""
    rows = model.problem.fit_rows
    if model.smearing is None and rows is not None:
        own, intercepts = model.solution, np.array([model.intercept])
        object.__setattr__(model, "smearing", rows.smearing(own.kept, own.slopes[None], intercepts))
    return model.smearing


def require_smearing(back: BackTransform, smearing: Smearing | None) -> Smearing:
    if back.curve == "line":  # a change of units needs no residuals
        return Smearing(np.zeros((1, 1)), np.ones((1, 1)))
    if smearing is None:
        raise ValueError(
            advice("{scale} needs a summary of the residuals, ", scale="response")
            + "which this model lacks. It was saved by leapwise 0.1, or it comes from a result "
            "that kept no rows, such as a pickled search or one split of a validation. Fit it "
            "again, and save the very model that is to predict"
        )
    return smearing


def smeared(back: BackTransform, smearing: Smearing, fit: Floats) -> Floats:
    """The mean of the response, for one model's fits or for fits as models by rows."""
    means = smearing.mean(back, np.atleast_2d(fit))
    if lost := int((np.isnan(means) & ~np.isnan(fit)).any(axis=0).sum()):
        warnings.warn(no_finite_mean(back, lost) + ", so they get NaN", stacklevel=4)
    return means.reshape(fit.shape)


def no_finite_mean(back: BackTransform, rows: int) -> str:
    return (
        f"{back.column!r} has no finite mean in {counted(rows, 'row')}, where the fit of its "
        "negative power comes within a residual of 0"
    )


def smeared_interval(
    back: BackTransform, smearing: Smearing, table: "pd.DataFrame", interval: str
) -> "pd.DataFrame":
    """The ends for a new row are its quantiles, which need no smearing. Those of a mean do."""
    fit, lower, upper = table.to_numpy().T
    ends = np.stack([lower, upper])
    if interval == "prediction":
        ends = back.inverse(ends)
    else:
        if back.degree:  # an even polynomial turns where its argument is 0
            ends = np.stack([lower, upper, np.clip(back.outer.shift, lower, upper)])
        means = smearing.mean(back, ends)
        ends = np.where(np.isnan(means) & ~np.isnan(ends), back.inner.undo(np.inf), means)
    mean = smeared(back, smearing, fit)
    return table.assign(fit=mean, lower=ends.min(axis=0), upper=ends.max(axis=0))
