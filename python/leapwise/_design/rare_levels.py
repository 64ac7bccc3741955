"""Merging the rare levels of a factor into one, and the share of the rows that each cell has."""

from collections.abc import Iterable, Mapping

import numpy as np

from leapwise._design.blocks import Block
from leapwise._formula import Variable
from leapwise._support import Floats
from leapwise._tables import Column, Labels

OTHER = "Other"

# For each set of factors that a term multiplies, by their sorted names, and for each factor alone:
# the share of the weight in each combination of their levels, with an axis for each factor.
CellShares = Mapping[tuple[str, ...], Floats]


def merged(column: Labels, copies: Floats, min_count: int) -> Labels | None:
    """The column with its rare levels as one, which comes last. None if no row has such a level."""
    is_common = np.bincount(column.codes, copies, len(column.levels)) >= min_count
    if is_common[column.codes].all():
        return None
    levels, other = [column.levels[i] for i in np.flatnonzero(is_common).tolist()], OTHER
    while other in levels:
        other += " (rare)"
    codes = np.where(is_common, is_common.cumsum() - 1, len(levels))
    return Labels([*levels, other], codes[column.codes], True)


def factor_names(variables: Iterable[Variable]) -> tuple[str, ...]:
    """A key of `CellShares`."""
    return tuple(sorted(variable.name for variable in variables if variable.levels))


def share_keys(blocks: Iterable[Block]) -> list[tuple[str, ...]]:
    products = dict.fromkeys(factor_names(part.variable for part in block) for block in blocks)
    alone = ((name,) for names in products for name in names)
    return list(dict.fromkeys([*alone, *filter(None, products)]))


def cell_shares(
    blocks: Iterable[Block], values: Mapping[Variable, Column], weight: Floats | None
) -> CellShares:
    factors = {v.name: column for v, column in values.items() if isinstance(column, Labels)}
    shares = {}
    for names in share_keys(blocks) if factors else ():
        shape = [len(factors[name].levels) for name in names]
        cells = np.ravel_multi_index([factors[name].codes for name in names], shape)
        totals = np.bincount(cells, weight, np.prod(shape))
        shares[names] = (totals / totals.sum()).reshape(shape)
    return shares
