"""The section on the error on unseen rows, and the figures of it that head the page."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from leapwise import _plots
from leapwise._analysis import Assessment
from leapwise._report.figures import figure
from leapwise._report.findings import Findings
from leapwise._report.markup import paragraph, side_by_side, table, tag
from leapwise._report.wording import amount, event_of, percent
from leapwise._results import is_weighted
from leapwise._studies import HeldOut
from leapwise._support import Floats, area_under_roc, counted

# A mean error below this share of that of guessing is of use, whatever the squared errors say.
_CLEARLY_LESS = 0.8


class Errors(NamedTuple):
    """Of predictions of a number. Each is weighted as the fit is."""

    mean: float
    median: float
    ninth_decile: float
    root_mean_square: float

    @classmethod
    def of(cls, rows: HeldOut, predicted: Floats) -> "Errors":
        misses = np.abs(rows.observed - predicted)
        order, unit = misses.argsort(), float(misses.max()) or 1.0  # the unit keeps squares finite
        shares = rows.weight[order].cumsum() / rows.weight.sum()
        median, decile = misses[order[shares.searchsorted([0.5, 0.9])]].tolist()
        squares = np.average((misses / unit) ** 2, weights=rows.weight)
        mean = float(np.average(misses, weights=rows.weight))
        return cls(mean, median, decile, unit * float(squares) ** 0.5)


class Hits(NamedTuple):
    """Of probabilities of an event."""

    right: float  # the share of outcomes that the likelier answer gets right
    auc: float
    brier: float

    @classmethod
    def of(cls, rows: HeldOut, predicted: Floats) -> "Hits":
        p, events = predicted, rows.observed
        right = np.where(p > 0.5, events, 1 - events)
        squares = events * (1 - p) ** 2 + (1 - events) * p**2
        auc = area_under_roc(p, rows.weight * events, rows.weight * (1 - events))
        right, squares = np.average([right, squares], axis=1, weights=rows.weight)
        return cls(float(right), auc, float(squares))


def _mean(rows: HeldOut) -> float:
    return float(np.average(rows.observed, weights=rows.weight))


def explained(rows: HeldOut) -> float:
    """The share of the squared error of always guessing the mean that the model removes."""
    if rows.is_binomial:
        own, blind = (Hits.of(rows, guess).brier for guess in (rows.predicted, rows.guessed))
        return 1 - own / blind if blind else np.nan
    own, blind = (
        Errors.of(rows, guess).root_mean_square for guess in (rows.predicted, rows.guessed)
    )
    return 1 - min(own / blind, 1e100) ** 2 if blind else np.nan  # the limit keeps it finite


def is_no_use(findings: Findings) -> bool:
    """Whether the model was found to predict no better than the mean, wild rows aside."""
    if findings.assessment is None or not findings.model.size:
        return False
    if not explained(rows := findings.assessment.rows) <= 0:
        return False
    own, blind = (Errors.of(rows, guess).mean for guess in (rows.predicted, rows.guessed))
    return rows.is_binomial or own > _CLEARLY_LESS * blind


def cards(findings: Findings) -> Iterator[tuple[str, str, str]]:
    """Each has a heading, a figure and a remark."""
    if findings.assessment is None:
        return
    rows = findings.assessment.rows
    where = "(optimistic)" if findings.assessment.optimistic else "on unseen rows"
    if rows.is_binomial:
        hits, guessed = Hits.of(rows, rows.predicted), Hits.of(rows, rows.guessed)
        remark = f"Always giving the commoner answer gets {percent(guessed.right, 1)} right."
        yield f"Right answers {where}", percent(hits.right, 1), remark
        remark = (
            "Of two rows with different outcomes, how often it says which is which. "
            "Chance gets 50%."
        )
        yield f"Pairs told apart {where}", percent(hits.auc), remark
        return
    own, blind = Errors.of(rows, rows.predicted), Errors.of(rows, rows.guessed)
    remark = f"In the units of {rows.response}. Always guessing its average misses by"
    yield f"Average error {where}", amount(own.mean), f"{remark} {amount(blind.mean)}."
    share = explained(rows)
    remark = f"Of the variation in {rows.response} from row to row."
    remark += " It does worse than guessing." * bool(share < 0)
    remark += " This counts what the baselines explain." * bool(findings.problem.coding.absorbed)
    yield f"Explained {where}", percent(max(share, 0)), remark


def accuracy(findings: Findings) -> Iterator[str]:
    if (assessment := findings.assessment) is None:
        yield paragraph(
            "The error on unseen rows was not measured. How well a model fits its own rows",
            "overstates how well it predicts.",
        )
        return
    rows = assessment.rows
    yield paragraph(*_method(findings, assessment))
    if not rows.is_binomial:
        caption = (
            "Each dot is a held-out row. A perfect model would put them all on the dashed line; "
            "those above it were predicted too low."
        )
        plot = figure(caption, lambda ax: _plot(rows, ax), 4.0)
        yield side_by_side(plot, tag("div", *_errors_table(rows)))
        return
    yield from _hits_table(rows)
    caption = (
        f"Can the probabilities be taken at their word? Held-out rows are grouped by the predicted "
        f"probability that {event_of(findings.model)}. Dots near the dashed line say yes."
    )
    plots = [figure(caption, lambda ax: _plot(rows, ax))]
    if not np.isnan(Hits.of(rows, rows.predicted).auc):
        caption = (
            "Flagging more rows catches more of the true cases, and raises more false alarms. The "
            "further the curve is above the dashed line, which is chance, the better."
        )
        plots.append(figure(caption, lambda ax: _roc(rows, ax)))
    yield side_by_side(*plots)


def _method(findings: Findings, assessment: Assessment) -> Iterator[str]:
    study, tested = assessment.validation, counted(len(assessment.rows.observed), "row")
    if (count := len(study.splits)) == 1:
        yield f"The model was made again without {tested}, and then predicted those."
    else:
        parts = "groups of rows" if study.splits.plan.units.grouped else "rows"
        yield (
            f"The model was made again {count:,} times. Each time some {parts} were held out, and "
            f"then predicted: {tested} in all."
        )
    if assessment.repeats_choice:
        yield (
            "The predictors were chosen afresh too, so the held-out rows had no say in the model "
            "that predicted them. This is the error to expect on new rows like these."
        )
    elif assessment.optimistic:
        yield (
            "But the predictors stayed the same, and all the rows had helped to choose them. So "
            "these figures are optimistic: expect larger errors on new rows."
        )
    else:
        yield "This is the error to expect on new rows, unless these rows suggested the predictors."
    if len(study.unproved):
        yield f"The search ended early {len(study.unproved):,} of those times, and kept its best."
    errors = findings.analysis.settings.errors
    if "cluster" in errors and not study.splits.plan.units.grouped:
        yield "A held-out row's cluster had other rows in the fit, so new clusters may fare worse."
    if all(train.max() < test.min() for train, test in study.splits):
        yield "The held-out rows always came after the others, as in a forecast."
    elif "lags" in errors:
        yield "The rows were held out regardless of time, so a forecast may fare worse."
    if not assessment.rows.is_smeared:
        yield "Each prediction is a typical value and not an average, which some rows do not have."
    if is_weighted(findings.problem):
        yield "Rows count by their weights."


def _errors_table(rows: HeldOut) -> Iterator[str]:
    names = [
        "Average error",
        "Half of the errors are within",
        "Nine in ten are within",
        "Root mean squared error",
    ]
    own, blind = ([amount(v) for v in Errors.of(rows, g)] for g in (rows.predicted, rows.guessed))
    yield table({"": names, "This model": own, "Guessing the average": blind})
    yield paragraph(
        f"All are in the units of {rows.response}, which here averages {amount(_mean(rows))}.",
        "The guess is the average of the rows that were not held out.",
        "The root mean squared error gives extra weight to large errors.",
        kind="note",
    )


def _hits_table(rows: HeldOut) -> Iterator[str]:
    names = [
        "Right answers, taking the likelier outcome",
        "Pairs told apart (AUC)",
        "Squared error of the probability (Brier score; lower is better)",
    ]
    own, blind = (
        [percent(hits.right, 1), percent(hits.auc, 1), amount(hits.brier)]
        for hits in (Hits.of(rows, rows.predicted), Hits.of(rows, rows.guessed)._replace(auc=0.5))
    )
    yield table({"": names, "This model": own, "Guessing the average": blind})


def _plot(rows: HeldOut, ax: Any) -> None:
    rows.plot(ax, "predicted")
    if rows.is_binomial:
        ax.set(xlabel="predicted probability", ylabel="how often it happened, with 95% range")
        _in_percent(ax)


def _roc(rows: HeldOut, ax: Any) -> None:
    _plots.roc(rows.outcomes, ax)
    ax.set(xlabel="share of the other rows flagged", ylabel="share of the true cases caught")
    ax.get_legend().remove()
    _in_percent(ax)


def _in_percent(ax: Any) -> None:
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(lambda share, _: f"{100 * share:z.3g}%")
