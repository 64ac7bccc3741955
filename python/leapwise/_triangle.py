"""The summary of the rows that every search and every model is computed from."""

from dataclasses import dataclass

from leapwise._types import Floats


@dataclass(frozen=True, eq=False)
class Triangle:
    """R'R holds the weighted products of `([X y] - mean) / scale`; the response comes last."""

    r: Floats  # in Fortran order; columns have length 1, or 0 if constant
    upper: bool  # false for wide data, where r is dense and has no more rows than the data
    from_gram: bool  # made by Cholesky
    mean: Floats  # zeros without an intercept
    scale: Floats  # 1 for a constant column
    intercept: bool
    n: float  # rows of positive weight, each counted by its frequency
    distinct: int  # distinct rows of X, counted exactly up to p + 2
    weight_sum: float  # of weight times frequency
    log_weight_sum: float  # of log(weight) times frequency
