"""Checks of arguments, errors, words and files, which every other package uses."""

from leapwise._support.advice import (
    Mention,
    advice,
    keyword,
    keywords,
    message_of,
    only_in_command,
    spell_mentions,
)
from leapwise._support.caching import cached_work
from leapwise._support.checks import (
    coverage,
    flag,
    one_of,
    optional_module,
    real_number,
    whole_number,
)
from leapwise._support.envelope import Envelope
from leapwise._support.errors import Interrupted, SearchTooLarge, carrying, duration, too_large
from leapwise._support.files import check_writable, remove_temporaries, write_atomically
from leapwise._support.frozen import Frozen, read_only
from leapwise._support.other_names import no_such_name
from leapwise._support.roc import area_under_roc, roc_curve
from leapwise._support.shared_keywords import FAMILY_KEYWORDS, SHARED_KEYWORDS, lists_options
from leapwise._support.types import Bools, Floats, Ints
from leapwise._support.version import __version__
from leapwise._support.words import cited, counted, listed, suggestion
