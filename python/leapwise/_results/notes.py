"""Sentences that the printouts and errors of several results share."""

import math

from leapwise._problem import Problem
from leapwise._support import advice, counted, listed

LEAK = "which often means that the response has leaked into a column"


def rows_used(problem: Problem) -> str:
    triangle = problem.triangle
    rows = counted(triangle.n, "weighted row" if is_weighted(problem) else "row")
    return rows if triangle.intercept else f"{rows}, no intercept"


def rows_and_ridge(problem: Problem) -> str:
    return rows_used(problem) + (f", ridge {problem.ridge:g}" if problem.ridge else "")


def require_least_squares(problem: Problem, figures: str) -> None:
    """Refuse `figures`, a plural, if there is a ridge or a family."""
    require_no_family(problem, figures)
    require_no_ridge(problem, figures)


def require_no_family(problem: Problem, figures: str) -> None:
    if problem.likelihood is not None:
        raise ValueError(
            f"{figures} hold only for least squares, and this was fitted with "
            + advice("{family}: use the deviance", family=problem.likelihood.family)
        )


def require_no_ridge(problem: Problem, figures: str) -> None:
    if problem.ridge:
        raise ValueError(
            f"{figures} hold only for least squares, and this model was fitted with "
            + advice("{ridge}", ridge=problem.ridge)
            + advice(". Judge its predictions by {cross_validate}, or fit it without the ridge")
        )


def require_press(problem: Problem) -> None:
    if problem.likelihood is not None:
        raise ValueError(
            "PRESS holds only for least squares: "
            + advice("use {cross_validate} with {cv}", cv="loo")
        )


def loss_name(problem: Problem) -> str:
    """The column of a table that holds the plain loss."""
    return "rss" if problem.likelihood is None else "deviance"


def loss_label(problem: Problem) -> str:
    """What a search minimises, within a sentence or on an axis."""
    return "deviance" if problem.likelihood else "objective" if problem.ridge else "RSS"


def about_data(problem: Problem) -> list[str]:
    """The lines below a title: how the response is modelled, and which rows are left out."""
    return _about_response(problem) + _about_effects(problem) + rows_dropped(problem)


def fixed_effects(problem: Problem) -> str:
    """The absorbed factors, within a sentence; empty if there are none."""
    counts = problem.coding.absorbed.counts() if problem.coding.absorbed else {}
    return ", ".join(f"{name} ({counted(count, 'level')})" for name, count in counts.items())


def _about_effects(problem: Problem) -> list[str]:
    if (absorbed := problem.coding.absorbed) is None:
        return []
    line = f"Every model has fixed effects for {fixed_effects(problem)}."
    if not absorbed.exact_df:
        line += " Their degrees of freedom may be counted a little too high."
    return [line]


def _about_response(problem: Problem) -> list[str]:
    likelihood, coding = problem.likelihood, problem.coding
    if likelihood is None:
        if coding.offsets or not _is_zero_or_one(problem):
            return []
        return [
            f"{coding.response} is 0 or 1, and least squares can predict beyond those; "
            + advice("{family} gives logistic regression.", family="binomial")
        ]
    if likelihood.family == "poisson":
        line = "Poisson regression, with the log link."
    elif coding.trials:
        line = f"Logistic regression, where {coding.response} counts the events among the trials."
    else:
        other, event = map(repr, coding.outcome.levels or (0, 1))
        line = f"Logistic regression, where the event is {event} and not {other}."
    if likelihood.is_quasi:
        source = ", estimated from all the candidates" * (likelihood.dispersion_df is not None)
        line += (
            f" Errors, tests and criteria are quasi-likelihood ones, for a dispersion of "
            f"{likelihood.dispersion:.6g}{source}."
        )
    return [line]


def _is_zero_or_one(problem: Problem) -> bool:
    """Values of mean m have the variance m (1 - m) if they are, and otherwise only by chance."""
    triangle = problem.triangle
    mean, spread = float(triangle.mean[-1]), float(triangle.scale[-1])
    variance = spread * spread / triangle.weight_sum
    return 0 < mean < 1 and math.isclose(variance, mean * (1 - mean), rel_tol=1e-10)


def rows_dropped(problem: Problem) -> list[str]:
    costs = [f"{count:,} for {name}" for name, count in problem.dropped.items()]
    rows = counted(problem.n_dropped, "row")
    return [f"{rows} dropped for missing values: {listed(costs, 12)}."] if costs else []


def within_max_terms(problem: Problem) -> str:
    """Words to follow "the best" or "a model", where the number of terms is limited."""
    most = problem.terms.max_terms
    return "" if most is None else f" with at most {counted(most, 'term')}"


def limit_reached(problem: Problem, size: int, largest: int | None = None) -> str:
    """Says so, with no full stop, if max_size or a criterion's `largest` may have set the size."""
    if size >= len(problem.terms.columns):
        return ""
    if size == problem.max_size and problem.max_size_given:
        return f"Size {size} is " + advice("{max_size}, so a larger model may be better")
    if size == problem.max_size and problem.terms.max_terms is not None:
        return f"Size {size} is the largest that " + advice("{max_terms} allows")
    return f"Size {size} is the largest that the rows support" if size == largest else ""


def at_limit(problem: Problem, size: int, largest: int | None = None) -> list[str]:
    """The same as the notes of a printout."""
    return [text + "."] if (text := limit_reached(problem, size, largest)) else []


def is_weighted(problem: Problem) -> bool:
    # Weights have mean 1 and mean logarithm 0 only if all are 1.
    triangle = problem.triangle
    return abs(triangle.weight_sum - triangle.n) + abs(triangle.log_weight_sum) > 1e-9 * triangle.n
