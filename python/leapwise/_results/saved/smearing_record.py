"""The summary of a model's residuals as JSON values, checked as they are read back."""

import math
from typing import Any

from leapwise._design import Smearing
from leapwise._results.saved.values import expect, finite_numbers, typed


def smearing_to_json(smearing: Smearing | None) -> dict[str, list[float]] | None:
    if smearing is None:
        return None
    return {"nodes": smearing.nodes[0].tolist(), "shares": smearing.shares[0].tolist()}


def smearing_from_json(record: Any) -> Smearing | None:
    if record is None:
        return None
    nodes = finite_numbers(typed(record, dict, "smearing")["nodes"], "smearing")
    shares = finite_numbers(record["shares"], "smearing", len(nodes))
    expect((shares >= 0).all() and math.isclose(shares.sum(), 1), "smearing")
    return Smearing(nodes[None], shares[None])
