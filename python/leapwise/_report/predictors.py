"""The section on the model: what each term does, and how sure that is."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from leapwise._formula import Variable
from leapwise._plots import shortened
from leapwise._report.figures import figure, height_for
from leapwise._report.findings import Findings
from leapwise._report.markup import Html, folded, joined, paragraph, table, tag
from leapwise._report.sureness import Sureness, explanation
from leapwise._report.wording import NONE, amount, brief, is_large, percent, ratio_change, series
from leapwise._results import Effect, TermEffects, logarithm_in, plot_coefficients, ratio_of
from leapwise._tables import Labels

_UNFOLDED = 10  # terms; a few more are not worth a fold
_MOST_PLOTTED = 20  # slopes


def predictors(findings: Findings, sure: Mapping[int, Sureness]) -> Iterator[str]:
    model, terms = findings.model, findings.effects
    if not terms:
        yield paragraph("The model has no predictor, so there is no effect to show.")
        return
    yield paragraph(
        "Each effect is for a change in one predictor while the others stay the same.",
        "The predictors that move the predictions most come first." * (len(terms) > 1),
        "The odds are the chance that it happens over the chance that it does not."
        * (model.family == "binomial"),
        "The effects are associations in these rows, which need not be causes.",
    )
    shown = len(terms) if len(terms) <= _UNFOLDED + 2 else _UNFOLDED
    yield _table(findings, terms[:shown], sure)
    if rest := terms[shown:]:
        yield folded(
            f"The other {len(rest):,} predictors", _table(findings, rest, sure), printed=True
        )
    yield paragraph(explanation(findings), *_about_ranges(findings), kind="note")
    if model.size:
        rows = min(model.size, _MOST_PLOTTED)
        yield figure(
            _caption(findings), lambda ax: _plot(findings, ax), height_for(rows), beside=True
        )


def _table(findings: Findings, terms: Sequence[TermEffects], sure: Mapping[int, Sureness]) -> Html:
    columns: dict[str, Sequence[str]] = {
        "Predictor": [findings.name(each.term) for each in terms],
        f"Effect on {_subject(findings)}": [_effect(findings, each) for each in terms],
        "How sure": [_sureness(findings, each.term, sure[each.term]) for each in terms],
    }
    return table(columns, range(3), "effects")


def _subject(findings: Findings) -> str:
    return (ratio_of(findings.model) or (findings.problem.coding.response,))[0]


def _sureness(findings: Findings, term: int, sure: Sureness) -> Html:
    again, detail = findings.recurrence, ""
    if term in findings.problem.terms.forced:
        detail = "always included"
    elif again is not None and again.repeats is None:
        detail = f"probability {percent(sure.share)}"
    elif again is not None and again.repeats is not None:
        detail = f"chosen in {round(sure.share * again.repeats):,} of {again.repeats:,}"
    badge = NONE if sure.grade is None else tag("span", sure.grade, kind=sure.grade.lower())
    return joined([badge, tag("small", detail)])


def _effect(findings: Findings, term: TermEffects) -> Html:
    effects = term.effects
    if not effects:
        return joined(["None of its own", tag("small", "It repeats other predictors exactly.")])
    if any(math.isnan(effect.figures[0]) for effect in effects):
        return joined(["Cannot be measured", tag("small", "It settles the outcome of some rows.")])
    if partners := _same_curve(findings, term):
        together = f"It has no effect apart from {series(findings.names(partners))}."
        return joined(["Part of a curve", tag("small", together)])
    if len(effects) > 1:
        return _of_several(findings, effects)
    step, words = _step(findings, effects[0])
    estimate, *ends = _changes(findings, step * effects[0].figures)
    spread = f"{100 * findings.level:g}% range: {' to '.join(ends)}" * bool(ends)
    spread = "It rests on only a row or two." if effects[0].is_thin else spread
    return joined([tag("strong", estimate), f" {words}", tag("small", spread)])


def _same_curve(findings: Findings, term: TermEffects) -> list[int]:
    """The other terms that must change when this one does, as x² is beside x."""

    def lone_variable(each: TermEffects) -> Variable | None:
        variables = {variable for e in each.effects for variable in e.meaning.variables}
        return variables.pop() if len(variables) == 1 else None

    if (own := lone_variable(term)) is None:
        return []
    others = ((each.term, lone_variable(each)) for each in findings.effects)
    return [t for t, v in others if v and v.name != own.name and set(v.sources) & set(own.sources)]


def _of_several(findings: Findings, effects: Sequence[Effect]) -> Html:
    variables, reference = effects[0].meaning.variables, effects[0].meaning.reference
    is_one = all(effect.meaning.variables == variables for effect in effects)
    if not is_one or reference is None:
        kind = "A curve" if is_one and len(variables) == 1 and not variables[0].levels else "Varies"
        where = f"Its {len(effects):,} coefficients are under Technical details."
        return joined([kind, tag("small", where)])
    solid = [effect for effect in effects if not effect.is_thin] or effects
    unit = (ratio_of(findings.model) or ("", 1))[1]  # which is negative for -log(y)
    ordered = sorted(solid, key=lambda effect: unit * float(effect.figures[0]))
    low, high = (_changes(findings, ordered[at].figures)[0] for at in (0, -1))
    lowest, highest = (ordered[at].meaning.level for at in (0, -1))
    levels, rare = f"{len(effects) + 1:,} categories", len(effects) - len(solid)
    levels += f", {rare:,} of them too rare to judge" * bool(rare)
    if len(solid) == 1:
        return joined(
            [tag("strong", low), f" for {lowest} against {reference}", tag("small", levels)]
        )
    levels += f". The range runs from {lowest} to {highest}."
    return joined(
        [tag("strong", f"{low} to {high}"), f" against {reference}", tag("small", levels)]
    )


def _step(findings: Findings, effect: Effect) -> tuple[float, str]:
    """A round change in the column that is near its spread, and the words for it."""
    _, level, reference, spread, variables = effect.meaning
    if level is not None:
        if (level, reference) == ("1", "0"):
            return 1, "when it is 1 rather than 0"
        return 1, f"for {level}" + f" against {reference}" * (reference is not None)
    variable, power = variables[0], math.log10(spread)
    if len(variables) == 1 and (logarithm := logarithm_in(variable)):
        return math.log(1.1) / logarithm[1], f"for each 10% more {logarithm[0]}"
    step = 10.0 ** (math.floor(power) if power > 0 else round(power))
    if step < 1 and len(variables) == 1 and variable.expression is None:
        values = findings.columns([variable.name])[variable.name]
        step = step if isinstance(values, Labels) or (values % 1).any() else 1
    return step, f"for each {brief(step)} more" + " of their product" * (len(variables) > 1)


def _changes(findings: Findings, figures: Any) -> list[str]:
    """An estimate and the ends of its interval, if it has one, all written in one way."""
    ratio = ratio_of(findings.model)
    estimate, *ends = figures[np.isfinite(figures)] * (ratio[1] if ratio else 1)
    figures = [estimate, *sorted(ends)]
    if ratio is None:
        return [amount(value, signed=True) for value in figures]
    as_factor = is_large(estimate)
    return [ratio_change(value, as_factor) for value in figures]


def _about_ranges(findings: Findings) -> Iterator[str]:
    model = findings.model
    if model.ridge:
        yield "The effects were shrunk on purpose, to predict better, so they have no ranges."
    elif model.selected:
        yield (
            "The same rows chose the predictors, so the effects may be overstated and their ranges "
            "too narrow."
        )
    if not model.ridge and findings.summary.errors != "classical":
        yield f"The ranges and tests use standard errors that are {findings.summary.errors}."
    if any(len(e.meaning.variables) > 1 for term in findings.effects for e in term.effects):
        yield (
            "Where two predictors also act together, the effect of each alone is for the other "
            "at 0 or in its first category."
        )


def _caption(findings: Findings) -> str:
    caption = (
        "The effects on one scale, so that they can be compared. For a number, a dot is the effect "
        "of a typical difference between rows: one standard deviation. For a category, it is the "
        "effect against the category that it is compared with."
    )
    if not findings.model.ridge:
        caption += (
            f" The line is the {100 * findings.level:g}% range. Where it crosses the upright "
            "line, the effect could be nil."
        )
    if any(_same_curve(findings, term) for term in findings.effects):
        caption += " The parts of a curve mean little one by one."
    some = f" This shows only the chief of the {findings.model.size:,} coefficients."
    return caption + some * (findings.model.size > _MOST_PLOTTED)


def _plot(findings: Findings, ax: Any) -> None:
    plot_coefficients(findings.summary, ax, _MOST_PLOTTED)
    how = "multiplies" if ratio_of(findings.model) else "adds to"
    ax.set_xlabel(f"{how} {shortened(_subject(findings), 24)}", parse_math=False)
