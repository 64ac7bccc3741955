"""The `cluster` argument, read as a number for each row of a fit."""

from typing import Any, NamedTuple

import numpy as np

from leapwise._results.coded_rows import table_of
from leapwise._results.residuals import Residuals
from leapwise._support import Ints, counted, keyword
from leapwise._tables import (
    Table,
    as_array,
    as_frame,
    as_vector,
    check_index,
    factorized,
    take,
)


class Clusters(NamedTuple):
    name: str  # empty for an array that has none
    codes: Ints  # from 0 to `number` - 1
    number: int


def read_clusters(given: Any, rows: Residuals, data: Any) -> list[Clusters]:
    """One or two ways of clustering. `data` is what the rows were read from."""
    table = table_of(rows.model, data)
    ways = _ways(given, table)
    if not 1 <= len(ways) <= 2:
        raise ValueError(
            keyword("cluster") + f" takes one or two ways of clustering, not {len(ways):,}"
        )
    return [_read(way, rows, table) for way in ways]


def crossed(first: Clusters, second: Clusters) -> Clusters:
    """The rows that share a cluster in both ways."""
    return numbered("", first.codes * second.number + second.codes)


def _ways(given: Any, table: Table) -> list[Any]:
    """Each is a column's name, or its values."""
    if isinstance(given, list | tuple):
        are_labels = len(given) == table.n > 2 or any(map(_is_number, given[:1]))
        return [given] if are_labels else list(given)
    if isinstance(given, str):
        return [given]
    if (frame := as_frame("cluster", given)) is not None:
        return [frame.source(j) for j in range(len(frame.names))]
    array = as_array("cluster", given)
    return list(array.T) if len(array.shape) == 2 and len(array) == table.n else [array]


def _is_number(value: object) -> bool:
    return isinstance(value, int | float | np.number)


def _read(way: Any, rows: Residuals, table: Table) -> Clusters:
    if isinstance(way, str):
        name, values = way, table.given(way)
    else:
        check_index("cluster", way, table.index)
        values = as_vector("cluster", way)
        name = label if isinstance(label := getattr(values, "name", ""), str) else ""
    if len(values) != table.n:
        raise ValueError(
            keyword("cluster")
            + f" has {counted(len(values), 'value')}, but the data has {counted(table.n, 'row')}"
        )
    codes = take(factorized("cluster", values)[0], rows.seen.rows)
    described = keyword("cluster") + (f" {name!r}" if name else "")
    if missing := int(np.count_nonzero(codes < 0)):
        raise ValueError(
            described + f" is missing in {counted(missing, 'row')} of the fit: fill those in, or "
            "fit without them"
        )
    clusters = numbered(name, codes)
    if clusters.number < 2:
        raise ValueError(described + " has one value, and clustered errors need several clusters")
    return clusters


def numbered(name: str, codes: Ints) -> Clusters:
    """With no number left unused."""
    import pandas as pd

    if codes.max() > 4 * len(codes):
        dense, distinct = pd.factorize(codes)
        return Clusters(name, dense, len(distinct))
    used = np.bincount(codes) > 0
    dense = codes.astype(np.int64, copy=False) if used.all() else (np.cumsum(used) - 1)[codes]
    return Clusters(name, dense, int(np.count_nonzero(used)))
