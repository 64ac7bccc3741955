"""Exact best-subset and stepwise linear regression, with validation and stability studies."""

from leapwise._errors import Interrupted as Interrupted
from leapwise._errors import SearchTooLarge as SearchTooLarge
from leapwise._exact import best_subsets as best_subsets
from leapwise._exact import top_models as top_models
from leapwise._job import Progress as Progress
from leapwise._moments import Moments as Moments
from leapwise._results import Model as Model
from leapwise._results import Subsets as Subsets
from leapwise._results import Summary as Summary
from leapwise._results import load_model as load_model
from leapwise._results import ols as ols
from leapwise._stepwise import Steps as Steps
from leapwise._stepwise import backward as backward
from leapwise._stepwise import forward as forward
from leapwise._stepwise import stepwise as stepwise
