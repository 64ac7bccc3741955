"""What the command prints for programs: one JSON object."""

import json
import math
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from leapwise._average import Average, AveragedModel
from leapwise._command.outcome import CommandResult
from leapwise._results import Subsets, Summary
from leapwise._search import Steps
from leapwise._studies import Stability, StabilitySelection, Validation

FORMAT, VERSION = "leapwise-result", 1


def as_json(outcome: CommandResult) -> str:
    level = outcome.level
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
    if outcome.summary is not None:
        record["model"] = _model(outcome.summary, level)
    if outcome.loaded_average is not None:
        record["average"] = _averaged(outcome.loaded_average, level)
    if outcome.predictions is not None:
        record |= {"predicted": outcome.predicted, "predictions": outcome.predictions}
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
        **_fields(study, "scoring scale best_size best_ridge size_1se ridge_1se"),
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


def _model(summary: Summary, level: float) -> dict[str, Any]:
    model, table, figures = summary.model, summary.table, dict[str, Any]()
    names = "ridge objective rss sigma r2 edf gcv"
    if model.problem.likelihood is not None:
        names = "family deviance null_deviance dispersion pearson_dispersion separated aic bic"
        labels = model.problem.coding.outcome.levels
        figures = {"event": labels and labels[1], "level": level, "errors": summary.errors}
    elif not model.ridge:
        figures = _fields(model, "adj_r2 aic bic") | {"level": level, "errors": summary.errors}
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
