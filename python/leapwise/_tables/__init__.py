"""Frames, dicts and arrays of any library, read as named columns."""

from leapwise._tables.arrays import (
    DOUBLE,
    Matrix,
    as_array,
    check_index,
    epsilon_of,
    index_of,
    is_from,
    is_series,
)
from leapwise._tables.column import (
    Column,
    Labels,
    as_labels,
    as_labels_like,
    is_missing,
    label,
    refuse_infinite,
    rows_by_column,
    take,
)
from leapwise._tables.dtypes import read_column
from leapwise._tables.inputs import (
    array_table,
    as_frame,
    as_table,
    as_vector,
    by_position,
    read_vector,
)
from leapwise._tables.names import Numbered, cleaned, hint_among, matched, pick
from leapwise._tables.new_rows import as_new_rows, is_named_column, named_columns
from leapwise._tables.numerals import (
    as_numbers,
    marks_shown,
    mostly_numbers,
    readings,
    why_not_numbers,
)
from leapwise._tables.table import Table, split_column
