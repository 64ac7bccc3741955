"""From a table and rules to a design, and the coding of new rows."""

from leapwise._core import Terms
from leapwise._design.absorbing import absorbed_sources, less_effects
from leapwise._design.blocks import Block, Blocks, Part, width_of
from leapwise._design.cells import FactorCells
from leapwise._design.chunks import chunk_design
from leapwise._design.coding import UNSEEN, Coding, Observed
from leapwise._design.counts import FAMILIES, check_counts, family_of, refuse_family
from leapwise._design.design import Design
from leapwise._design.faults import Incomplete, TwoLabels
from leapwise._design.from_matrix import plain_coding
from leapwise._design.make import make_design, reserved_columns
from leapwise._design.naming import INTERCEPT, Lookup, as_list
from leapwise._design.options import MAX_COLUMNS, Names, Options, check_options
from leapwise._design.rare_levels import CellShares, share_keys
from leapwise._design.relearning import Relearning
from leapwise._design.responses import Responses
from leapwise._design.rows import WEIGHT_KEYWORDS, NoRows, Weighting, row_copies
from leapwise._design.rules import kept_columns
from leapwise._design.smearing import FitRows, Smearing
