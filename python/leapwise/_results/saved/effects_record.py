"""Absorbed fixed effects as JSON values, checked as they are read back."""

import math
from typing import Any

import numpy as np

from leapwise._effects import Absorbed, AbsorbedFactor
from leapwise._results.saved.values import distinct_names, expect, finite_numbers, list_of, typed
from leapwise._support import whole_number

_MOST = 2**63 - 1


def absorbed_to_json(absorbed: Absorbed) -> dict[str, Any]:
    return {
        "factors": [_factor_to_json(factor) for factor in absorbed.factors],
        "effects": absorbed.effects.T.tolist(),
        "unseen": np.flatnonzero(~absorbed.seen).tolist(),
        "idle": None if absorbed.idle is None else absorbed.idle.tolist(),
        "means": absorbed.means.tolist(),
        "spreads": absorbed.spreads.tolist(),
        "slack": absorbed.slack.tolist(),
        "df": absorbed.df,
        "exact_df": absorbed.exact_df,
        "rows": absorbed.rows,
    }


def absorbed_from_json(record: Any, p: int) -> Absorbed:
    """For p columns and the response."""
    record = typed(record, dict, "absorbed")
    factors = tuple(map(_factor_from_json, list_of(record["factors"], dict, "factors")))
    count = sum(len(factor.cells) for factor in factors)
    effects = [
        finite_numbers(e, "effects", count) for e in list_of(record["effects"], list, "effects")
    ]
    expect(count and len(effects) == p + 1, "effects")
    spreads = finite_numbers(record["spreads"], "spreads", p + 1)
    expect(spreads[-1] > 0, "spreads")
    return Absorbed(
        factors=factors,
        effects=np.column_stack(effects),
        seen=~np.isin(np.arange(count), list_of(record["unseen"], int, "unseen")),
        idle=None if record["idle"] is None else finite_numbers(record["idle"], "idle", count),
        means=finite_numbers(record["means"], "means", p + 1),
        spreads=spreads,
        slack=finite_numbers(record["slack"], "slack", p + 1),
        df=whole_number("df", record["df"], 0, count - 1),
        exact_df=typed(record["exact_df"], bool, "exact_df"),
        rows=whole_number("rows", record["rows"], 1, _MOST),
    )


def _factor_to_json(factor: AbsorbedFactor) -> dict[str, Any]:
    record = {"columns": list(factor.sources), "labels": [list(own) for own in factor.labels]}
    return record | ({"cells": factor.cells.tolist()} if len(factor.sources) > 1 else {})


def _factor_from_json(record: dict[str, Any]) -> AbsorbedFactor:
    sources = distinct_names(record["columns"], "a factor's columns")
    labels = [distinct_names(own, "labels") for own in list_of(record["labels"], list, "labels")]
    expect(0 < len(sources) == len(labels) and all(labels), "labels")
    if len(sources) == 1:
        return AbsorbedFactor(sources, labels, np.arange(len(labels[0])))
    cells = np.array(list_of(record["cells"], int, "cells"), dtype=np.int64)
    ends = np.concatenate([[-1], cells, [min(math.prod(map(len, labels)), _MOST)]])
    expect(len(cells) and (np.diff(ends) > 0).all(), "cells")
    return AbsorbedFactor(sources, labels, cells)
