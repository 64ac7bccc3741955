"""A test for each whole term of a model.

Each term is tested after all the others but the interactions that hold it, as in a type II analysis
of variance. So no test depends on a reference level or on the origin of a number.
"""

import math
from collections.abc import Callable, Hashable, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from leapwise import _core
from leapwise._results.changes import f_test, ratio_test
from leapwise._results.inference.covariance import Covariance
from leapwise._results.inference.robust import Robust
from leapwise._results.solution import Solution
from leapwise._results.solving import solve
from leapwise._support import Floats

if TYPE_CHECKING:
    from leapwise._results.model import Model

# Without some terms, a model loses so many slopes and gains so much in its statistic.
_Loss = Callable[[frozenset[int]], tuple[int, float]]


def term_tests(
    model: "Model", covariance: Covariance, wanted: Sequence[int], may_refit: bool
) -> dict[str, Any]:
    """The columns `df`, the statistic and `p_value`, for these of the model's terms."""
    by_ratio = may_refit and not isinstance(covariance, Robust) and _can_refit(model)
    loss = cache(_deviance_loss(model) if by_ratio else _wald_loss(model.solution, covariance))
    above = _interactions_above(model)
    df, statistic = np.zeros(len(wanted), dtype=np.int64), np.zeros(len(wanted))
    for i, term in enumerate(wanted):
        others = frozenset(above.get(term, ()))
        lost, gained = loss(others | {term})
        lost_anyway, gained_anyway = loss(others) if others else (0, 0.0)
        df[i], statistic[i] = lost - lost_anyway, gained - gained_anyway
    name, statistic, p = _tested(model, covariance, np.maximum(statistic, 0), df)
    return {"df": df, "lr" if by_ratio else name: statistic, "p_value": p}


def slopes_test(model: "Model", covariance: Covariance) -> tuple[float, float]:
    """Wald's test that every slope is 0: F for least squares, or else chi-squared, and its p."""
    df, statistic = _wald_loss(model.solution, covariance)(frozenset(model.term_numbers))
    _, value, p = _tested(model, covariance, statistic, df)
    return float(value), float(p)


def _tested(
    model: "Model", covariance: Covariance, statistic: Any, df: Any
) -> tuple[str, Floats, Floats]:
    if model.problem.likelihood is None:
        return "f", *f_test(statistic, df, covariance.df, covariance.df)
    return "wald", *ratio_test(statistic, df, 1)


def _can_refit(model: "Model") -> bool:
    """Whether the model has a family, and still has the rows that a likelihood ratio needs."""
    if (likelihood := model.problem.likelihood) is None:
        return False
    try:
        likelihood.require_rows()
    except ValueError:
        return False
    return True


def _deviance_loss(model: "Model") -> _Loss:
    def loss(out: frozenset[int]) -> tuple[int, float]:
        rest = solve(model.problem, [term for term in model.term_numbers if term not in out])
        return model.size - len(rest.kept), (rest.rss - model.solution.rss) / model.dispersion

    return loss


def _wald_loss(solution: Solution, covariance: Covariance) -> _Loss:
    problem, first = solution.problem, int(solution.problem.triangle.intercept)
    coef, unsure = solution.estimates() / covariance.units, solution.unsure()
    term_of, scale = problem.terms.of_column, problem.triangle.scale
    of_kept, of_aliased = term_of[solution.kept], term_of[solution.columns[solution.aliased]]
    stand_ins = solution.combinations() if len(of_aliased) else None

    def loss(out: frozenset[int]) -> tuple[int, float]:
        is_out = np.zeros(len(problem.terms.names), dtype=bool)
        is_out[list(out)] = True
        places = np.flatnonzero(is_out[of_kept])
        df, at = len(places), places + first
        if stand_ins is not None:
            rest = [term for term in solution.terms if term not in out]
            df = len(solution.kept) - _core.fit(problem.triangle, problem.terms, rest).size
            df = min(max(df, 0), len(places))
        if unsure[at].any():
            return df, math.nan
        if df == len(places) == 1:
            return df, float(coef[at[0]]) ** 2 / (float(covariance.variances[at[0]]) or math.nan)
        combinations = np.zeros((df, len(coef)))
        if stand_ins is None or df == len(places):
            combinations[np.arange(df), at] = 1
        else:  # what an aliased column of another term would take over is not tested
            basis = np.linalg.svd(stand_ins[np.ix_(places, ~is_out[of_aliased])])[0]
            units = scale[solution.kept[places]] * covariance.units[at]
            combinations[:, at] = basis[:, len(places) - df :].T * units
        return df, covariance.wald(combinations, coef)

    return loss


def _interactions_above(model: "Model") -> dict[int, set[int]]:
    """For each of the model's terms that has any, the other terms that are products with it."""
    coding, numbers = model.problem.coding.restrict(model.term_numbers), model.term_numbers
    if all(len(block) == 1 for block in coding.blocks.coded.values()):
        return {}
    parts: list[frozenset[Hashable]] = [
        frozenset((v.name, kept.start if coding.split and v.levels else None) for v, kept in block)
        for block in coding.blocks
    ]
    terms = [numbers[own] for own in coding.term_of_block.tolist()]
    products = [(term, own) for term, own in zip(terms, parts, strict=True) if len(own) > 1]
    above: dict[int, set[int]] = {}
    for term, own in zip(terms, parts, strict=True):
        above.setdefault(term, set()).update(
            t for t, whole in products if own < whole and t != term
        )
    return above
