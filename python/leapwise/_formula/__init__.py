"""Formulas and their expressions: parsed, checked and computed without running code."""

from leapwise._formula.blocks import Block, Part, Variable, build, column_names, width_of
from leapwise._formula.expression import TOKEN, Call, is_logical, parse
from leapwise._formula.formula import MAX_EXPANSION, MAX_ORDER, Formula, Product, read_formula
from leapwise._formula.transforms import MAX_DEGREE, MAX_DF, Memory
