"""The exact search: its public calls, checkpoints and clusters."""

from leapwise._exact.calls import best_subsets as best_subsets
from leapwise._exact.calls import top_models as top_models
from leapwise._exact.driver import search as search
from leapwise._exact.many import best_subsets_many as best_subsets_many
