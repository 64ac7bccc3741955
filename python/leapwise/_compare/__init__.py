"""Rival methods on the same splits, and inference after selection."""

from leapwise._compare.compare import compare
from leapwise._compare.comparison import Comparison
from leapwise._compare.inference import SplitInference, split_inference
from leapwise._compare.methods import BestSubset, Stepwise
from leapwise._compare.shrinkage import PCR, PLS, Lasso, Ridge
from leapwise._compare.shrunk import ShrunkModel
