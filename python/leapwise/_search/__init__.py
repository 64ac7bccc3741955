"""The public searches, and `ols`."""

from leapwise._search.exact import best_subsets, best_subsets_many, search, top_models
from leapwise._search.ols import ols
from leapwise._search.stepwise import (
    Direction,
    Steps,
    backward,
    forward,
    rule_of,
    stepwise,
    walk,
)
