"""From a table and rules to a design, and the coding of new rows."""

from leapwise._design.coding import Coding
from leapwise._design.design import Design
from leapwise._design.make import make_design
from leapwise._design.matrix import plain_coding
from leapwise._design.options import Names, Options, check_options
from leapwise._design.precision import coarse
from leapwise._design.rules import settle_rules
from leapwise._design.terms import Terms
from leapwise._design.upgrade import from_version_1
