"""One description of a result, as text and as HTML."""

from leapwise._display.description import (
    MAX_ROWS,
    WIDTH,
    Description,
    Displayed,
    Grid,
    GridColumn,
    as_html,
    as_text,
    column,
    description_of,
    printable,
)
from leapwise._display.number_formats import fixed, number, numbers, p_value, ranges
