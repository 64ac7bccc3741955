"""The section on how the model was chosen."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from leapwise._analysis import BY_VALIDATION, as_argument
from leapwise._core.stepwise import Test
from leapwise._plots import with_commas
from leapwise._problem import Criterion, r_squared
from leapwise._report.figures import figure, height_for
from leapwise._report.findings import Findings
from leapwise._report.markup import Html, folded, paragraph, side_by_side, table
from leapwise._report.studies import studies
from leapwise._report.wording import MINUS, amounts, brief, fixed_effects_of, percent, series
from leapwise._results import Subsets, deciding_criterion
from leapwise._search import Steps
from leapwise._studies import ProcedureValidation, SplitInference, Validation
from leapwise._support import counted

_MOST_LISTED = 300  # models or steps in a table
_MOST_MAPPED = 40  # terms in the map of the models
_SEARCHES = {
    "exact": "An exact search compared the combinations of predictors. Given time it finds what "
    "trying every one of them would, by ruling out whole families at once.",
    "forward": "The search added the most useful predictor at each step. That is quick, but can "
    "miss the best combination.",
    "swap": "The search added the most useful predictor at each step, and then exchanged "
    "predictors while that improved the fit. It can miss the best combination.",
    "backward": "The search began with every predictor, and dropped the least useful at each "
    "step. It can miss the best combination.",
    "stepwise": "A stepwise search moved one predictor at a time, until no step passed its test. "
    "It can miss the best combination.",
}
_SEARCHES["forward with swaps"] = _SEARCHES["swap"]
_IN_LEGEND = {
    "validation ± 1 SE": "held-out rows",
    "training": "rows fitted",
    "least + 1 SE": "margin of chance",
    "within 1 SE": "nearly as good",
}
_SIZE = "A model's size is its number of coefficients, and a predictor with categories has several."


def choosing(findings: Findings) -> Iterator[str]:
    analysis = findings.analysis
    found, validation = analysis.search, analysis.validation
    yield paragraph(*_rules(findings))
    if isinstance(found, Subsets):
        yield paragraph(_SEARCHES[found.method], *_choice_among(found, findings))
    elif found is not None:
        yield paragraph(_SEARCHES["stepwise"], "The model is the one at which the steps ended.")
    elif validation is not None:
        yield paragraph(_SEARCHES[validation.search], _choice_by(validation, findings))
    else:
        yield paragraph(_origin(findings))
    plots = [] if found is None else [_search_plot(found, findings)]
    if validation is not None and not isinstance(validation, ProcedureValidation):
        plots.append(_validation_plot(validation, findings.model.size))
    if plots:
        yield side_by_side(*plots)
    if isinstance(found, Subsets):
        yield _models(found, findings)
    elif found is not None and len(found):
        yield _steps(found, findings)
    yield from studies(findings)


def _rules(findings: Findings) -> Iterator[str]:
    model, problem, terms = findings.model, findings.problem, findings.problem.terms
    if problem.likelihood is None:
        yield f"This is a linear regression of {problem.coding.response}."
    else:
        yield f"This is a {problem.likelihood.distribution.kind} regression."
    if levels := fixed_effects_of(model):
        yield f"Every model has a fixed effect, which is a separate baseline, for {levels}."
        yield "So the effects of the predictors come only from differences within those."
    if problem.coding.offsets:
        offsets = series([offset.name for offset in problem.coding.offsets])
        yield f"It allows for {offsets}, whose effect is taken as known."
    if ridges := findings.analysis.settings.ridges:
        tried = series([f"{ridge:g}" for ridge in ridges], 12)
        yield f"Cross-validation tried the ridges {tried}, and chose {model.ridge:g}."
    if model.ridge:
        yield f"A ridge of {model.ridge:g} shrinks the effects towards zero, to steady them."
    if model.selected and not problem.searched:
        yield f"There were {counted(len(terms.names), 'candidate predictor')}."
        if terms.forced:
            yield f"Every model had to hold {series(findings.names(terms.forced), 30)}."
        if terms.max_terms is not None:
            yield f"A model could hold at most {counted(terms.max_terms, 'predictor')}."
        if problem.min_size or problem.max_size_given:
            yield f"It could have from {problem.min_size} to {problem.max_size} coefficients."


def _origin(findings: Findings) -> str:
    """Of a model that comes with no search."""
    analysis, result = findings.analysis, findings.analysis.result
    if not findings.model.selected:
        return "Its predictors were given, and nothing was selected."
    if result is analysis.average:
        return "The model holds the predictors that, over all the models, are likelier in than out."
    if result is analysis.stability:
        return (
            "The model holds the predictors that were usually chosen when the search was repeated."
        )
    if result is analysis.selection:
        return "The model holds the predictors that random halves of the rows chose consistently."
    if isinstance(result, SplitInference):
        return "Part of the rows chose the predictors, and here they are fitted to all the rows."
    return "Its predictors were chosen on these rows before this report was made."


def _criterion(found: Subsets, findings: Findings) -> Criterion:
    given = findings.analysis.settings.criterion
    return deciding_criterion(found, None if given in BY_VALIDATION else given)


def _choice_among(found: Subsets, findings: Findings) -> Iterator[str]:
    settings, validation = findings.analysis.settings, findings.analysis.validation
    if settings.size is not None:
        yield f"The model is the best found with {counted(settings.size, 'coefficient')}, as asked."
    elif settings.criterion in BY_VALIDATION and validation is not None:
        yield _choice_by(validation, findings)
    else:
        rule = _criterion(found, findings)
        among = f", among those of at most {counted(rule.narrowed().max_size, 'coefficient')}"
        yield (
            f"The model is the best found by {rule.definition.label}, a score that rewards a close "
            f"fit and charges for each coefficient{among * bool(rule.largest)}."
        )
    if findings.model.proved:
        is_by_size = settings.size is not None or settings.criterion in BY_VALIDATION
        claim = "of its size fits better" if is_by_size else "scores better"
        yield f"It is proved that no other model {claim}."
    if found.method == "exact" and not found.proved:
        yield "The search ended before it had proved the best model of every size."


def _choice_by(validation: Validation, findings: Findings) -> str:
    settings = findings.analysis.settings
    if isinstance(validation, ProcedureValidation):
        return "The model is the one that this search chose from all the rows."
    if settings.size is not None:
        return f"The model is the best found with {counted(settings.size, 'coefficient')} or fewer."
    if settings.criterion == "cv_1se":
        return "The model has the smallest size that predicted held-out rows about as well as any."
    return "The model has the size that predicted held-out rows best."


def _search_plot(found: Subsets | Steps, findings: Findings) -> Html:
    if isinstance(found, Steps):
        caption = "The score after each step, from the top down."
        return figure(caption, lambda ax: found.plot(ax=ax), height_for(len(found) + 1))
    rule = _criterion(found, findings)
    better = "Higher" if rule.definition.like_r2 else "Lower"
    caption = f"The score of the best model found of each size. {better} is better. {_SIZE}"
    return figure(caption, lambda ax: found.plot("criteria", as_argument(rule), ax=ax), 3.4)


def _validation_plot(validation: Validation, size: int) -> Html:
    def draw(ax: Any) -> None:
        with_commas(validation.plot(ax=ax))
        for text in ax.get_legend().get_texts():
            words, colon, rest = text.get_text().partition(":")
            text.set_text(_IN_LEGEND.get(words, words) + colon + rest)

    left = validation.problem.coding.response
    caption = (
        "The error of each size on held-out rows, with its uncertainty. Lower is better."
        + f" It is on the scale of {left}." * (validation.scale == "link")
        + " The lowest point is a little optimistic, as it was picked for being lowest."
        + f" The model in this report has size {size}."
    )
    return figure(caption, draw, 3.4)


def _models(found: Subsets, findings: Findings) -> Html:
    rule, shown = _criterion(found, findings), slice(_MOST_LISTED)
    before, changes = np.zeros(len(found.term_names), dtype=bool), []
    for held in found.support[shown]:
        moves = [f"+{findings.name(t)}" for t in np.flatnonzero(held & ~before).tolist()]
        moves += [MINUS + findings.name(t) for t in np.flatnonzero(before & ~held).tolist()]
        changes.append(", ".join(moves) or "none")
        before = held
    scores = found.criterion(as_argument(rule))
    explained = r_squared(found.problem, found.deviance[shown])
    within = ", within the fixed effects" * bool(found.problem.coding.absorbed)
    columns = {
        "Size": [str(size) for size in found.sizes[shown]],
        f"Explained in its own rows{within}": [percent(share, 1) for share in explained],
        rule.definition.label: amounts(scores[shown], 6),
        "Proved": ["yes" if proved else "no" for proved in found.selection.proved[shown]],
        "Predictors, as changes from the line above": changes,
    }
    order = "The best model found of each size." if found.ranked_by is None else "The best first."
    some = f"These are the first {_MOST_LISTED} of {len(found):,}." * (len(found) > _MOST_LISTED)
    parts = [
        paragraph(order, "A proved model is certain to deserve its place.", some),
        table(columns, [4]),
    ]
    used = int(found.support.any(axis=0).sum())
    if 0 < used <= _MOST_MAPPED and np.isfinite(scores).any():
        caption = (
            "Which predictors each model holds. A column is a model, and the first is the best."
        )
        parts.append(
            figure(
                caption,
                lambda ax: found.plot("map", as_argument(rule), ax=ax),
                height_for(used) + 0.4,
                beside=True,
            )
        )
    return folded(f"The {counted(len(found), 'model')} compared", *parts)


def _steps(found: Steps, findings: Findings) -> Html:
    steps = found.table.head(_MOST_LISTED)
    columns = {
        "Step": [str(step) for step in steps["step"]],
        "Move": [
            f"{a} {findings.name(t)}" for a, t in zip(steps["action"], steps["term"], strict=True)
        ],
        "Size after it": [str(size) for size in found.sizes[1 : len(steps) + 1]],
        found.criterion.definition.label: amounts(steps[found.criterion.name], 6),
    }
    direction, test, enter, remove = found.rule
    rule = f"Each step had to improve {found.criterion.definition.label}."
    if test is not Test.criterion:
        limits = [f"{brief(enter)} to enter"] * (direction != "backward")
        limits += [f"{brief(remove)} to leave"] * (direction != "forward")
        rule = f"The limits on {'F' if test is Test.f else 'the p-value'} were {series(limits)}."
    return folded(f"The {counted(len(found), 'step')}", paragraph(rule), table(columns, [1]))
