"""Plots, drawn from plain data. Each takes matplotlib axes, or makes its own."""

from leapwise._plots.by_size import bounds, criteria, size_counts, validation
from leapwise._plots.by_term import inclusion, steps, term_map
from leapwise._plots.canvas import AS_TEXT, BLUE, MAX_NAMES, SKY, is_single
from leapwise._plots.methods import comparison
from leapwise._plots.residuals import RESIDUAL_KINDS, residuals
