"""What a search is asked, and the criteria that rank its models."""

from leapwise._problem.criteria import (
    Criterion,
    candidate_count,
    choose,
    criterion_of,
    default_criterion,
    error_variance,
    exact_fits_count,
    full_fit,
    has_few_rows,
    over_supported_sizes,
    r_squared,
    residual_df,
    residual_variance,
    rss_unit,
    standing,
)
from leapwise._problem.problem import Problem, pose, prepare, start_job
from leapwise._problem.selection import Selection
