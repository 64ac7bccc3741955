"""The rules for choosing by a criterion: its default, the sizes that compete, and the winner."""

import math
from dataclasses import replace

import numpy as np

from leapwise._core import Selection
from leapwise._problem.criteria import Criterion, criterion_of
from leapwise._problem.figures import (
    exact_fits_count,
    forced_columns,
    half_the_rows,
    needs_spare_rows,
    residual_df,
    rss_unit,
)
from leapwise._problem.greedy import forward_models
from leapwise._problem.problem import Problem
from leapwise._runtime import Job
from leapwise._support import Bools, Floats, Ints, advice

# These charge for the number of candidates, and so still work where the rows are few.
FOR_FEW_ROWS = ("ebic", "mbic")
_FOR_FEW_ROWS_WITH_RIDGE = "pmbic"


def has_few_rows(problem: Problem) -> bool:
    """Whether the columns to choose from outnumber the degrees of freedom that all would leave.

    The widest term counts as one, since a factor such as the subject of a pair is a single choice.
    """
    p = len(problem.terms.columns)
    spare = problem.triangle.freedom - p
    if p <= spare:
        return False
    if not needs_spare_rows(problem):
        return spare < 0
    widths = np.delete(np.bincount(problem.terms.of_column), list(problem.terms.forced))
    return bool(widths.sum() - widths.max(initial=1) + 1 > spare)


def default_criterion(problem: Problem, usual: str = "bic") -> str:
    if has_few_rows(problem):
        return _strict_criterion(problem)
    return "pbic" if problem.ridge else usual


def _strict_criterion(problem: Problem) -> str:
    return _FOR_FEW_ROWS_WITH_RIDGE if problem.ridge else "mbic"


def criterion_for(
    given: str | float | None,
    problem: Problem,
    models: Selection | Job,
    usual: str = "bic",
    *,
    of_fits: bool = False,
) -> Criterion:
    """The criterion that a call was given, or else the default, over the sizes that can win.

    Those depend on the models found. Before a search, its job finds them by a forward path.
    """
    named = default_criterion(problem, usual) if given is None else given
    criterion = criterion_of(named, problem, of_fits=of_fits)
    if criterion.name not in (*FOR_FEW_ROWS, _FOR_FEW_ROWS_WITH_RIDGE) or not has_few_rows(problem):
        return criterion
    return replace(criterion, largest=_largest_supported(criterion.name, problem, models))


def _largest_supported(name: str, problem: Problem, models: Selection | Job) -> int:
    """The largest size at which ebic or mbic can tell signal from noise."""
    p, forced = len(problem.terms.columns), forced_columns(problem)
    room = problem.triangle.distinct - problem.triangle.intercept
    largest = min(p if p < room else half_the_rows(problem), problem.max_size)
    if isinstance(models, Job) and (name == "ebic" or problem.min_size):
        path = replace(problem, max_size=problem.max_size if problem.min_size else largest)
        models = forward_models(path, False, models.runtime).models
    if isinstance(models, Job) or not len(models.sizes):
        return max(largest, problem.min_size)
    sizes = models.sizes
    if name == "ebic":
        # ebic keeps noise out only up to about n / (2 log p) slopes. More need mbic to want them.
        strict = criterion_of("mbic", problem).score(sizes, models.rss * rss_unit(problem))
        wanted = sizes[np.where(sizes <= largest, strict, np.inf).argmin()]
        safe = forced + max(int((room - forced) / (2 * math.log(max(p, 2)))), 1)
        largest = min(largest, max(safe, int(wanted)))
    return max(largest, int(sizes.min()))


def standing(sizes: Ints, rss: Floats, criterion: Criterion) -> Floats:
    """The scores, with -inf for an exact fit that wins and +inf for a model that cannot."""
    scores = criterion.score(sizes, rss)
    if criterion.largest is None and rss.all():
        return scores
    exact, competes = rss == 0, criterion.competes(sizes)
    scores[exact | ~competes] = np.inf
    if exact.any() and exact_fits_count(criterion.problem):
        scores[exact] = -np.inf
    elif (exact & competes).any() and criterion.exact_fits_count:
        scores[exact & competes] = -np.inf
    return scores


def choose(problem: Problem, sizes: Ints, rss: Floats, criterion: Criterion) -> int:
    """The position of the winning model. RSS is in the data's units."""
    scores = standing(sizes, rss, criterion)
    least = int(scores.argmin()) if len(scores) else None
    if least is None or scores[least] == np.inf:
        criterion.require_variance()
        raise ValueError(
            f"{criterion.label} is undefined for every model here, with {problem.triangle.n:g} "
            + advice("rows: lower {min_size}, force fewer terms in, or use more rows")
        )
    margin = criterion.tie_margin(sizes[least], rss[least])
    winner = _smallest(sizes, scores <= scores[least] + margin)
    size, df = sizes[winner], float(residual_df(problem, sizes[winner]))
    allows_for_rows = (
        criterion.name in ("mbic", _FOR_FEW_ROWS_WITH_RIDGE)
        or criterion.largest is not None
        or not (needs_spare_rows(problem) or has_few_rows(problem))
    )
    is_accepted = problem.max_size_given or size <= (problem.terms.max_terms or 0)
    if size > df and rss[winner] > 0 and not (is_accepted or allows_for_rows):
        spare = f"only {df:g} residual degrees of freedom"
        if problem.ridge:
            spare = f"only {problem.triangle.n:g} rows"
        raise ValueError(
            f"{criterion.label} favours a model with {size} slopes and {spare}, where it cannot "
            f"tell signal from noise. Use the criterion {_strict_criterion(problem)!r}, which "
            "allows for the numbers of rows and candidates, or give "
            + advice("{max_size} to accept any size up to it")
        )
    return winner


def _smallest(sizes: Ints, eligible: Bools) -> int:
    positions = eligible.nonzero()[0]
    return int(positions[sizes[positions].argmin()])
