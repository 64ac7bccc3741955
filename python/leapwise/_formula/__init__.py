"""Formulas and their expressions: parsed, checked and computed without running code."""

from leapwise._formula.back_transform import BackTransform, back_transform_of
from leapwise._formula.expression import with_replaced
from leapwise._formula.formula import MAX_EXPANSION, MAX_ORDER, Formula, Product, read_formula
from leapwise._formula.quoting import mentions, quoted
from leapwise._formula.transforms import MAX_WIDTH, Memory
from leapwise._formula.variable import Variable
