"""Validation, cross-validation, stability studies, comparisons and inference after selection."""

from leapwise._resample.calls import cross_validate as cross_validate
from leapwise._resample.calls import validate as validate
from leapwise._resample.compare import compare as compare
from leapwise._resample.comparison import Comparison as Comparison
from leapwise._resample.inference import SplitInference as SplitInference
from leapwise._resample.inference import split_inference as split_inference
from leapwise._resample.methods import BestSubset as BestSubset
from leapwise._resample.methods import Stepwise as Stepwise
from leapwise._resample.plan import Split as Split
from leapwise._resample.shrinkage import PCR as PCR
from leapwise._resample.shrinkage import PLS as PLS
from leapwise._resample.shrinkage import Lasso as Lasso
from leapwise._resample.shrinkage import Ridge as Ridge
from leapwise._resample.shrunk import ShrunkModel as ShrunkModel
from leapwise._resample.stability import Stability as Stability
from leapwise._resample.stability import stability as stability
from leapwise._resample.validation import Validation as Validation
