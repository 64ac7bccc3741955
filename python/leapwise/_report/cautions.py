"""What the reader should know before relying on the model."""

from collections import defaultdict
from collections.abc import Iterator

from leapwise._report.accuracy import explained
from leapwise._report.findings import Findings
from leapwise._report.wording import amount, percent, series
from leapwise._results import Subsets, at_limit, overdispersion
from leapwise._support import counted

_MUCH_DROPPED = 0.1  # of the rows; fewer are mentioned only with the data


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
    if assessment is not None and model.size and explained(assessment.rows) <= 0:
        yield "On held-out rows the model does no better than always guessing the average."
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
    if thin := _thin(findings):
        yield f"Some effects rest on only one or two rows, and should not be relied on: {thin}."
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
    levels = defaultdict(list)
    for each in findings.summary.thin:
        levels[each.term].append(each.what)
    named = [
        findings.name(term) + f" ({series(own, 3)})" * (own != [term])
        for term, own in levels.items()
    ]
    return series(named, 6) if named else ""


def _of_search(findings: Findings) -> Iterator[str]:
    analysis, model = findings.analysis, findings.model
    found = analysis.search or analysis.validation
    is_exact = (
        found.method == "exact"
        if isinstance(found, Subsets)
        else getattr(found, "search", "") == "exact"
    )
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
