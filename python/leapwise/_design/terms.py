"""The units that enter and leave a model, and the rules among them, as the core reads them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Terms:
    """The candidates, numbered by their first columns. Excluded terms are not among them."""

    names: Sequence[str]
    columns: Sequence[str]
    of_column: NDArray[np.int32]
    forced: tuple[int, ...] = ()
    needs: tuple[tuple[int, int], ...] = ()  # (a, b) allows a only with b
    exclusive: tuple[tuple[int, ...], ...] = ()  # a model holds at most one term of each
