"""One description of a result, as text and as HTML."""

from leapwise._display.description import (
    MAX_ROWS,
    WIDTH,
    Column,
    Description,
    Displayed,
    Table,
    as_html,
    as_text,
    column,
    fixed,
    number,
    numbers,
    p_value,
    printable,
    ranges,
)
