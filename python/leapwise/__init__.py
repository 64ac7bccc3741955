"""Exact best-subset and stepwise linear regression, with validation and stability studies."""

from leapwise._errors import Interrupted as Interrupted
from leapwise._errors import SearchTooLarge as SearchTooLarge
from leapwise._job import Progress as Progress
