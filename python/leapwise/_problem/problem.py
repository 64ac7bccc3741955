"""What a search is asked: the triangle, the terms with their rules, and the sizes wanted."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from leapwise import _core
from leapwise._design import (
    Coding,
    Design,
    FitRows,
    Options,
    Terms,
    check_options,
    family_of,
    less_effects,
    make_design,
    plain_coding,
)
from leapwise._moments import Moments, NotFinite, Triangle, rows_of, triangle_of
from leapwise._problem.likelihood import Likelihood, dispersion_of, own_rows
from leapwise._runtime import Job
from leapwise._support import advice, keyword, real_number, whole_number

_ROW_KEYWORDS = ("data", "weights", "frequencies")
# Beyond these, the penalty is lost in the rounding of the fit, or the fit in that of the penalty.
_LEAST_RIDGE, _MOST_RIDGE = 1e-12, 1e6
# A ridge allows sizes above the rows. Without `max_size` they go to the rows or to this, if it is
# more. A higher value would list more models of wide data, for more time and memory.
_RIDGE_SIZES = 100


@dataclass(frozen=True, eq=False)
class Problem:
    """The core's problem, with what is needed to report its models.

    It holds no rows, unless the data are wide or it has a likelihood or a transformed response: see
    docs/models.md#what-results-hold.
    """

    triangle: Triangle
    terms: Terms
    coding: Coding
    min_size: int
    max_size: int  # no more than the columns and max_terms allow, nor without a ridge the rows
    max_size_given: bool
    sigma2: float | None
    dropped: dict[str, int]  # the rows that each incomplete column cost
    n_dropped: int = 0  # incomplete rows in all
    searched: int = 0  # the candidate columns, where a saved or pickled model kept only its own
    ridge: float = 0.0
    likelihood: Likelihood | None = None  # with a `family`, whose deviance stands for the RSS
    fit_rows: FitRows | None = None  # for smearing, with a left side such as log(y); not pickled

    @property
    def core(self) -> _core.Problem:
        """The part that the core's least-squares searches read."""
        return _core.Problem(self.triangle, self.terms, self.min_size, self.max_size, self.ridge)

    @property
    def glm_core(self) -> _core.glm.Problem:
        """The same for a problem with a likelihood."""
        assert self.likelihood is not None
        return self.likelihood.core(self.core)


def ridge_of(given: Any) -> float:
    """A value of `ridge`, checked."""
    if isinstance(given, Iterable) and not isinstance(given, str):
        raise TypeError(
            advice("{ridge} must be one number here; {cross_validate} chooses among several")
        )
    ridge = real_number("ridge", given)
    if ridge and not _LEAST_RIDGE <= ridge <= _MOST_RIDGE:
        raise ValueError(
            keyword("ridge")
            + f" must be 0 or from {_LEAST_RIDGE:g} to {_MOST_RIDGE:g}, not {ridge:g}. It is on "
            "the scale of a correlation, where 0.001 to 1 is usual"
        )
    return ridge


def start_job(unit: str, options: Options) -> Job:
    return Job(unit, options.get("threads"), options.get("progress", "auto"), options.get("stop"))


def prepare(X: Any, y: Any, options: Options, job: Job) -> Problem:
    """The problem that the first two arguments and the keywords of a public function state."""
    if not isinstance(X, Moments):
        return pose(less_effects(make_design(X, y, options), job, overwrite=True), options, job)
    check_options(options)
    refuse_moments(X, options)
    for key, value in (("y", y), *((key, options.get(key)) for key in _ROW_KEYWORDS)):
        if value is not None:
            raise TypeError(f"{key} cannot be given beside Moments; pass it to Moments.update")
    kept, terms, coding = plain_coding(X.names, X.response, options, lambda: X.booleans)
    coding = replace(coding, weights=X.weighted, incomplete=tuple(X.dropped))
    columns = None if len(kept) == len(X.names) else kept
    triangle = X.triangle(columns, coding.intercept, job.runtime)
    return _problem(triangle, terms, coding, options, dict(X.dropped), X.n_dropped)


def refuse_moments(X: Any, options: Options) -> None:
    """Where the keywords ask for a family or for fixed effects."""
    if isinstance(X, Moments) and options.get("absorb") is not None:
        raise TypeError(advice("{absorb} needs the rows, which Moments do not keep: pass the data"))
    if isinstance(X, Moments) and (family := family_of(options)):
        raise TypeError(
            advice("{family} needs the rows, which Moments do not keep: ", family=family)
            + "pass the data"
        )


