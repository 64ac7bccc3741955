"""A search, its validation and the choice of a model, for the report and the command."""

from leapwise._analysis.analysis import BY_VALIDATION, SEARCHES, Analysis, Settings
from leapwise._analysis.narrative import choice, is_cut_short, method
