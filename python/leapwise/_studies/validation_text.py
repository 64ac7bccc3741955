"""The printout of a validation."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from leapwise._display import SHORT_ROWS, Description, Grid, number
from leapwise._results import at_limit
from leapwise._support import Ints, advice, listed

if TYPE_CHECKING:
    from leapwise._studies.validation import Validation

_SHOWN_RIDGES = 7  # more columns would not fit the page
_FEW_TERMS = 8  # that a short printout names
# The sizes that it shows at its start, and to each side of a mark.
_FIRST, _NEAR = 6, 3


def describe_validation(study: "Validation") -> Description:
    """Where each size has a row."""
    notes, short_notes = _notes(study), _notes(study, _FEW_TERMS)
    return study._description(_title(study), [_grid(study)], notes, short_notes)


def describe_procedure(study: "Validation") -> Description:
    """Where each training set picked its own size."""
    assert study.nested_sizes is not None
    sizes, ridge = study.nested_sizes, f" and ridge {study.best_ridge:g}" * bool(study.best_ridge)
    picked = f"The training sets picked size {sizes[0]}."
    if sizes.min() < sizes.max():
        picked = (
            f"The training sets picked sizes from {sizes.min()} to {sizes.max()}, with a mean "
            f"of {sizes.mean():.1f}."
        )
    lines = study._scale_notes(study._scoring.scale)
    lines.append(picked + " The error includes that choice.")
    lines += _model_notes(study, f"Size {study.best_size}{ridge}, picked from all rows")
    return study._description(_title(study), [Grid.of(study._columns())], lines)


def _title(study: "Validation") -> str:
    kind = "Validation" if len(study.splits.plan) == 1 else "Cross-validation"
    return f"{kind} of {study._subject}"


def _grid(study: "Validation") -> Grid:
    """With a list of ridges, a row for each size and a column for each ridge near the best."""
    marks = {study.size_1se: "smallest within 1 se", study.best_size: "least error"}
    sizes, tried = np.unique(study.sizes), study._tried
    chosen = [marks.get(size, "") for size in sizes.tolist()]
    keep = _telling_rows(len(sizes), sizes.searchsorted(list(marks)))
    if study.ridges is None:
        return replace(Grid.of({"size": sizes, **study._columns(), "": chosen}), keep=keep)
    errors = np.full((len(sizes), len(tried)), np.nan)
    errors[sizes.searchsorted(study.sizes), np.searchsorted(tried, study.ridges)] = study.error
    first = tried.index(study.best_ridge) - _SHOWN_RIDGES // 2
    first = max(min(first, len(tried) - _SHOWN_RIDGES), 0)
    shown = list(enumerate(tried))[first : first + _SHOWN_RIDGES]
    caption = f"The {study.scoring} by size and ridge"
    if len(shown) < len(tried):
        caption += f", for the {len(shown)} ridges nearest the best"
    columns = {f"{ridge:.6g}": errors[:, i] for i, ridge in shown}
    return replace(Grid.of({"size": sizes, **columns, "": chosen}, caption + ":"), keep=keep)


def _telling_rows(count: int, marked: Ints) -> list[int]:
    """Those that a short printout shows: the first few, the last, and those near a mark."""
    near = (marked[:, None] + np.arange(-_NEAR, _NEAR + 1)).clip(0, count - 1)
    return sorted({*near.ravel().tolist(), *range(min(_FIRST, count)), count - 1})


def _notes(study: "Validation", most_terms: int | None = None) -> list[str]:
    best, choice = study.best_size, "size and ridge" if study._tried else "size"
    lines = study._scale_notes(study._scoring.scale)
    lines += _best_notes(study) if study._tried or len(study.sizes) > SHORT_ROWS else []
    lines += _model_notes(study, f"Size {best}, searched again on all rows", most_terms)
    lines += at_limit(study.problem, best)
    if study.nested_error is not None:
        lines.append(
            f"Nested {study.scoring}, with the choice of {choice} included: "
            f"{number(study._scoring.shown(study.nested_error))}."
        )
    elif len(study.sizes) > 1:
        lines.append(
            f"The {_best_score(study)} is optimistic, as the {choice} "
            f"{'were' if study._tried else 'was'} chosen by it; "
            + advice("{python:cross_validate(nested=True)} allows for that.")
        )
    return lines


def _best_notes(study: "Validation") -> list[str]:
    best, tried = study._best, study._tried
    ridges = [f" and ridge {r:g}" * bool(tried) for r in (study.best_ridge, study.ridge_1se)]
    notes = [
        f"The {_best_score(study)} is {number(study._scoring.shown(study.error[best]))} "
        f"(se {number(study.se[best])}), at size {study.best_size}{ridges[0]}. The smallest "
        f"model within 1 se has size {study.size_1se}{ridges[1]}."
    ]
    if len(tried) > 1 and study.best_ridge == tried[-1]:
        notes.append("That is the greatest ridge that was tried, so a greater may do better.")
    return notes


def _best_score(study: "Validation") -> str:
    """Such as "least mse"."""
    return f"{'greatest' if study.scoring == 'auc' else 'least'} {study.scoring}"


def _model_notes(study: "Validation", start: str, most: int | None = None) -> list[str]:
    if (model := study._model) is None:
        return []
    unproved = study.search == "exact" and not model.proved
    terms = listed(model.terms, most) if most else listed(model.terms)
    return [f"{start}{' and NOT PROVED' * unproved}: {terms}."]
