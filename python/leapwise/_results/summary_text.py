"""The printout of a model's summary."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from leapwise._display import Description, Grid, GridColumn, column, fixed, number, p_value
from leapwise._results import model_text, notes
from leapwise._results.contrasts import coefficient_names
from leapwise._results.inference import Robust
from leapwise._support import Floats, advice, counted, listed

if TYPE_CHECKING:
    from leapwise._results.model import Model
    from leapwise._results.summary import Summary

QUANTILES = {"min": 0, "25%": 0.25, "median": 0.5, "75%": 0.75, "max": 1}
_FEW_CLUSTERS = 30  # with fewer, clustered errors are known to be too small


def describe_summary(summary: "Summary", values: dict[str, Floats]) -> Description:
    """`values` are the columns of its table that hold estimates, tests and intervals."""
    model, names = summary.model, coefficient_names(summary.model)
    if summary.robust is None or model.problem.likelihood:
        values = {name: own for name, own in values.items() if name not in ("lower", "upper")}
    widths = np.bincount(model.problem.terms.of_column[model.solution.columns])
    wide = np.flatnonzero(widths > 1).tolist()
    tests = summary._tests_of(wide, may_refit=False) if wide and not model.ridge else None
    columns = [column("", names), *(_column(name, own) for name, own in values.items())]
    short = _short(model, names, values, wide, tests) if model.size else None
    tables = [Grid(columns, short=short)]
    if tests is not None:
        terms = column("", [model.problem.terms.names[term] for term in wide])
        figures = [_column(name, own) for name, own in tests.items()]
        tables.append(Grid([terms, *figures], "Tests of whole terms:", keep=()))
    if summary.residual_quantiles is not None:
        caption = "Weighted residuals:" if notes.is_weighted(model.problem) else "Residuals:"
        caption = "Deviance residuals:" if model.problem.likelihood else caption
        pairs = zip(QUANTILES, summary.residual_quantiles, strict=True)
        tables.append(Grid([GridColumn(n, [number(q, 4)]) for n, q in pairs], caption, keep=()))
    first, last = [*model_text.fit_lines(model), *_overall(summary)], _validity(summary)
    full, brief = (
        [*first, *model_text.remarks(model, summary.thin, briefly), *last]
        for briefly in (False, True)
    )
    lead = notes.about_data(model.problem) + _kind(summary)
    return Description(model_text.title(model), tables, full, lead, short_notes=brief)


def _column(name: str, values: Floats) -> GridColumn:
    if name in ("t", "z", "f", "lr", "wald"):
        return GridColumn(name, fixed(values.tolist(), 2))
    if "ratio" in name:  # these span many magnitudes
        return GridColumn(name, [number(value, 4) for value in values.tolist()])
    return column(name, values)


def _short(
    model: "Model",
    names: list[str],
    values: dict[str, Floats],
    wide: list[int],
    tests: dict[str, Any] | None,
) -> Grid:
    """A term of several columns has one row, with the p-value of the whole."""
    whole = {} if tests is None else dict(zip(wide, tests["p_value"].tolist(), strict=True))
    if model.ridge or np.isnan(values["p_value"]).all():
        ranks, which = -model_text.contributions(model), "that move the fit most"
    else:
        first = int(model.problem.triangle.intercept)
        by_term = np.full(len(model.problem.terms.names), np.nan)
        by_term[model.problem.terms.of_column[model.solution.columns]] = values["p_value"][first:]
        by_term[wide] = list(whole.values())
        ranks, which = by_term[list(model.term_numbers)], "of least p-value"
    terms = model_text.short_terms(model, ranks)
    rows = model_text.rows_of_terms(model, terms)
    owners = [-1] * (len(rows) - len(terms)) + terms
    single = [at[0] for at in rows if len(at) == 1]
    figures = []
    for name, own in values.items():
        cells = iter(_column(name, own[single]).cells)
        others = {term: p_value(p) for term, p in whole.items()} if name == "p_value" else {}
        shown = [
            next(cells) if len(at) == 1 else others.get(term, "")
            for at, term in zip(rows, owners, strict=True)
        ]
        figures.append(GridColumn(name, shown))
    return model_text.by_term(model, terms, names, figures, which)


def _overall(summary: "Summary") -> list[str]:
    model = summary.model
    if model.ridge:
        return []
    if model.problem.likelihood is None:
        name, statistic, p = "F", summary.f, summary.f_p_value
        df, ratios = f"{model.size} and {summary.f_df[1]:,.12g} degrees", []
    else:
        df = counted(model.size, "degree")
        ratios = [f"The ratios have {100 * summary.level:g}% Wald intervals."]
        if summary.robust is None:
            name, statistic, p = "likelihood ratio", summary.lr, summary.lr_p_value
        else:
            name, statistic, p = "Wald statistic", summary.wald, summary.wald_p_value
    line = f"{name} {number(statistic, 4)} on {df} of freedom, p-value {p_value(p)}"
    return [line] * (not math.isnan(statistic)) + ratios


def _kind(summary: "Summary") -> list[str]:
    if summary.robust is None:
        return []
    return [f"Standard errors, tests and {100 * summary.level:g}% intervals are {summary.errors}."]


def _validity(summary: "Summary") -> list[str]:
    model, robust = summary.model, summary.robust
    if model.ridge:
        return [
            "The ridge shrinks the coefficients on purpose, so standard errors, tests and "
            + advice("intervals would not hold. Judge the predictions by {cross_validate}.")
        ]
    lines = [] if robust is None else _robust_notes(model, robust)
    if model.selected:
        figures = "are the classical figures, which" if robust is None else "figures"
        valid = "valid ones" if robust is None else "classical ones that allow for that"
        lines.append(
            f"These {figures} take the model as given. Its terms were chosen on the same rows, so "
            "p-values are too small and intervals too narrow; "
            + advice("{python:split_inference} gives ")
            + f"{valid}."
        )
    return lines


def _robust_notes(model: "Model", robust: Robust) -> list[str]:
    lines = []
    if robust.resting.any():
        rest = f"The errors that rest on such rows ({_terms_of(model, robust.resting)})"
        lines.append(
            f"{counted(robust.exact_rows, 'row')} of leverage 1 would be fitted exactly whatever "
            + "the response. "
            + (
                f"{rest} take the classical variance for them."
                if robust.fills_exact_rows
                else f"{rest} leave out their noise, so they are TOO SMALL."
            )
        )
    if (void := np.isnan(robust.variances) & ~model.solution.unsure()).any():
        cause = "0 or negative" if len(robust.clusters) > 1 else "0"
        lines.append(f"No error, as its variance comes out {cause}: {_terms_of(model, void)}.")
    fewest = min((number for _, number in robust.clusters), default=math.inf)
    if fewest < _FEW_CLUSTERS:
        lines.append(f"With only {fewest} clusters, the errors are rough and often too small.")
    if fewest <= model.size:
        lines.append(
            f"{fewest} clusters cannot test more than {counted(fewest - 1, 'slope')} at once."
        )
    return lines


def _terms_of(model: "Model", flagged: np.ndarray) -> str:
    """The terms that have any of these among the estimates."""
    terms, first = model.problem.terms, int(model.problem.triangle.intercept)
    held = np.unique(terms.of_column[model.solution.kept[flagged[first:]]]).tolist()
    return listed(["Intercept"] * bool(flagged[:first].any()) + [terms.names[t] for t in held], 6)
