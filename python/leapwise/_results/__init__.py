"""What searches return: lists of models and single fitted models."""

from leapwise._results import saved
from leapwise._results.changes import broken_rule, f_test, tests_of
from leapwise._results.coded_rows import CodedRows
from leapwise._results.contrasts import as_part
from leapwise._results.effects import (
    Effect,
    Rebased,
    TermEffects,
    effects_of,
    logarithm_in,
    meanings,
    plain_name,
    ratio_of,
    rebased_factors,
)
from leapwise._results.glm_solution import GlmSolution, solve_glm
from leapwise._results.glm_text import overdispersion
from leapwise._results.inference import Thin
from leapwise._results.loading import load_model
from leapwise._results.mean_effects import with_mean_effects
from leapwise._results.model import Interval, Model, Scale, Unseen
from leapwise._results.model_plots import plot_coefficients, plot_correlations
from leapwise._results.notes import (
    LEAK,
    about_data,
    at_limit,
    is_weighted,
    loss_label,
    loss_name,
    require_no_family,
    rows_dropped,
    rows_used,
)
from leapwise._results.pointers import Pointing, by_each_name, refuse_keywords, to_model
from leapwise._results.prediction import (
    average_new_cells,
    check_interval,
    require_mean_interval,
    with_interval,
)
from leapwise._results.response_scale import (
    SCALES,
    back_transform_for,
    no_finite_mean,
    on_scale,
    require_smearing,
    smeared,
    smeared_interval,
    smearing_of,
)
from leapwise._results.solution import columns_of, fitted, fitted_about, t_quantile
from leapwise._results.subsets import Subsets
from leapwise._results.summary import Summary, clustered_summary
from leapwise._results.winners import deciding_criterion
