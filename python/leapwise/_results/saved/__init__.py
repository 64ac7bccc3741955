"""What a model keeps when it is saved or pickled, and the file that holds it."""

from leapwise._results.saved.format import read_model, write_model
from leapwise._results.saved.own_terms import with_own_terms
