"""What a model keeps when it is saved or pickled, and the file that holds it."""

from leapwise._results.saved.coding_record import coding_from_json, coding_to_json
from leapwise._results.saved.format import as_floats, read_checked, read_model, write_model
from leapwise._results.saved.own_terms import with_own_terms
from leapwise._results.saved.smearing_record import smearing_from_json, smearing_to_json
from leapwise._results.saved.values import (
    distinct_names,
    expect,
    finite_number,
    finite_numbers,
    list_of,
    positive_number,
    typed,
)
