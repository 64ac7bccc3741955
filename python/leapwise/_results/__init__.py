"""What searches return: lists of models, single fitted models, and how they print."""

from leapwise._results.model import Model as Model
from leapwise._results.model import load_model as load_model
from leapwise._results.ols import ols as ols
from leapwise._results.subsets import Subsets as Subsets
from leapwise._results.summary import Summary as Summary
