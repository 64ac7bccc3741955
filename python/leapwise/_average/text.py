"""The printout of an average."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from leapwise._display import SHORT_ROWS, Description, Grid, GridColumn, column, fixed, number
from leapwise._results import about_data, rows_used
from leapwise._support import Floats, advice, counted, listed

if TYPE_CHECKING:
    from leapwise._average.result import Average

# With more columns than this, those of terms below the least inclusion are left out.
_MOST_IN_FULL, _LEAST_INCLUSION = 60, 0.05
_MODELS_SHOWN = 5
_FIGURES = ("coef", "std_err", "lower", "upper")
_AT_LIMIT = 0.05  # with this much weight on max_size, the limit is said to matter


def describe_average(found: "Average") -> Description:
    problem, scheme = found.problem, found.scheme
    candidates = counted(len(problem.terms.names), "candidate term")
    title = f"Model average for {problem.coding.response} by {scheme.label}: "
    title += f"{rows_used(problem)}, {candidates}"
    lead = about_data(problem)
    if isinstance(scheme.model_prior, str):
        lead.append("Beforehand, each number of terms is equally likely.")
    elif scheme.model_prior != 0.5:
        lead.append(f"Beforehand, each term has a chance of {scheme.model_prior:g}.")
    coefficients, hidden = _coefficients(found)
    notes = [*found.shares.accuracy(problem.terms.names), *_sizes(found)]
    if found.separated:
        notes.append(
            f"SEPARATED: {listed(found.separated, 8)}. Some likely models give these no finite "
            "coefficient, so they have no average. Inclusions and predictions still hold."
        )
    notes.append(
        "coef counts a model without the column as 0. Errors and 95% intervals allow for the "
        "choice of model."
    )
    caption = "The likeliest models:" if found.top.proved else "The likeliest models met:"
    models = replace(found.top.grid(_MODELS_SHOWN, caption), keep=())
    tables = [replace(coefficients, short=_by_term(found)), models]
    rest = f"Not shown: {counted(hidden, 'column')} with an inclusion under {_LEAST_INCLUSION}."
    return Description(title, tables, [rest] * bool(hidden) + notes, lead, short_notes=notes)


def _coefficients(found: "Average") -> tuple[Grid, int]:
    """The likeliest terms first, and how many columns are left out."""
    shares, of_column = found.shares, found.problem.terms.of_column
    intercept = int(found.problem.coding.intercept)
    inclusion = np.append([1.0] * intercept, shares.inclusion[of_column])
    error = np.append([0.0] * intercept, shares.error[of_column])
    order = np.argsort(-inclusion.round(12), kind="stable")
    if len(order) > _MOST_IN_FULL:
        order = order[: max(int((inclusion >= _LEAST_INCLUSION).sum()), _MODELS_SHOWN)]
    names, figures = found.names, found.figures()
    columns = [column("column", [names[j] for j in order.tolist()])]
    columns += _inclusions(inclusion[order], error[order])
    for name in _FIGURES:
        columns.append(GridColumn(name, [number(x, 4) for x in figures[name][order].tolist()]))
    return Grid(columns), len(names) - len(order)


def _by_term(found: "Average") -> Grid:
    """The short form: a row for each of the likeliest terms, with a slope if it has only one."""
    shares, terms = found.shares, found.problem.terms
    order = np.argsort(-shares.inclusion.round(12), kind="stable")[:SHORT_ROWS]
    widths = np.bincount(terms.of_column)[order].tolist()
    rows = np.unique(terms.of_column, return_index=True)[1][order] + found.problem.coding.intercept
    names = [
        terms.names[term] + f" ({width:,} columns)" * (width > 1)
        for term, width in zip(order.tolist(), widths, strict=True)
    ]
    columns = [column("term", names), *_inclusions(shares.inclusion[order], shares.error[order])]
    figures = found.figures()
    for name in _FIGURES:
        pairs = zip(figures[name][rows].tolist(), widths, strict=True)
        columns.append(GridColumn(name, [number(x, 4) * (width == 1) for x, width in pairs]))
    likely = f"; {int((shares.inclusion > 0.5).sum()):,} have an inclusion over a half:"
    return Grid(
        columns, f"The likeliest {len(order)} of {counted(len(terms.names), 'term')}{likely}"
    )


def _inclusions(inclusion: Floats, error: Floats) -> list[GridColumn]:
    figures = {"inclusion": inclusion} | ({"error": error} if error.any() else {})
    return [GridColumn(name, fixed(values.tolist(), 4)) for name, values in figures.items()]


def _sizes(found: "Average") -> list[str]:
    problem, shares = found.problem, found.shares.sizes
    lines = [f"The mean size is {shares @ np.arange(len(shares)):.2f}."]
    if problem.terms.max_terms is not None:
        lines[0] += f" A model has at most {counted(problem.terms.max_terms, 'term')}."
    is_limited = problem.min_size < problem.max_size < len(problem.terms.columns)
    if is_limited and shares[-1] > _AT_LIMIT:
        limit = (
            advice("{max_size}") if problem.max_size_given else "the largest that the rows support"
        )
        if problem.terms.max_terms is not None and not problem.max_size_given:
            limit = advice("the largest that {max_terms} allows")
        lines.append(
            f"Size {problem.max_size} has {shares[-1]:.0%} of the weight, and is " + limit + "."
        )
    return lines
