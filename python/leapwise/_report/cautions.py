"""What the reader should know before relying on the model."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from leapwise._report.accuracy import explained, is_no_use
from leapwise._report.findings import Findings
from leapwise._report.wording import amount, percent, series
from leapwise._results import Subsets, at_limit, overdispersion
from leapwise._studies import HeldOut, Validation
from leapwise._support import counted

_MUCH_DROPPED = 0.1  # of the rows; fewer are mentioned only with the data
_MOST_THIN = 3  # levels that are named here; all are named beside the coefficients
# Predictions are called wild where a very few rows have half of the squared error.
_MOST_WILD = 3  # such rows
_FEWEST_FOR_WILD = 100  # held-out rows for each of them
_WILD_SHARE = 0.05  # of the squared error, that each has at least


def cautions(findings: Findings) -> Iterator[str]:
    """The gravest first."""
    yield from _of_predictions(findings)
    yield from _of_effects(findings)
    yield from _of_search(findings)


def _of_predictions(findings: Findings) -> Iterator[str]:
    model, problem, assessment = findings.model, findings.problem, findings.assessment
    if assessment is None:
        yield "The error on unseen rows was not measured."
    elif assessment.optimistic:
        yield (
            "The errors above are optimistic. The rows that tested the model had helped to choose "
            "its predictors, so it will do worse on new rows, and much worse if the candidates "
            "were many for the rows."
        )
    if assessment is not None and (lost := assessment.rows.unpredicted):
        yield (
            f"The model gave no usable prediction for {counted(lost, 'held-out row')}. The errors "
            "above leave that out, and so flatter it."
        )
    if is_no_use(findings):
        yield "On held-out rows the model does no better than always guessing the average."
    if assessment is not None and model.size and not model.exact:
        yield from _wild_predictions(assessment.rows)
    if model.exact and model.df_resid <= 0:
        yield "The model has as many coefficients as rows, so it would fit any outcome exactly."
    elif model.exact:
        yield "The model fits every row exactly. Check that no predictor gives the outcome away."
    if problem.n_dropped > _MUCH_DROPPED * (given := problem.n_dropped + len(findings.seen.y)):
        yield (
            f"{percent(problem.n_dropped / given)} of the {given:,} rows were left out because "
            "values were missing. The model may not hold for rows like those."
        )


def _of_effects(findings: Findings) -> Iterator[str]:
    model = findings.model
    if model.separated:
        yield (
            f"The effect of {series(findings.names(model.separated))} cannot be measured: some "
            "values always go with the same outcome, so the model treats those rows as certain."
        )
    if findings.summary.thin:
        yield _thin(findings)
    for terms in model.nearly_dependent[:3]:
        yield (
            f"{series(findings.names(terms))} carry almost the same information, so their "
            "separate effects mean little, however large. Predictions suffer much less."
        )
    if overdispersion(model):
        yield (
            f"The counts vary {amount(model.pearson_dispersion, 2)} times as much as the model "
            "assumes, so it may hold needless predictors"
            + ", and is surer of them than it should be" * (findings.summary.errors == "classical")
            + "."
        )


def _thin(findings: Findings) -> str:
    thin = findings.summary.thin
    which = f": {thin_parts(findings)}"
    if len(thin) > _MOST_THIN:
        which = f". They belong to {series(findings.names(dict.fromkeys(t.term for t in thin)), 6)}"
    count = "One effect rests" if len(thin) == 1 else f"{len(thin):,} effects each rest"
    return f"{count} on only a row or two, and should not be relied on{which}."


def thin_parts(findings: Findings) -> str:
    levels = defaultdict(list)
    for each in findings.summary.thin:
        levels[each.term].append(each.what)
    return "; ".join(
        findings.name(term) + f" ({series(own, 20)})" * (own != [term])
        for term, own in levels.items()
    )


def _wild_predictions(rows: HeldOut) -> Iterator[str]:
    """The share explained rests on squared errors, so a few rows can decide it."""
    misses = np.abs(rows.observed - rows.predicted)
    if rows.is_binomial or len(misses) < _FEWEST_FOR_WILD or not misses.any():
        return
    squares = rows.weight * (misses / misses.max()) ** 2
    order = np.argsort(-squares)
    shares = squares[order[: min(_MOST_WILD, len(misses) // _FEWEST_FOR_WILD)]] / squares.sum()
    count = int((shares >= _WILD_SHARE).sum())
    if shares[:count].sum() >= 0.5:
        worst, others = order[0], rows.only(order[count:])
        few = "that row" if count == 1 else f"the {count} worst rows"
        yield (
            f"The model can be far off. Its worst prediction was {amount(rows.predicted[worst])} "
            f"for a true {amount(rows.observed[worst])}. Without {few}, "
            f"it would explain {percent(max(explained(others), 0))}."
        )


def _of_search(findings: Findings) -> Iterator[str]:
    analysis, model = findings.analysis, findings.model
    found = analysis.validation if analysis.search is None else analysis.search
    is_exact = isinstance(found, Subsets) and found.method == "exact"
    is_exact |= isinstance(found, Validation) and found.search == "exact"
    if is_exact and not model.proved:
        yield (
            "The search was ended before it had ruled out every other model. This is the best "
            "that it found, and a better one may exist."
        )
    if found is not None and analysis.settings.size is None and at_limit(model.problem, model.size):
        yield (
            f"With {counted(model.size, 'coefficient')}, the model is as large as was allowed. A "
            "larger one may do better."
        )
    if analysis.average is not None and not analysis.average.finished:
        yield "The average over all the models is less exact than was asked."
