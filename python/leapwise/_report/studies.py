"""The studies behind the choice, each folded away."""

from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from leapwise import _plots
from leapwise._average import Average
from leapwise._report.figures import figure, height_for
from leapwise._report.findings import Findings
from leapwise._report.markup import Html, folded, paragraph, side_by_side, table
from leapwise._report.wording import amounts, brief, chance, percent, series
from leapwise._splits import RandomPlan
from leapwise._studies import (
    ProcedureValidation,
    SplitInference,
    Stability,
    StabilitySelection,
    StudyResult,
    Validation,
)
from leapwise._support import counted

if TYPE_CHECKING:
    import pandas as pd

_MOST_PLOTTED, _MOST_LISTED = 30, 100  # terms


def studies(findings: Findings) -> Iterator[str]:
    analysis = findings.analysis
    if analysis.validation is not None and not isinstance(analysis.validation, ProcedureValidation):
        yield _validation(analysis.validation)
    if analysis.stability is not None:
        yield _stability(analysis.stability, findings)
    if analysis.selection is not None:
        yield _selection(analysis.selection, findings)
    if analysis.average is not None:
        yield _average(analysis.average, findings)
    if isinstance(analysis.result, SplitInference):
        yield _split(analysis.result)


def _unproved(study: StudyResult) -> str:
    count, total = len(study.unproved), len(study.splits)
    return f"{count:,} of the {total:,} searches ended early, with their best so far." * bool(count)


def _validation(study: Validation) -> Html:
    columns = {"Size": [str(size) for size in study.sizes]}
    if study.ridges is not None:
        columns["Ridge"] = [f"{ridge:g}" for ridge in study.ridges]
    columns["Error on held-out rows"] = amounts(study.error)
    columns["Its standard error"] = amounts(study.se)
    text = paragraph(
        f"The search was run {counted(len(study.splits), 'time')}, each time without some rows.",
        f"Their error, measured as {study._scoring.label}, was least at size {study.best_size}.",
        f"Size {study.size_1se} is the smallest within a standard error of that.",
        _unproved(study),
    )
    return folded("The error of each size", text, table(columns, ()))


def _shares(findings: Findings, heading: str, shares: "pd.Series[float]") -> Html:
    """Of the terms that have a share at all, the greatest first."""
    ranked = shares[shares >= 0.0005].sort_values(ascending=False, kind="stable")
    shown, held = ranked.head(_MOST_LISTED), set(findings.model.terms)
    columns = {
        "Predictor": findings.names(shown.index),
        heading: [percent(share, 1) for share in shown],
        "In the model": ["yes" if name in held else "no" for name in shown.index],
    }
    some = f"These are the first {len(shown)} of {len(ranked):,}." * (len(shown) < len(ranked))
    return Html(table(columns) + paragraph(some, kind="note"))


def _stability(study: Stability, findings: Findings) -> Html:
    plan, repeats, shares = study.splits.plan, len(study.errors), study.inclusion
    is_bootstrap = isinstance(plan, RandomPlan) and plan.scheme == "bootstrap"
    picks_own = study.errors.columns.name == "search"
    is_by_other_rule = (
        findings.analysis.result is not study and findings.analysis.settings.criterion != "cv"
    )
    on = "rows drawn at random, with replacement" if is_bootstrap else "a new split of the rows"
    text = paragraph(
        f"The choice was repeated {counted(repeats, 'time')}, each time on {on}.",
        f"There was time for no more of the {len(plan.folds):,} planned."
        * (repeats < len(plan.folds)),
        "Each repeat took the size with the least error on its held-out rows." * (not picks_own),
        "The model above was chosen by another rule." * (not picks_own and is_by_other_rule),
        f"The average size chosen was {brief(study.sizes.mean(), 3)}.",
        _unproved(study),
    )
    names, rows = findings.names(shares.index), min(int((shares > 0).sum()), _MOST_PLOTTED)
    plots = [
        figure(
            f"How often each predictor is in the {counted(len(study.splits), 'model')} chosen.",
            lambda ax: _plots.inclusion(names, shares, ax, _MOST_PLOTTED),
            height_for(rows),
        ),
        figure("How often each size was chosen.", lambda ax: study.plot(ax=ax), 2.8),
    ]
    if is_bootstrap and picks_own and rows:
        with suppress(ValueError):  # a transform gave the samples different columns
            is_drawn = shares.to_numpy()[study.problem.terms.of_column] > 0
            height = height_for(int(is_drawn.sum())) + 0.4
            caption = "The spread of each slope over the samples, on a common scale."
            plots.append(figure(caption, lambda ax: study.plot("coefs", ax=ax), height))
    listed = _shares(findings, "How often chosen", shares)
    return folded("How stable the choice is", text, side_by_side(*plots), listed)


def _selection(study: StabilitySelection, findings: Findings) -> Html:
    text = paragraph(
        f"The search was repeated on {len(study.splits):,} random halves of the rows, each allowed "
        f"{counted(study.size, 'coefficient')}.",
        f"Chosen in at least {percent(study.threshold)} of them:",
        f"{series(findings.names(study.terms), 30)}.",
        f"On average, at most {brief(study.expected_false, 3)} of those would be there by chance.",
        _unproved(study),
    )
    caption = "How often half of the rows choose each predictor, as the size allowed grows."
    plot = figure(caption, lambda ax: study.plot(ax=ax), beside=True)
    listed = _shares(findings, "How often chosen", study.inclusion)
    return folded("The predictors that halves of the rows agree on", text, plot, listed)


def _average(average: Average, findings: Findings) -> Html:
    shares, terms = average.inclusion, average.problem.terms
    text = paragraph(
        f"All the allowed models were averaged, each weighed by {average.scheme.label}.",
        "A predictor's probability is the share of that weight in the models that hold it.",
        "They are too many to sum, so the shares come from a sample of them." * (not average.exact),
        f"Likelier in than out: {series(findings.names(average.model.terms), 30)}.",
    )
    visible = shares.to_numpy() > 0.001
    by_term = height_for(min(int(visible.sum()), _plots.MOST_AVERAGED))
    by_column = height_for(min(int(visible[terms.of_column].sum()), _plots.MOST_AVERAGED))
    plots = side_by_side(
        figure("The probability of each predictor.", lambda ax: average.plot(ax=ax), by_term),
        figure(
            "The averaged slopes, with ranges that allow for the choice of model.",
            lambda ax: average.plot("coefs", ax=ax),
            by_column,
        ),
        figure(
            "The predictors of the likeliest models, each model as wide as it is probable.",
            lambda ax: average.plot("models", ax=ax),
            by_term + 0.3,
        ),
    )
    return folded(
        "The average of all the models", text, plots, _shares(findings, "Probability", shares)
    )


def _split(study: SplitInference) -> Html:
    figures, level = study.table, f"{100 * study.level:g}%"
    columns = {
        "": list(figures.index),
        "Estimate": amounts(figures["coef"]),
        f"{level} from": amounts(figures["lower"]),
        "to": amounts(figures["upper"]),
        "p-value": [chance(p) for p in figures["p_value"]],
    }
    text = paragraph(
        f"The predictors were chosen on {counted(study.selected.n, 'row')}. These figures are from "
        f"the other {study.model.n:,.12g} alone, so the choice does not bias them."
    )
    return folded(
        "Ranges that the choice cannot have flattered", text, table(columns), printed=True
    )
