"""What the command prints: tables for people, or one JSON object for programs."""

import json
import math
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from leapwise._analysis import BY_VALIDATION, Analysis, choice
from leapwise._average import Average, AveragedModel
from leapwise._command.source import Source
from leapwise._command.spelling import in_flags
from leapwise._display import Description, as_text, description_of
from leapwise._results import Model, Subsets
from leapwise._search import Steps
from leapwise._studies import Stability, StabilitySelection, Validation

FORMAT, VERSION = "leapwise-result", 1
_NEXT = (
    "Next: leapwise --example --cv 10, or leapwise YOURS.csv --response NAME, or leapwise --help",
)


@dataclass
class CommandResult:
    """Filled in as the work goes, and printed however it ends."""

    status: str = "failed"
    source: Source | None = None
    analysis: Analysis | None = None
    model: Model | None = None
    loaded_average: AveragedModel | None = None
    predictions: pd.DataFrame | None = None
    written: list[str] = field(default_factory=list)  # a sentence for each file

    @property
    def results(self) -> dict[str, Any]:
        names = ("search", "validation", "stability", "selection", "average")
        results = {name: getattr(self.analysis, name, None) for name in names}
        return {name: result for name, result in results.items() if result is not None}


def as_tables(outcome: CommandResult, first_look: bool) -> str:
    """A first look fits a screen: it names the model, and says what to try next."""
    parts = [description_of(result) for result in outcome.results.values()]
    if outcome.model is not None and first_look:
        parts.append(Description(f"The best model by bic: {outcome.model.formula}", notes=_NEXT))
    elif outcome.model is not None:
        summary, analysis = description_of(outcome.model.summary()), outcome.analysis
        if analysis is not None and analysis.settings.criterion in BY_VALIDATION:
            summary = replace(summary, lead=[choice(analysis), *summary.lead])
        parts.append(summary)
    if outcome.loaded_average is not None:
        parts.append(description_of(outcome.loaded_average))
    parts = [
        replace(part, lead=[*map(in_flags, part.lead)], notes=[*map(in_flags, part.notes)])
        for part in parts
    ]
    if outcome.source is not None:
        parts.insert(0, outcome.source.describe())
    if outcome.written:
        parts.append(Description(outcome.written[0], lead=outcome.written[1:]))
    return "\n\n".join(map(as_text, parts))


def as_json(outcome: CommandResult, level: float) -> str:
    record: dict[str, Any] = {"format": FORMAT, "version": VERSION, "status": outcome.status}
    if (source := outcome.source) is not None:
        record["data"] = {
            "file": source.file.name,
            "rows": len(source.frame),
            "form": source.file.form,
            "columns": source.facts(),
        }
    writers: Any = {
        "search": _search,
        "validation": _validation,
        "stability": _stability,
        "selection": _selection,
        "average": lambda average: _average(average, level),
    }
    record |= {name: writers[name](result) for name, result in outcome.results.items()}
    if outcome.model is not None:
        record["model"] = _model(outcome.model, level)
    if outcome.loaded_average is not None:
        record["average"] = _averaged(outcome.loaded_average, level)
    if outcome.predictions is not None:
        record["predictions"] = outcome.predictions
    return json.dumps(_plain(record), indent=2, allow_nan=False)


def _fields(result: object, names: str) -> dict[str, Any]:
    return {name: getattr(result, name) for name in names.split()}


def _search(found: Subsets | Steps) -> dict[str, Any]:
    if isinstance(found, Steps):
        return {"method": "stepwise", "steps": found.table, **_fields(found, "stopped_because")}
    return {**_fields(found, "method proved"), "models": found.table.reset_index()}


def _splits(study: Validation | Stability | StabilitySelection) -> dict[str, Any]:
    return {"search": study.search, "splits": len(study.splits), "unproved": len(study.unproved)}


def _validation(study: Validation) -> dict[str, Any]:
    table = study.table.reset_index()
    return {
        **_splits(study),
        **_fields(study, "scoring best_size best_ridge size_1se ridge_1se"),
        "table": table,
    }


def _stability(study: Stability) -> dict[str, Any]:
    inclusion = study.inclusion.to_dict()
    record = {**_splits(study), **_fields(study, "sizes models"), "inclusion": inclusion}
    with suppress(ValueError):  # only a procedure keeps its slopes
        spread = study.coefs.quantile([0.025, 0.5, 0.975]).set_axis(["lower", "median", "upper"])
        record["slopes"] = spread.T.assign(mean=study.coefs.mean()).reset_index()
    return record


def _selection(study: StabilitySelection) -> dict[str, Any]:
    figures = _fields(study, "size threshold expected_false terms")
    return {**_splits(study), **figures, "inclusion": study.inclusion.to_dict()}


def _averaged(average: Average | AveragedModel, level: float) -> dict[str, Any]:
    table = pd.DataFrame({"name": average.names, **average.figures(level)})
    return {"level": level, "coefficients": table}


def _average(average: Average, level: float) -> dict[str, Any]:
    top, figures = average.top, "exact finished disagreeing separated g"
    criterion = average.scheme.criterion
    return {
        "criterion": criterion and criterion.name,
        **_fields(average, figures),
        "inclusion": average.inclusion.to_dict(),
        "inclusion_error": average.inclusion_error.to_dict(),
        "sizes": average.sizes.reset_index(),
        **_averaged(average, level),
        "models": top.table.reset_index()[["size", "weight", "terms"]],
    }


def _model(model: Model, level: float) -> dict[str, Any]:
    table, figures = model.summary(level=level).table, dict[str, Any]()
    names = "ridge objective rss sigma r2 edf gcv"
    if model.problem.likelihood is not None:
        names = "family deviance null_deviance dispersion pearson_dispersion separated aic bic"
        labels = model.problem.coding.outcome.levels
        figures = {"event": labels and labels[1], "level": level}
    elif not model.ridge:
        figures = _fields(model, "adj_r2 aic bic") | {"level": level}
    return {
        **_fields(model, f"formula terms size proved n {names}"),
        **figures,
        "dropped": dict(model.problem.dropped),
        "coefficients": table.rename_axis("name").reset_index(),
    }


def _plain(value: Any) -> Any:
    """JSON has no NaN or infinity, so they become null."""
    if isinstance(value, pd.DataFrame):
        value = value.to_dict("records")
    elif isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
