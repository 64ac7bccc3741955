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
    is_missing,
    label,
    product_of,
    recoded,
    refuse_infinite,
    respelt,
    rows_by_column,
    take,
)
from leapwise._tables.dtypes import factorized, read_column
from leapwise._tables.inputs import as_frame, as_table, as_vector, by_position, read_vector
from leapwise._tables.names import Numbered, cleaned, hint_among, matched, pick
from leapwise._tables.new_rows import as_new_rows, is_named_column, named_columns
from leapwise._tables.numerals import as_numbers, marks_shown, readings
from leapwise._tables.sparse import is_sparse
from leapwise._tables.table import Bulk, Table, split_column
from leapwise._tables.text_factors import check_text
