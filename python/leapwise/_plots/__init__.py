"""What every plot is drawn with, and the plots of plain data. Each takes axes or makes its own."""

from leapwise._plots.averaged import (
    MOST_AVERAGED,
    averaged_slopes,
    likeliest,
    probabilities,
    size_probabilities,
)
from leapwise._plots.by_size import size_counts, validation
from leapwise._plots.by_term import inclusion, steps
from leapwise._plots.canvas import (
    AS_TEXT,
    BLUE,
    DASHED,
    GREY,
    MAX_NAMES,
    ORANGE,
    RED,
    RING,
    SKY,
    Axes,
    axes,
    cells,
    handed_back,
    is_single,
    legend_above,
    named_rows,
    panels,
    part_shown,
    shorten_names,
    shortened,
    size_axis,
    with_commas,
)
from leapwise._plots.coefficients import intervals
from leapwise._plots.correlations import correlations
from leapwise._plots.focus import focus
from leapwise._plots.methods import comparison
from leapwise._plots.outcomes import Outcomes, calibration, predicted, roc
from leapwise._plots.points import trend
from leapwise._plots.resampled import (
    pair_shares,
    ridge_validation,
    slope_spread,
    split_errors,
    stability_paths,
    stable_terms,
)
from leapwise._plots.residuals import KINDS as RESIDUAL_KINDS
from leapwise._plots.residuals import residuals