def pose(design: Design, options: Options, job: Job, triangle: Triangle | None = None) -> Problem:
    """The problem of a design, whose triangle is computed here unless it is given."""
    assert design.levels is None, "less_effects must first take off the fixed effects"
    if triangle is None:
        try:
            triangle = triangle_of(rows_of(design), job.runtime)
        except NotFinite as error:
            column = error.column
    if triangle is None:
        design.refuse_not_finite()
        name = [*design.terms.columns, design.coding.response][column]
        raise ValueError(f"the values of {name!r} are too large to compute with; rescale them")
    triangle = beside_effects(triangle, design.coding)
    problem = _problem(
        triangle, design.terms, design.coding, options, design.dropped, design.n_dropped
    )
    if design.coding.family is None:
        rows = design.fit_rows()
        return problem if rows is None else replace(problem, fit_rows=rows)
    dispersion = dispersion_of(options.get("dispersion"))
    likelihood = Likelihood.of(own_rows(design, problem.core), dispersion, job.runtime)
    return replace(problem, likelihood=likelihood)


def beside_effects(triangle: Triangle, coding: Coding) -> Triangle:
    """The triangle of columns that have lost fixed effects, with the rows that those use up."""
    if (absorbed := coding.absorbed) is None:
        return triangle
    # Rows of different levels are distinct, even where what is left of them is the same.
    distinct = min(absorbed.rows, math.ceil(triangle.n)) - absorbed.df
    distinct = max(min(distinct, triangle.r.shape[1] + 1), 1)
    return triangle.replace(absorbed=absorbed.df, distinct=distinct)


def _problem(
    triangle: Triangle,
    terms: Terms,
    coding: Coding,
    options: Options,
    dropped: dict[str, int],
    n_dropped: int,
) -> Problem:
    r = triangle.r
    if not r[-1, -1] and not r[:, -1].any() and coding.family is None:
        if coding.absorbed and coding.absorbed.spreads[-1]:
            raise ValueError(
                advice("the fixed effects of {absorb} fit the response ")
                + f"{coding.response!r} exactly: there is nothing left to explain"
            )
        cause = "there is only one sample" if triangle.n == 1 else "there is nothing to explain"
        raise ValueError(f"the response {coding.response!r} is constant: {cause}")
    sigma2 = options.get("sigma2")
    if sigma2 is not None and not 0 < (sigma2 := real_number("sigma2", sigma2)) < math.inf:
        raise ValueError(advice("{sigma2} must be positive and finite, not ") + str(sigma2))
    ridge = ridge_of(options["ridge"]) if "ridge" in options else 0.0
    if ridge and sigma2 is not None:
        raise ValueError(advice("{sigma2} is for cp, which does not hold with {ridge}: give one"))
    least, most = _sizes(triangle, terms, options, ridge)
    if terms.max_terms is not None:
        most = min(most, _largest_size_within_max_terms(triangle, terms, least))
    given = options.get("max_size") is not None
    return Problem(
        triangle, terms, coding, least, most, given, sigma2, dropped, n_dropped, 0, ridge
    )


def _largest_size_within_max_terms(triangle: Triangle, terms: Terms, min_size: int) -> int:
    largest = _core.largest_allowed_size(triangle, terms)
    if min_size > largest:
        raise ValueError(
            keyword("min_size")
            + f" is {min_size}, but "
            + advice("{max_terms} allows no size above ", max_terms=terms.max_terms)
            + f"{largest}; lower the one or raise the other"
        )
    return largest


def _sizes(triangle: Triangle, terms: Terms, options: Options, ridge: float) -> tuple[int, int]:
    p = len(terms.of_column)
    possible = min(p, triangle.distinct - triangle.intercept)
    if ridge:
        possible = min(p, max(possible, _RIDGE_SIZES))
    if "min_size" not in options and options.get("max_size") is None:
        return 0, possible
    least = whole_number("min_size", options["min_size"]) if "min_size" in options else 0
    given = options.get("max_size")
    most = p if given is None else whole_number("max_size", given)
    for argument, size in (("min_size", least), ("max_size", most)):
        if size > p:
            raise ValueError(
                keyword(argument) + f" is {size}, but the number of candidate columns is {p}; "
                "lower it or leave it out"
            )
    if least > most:
        raise ValueError(
            keyword("min_size")
            + f" ({least}) must not be above "
            + keyword("max_size")
            + f" ({most})"
        )
    if ridge:
        possible = max(possible, least) if given is None else p
    if least > possible:
        raise ValueError(
            keyword("min_size")
            + f" is {least}, but the distinct rows allow no size above {possible}; lower it"
        )
    if terms.forced and most < possible:
        forced = _core.fit(triangle, terms, terms.forced).size
        if forced > most:
            raise ValueError(
                keyword("max_size")
                + f" is {most}"
                + advice(", but the terms that {include} forces in already have size ")
                + str(forced)
                + advice("; raise {max_size}, which counts them")
            )
    return least, min(most, possible)
