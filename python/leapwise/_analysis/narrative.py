"""How the final model was chosen, in a line of the command's printout."""

from leapwise._analysis.analysis import Analysis
from leapwise._analysis.settings import BY_VALIDATION
from leapwise._results import Subsets, deciding_criterion


def choice(analysis: Analysis) -> str:
    settings, found = analysis.settings, analysis.search
    if found is None:
        return "The final model holds every term."
    if not isinstance(found, Subsets):
        return "The final model is the one at which the steps ended."
    if settings.size is not None:
        return f"The final model is the best found of size {settings.size}, as was asked."
    if settings.criterion not in BY_VALIDATION:
        rule = deciding_criterion(found, settings.criterion)
        sizes = f" among sizes {found.problem.min_size} to {rule.narrowed().max_size}"
        return f"The final model is the best found by {rule.label}{sizes * bool(rule.largest)}."
    if settings.criterion == "cv":
        return "The final model has the size of least cross-validation error."
    return "The final model has the smallest size within a standard error of the least CV error."
