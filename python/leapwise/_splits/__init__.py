"""Which rows train and which test."""

from leapwise._splits.groups import take_groups
from leapwise._splits.nested import expected_splits, inner_plans
from leapwise._splits.plan import RandomPlan, SplitPlan, Splits, Units, random_folds, split_of
from leapwise._splits.reader import MAX_FOLDS, SplitReader
