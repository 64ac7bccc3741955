"""Exact best-subset and stepwise linear regression, with validation and stability studies."""

from leapwise import rcompat
from leapwise._build import build_info
from leapwise._errors import Interrupted, SearchTooLarge
from leapwise._exact import best_subsets, best_subsets_many, top_models
from leapwise._example import load_example
from leapwise._job import Progress
from leapwise._moments import Moments
from leapwise._report import Report, report
from leapwise._resample import (
    PCR,
    PLS,
    BestSubset,
    Comparison,
    Lasso,
    Ridge,
    ShrunkModel,
    SplitInference,
    Stability,
    Stepwise,
    Validation,
    compare,
    cross_validate,
    split_inference,
    stability,
    validate,
)
from leapwise._results import Model, Subsets, Summary, load_model, ols
from leapwise._stepwise import Steps, backward, forward, stepwise
from leapwise._version import __version__

__all__ = [
    "PCR",
    "PLS",
    "BestSubset",
    "Comparison",
    "Interrupted",
    "Lasso",
    "Model",
    "Moments",
    "Progress",
    "Report",
    "Ridge",
    "SearchTooLarge",
    "ShrunkModel",
    "SplitInference",
    "Stability",
    "Steps",
    "Stepwise",
    "Subsets",
    "Summary",
    "Validation",
    "__version__",
    "backward",
    "best_subsets",
    "best_subsets_many",
    "build_info",
    "compare",
    "cross_validate",
    "forward",
    "load_example",
    "load_model",
    "ols",
    "rcompat",
    "report",
    "split_inference",
    "stability",
    "stepwise",
    "top_models",
    "validate",
]
