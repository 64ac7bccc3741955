"""How finely each column of a design was stored, which decides what counts as its rounding."""

from collections.abc import Mapping

import numpy as np

from leapwise._design.coding import Coding
from leapwise._formula import Variable
from leapwise._support import Floats
from leapwise._tables import DOUBLE


def joined_epsilon(of_X: Floats | None, p: int, of_y: float) -> Floats | None:
    """`Design.epsilon`, from those of the p columns of X, if any is coarse, and that of y."""
    if of_y == DOUBLE and (of_X is None or of_X.max(initial=DOUBLE) == DOUBLE):
        return None
    return np.append(np.full(p, DOUBLE) if of_X is None else of_X, of_y)


def coded_epsilon(coding: Coding, stored: Mapping[str, float] | None) -> Floats | None:
    """`Design.epsilon`, from those of the table's columns.

    A transform or a product inherits the coarsest, but a factor's dummies are exact.
    """
    if stored is None:
        return None

    def coarsest(*variables: Variable) -> float:
        sources = (name for v in variables if v.levels is None for name in v.sources)
        return max(map(stored.__getitem__, sources), default=DOUBLE)

    of_block = coding.blocks.each(stored.__getitem__, lambda b: [coarsest(*(v for v, _ in b))])
    of_X = np.repeat(of_block, coding.blocks.widths)
    return joined_epsilon(of_X, len(of_X), coarsest(coding.outcome, *coding.offsets))
