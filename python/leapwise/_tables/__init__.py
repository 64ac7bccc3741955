"""Frames, dicts and arrays of any library, read as named columns."""

from leapwise._tables.bulk import Bulk, read_bulk
from leapwise._tables.column import (
    DOUBLE,
    Column,
    Labels,
    as_labels,
    epsilon_of,
    is_from,
    is_missing,
    is_series,
    label,
    read_column,
    respelt,
)
from leapwise._tables.names import (
    INTERCEPT,
    RESERVED,
    Lookup,
    Numbered,
    as_list,
    cleaned,
    distinct,
    matched,
    mentions,
    pick,
    quoted,
)
from leapwise._tables.numerals import marks_shown, readings
from leapwise._tables.table import (
    Matrix,
    Table,
    array_table,
    as_array,
    as_frame,
    as_new_rows,
    as_numbers,
    as_vector,
    check_index,
    index_of,
    is_named_column,
    read_vector,
    split_column,
)
from leapwise._tables.text import check_text, not_numbers
from leapwise._tables.weighting import (
    Incomplete,
    Kept,
    NoRows,
    Weighting,
    gaps_of,
    keep_rows,
    not_finite,
    read_weighting,
    refuse_infinite,
    take,
)
