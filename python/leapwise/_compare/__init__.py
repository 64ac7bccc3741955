"""Rival methods, fitted and scored on the same splits."""

from leapwise._compare.compare import compare
from leapwise._compare.comparison import Comparison
from leapwise._compare.methods import BestSubset, Stepwise
from leapwise._compare.shrinkage import PCR, PLS, Lasso, Ridge
from leapwise._compare.shrunk_model import ShrunkModel
