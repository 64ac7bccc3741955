"""One description of a result, as text and as HTML."""

from leapwise._display.description import Description, Grid, GridColumn, column
from leapwise._display.displayed import Displayed, description_of
from leapwise._display.number_formats import fixed, number, numbers, p_value, ranges
from leapwise._display.rendering import WIDTH, as_html, as_text, printable, shortened
from leapwise._display.shortening import SCREEN, SHORT_ROWS
