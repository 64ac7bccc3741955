"""Validation, cross-validation and stability studies."""

from leapwise._studies.batch import UNPROVED, Batch, Request
from leapwise._studies.calls import cross_validate, validate
from leapwise._studies.choice import at_most, best_sizes, least_size, search_once
from leapwise._studies.resampled import Resampled
from leapwise._studies.sample import Sample
from leapwise._studies.settings import SEARCHES, Settings
from leapwise._studies.stability import Stability, stability
from leapwise._studies.study import Study, StudyJob
from leapwise._studies.training import Fitted, Method, Training
from leapwise._studies.validation import Validation
