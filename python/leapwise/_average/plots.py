"""The plots of an average. A new kind takes a function here and an entry in `PLOTS`."""

import math
from typing import TYPE_CHECKING

import numpy as np

from leapwise import _plots
from leapwise._plots import Axes
from leapwise._results import Rebased, rebased_factors
from leapwise._support import Floats

if TYPE_CHECKING:
    from leapwise._average.result import Average

_STANDARD_ERRORS = 2  # that the bar of a sampled inclusion reaches to each side
_LEVEL = 0.95  # of the slopes' intervals


def _inclusion(found: "Average", ax: Axes) -> Axes:
    shares, names = found.shares, found.problem.terms.names
    if shares.exact:
        return _plots.probabilities(names, shares.inclusion, shares.error, "proved bound", ax)
    reach, label = _STANDARD_ERRORS * shares.error, f"± {_STANDARD_ERRORS} standard errors"
    return _plots.probabilities(names, shares.inclusion, reach, label, ax)


def _sizes(found: "Average", ax: Axes) -> Axes:
    return _plots.size_probabilities(found.shares.sizes, ax)


def _models(found: "Average", ax: Axes) -> Axes:
    top, terms = found.top, found.problem.terms
    signs = np.where(top.support, 2.0, 0.0)  # a term of several columns has no sign
    single = np.flatnonzero(np.bincount(terms.of_column)[terms.of_column] == 1)
    signs[:, terms.of_column[single]] = np.sign(top.selection.coefs[:, single])
    return _plots.likeliest(terms.names, found.shares.inclusion, signs, top.weight, ax)


def _coefs(found: "Average", ax: Axes) -> Axes:
    problem, first = found.problem, int(found.problem.coding.intercept)
    names, table = list(problem.terms.columns), found.figures(_LEVEL)
    figures = np.array([table[name][first:] for name in ("coef", "lower", "upper")])
    spreads = problem.triangle.scale / math.sqrt(problem.triangle.weight_sum)
    for factor in rebased_factors(problem):
        if (own := _against_commonest(found, factor, figures[0])) is not None:
            figures[:, factor.columns], spreads[factor.columns] = own, factor.spreads
            for column, meaning in zip(factor.columns.tolist(), factor.meanings, strict=True):
                names[column] = meaning.label
    figures *= spreads[:-1] / (spreads[-1] if problem.likelihood is None else 1)
    inclusion = found.shares.inclusion[problem.terms.of_column]
    label = "standardised slope" if problem.likelihood is None else "slope per standard deviation"
    return _plots.averaged_slopes(names, inclusion, list(figures), label, ax)


def _against_commonest(found: "Average", factor: Rebased, coef: Floats) -> Floats | None:
    """The slopes and their intervals. None if a level is separated, or no model has the factor."""
    averaged, names = found.averaged, [found.problem.terms.columns[j] for j in factor.columns]
    if np.isnan(coef[factor.columns]).any() or names[0] not in averaged.columns:
        return None
    contrasts = np.zeros((len(names), len(averaged.columns)))
    contrasts[:, [averaged.columns.index(name) for name in names]] = factor.contrasts
    slopes, reach = factor.contrasts @ coef[factor.columns], averaged._reach_of(contrasts, _LEVEL)
    return np.array([slopes, slopes - reach, slopes + reach])


PLOTS = {"inclusion": _inclusion, "sizes": _sizes, "models": _models, "coefs": _coefs}
