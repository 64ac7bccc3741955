"""`average` against enumeration on seeded problems: exact, in pieces, skipping, and sampled.

The long run: PYTHONPATH=tests python -m oracles.averaging_checks FIRST_SEED COUNT [MOST_TERMS]
It checks each seed with least squares and with a family.
"""

import math
import sys

import numpy as np
from numpy.testing import assert_allclose

import leapwise as lw
from leapwise._core.average import ExactSum, Pass, SumTask
from leapwise._core.search import Piece
from leapwise._runtime import Job
from leapwise._weights import SpaceRequest
from oracles import averaging_glm
from oracles.averaging import enumerate_models, random_problem
from oracles.seeds import long_run


def assert_shares_equal(avg, expected, digits):
    assert_allclose(avg.inclusion, expected.inclusion, atol=digits)
    sizes = np.zeros(avg.sizes.index[-1] + 1)
    sizes[: len(expected.sizes)] = expected.sizes
    assert_allclose(avg.sizes, sizes[avg.sizes.index], atol=digits)
    listed = [expected.models[frozenset(terms)] for terms in avg.top.table.terms]
    assert_allclose(avg.top.weight, listed, atol=digits)
    assert_allclose(listed, sorted(expected.models.values())[::-1][: len(listed)], atol=digits)


def assert_coefficients_equal(avg, expected):
    """The covariance of nearly dependent columns loses digits in both computations."""
    std_err = np.sqrt(np.diag(expected.covariance))
    slack = 1e-4 * std_err + 1e-9 * np.abs(expected.coef) + 1e-12
    assert (np.abs(avg.coef - expected.coef) <= slack).all()
    if avg.problem.coding.intercept:  # its variance cancels those of the slopes
        sizes = np.hypot(expected.coef, std_err)[1:]
        lost = 1e-14 * (np.abs(avg.problem.triangle.mean[:-1]) @ sizes) ** 2
        slack[0] += math.sqrt(std_err[0] ** 2 + lost) - std_err[0]
    assert (np.abs(avg.table.std_err - std_err) <= slack).all()


def assert_equal_to(avg, expected, digits=1e-7):
    assert_shares_equal(avg, expected, digits)
    assert_coefficients_equal(avg, expected)


def check_skipping(avg, expected, rng, counts, digits):
    """Forces the bound on, in tasks so short that the walk is left and taken up again and again."""
    names, log_total = avg.problem.terms.names, avg.shares.log_total
    share = 10.0 ** rng.uniform(-4, 0.5)
    current, work = Pass(log_total, log_total + math.log(share), -math.inf), rng.choice([0, 30_000])
    summed, skipped, heaviest, pieces = [], 0.0, -math.inf, [Piece([], [], 0, [])]
    with Job(threads=1) as job:
        request = SpaceRequest.of(avg.scheme, len(expected.models) + 1, job.runtime)
        exact = ExactSum(request.make(job.runtime), 0, job.runtime)
        while pieces:
            outcome = exact.work_on(current, SumTask([pieces.pop()], work), math.inf)
            sums, pieces = outcome.sums, pieces + outcome.left
            summed += [frozenset(names[t] for t in model.terms) for model in sums.likeliest]
            skipped += sums.skipped * math.exp(sums.log_unit - log_total)
            heaviest = max(heaviest, sums.heaviest_skipped)
    assert len(set(summed)) == len(summed)
    assert set(summed) <= set(expected.models)
    missed = [expected.models[model] for model in expected.models.keys() - set(summed)]
    assert sum(missed) <= skipped + digits
    assert max(missed, default=0) <= math.exp(heaviest - log_total) + digits
    counts["skipped"] += skipped > 0 and len(missed)


def check_sample(X, y, options, expected, counts):
    try:
        drawn = lw.average(X, y, method="sample", tolerance=0.03, **options)
    except ValueError as error:  # tight rules and sizes can hide every model from a greedy search
        if "no model to start sampling from" not in str(error):
            raise
        counts["no start"] += 1
        return None
    assert drawn.finished
    assert not drawn.exact
    # So short a sample can miss a model that only separation makes likely, and no neighbour of it.
    unseen = 0.015 if drawn.separated else 0.003
    assert (abs(drawn.inclusion - expected.inclusion) < 5 * drawn.inclusion_error + unseen).all()
    listed = [expected.models[frozenset(terms)] for terms in drawn.top.table.terms]
    assert_allclose(drawn.top.weight, listed, atol=0.04)
    return drawn


def _average_or_refusal(X, y, options, expected, counts):
    try:
        avg = lw.average(X, y, method="exact", tolerance=0, **options)
    except ValueError as error:
        if expected is not None and not any(words in str(error) for words in _FAIR_REFUSALS):
            raise
        counts["refused"] += 1
        return None
    assert avg.exact
    assert not avg.inclusion_error.any()
    counts["compared"] += 1
    return avg


_FAIR_REFUSALS = (
    "cannot tell signal",
    "distinct rows allow",
    "in every row",
    "rules contradict",
    "fits exactly",
)


def check_least_squares(seed, counts, most_columns=8):
    X, y, options = random_problem(seed, most_columns)
    expected, rng = enumerate_models(X, y, **options), np.random.default_rng(seed)
    options["threads"] = 1 + seed % 3
    if (avg := _average_or_refusal(X, y, options, expected, counts)) is None:
        return
    assert_equal_to(avg, expected)
    check_skipping(avg, expected, rng, counts, 1e-7)
    if drawn := check_sample(X, y, options | {"seed": seed}, expected, counts):
        spread = drawn.table.std_err + np.sqrt(np.diag(expected.covariance))
        assert (abs(drawn.coef - expected.coef) <= 0.1 * spread + 1e-9).all()


def check_glm(seed, counts, most_terms=6):
    X, y, options, expected = averaging_glm.random_problem(seed, most_terms)
    if expected is averaging_glm.MURKY:
        return
    options["threads"] = 1 + seed % 3
    if (avg := _average_or_refusal(X, y, options, expected, counts)) is None:
        return
    digits = 1e-6 + expected.slack
    assert_shares_equal(avg, expected, digits)
    assert_allclose(avg.predict(X)[expected.rows], expected.means, rtol=1e-4, atol=1e-4)
    if expected.coef is None:
        counts["separated"] += 1
    else:
        assert not avg.separated
        assert_coefficients_equal(avg, expected)
    check_skipping(avg, expected, np.random.default_rng(seed), counts, digits)
    check_sample(X, y, options | {"seed": seed}, expected, counts)


if __name__ == "__main__":

    def both(seed, tally):
        for check in (check_least_squares, check_glm):
            check(seed, tally, *map(int, sys.argv[3:]))

    long_run(both)
