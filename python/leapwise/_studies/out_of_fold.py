"""The predictions of each row by the models that were not trained on it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from leapwise._core.resample import SplitFits
from leapwise._design import Coding, FitRows, Terms
from leapwise._formula import BackTransform
from leapwise._problem import Problem
from leapwise._results import back_transform_for, columns_of, on_scale, smeared
from leapwise._runtime import require_memory
from leapwise._splits import Splits
from leapwise._studies.fits import SparseSlopes, predicted
from leapwise._support import Floats, Ints, advice
from leapwise._tables import as_new_rows, product_of


class KeptFits(NamedTuple):
    """The models of some splits, with the transforms that their training rows taught."""

    coding: Coding
    terms: Terms
    numbers: Ints  # of the splits, within the study
    fits: SplitFits


def out_of_fold(
    data: Any,
    whole: Problem,
    splits: Splits,
    kept: Sequence[KeptFits],
    models: Ints,
    scale: str | None,
    weights: Any,
    frequencies: Any,
) -> Floats:
    """The rows as given, by these models of each split. `whole` is the problem of all rows."""
    plan, n = splits.plan, splits.plan.units.n_given
    what = f"the predictions of {len(models):,} models for {n:,} rows"
    require_memory(8.0 * n * len(models), what, advice("lower {max_size}"))
    sums, counts = np.zeros((n, len(models))), np.zeros(n)
    for coding, terms, numbers, fits in kept:
        tests = {
            place: plan.units.as_given(plan.split(int(numbers[place])).test)
            for place in np.flatnonzero(np.isin(numbers, splits.numbers)).tolist()
        }
        if not tests:
            continue
        used = np.unique(terms.of_column[fits.columns]).tolist()
        given = as_new_rows("data", data, coding.sources(used), coding.inputs).n
        if given != n:
            raise ValueError(
                f"data must be the {n:,} rows that were validated, incomplete ones included, but "
                f"has {given:,}; to predict other rows, use .model.predict"
            )
        if not counts.any() and terms.names == whole.terms.names:
            plan.units.order.require(data, whole.coding, used)
        to_scale, back = on_scale(coding, scale), back_transform_for(coding, scale)
        rows = np.bincount(np.concatenate(list(tests.values())), minlength=n).nonzero()[0]
        if back is not None:  # the training rows are needed too
            rows = plan.units.as_given(np.arange(plan.units.n))
        X, offset = coding.columns(data, used, None if len(rows) == n else rows, "average")
        held = columns_of(terms, used)
        if back is not None:
            own = _fit_rows(back, coding, data, X, offset, weights, frequencies)
        for place, test in tests.items():
            at = test if len(rows) == n else rows.searchsorted(test)
            values = predicted(fits, place, models, X, at, held)
            values = values if offset is None else values + offset[at]
            if back is not None:
                slopes = SparseSlopes.of(fits, place, models).dense(held)
                training = own.only(plan.split(int(numbers[place])).train)
                smearing = training.smearing(
                    np.arange(len(held)), slopes, fits.intercepts[place, models]
                )
                values = smeared(back, smearing, values)
            sums[test] += (values if to_scale is None else to_scale(values)).T
            counts[test] += 1
    sums /= np.where(counts > 0, counts, np.nan)[:, None]
    return sums


def _fit_rows(
    back: BackTransform,
    coding: Coding,
    data: Any,
    X: Floats,
    offset: Floats | None,
    weights: Any,
    frequencies: Any,
) -> FitRows:
    """X and the offset are those of the rows that the study used."""
    seen = coding.observed(data, weights=weights, frequencies=frequencies)
    if len(seen.y) != len(X):
        raise ValueError(
            f"data must be the rows that were validated, but it has {len(seen.y):,} usable rows "
            f"where the study had {len(X):,}"
        )
    y = seen.y if offset is None else seen.y - offset
    return FitRows(back, X, y, product_of(seen.weights, seen.frequencies))
