"""`best_subsets_many`: one set of predictors, and many responses."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from leapwise._design import Design, Options, coarse, make_design
from leapwise._formula import Variable
from leapwise._moments import NotFinite, triangles_of
from leapwise._problem import Problem, pose, start_job
from leapwise._results import Subsets
from leapwise._runtime import Job
from leapwise._search.exact.driver import search
from leapwise._support import PATIENCE, SearchTooLarge, real_number, too_large
from leapwise._tables import DOUBLE, Table, array_table, as_array, as_frame, as_numbers, check_index

# The pace of the searches so far is trusted after this many seconds.
_TRIAL = 10.0


def best_subsets_many(
    X: Any,
    Y: Any,
    *,
    n_best: int = 1,
    gap: float = 0.0,
    time_limit: float | None = None,
    **options: Unpack[Options],
) -> list[Subsets]:
    """`best_subsets` for each column of Y, with the work on X done once.

    Parameters
    ----------
    X : array or frame
        The predictors.
    Y : array or frame
        One column for each response. With `missing="drop"`, each loses only its own gaps.
    time_limit : float, optional
        Seconds for all the searches together, which share them equally.
    n_best, gap, **options
        As in `best_subsets`.

    Returns
    -------
    list of Subsets
        In the order of Y's columns. After an error or Ctrl-C, its `result` lists those reached.
    """
    if isinstance(X, str):
        raise TypeError(
            "best_subsets_many takes the predictors as an array or frame, not a formula"
        )
    responses = _read_responses(Y)
    count = len(responses.names)
    results: list[Subsets] = []
    limit = None if time_limit is None else real_number("time_limit", time_limit)
    with start_job("responses", options) as job:
        with job.catching():
            for problem in _problems(X, Y, responses, options, job):
                now, left = job.seconds, count - len(results)
                until = None if limit is None else now + max(limit - now, 0) / left
                try:
                    results.append(search(problem, job, n_best=n_best, gap=gap, time_limit=until))
                except SearchTooLarge as error:
                    results.append(error.result)
                    raise
                needed = job.seconds / len(results) * (left - 1)
                if limit is None and job.seconds > _TRIAL and needed > 1.5 * PATIENCE:
                    raise too_large(needed, results)
                if job.poll(len(results), count, needed):
                    break
        return job.finish(results)


def _read_responses(Y: Any) -> Table:
    if (table := as_frame("Y", Y)) is None:
        Y = as_array("Y", Y)
        if len(Y.shape) != 2:
            raise ValueError(f"Y must have one column for each response, not shape {Y.shape}")
        table = array_table("Y", Y, [f"y{k}" for k in range(Y.shape[1])])
    if not table.names:
        raise ValueError("Y has no columns")
    return table


def _problems(X: Any, Y: Any, responses: Table, options: Options, job: Job) -> Iterator[Problem]:
    design = make_design(X, np.zeros(responses.n), options)
    check_index("Y", Y, design.index)
    if shared := set(responses.names) & set(design.coding.inputs or ()):
        raise ValueError(f"{min(shared)!r} is a column of both X and Y; leave it out of one")
    columns = [as_numbers(f"column {name!r} of Y", responses[name]) for name in responses.names]
    whole = [bool(np.isfinite(column).all()) for column in columns]
    rows = slice(None) if design.rows is None else design.rows
    together = np.array([column[rows] for column, ok in zip(columns, whole, strict=True) if ok]).T
    epsilons = (_with_epsilon(design, each).epsilon for each in responses.epsilons()[whole])
    triangles = triangles_of(
        design.X,
        together,
        design.weights,
        design.frequencies,
        design.intercept,
        job.runtime,
        epsilons,
    )
    each = zip(responses.names, columns, whole, responses.epsilons(), strict=True)
    for name, column, is_whole, epsilon in each:
        if not is_whole:  # it is refused, or has rows of its own
            own = make_design(X, _named(column, name, design), options)
            yield pose(_with_epsilon(own, epsilon), options, job)
            continue
        own = replace(design, y=column[rows], coding=replace(design.coding, outcome=Variable(name)))
        try:
            triangle = next(triangles, None)
        except NotFinite:
            triangle = None  # pose finds it again, and names the column
        yield pose(_with_epsilon(own, epsilon), options, job, triangle)


def _with_epsilon(design: Design, of_response: float) -> Design:
    """The response was read as float64, but is no finer than it was stored."""
    known = design.epsilon
    of_x = np.full(len(design.terms.columns), DOUBLE) if known is None else known[:-1]
    return replace(design, epsilon=coarse(np.append(of_x, of_response)))


def _named(column: Any, name: str, design: Design) -> Any:
    import pandas as pd

    return pd.Series(column, design.index, name=name)
