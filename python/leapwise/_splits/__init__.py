"""Which rows train and which test."""

from leapwise._splits.arguments import MAX_FOLDS, Reader
from leapwise._splits.groups import take_groups
from leapwise._splits.nested import expected_splits, inner_plans
from leapwise._splits.plan import Drawn, Plan, Splits, Units, random_folds, split_of
