"""The design of the same rows, with transforms that learn from some of them alone."""

from dataclasses import replace
from typing import Any

import numpy as np

from leapwise._design.blocks import Blocks, Part
from leapwise._design.design import Design
from leapwise._design.from_formula import teaching_rows
from leapwise._design.make import formula_table, make_design
from leapwise._design.options import Options
from leapwise._design.rows import Weighting, row_copies
from leapwise._formula import Memory
from leapwise._support import Ints
from leapwise._tables import Labels, as_table


class Relearning:
    """Where only numbers learn, as in a spline, it computes just their columns again."""

    def __init__(self, X: Any, y: Any, options: Options, design: Design) -> None:
        self._arguments, self._design, coding = (X, y, options), design, design.coding
        table = formula_table(y, options) if isinstance(X, str) else as_table("X", X)
        coded = coding.blocks.coded.items()
        self._blocks = {at: block for at, block in coded if any(v.learnt for v, _ in block)}
        variables = dict.fromkeys(v for block in self._blocks.values() for v, _ in block)
        self._learners = [v for v in variables if v.learnt]
        self._sources = {name: table[name] for v in self._learners for name in v.sources}
        self._values = {v: v.read(table, design.rows) for v in variables if not v.learnt}
        self._counted = {v.name: v for _, block in coded for v, _ in block if v.min_count}
        self._weighting = Weighting.read(options, table, table.index)
        # The levels of a factor that learns may change, and with them the terms.
        self._is_simple = not (
            (coding.split and self._learners)
            or any(v.learnt for v in (coding.outcome, *coding.offsets))
            or any(v.levels or v.logical for v in self._learners)
        )

    def design(self, positions: Ints) -> Design:
        """`positions` are among the rows as given. The terms are the same object if they can be."""
        if not self._is_simple or not self._merges_alike(positions):
            return make_design(*self._arguments, learn_from=positions)
        if not self._learners:
            return self._design
        whole, values, taught = self._design, dict(self._values), {}
        teaching = teaching_rows(whole.n_given, self._weighting, positions)
        incomplete = (
            None if whole.rows is None else np.bincount(whole.rows, None, whole.n_given) == 0
        )
        for variable in self._learners:
            memory = Memory(teaching, incomplete=incomplete)
            column = variable.compute(self._sources, memory, whole.rows)
            if isinstance(column, Labels) or column.size != len(column) * variable.width:
                return make_design(*self._arguments, learn_from=positions)
            taught[variable] = replace(variable, learnt=memory.learnt)
            values[taught[variable]] = column
        X, n, starts = np.array(whole.X, order="F"), len(whole.y), whole.coding.blocks.starts
        changed = {}
        for at, block in self._blocks.items():
            changed[at] = tuple(Part(taught.get(v, v), kept) for v, kept in block)
            columns = Blocks.of([changed[at]]).build(np.empty((n, 0)), values, n)
            X[:, starts[at] : starts[at] + columns.shape[1]] = columns
        coding = replace(whole.coding, blocks=whole.coding.blocks.with_coded(changed))
        return replace(whole, X=X, coding=coding)

    def _merges_alike(self, positions: Ints) -> bool:
        """Whether these rows are sure to leave apart the same levels as all the rows do."""
        whole = self._design
        if not self._counted:
            return True
        if np.bincount(positions).max() > 1:  # a repeated row could make a rare level common
            return False
        copies = row_copies(whole.n_given, whole.rows, whole.frequencies, positions)
        for name, codes in whole.factors:
            if (factor := self._counted.get(name)) is not None:
                apart = np.bincount(codes, copies)[: -1 if factor.has_other else None]
                if (apart < factor.min_count).any():
                    return False
        return True
