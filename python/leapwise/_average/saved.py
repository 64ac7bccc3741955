"""The file of an averaged model, which docs/formats.md describes."""

import math
import os
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from leapwise._average.mixture import Mixture
from leapwise._results import saved
from leapwise._support import Envelope, Ints

if TYPE_CHECKING:
    from leapwise._average.averaged_model import AveragedModel

_ENVELOPE = Envelope("leapwise-average", 1, saved.as_floats)


def write_average(model: "AveragedModel", path: str | os.PathLike[str]) -> None:
    content = {field.name: getattr(model, field.name) for field in fields(model)}
    if "mixture" in content:
        content |= {f"mixture_{key}": value for key, value in vars(content.pop("mixture")).items()}
    content = {k: v.tolist() if isinstance(v, np.ndarray) else v for k, v in content.items()}
    content["smearing"] = saved.smearing_to_json(model.smearing)
    content["df"] = None if model.df == math.inf else model.df
    # For other programs, which need not know how the rest is scaled.
    coef = [None if math.isnan(x) else x for x in model.figures(0.95)["coef"].tolist()]
    plain = {"coefficient_names": model.names, "coef": coef}
    _ENVELOPE.write(path, plain | content | {"coding": saved.coding_to_json(model.coding)})


def is_saved_average(path: str | os.PathLike[str]) -> bool:
    """Whether the file says that it is one, though it may be damaged."""
    return os.path.isfile(path) and f'"{_ENVELOPE.format}"'.encode() in Path(path).read_bytes()


def read_average(path: str | os.PathLike[str]) -> dict[str, Any]:
    """The fields of an `AveragedModel`."""
    return saved.read_checked(path, "a saved average", _ENVELOPE, _fields)


def _fields(content: dict[str, Any]) -> dict[str, Any]:
    coding = saved.coding_from_json(content["coding"])
    columns = saved.distinct_names(content["columns"], "columns")
    p = len(columns)
    saved.expect(p == len(coding.of_column), "the number of columns")
    width = p + (coding.family is not None)
    counts = {"mean": p + 1, "scale": p + 1, "scaled_slopes": p, "held": p, "offsets": width}
    arrays = {key: saved.finite_numbers(content[key], key, count) for key, count in counts.items()}
    saved.expect((arrays["scale"] > 0).all(), "scale")
    saved.expect((arrays["held"] > 0).all(), "held")
    products = saved.finite_numbers(content["products"], "products")
    pairs = _places(content, "pairs", len(products), (width, width))
    saved.expect((pairs[1] <= pairs[0]).all(), "pairs")
    positive = {k: saved.positive_number(content, k) for k in ("weight_sum", "reach")}
    return {
        "coding": coding,
        "columns": columns,
        "claim": saved.typed(content["claim"], str, "claim"),
        "smearing": saved.smearing_from_json(content.get("smearing")),
        "pairs": pairs,
        "products": products,
        "noise": saved.finite_number(content, "noise", 0),
        "df": math.inf if content["df"] is None else saved.finite_number(content, "df"),
        **arrays,
        **positive,
        **(_glm_fields(content, p, coding.intercept) if coding.family else {}),
    }


def _glm_fields(content: dict[str, Any], p: int, intercept: bool) -> dict[str, Any]:
    separated = np.array(saved.list_of(content["separated"], bool, "separated"), dtype=bool)
    saved.expect(len(separated) == p + intercept, "separated")
    weights = saved.finite_numbers(content["mixture_weights"], "mixture_weights")
    saved.expect((weights > 0).all() and math.isclose(weights.sum(), 1), "mixture_weights")
    levels = saved.finite_numbers(content["mixture_levels"], "mixture_levels", len(weights))
    slopes = saved.finite_numbers(content["mixture_slopes"], "mixture_slopes")
    places = _places(content, "mixture_places", len(slopes), (len(weights), p))
    return {"separated": separated, "mixture": Mixture(weights, levels, places, slopes)}


def _places(content: dict[str, Any], key: str, count: int, shape: tuple[int, int]) -> Ints:
    """The rows and the columns of so many entries of a matrix."""
    sides = saved.list_of(content[key], list, key)
    saved.expect(len(sides) == 2, key)
    places = np.stack([saved.finite_numbers(side, key, count) for side in sides])
    saved.expect(
        ((places >= 0) & (places < np.c_[list(shape)]) & (places == places.round())).all(), key
    )
    return places.astype(np.int64)
