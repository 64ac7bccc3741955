"""The keywords that every function takes, and the limits on what they may ask for."""

import threading
from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypedDict

from numpy.typing import ArrayLike

from leapwise._design.counts import check_family_options, refuse_family
from leapwise._runtime import ProgressOption
from leapwise._support import advice, flag, one_of, suggestion, whole_number

# Higher limits would admit larger problems, and let a slip use more memory before it is refused.
MAX_COLUMNS = 1_000_000  # of a table
MAX_CREATED_CELLS = 2_000_000_000  # of the columns that factors and formulas make: 16 GB

Names = str | int | Iterable[str | int]


class Options(TypedDict, total=False):
    """The keywords that describe the data, the candidates and how the work is run."""

    data: Any
    weights: ArrayLike | str | None
    frequencies: ArrayLike | str | None
    family: Literal["gaussian", "binomial", "poisson"] | None
    trials: ArrayLike | str | None
    dispersion: float | Literal["estimate"]
    intercept: bool
    include: Names | None
    exclude: Names | None
    min_size: int
    max_size: int | None
    max_terms: int | None
    term_groups: Mapping[str, Names] | None
    split_factors: bool
    min_count: int | None
    hierarchy: bool
    requires: Mapping[str, Names] | None
    at_most_one: Iterable[Names] | None
    absorb: Names | None
    missing: Literal["error", "drop"]
    sigma2: float | None
    ridge: float | Iterable[float]  # several only where cross-validation chooses among them
    threads: int | None
    progress: ProgressOption
    stop: threading.Event | None


_KEYWORDS = Options.__optional_keys__
_OTHER_TOOLS = {
    "fixef": "absorb",
    "nvmax": "max_size",
    "nbest": "n_best",
    "force_in": "include",
    "force_out": "exclude",
    "fit_intercept": "intercept",
    "sample_weight": "frequencies",
    "n_jobs": "threads",
    "min_frequency": "min_count",
    "na_action": "missing",
    "random_state": "seed",
}


def check_options(options: Options) -> None:
    """Refuse unknown keywords, and values that are wrong whatever the data."""
    for key, value in options.items():
        if key not in _KEYWORDS:
            known = _OTHER_TOOLS.get(key)
            hint = f"; leapwise calls it {known!r}" if known else suggestion(key, _KEYWORDS)
            if key in ("offset", "exposure"):
                hint = "; write it in a formula, as in 'y ~ x + offset(log(exposure))'"
            raise TypeError(f"unexpected keyword argument {key!r}{hint}")
        if key == "missing":
            one_of(key, value, ("error", "drop"))
        elif key in ("family", "trials", "dispersion"):
            check_family_options(options)
        elif key in ("intercept", "split_factors", "hierarchy"):
            flag(key, value)
        elif key == "max_terms" and value is not None:
            whole_number(key, value)
        elif key == "min_count" and value is not None:
            whole_number(key, value, 1)
        elif key == "absorb" and value is not None:
            refuse_family(options, advice("{absorb}"))
        elif key in ("term_groups", "requires") and not isinstance(value, Mapping | None):
            raise TypeError(f"{key} must be a dict from a name to a list of names, not {value!r}")
