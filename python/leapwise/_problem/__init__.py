"""What a search is asked, and the criteria that rank its models."""

from leapwise._core import Selection
from leapwise._problem.choosing import (
    FOR_FEW_ROWS,
    choose,
    criterion_for,
    default_criterion,
    has_few_rows,
    standing,
)
from leapwise._problem.criteria import (
    CRITERIA,
    RIDGE_CRITERIA,
    Criterion,
    criterion_of,
    require_holding_with_family,
    require_holding_with_ridge,
)
from leapwise._problem.families import DISTRIBUTIONS, Distribution
from leapwise._problem.figures import (
    candidate_count,
    error_variance,
    exact_fits_count,
    full_fit,
    generalised_cv,
    needs_spare_rows,
    r_squared,
    residual_df,
    residual_variance,
    rss_unit,
)
from leapwise._problem.greedy import (
    Found,
    backward_models,
    changes_of,
    forward_models,
    found_of,
    walk_of,
)
from leapwise._problem.likelihood import Likelihood, dispersion_of, own_rows
from leapwise._problem.problem import (
    Problem,
    beside_effects,
    pose,
    prepare,
    refuse_moments,
    ridge_of,
    start_job,
)
