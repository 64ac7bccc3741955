"""Studies that search each training set afresh: validation, stability and split inference.

`compare` is built from the same parts: a `Study` hands each `Batch` of splits to some work, which
makes a `TrainingSet` of each.
"""

from leapwise._studies.batch import Batch
from leapwise._studies.choice import best_of_at_most
from leapwise._studies.held_out import HeldOut, held_out
from leapwise._studies.inference import SplitInference, split_inference
from leapwise._studies.nested_choice import validate_nested
from leapwise._studies.procedure_validation import ProcedureValidation
from leapwise._studies.request import StudyRequest
from leapwise._studies.result import StudyResult, largest_rows
from leapwise._studies.sample import Sample, at_ridge
from leapwise._studies.scoring import SCORINGS, Scoring, row_se
from leapwise._studies.selection import stability_selection
from leapwise._studies.selection_result import StabilitySelection
from leapwise._studies.settings import SEARCHES, StudySettings, ridges_of
from leapwise._studies.stability import stability
from leapwise._studies.stability_result import Stability
from leapwise._studies.stepwise_choice import StepwiseChoice
from leapwise._studies.study import Study, open_study
from leapwise._studies.subset_choice import SubsetChoice
from leapwise._studies.training import TrainingSet
from leapwise._studies.validating import cross_validate, validate
from leapwise._studies.validation import Validation
