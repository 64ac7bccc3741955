from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Any, Self, type_check_only

import numpy as np
from numpy.typing import ArrayLike, NDArray

from leapwise._core import average as average
from leapwise._core import exact as exact
from leapwise._core import glm as glm
from leapwise._core import resample as resample
from leapwise._core import rows as rows
from leapwise._core import search as search
from leapwise._core import stepwise as stepwise
from leapwise._support import Bools, Floats, Ints

has_openmp: bool
compiler: str
rank_tolerance: float

@type_check_only
class Record:
    """An immutable, picklable struct: see cpp/bindings/record.hpp.

    The stubs spell each as a dataclass, for its constructor. `dataclasses.replace` cannot take one.
    """

    def as_dict(self) -> dict[str, Any]: ...
    def replace(self, **changes: Any) -> Self: ...

class NotFinite(ValueError):
    """A column of [X y] holds NaN, infinity, or values so large that their sums overflow."""

    column: int

class Runtime:
    def __init__(
        self,
        threads: int,
        poll: Callable[[int, int, float], bool],
        fail: Callable[[BaseException], object],
    ) -> None:
        """`poll(done, total, seconds_left)` says whether to stop, and `fail` gets any error."""
    @property
    def threads(self) -> int: ...
    @property
    def seconds(self) -> float: ...

@dataclass(frozen=True)
class Budget(Record):
    """See cpp/runtime/budget.hpp."""

    time_limit: float = ...
    patience: float = ...
    @property
    def is_limited(self) -> bool: ...
    def seconds_left(self, now: float) -> float: ...
    def counted_from(self, now: float) -> Budget: ...
    def share(self, now: float, parts: float, least: float = 0.0) -> Budget: ...
    def share_patience(self, parts: float, least: float = 0.0) -> Budget: ...
    def is_too_large(self, seconds_needed: float) -> bool: ...
    def is_too_slow(self, seconds_spent: float, seconds_needed: float) -> bool: ...

@dataclass(frozen=True)
class Triangle(Record):
    """R'R holds the weighted products of `([X y] - mean) / scale`; the response comes last."""

    r: Floats  # in Fortran order; columns have length 1, or 0 if constant
    upper: bool  # false for wide data, where r is dense and has no more rows than the data
    from_gram: bool  # made by Cholesky
    mean: Floats  # zeros without an intercept
    scale: Floats  # 1 for a constant column
    noise: Floats  # the share of each column that may be rounding: see cpp/linalg/rank.hpp
    intercept: bool
    n: float  # rows of positive weight, each counted by its frequency
    distinct: int  # distinct rows of X, counted exactly up to p + 2
    weight_sum: float  # of weight times frequency
    log_weight_sum: float  # of log(weight) times frequency
    absorbed: int = 0  # the fixed effects' degrees of freedom, beside the intercept
    @property
    def freedom(self) -> float:
        """The residual degrees of freedom of the model of size 0."""

class BrokenRule:
    class Kind(Enum):
        forced = 0
        needs = 1
        rivals = 2
        too_many = 3

    @property
    def kind(self) -> Kind: ...
    @property
    def term(self) -> int: ...
    @property
    def other(self) -> int: ...

@dataclass(frozen=True)
class Terms(Record):
    """The candidates, numbered by their first columns. Excluded terms are not among them."""

    names: Sequence[str]
    columns: Sequence[str]
    of_column: NDArray[np.int32]
    forced: tuple[int, ...] = ()
    needs: tuple[tuple[int, int], ...] = ()  # (a, b) allows a only with b
    exclusive: tuple[tuple[int, ...], ...] = ()  # a model holds at most one term of each
    max_terms: int | None = None  # the most in a model, the forced ones among them
    @property
    def penalty_terms(self) -> NDArray[np.int32]:
        """By column: its term, or -1 if that is forced or needed by a forced one."""
    def broken_rule(self, subset: Sequence[int]) -> BrokenRule | None:
        """The terms must ascend."""

@dataclass(frozen=True)
class Problem(Record):
    triangle: Triangle
    terms: Terms
    min_size: int = 0
    max_size: int = ...
    ridge: float = 0.0  # see cpp/linalg/triangle.hpp

@dataclass(frozen=True)
class Selection(Record):
    """Read-only arrays with an entry for each model, in the triangle's units."""

    sizes: Ints
    rss: Floats  # exactly 0 for an exact fit; with a ridge, the objective
    support: Bools  # models by terms
    coefs: Floats  # models by columns; 0 for a column that is out or aliased
    proved: Bools
    tied: Bools
    rss_bound: Floats

@dataclass(frozen=True)
class Score(Record):
    """See cpp/model/score.hpp."""

    slope: Sequence[float] | Floats = ()
    offset: Sequence[float] | Floats = ()
    logarithmic: bool = False
    exact_fits_count: bool = True
    def of(self, sizes: ArrayLike, losses: ArrayLike) -> Any:
        """The arguments broadcast to an array of scores, or to a float if both are scalars."""

class Fit:
    """In the triangle's units, with a coefficient for each independent column."""

    @property
    def columns(self) -> list[int]: ...
    @property
    def coef(self) -> list[float]: ...
    @property
    def rss(self) -> float: ...
    @property
    def size(self) -> int: ...

def fit(triangle: Triangle, terms: Terms, subset: Sequence[int], ridge: float = 0.0) -> Fit: ...
def largest_allowed_size(triangle: Triangle, terms: Terms) -> int: ...
def selection_bytes(models: float, columns: int) -> float: ...
def available_threads() -> int: ...
def supported_targets() -> list[str]: ...
def default_target() -> str: ...
