"""The one path from a table to a design: reading, formulas, rules and the coding of new rows."""

from leapwise._design.coding import Coding, Observed
from leapwise._design.design import Design, Factor
from leapwise._design.make import make_design
from leapwise._design.matrix import plain_coding
from leapwise._design.names import Lookup
from leapwise._design.options import Options, check_options
from leapwise._design.rows import NoRows
from leapwise._design.table import check_index, index_of

__all__ = [
    "Coding",
    "Design",
    "Factor",
    "Lookup",
    "NoRows",
    "Observed",
    "Options",
    "check_index",
    "check_options",
    "index_of",
    "make_design",
    "plain_coding",
]
