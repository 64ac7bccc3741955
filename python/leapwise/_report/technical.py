"""The section for an analyst who checks the work."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from leapwise import _plots
from leapwise._report.cautions import thin_parts
from leapwise._report.figures import figure
from leapwise._report.findings import Findings
from leapwise._report.markup import Html, code, folded, paragraph, side_by_side, table
from leapwise._report.wording import amount, amounts, brief, chance, series
from leapwise._results import meanings
from leapwise._support import __version__, counted
from leapwise._tables import index_of

_HEADINGS = {
    "coef": "Coefficient",
    "std_err": "Standard error",
    "lower": "{level} from",
    "upper": "to",
    "p_value": "p-value",
    "odds_ratio": "Odds ratio",
    "rate_ratio": "Rate ratio",
    "std_coef": "Standardised",
}
_RESIDUAL_PLOTS = {
    "residuals": "The misses against the fitted values. A bend in the line means that the model "
    "lacks a curve.",
    "qq": "The misses in order of size. Ends that leave the line are more extreme than a normal "
    "distribution's.",
    "scale": "The size of the misses. A line that climbs means that large values are less sure.",
    "leverage": "How unusual each row's predictors are. A row beyond a Cook's distance line "
    "moves the model much. One of leverage 1 decides a coefficient alone.",
}


def technical(findings: Findings, call: str, how: str) -> Iterator[str]:
    model = findings.model
    yield folded("Every coefficient", *_coefficients(findings), printed=True)
    if model.terms and not model.ridge:
        yield folded("A test of each predictor as a whole", *_tests(findings))
    if model.df_resid > 0 and not model.exact:
        yield _residuals(findings)
    yield folded(
        "How to make this report again",
        paragraph("The model's formula is:"),
        code(model.formula),
        paragraph(how, "What a time limit cut short can differ from one run to the next."),
        code(call),
    )
    yield paragraph(f"Made with leapwise {__version__}.", kind="note")


def _coefficients(findings: Findings) -> Iterator[Html]:
    model, figures = findings.model, findings.summary.table
    labels = [each.label for each in meanings(findings.problem, model.solution.columns)]
    columns = {"": [*figures.index[: len(figures) - len(labels)], *labels]}
    for name, heading in _HEADINGS.items():
        if name in figures:
            cells = map(chance, figures[name]) if name == "p_value" else amounts(figures[name])
            columns[heading.format(level=f"{100 * findings.level:g}%")] = list(cells)
    yield paragraph(*_fit(findings))
    yield table(columns)


def _fit(findings: Findings) -> Iterator[str]:
    model, left = findings.model, findings.problem.coding.response
    scale = {"binomial": "the log odds", "poisson": f"log({left})"}.get(model.family, left)
    yield f"Coefficients are on the scale of {scale}, for one unit of each column."
    every = meanings(findings.problem, model.solution.columns)
    factors = (each for each in every if each.reference is not None and each.variables[0].levels)
    references = {findings.name(each.variables[0].name): each.reference for each in factors}
    if references:
        named = [f"{name}: {level}" for name, level in references.items()]
        yield f"Categories are against these: {'; '.join(named)}."
    if findings.summary.thin:
        yield f"These rest on only a row or two: {thin_parts(findings)}."
    if model.aliased:
        yield f"These repeat other columns, so have no coefficient: {series(model.aliased)}."
    if not model.ridge:
        yield f"The standard errors are {findings.summary.errors}."
    if model.family == "gaussian":
        r2 = f"an R² of {model.r2:.3f}"
        if findings.problem.coding.absorbed:
            r2 = f"a within R² of {model.r2:.3f}, or {model.overall_r2:.3f} with its fixed effects"
        yield (
            f"On its own {counted(model.n, 'row')} the model has {r2}, and a "
            f"residual standard error of {amount(model.sigma, 4)}."
        )
    else:
        yield (
            f"On its own {counted(model.n, 'row')} the model has a deviance of "
            f"{brief(model.deviance)}, against {brief(model.null_deviance)} with no predictor."
        )


def _tests(findings: Findings) -> Iterator[Html]:
    tests = findings.summary.term_tests
    yield paragraph(
        "A small p-value says that the model would fit clearly worse without the predictor.",
        "A variance inflation above 10 says that the other predictors largely repeat it.",
    )
    columns = {
        "Predictor": findings.names(tests.index),
        "Coefficients": [brief(df) for df in tests["df"]],
        "Test statistic": amounts(tests.iloc[:, 1]),
        "p-value": [chance(p) for p in tests["p_value"]],
        "Variance inflation": amounts(tests["vif"], 3),
    }
    yield table(columns)


def _residual_plot(table: Any, parameters: float, kind: str, ax: Any) -> None:
    _plots.residuals(table, kind, ax, max(parameters, 1))


def _residuals(findings: Findings) -> Html:
    model, rows = findings.model, findings.analysis.rows
    try:
        diagnostics = model.diagnostics(**rows)
    except ValueError:
        if model.problem.coding.absorbed is None:
            raise
        return Html()  # very many fixed effects put the leverages out of reach
    kinds = ("residuals", "leverage") if model.family == "binomial" else _RESIDUAL_PLOTS
    index = getattr(index_of(rows["data"]), "name", None)
    text = paragraph(
        "These show the rows that the model was fitted on.",
        f"The most extreme are labelled by {index or 'their place or label in the data'}.",
    )
    draw = partial(_residual_plot, diagnostics, model.n - model.df_resid)
    plots = (figure(_RESIDUAL_PLOTS[kind], partial(draw, kind), 3.4) for kind in kinds)
    return folded("Checks of the fit", text, side_by_side(*plots))
