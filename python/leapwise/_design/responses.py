"""The designs of many responses on one set of predictors."""

from dataclasses import replace
from typing import Any

import numpy as np

from leapwise._design.design import Design
from leapwise._design.make import make_design
from leapwise._design.options import Options
from leapwise._design.precision import joined_epsilon
from leapwise._formula import Variable
from leapwise._tables import DOUBLE, as_array, as_frame, as_numbers, as_table, check_index, take


class Responses:
    """The columns of Y. Those that are `complete` have the rows and the X of `shared`."""

    def __init__(self, X: Any, Y: Any, options: Options) -> None:
        if (table := as_frame("Y", Y)) is None:
            array = as_array("Y", Y)
            if len(shape := array.shape) != 2:
                raise ValueError(f"Y must have one column for each response, not shape {shape}")
            table = as_table("Y", array).with_names([f"y{k}" for k in range(shape[1])])
        if not table.names:
            raise ValueError("Y has no columns")
        self._X, self._options, self.names = X, options, table.names
        self.shared = make_design(X, np.zeros(table.n), options)
        check_index("Y", Y, self.shared.index)
        if both := set(self.names) & set(self.shared.coding.inputs or ()):
            raise ValueError(f"{min(both)!r} is a column of both X and Y; leave it out of one")
        self._columns = [as_numbers(f"column {name!r} of Y", table[name]) for name in self.names]
        self._epsilons = table.epsilons()
        finite: Any = np.array([np.isfinite(y) for y in self._columns]).all(axis=1)
        self.complete: list[bool] = finite.tolist()

    def design(self, k: int) -> Design:
        design, name, y = self.shared, self.names[k], self._columns[k]
        if not self.complete[k]:  # it is refused, or has rows of its own
            import pandas as pd

            design = make_design(self._X, pd.Series(y, design.index, name=name), self._options)
        # The response was read as float64, but is no finer than it was stored.
        of_X = None if design.epsilon is None else design.epsilon[:-1]
        of_y = DOUBLE if self._epsilons is None else self._epsilons[k]
        return replace(
            design,
            y=take(y, design.rows),
            coding=replace(design.coding, outcome=Variable(name)),
            epsilon=joined_epsilon(of_X, design.X.shape[1], of_y),
        )
