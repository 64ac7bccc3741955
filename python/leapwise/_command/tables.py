"""What the command prints for people: everything, or about one screen where that is too long."""

from collections.abc import Iterable
from dataclasses import replace

from leapwise._analysis import BY_VALIDATION, choice
from leapwise._command.outcome import CommandResult
from leapwise._command.spelling import in_flags
from leapwise._display import SCREEN, Description, as_text, description_of, shortened
from leapwise._support import listed

_NEXT = (
    "Next: leapwise --example --cv 10, or leapwise YOURS.csv --response NAME, or leapwise --help",
)
_SHORTENED = "Shortened to fit a screen: --full prints everything."
_MOST_WHOLE = 2 * SCREEN  # lines. A little scrolling costs less than running the search again.
_FEW_TERMS = 8


def as_tables(outcome: CommandResult, *, first_look: bool, full: bool) -> str:
    """A first look names the model, and says what to try next."""
    parts = {name: description_of(result) for name, result in outcome.results.items()}
    if outcome.summary is not None:
        parts["model"] = _model(outcome, first_look)
    if outcome.loaded_average is not None:
        parts["average"] = description_of(outcome.loaded_average)
    source, written = outcome.source, outcome.written
    last = [Description(written[0], lead=written[1:])] if written else []
    text = _text([*([source.describe()] if source else []), *parts.values(), *last])
    if full or text.count("\n") < _MOST_WHOLE or not parts:
        return text

    # One result keeps a table: what predicts, or else the last that was reached.
    main = "average" if "average" in parts else list(parts)[-1]
    if main == "average" and "model" in parts and outcome.model is not None:
        parts["model"] = Description(
            f"{parts['model'].title}: {listed(outcome.model.terms, _FEW_TERMS)}"
        )
    brief = [_short(part) if name == main else _in_words(part) for name, part in parts.items()]
    first = [source.describe(briefly=True)] if source else []
    return _text([*first, *brief, Description(_SHORTENED, lead=written)])


def _model(outcome: CommandResult, first_look: bool) -> Description:
    assert outcome.summary is not None
    if first_look:
        return Description(f"The best model by bic: {outcome.summary.model.formula}", notes=_NEXT)
    summary, analysis = description_of(outcome.summary), outcome.analysis
    if analysis is not None and analysis.settings.criterion in BY_VALIDATION:
        return replace(summary, lead=[choice(analysis), *summary.lead])
    return summary


def _short(part: Description) -> Description:
    return shortened(replace(part, hint=""))


def _in_words(part: Description) -> Description:
    """Its title and its notes, which hold its conclusion and any warning."""
    notes = part.notes if part.short_notes is None else part.short_notes
    # A note that starts with a star explains the marks of a table.
    return Description(part.title, lead=[n[2:] if n.startswith("* ") else n for n in notes])


def _text(parts: Iterable[Description]) -> str:
    def spelt(lines: Iterable[str]) -> list[str]:
        return [in_flags(line) for line in lines if line]

    spelt_parts = (replace(p, lead=spelt(p.lead), notes=spelt(p.notes)) for p in parts)
    return "\n\n".join(as_text(part, full=True) for part in spelt_parts)
