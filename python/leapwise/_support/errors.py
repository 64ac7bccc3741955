"""Exceptions that carry the work done so far."""

import math
from typing import Any

from leapwise._support.advice import advice


class Interrupted(KeyboardInterrupt):
    """Ctrl-C or `stop` ended the work.

    It is a `KeyboardInterrupt`, so `except Exception` does not catch it.

    Attributes
    ----------
    result
        What the call would have returned, as far as it got, or None if nothing was done.
    """

    def __init__(self, message: str, result: Any = None) -> None:
        super().__init__(message)
        self.result = result


class SearchTooLarge(RuntimeError):
    """The work clearly needs over an hour, and no limit was given.

    Ask for less with `max_size`, or take the best that a `time_limit` allows.
    `time_limit=math.inf` insists on work of any length.

    Attributes
    ----------
    result
        What the call would have returned, as far as it got, or None if nothing was done.
    """

    def __init__(self, message: str, result: Any = None) -> None:
        super().__init__(message)
        self.result = result


def carrying(error: BaseException, result: object) -> BaseException:
    """The same error, with the work so far as its `result`."""
    note = "This error's .result holds the work so far."
    if result and getattr(error, "result", None) is None and note not in str(error):
        vars(error).setdefault("__notes__", []).append(note)
    vars(error)["result"] = result  # a caller's own class of error may refuse new attributes
    return error


def duration(seconds: float) -> str:
    """An estimate of over an hour, to follow "would take"."""
    hours = seconds / 3600
    if hours > 2e4:
        return "years"
    return f"roughly {hours:.0f} hours" if hours < 48 else f"roughly {hours / 24:,.0f} days"


def too_large(seconds: float, result: object) -> SearchTooLarge:
    ranked = getattr(result, "ranked_by", None) is not None
    goal = "the best models" if ranked else "every size"
    by_criterion = "" if ranked else advice("use {top_models} for the best by a criterion, ")
    return SearchTooLarge(
        f"proving {goal} would take {duration(seconds)}. "
        + advice("Lower {max_size}, set {time_limit} for the best models that the time allows, ")
        + by_criterion
        + advice("or use {forward}. {time_limit:time_limit=math.inf} insists.", time_limit=math.inf)
        + advice("{: This error's .result holds the work so far.}"),
        result,
    )
