"""The exact search: its public calls, and the search of one problem that they share."""

from leapwise._search.exact.calls import best_subsets, top_models
from leapwise._search.exact.choice_first import best_subsets_for
from leapwise._search.exact.many import best_subsets_many
from leapwise._search.exact.one import search
