"""How finely each column of a design was stored, which decides what counts as its rounding."""

import numpy as np

from leapwise._design.coding import Coding
from leapwise._formula import Variable, width_of
from leapwise._support import Floats
from leapwise._tables import DOUBLE, Table


def coarse(epsilon: Floats) -> Floats | None:
    """The epsilons, unless all are float64's."""
    return epsilon if epsilon.max() > DOUBLE else None


def epsilons_of(coding: Coding, table: Table) -> Floats | None:
    """`Design.epsilon`. A transform or a product inherits it, but a factor's dummies are exact."""
    if not table.is_coarse():
        return None
    stored = dict(zip(table.names, table.epsilons().tolist(), strict=True))

    def coarsest(*variables: Variable) -> float:
        sources = (name for v in variables if v.levels is None for name in v.sources)
        return max(map(stored.__getitem__, sources), default=DOUBLE)

    of_block = [
        stored[block] if isinstance(block, str) else coarsest(*(part.variable for part in block))
        for block in coding.blocks
    ]
    of_column = np.repeat(of_block, np.array(list(map(width_of, coding.blocks)), dtype=np.intp))
    return coarse(np.append(of_column, coarsest(coding.outcome, *coding.offsets)))
