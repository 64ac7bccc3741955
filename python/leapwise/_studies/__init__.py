"""Validation, cross-validation and stability studies."""

from leapwise._studies.batch import UNPROVED, Batch, BatchSearch
from leapwise._studies.calls import cross_validate, validate
from leapwise._studies.choice import (
    best_of_at_most,
    best_sizes,
    least_size,
    search_at_most,
    search_once,
)
from leapwise._studies.resampled import StudyResult
from leapwise._studies.sample import Sample
from leapwise._studies.settings import SEARCHES, StudySettings
from leapwise._studies.stability import Stability, stability
from leapwise._studies.study import Study, StudyJob
from leapwise._studies.training import Fitted, Method, TrainingSet
from leapwise._studies.validation import Validation
