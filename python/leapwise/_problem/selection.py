"""The models that a search of the core returns."""

from typing import NamedTuple

from leapwise._support import Bools, Floats, Ints


class Selection(NamedTuple):
    """One entry for each model, in the triangle's units: the response has length 1."""

    sizes: Ints
    rss: Floats  # exactly 0 for an exact fit
    support: Bools  # models by terms
    coefs: Floats  # models by columns; 0 for a column that is out or aliased
    proved: Bools
    tied: Bools
    rss_bound: Floats
