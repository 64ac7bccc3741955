"""What searches return: lists of models and single fitted models."""

from leapwise._results.columns import columns_of, fitted
from leapwise._results.listing import deciding_criterion
from leapwise._results.model import Model, load_model
from leapwise._results.notes import LEAK, at_limit, is_weighted, rows_dropped, rows_used
from leapwise._results.part import as_part
from leapwise._results.subsets import Subsets
from leapwise._results.summary import Summary
from leapwise._results.term_tests import broken_rule, f_test
