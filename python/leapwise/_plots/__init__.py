"""Plots, drawn from plain data. Each takes matplotlib axes, or makes its own, and returns them."""

from leapwise._plots.by_size import bounds, criteria, size_counts, validation
from leapwise._plots.by_term import inclusion, steps, term_map
from leapwise._plots.methods import comparison
from leapwise._plots.residuals import RESIDUAL_KINDS, residuals

__all__ = [
    "RESIDUAL_KINDS",
    "bounds",
    "comparison",
    "criteria",
    "inclusion",
    "residuals",
    "size_counts",
    "steps",
    "term_map",
    "validation",
]
