"""One fit of the core, against statsmodels, NumPy and linear programming."""

import pickle

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import linalg, stats
from scipy.special import expit

from leapwise._core import glm
from oracles.glm import Case, deviance_of, deviances, runtime, separated_rows


def draw(seed, family="binomial", n=700, p=5, **options):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, p))
    link = X @ rng.normal(size=p) / np.sqrt(p) + options.get("offset", 0)
    trials = np.asarray(options.get("trials", 1), int)
    y = rng.poisson(np.exp(link)) if family == "poisson" else rng.binomial(trials, expit(link))
    return Case(X * 10.0 ** rng.integers(-2, 3, p) + 1, y.astype(float), family, **options)


def fit_all(case, threads=1):
    return glm.fit(case.problem(), range(len(case.groups)), runtime(threads))


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("family", ["binomial", "poisson"])
def test_a_fit_equals_statsmodels(family, intercept, target):
    rng = np.random.default_rng(0)
    options = {"offset": rng.normal(size=700), "frequencies": rng.integers(0, 4, 700) * 1.0}
    if family == "binomial":
        options["trials"] = rng.integers(1, 6, 700) * 1.0
    case = draw(1, family, intercept=intercept, **options)
    rows = np.repeat(np.arange(700), case.frequencies.astype(int))
    y = case.y if family == "poisson" else np.c_[case.y, case.trials - case.y]
    kind = sm.families.Poisson() if family == "poisson" else sm.families.Binomial()
    X = case.design(range(5))[rows]
    expected = sm.GLM(y[rows], X, kind, offset=case.offset[rows]).fit(tol=1e-12)

    found, problem = fit_all(case), case.problem()
    assert np.r_[[found.intercept] * intercept, found.slopes] == pytest.approx(expected.params)
    assert found.deviance == pytest.approx(expected.deviance, rel=1e-12)
    assert found.pearson == pytest.approx(expected.pearson_chi2)
    assert found.deviance + glm.deviance_constant(problem) == pytest.approx(-2 * expected.llf)
    shift = np.eye(5 + intercept)
    shift[0, 1:] -= problem.base.triangle.mean[: 4 + intercept]
    assert shift @ found.cov @ shift.T == pytest.approx(expected.cov_params(), rel=1e-6)
    assert not found.separated
    assert not found.is_intercept_separated


def test_a_fit_depends_on_neither_the_threads_nor_the_layout():
    case = draw(2, n=60_000, p=30)
    one = fit_all(case)
    case.X = np.asfortranarray(case.X)
    two = fit_all(case, threads=2)
    assert one.deviance == two.deviance
    assert np.array_equal(one.cov, two.cov)


def test_dependent_columns_follow_the_rank_rule_and_near_ones_keep_their_fit():
    case = draw(3)
    expected = fit_all(case)
    near = np.c_[case.X[:, :4], case.X[:, 0] + 1e-7 * case.X[:, 4] / case.X[:, 4].std()]
    found = fit_all(Case(np.c_[near, near[:, 1] - near[:, 2], np.ones(700)], case.y))
    assert found.columns == [0, 1, 2, 3, 4]
    assert found.deviance == pytest.approx(expected.deviance, rel=1e-7)
    assert np.diag(found.cov)[2:5] == pytest.approx(np.diag(expected.cov)[2:5], rel=1e-4)
    assert not found.separated


def often_separated(seed, family="binomial"):
    rng = np.random.default_rng(seed)
    X = np.c_[rng.integers(-3, 4, (25, 2)), rng.random((25, 3)) < 0.15] * 1.0
    link = X @ rng.normal(size=5) * (1 if family == "binomial" else 0.3) - 0.5
    y = rng.poisson(np.exp(link)) if family == "poisson" else rng.random(25) < expit(link)
    return Case(X, y * 1.0, family)


@pytest.mark.parametrize("family", ["binomial", "poisson"])
def test_separation_is_what_linear_programming_finds(family):
    kinds = set()
    for seed in range(60):
        case = often_separated(seed, family)
        found = fit_all(case)
        rows = separated_rows(case, found.columns)
        design = case.design(found.columns)
        free = np.abs(linalg.null_space(design * ~rows[:, None])).max(axis=1, initial=0) > 1e-9
        assert found.separated == list(np.compress(free[1:], found.columns)), seed
        assert found.is_intercept_separated == free[0], seed
        assert found.is_perfect == (deviances(case, [found.columns])[0] < 1e-9), seed
        rest = Case(case.X, case.y, family, weights=1.0 - rows)
        infimum = 0 if rows.all() else deviances(rest, [found.columns])[0]
        assert found.deviance == pytest.approx(infimum, abs=2e-9), seed
        reached = deviance_of(case, design @ np.r_[found.intercept, found.slopes])
        assert reached == pytest.approx(infimum, abs=1e-9), seed
        kinds.add((rows.any(), rows.all()))
    assert len(kinds) == (3 if family == "binomial" else 2)


@pytest.mark.parametrize("seed", [46, 85, 2668])
def test_separated_rows_reach_their_limit_beside_a_direction_that_is_flat_to_rounding(seed, target):
    case = often_separated(seed)
    rest = Case(case.X, case.y, weights=1.0 - separated_rows(case, range(5)))
    infimum = deviances(rest, [range(5)])[0]
    for shuffle in range(40):  # each order of the rows rounds differently
        order = np.random.default_rng(shuffle).permutation(25)
        found = fit_all(Case(case.X[order], case.y[order]))
        assert found.deviance == pytest.approx(infimum, abs=5e-11), shuffle


def test_estimable_slopes_keep_their_errors_under_separation():
    case = draw(4)
    rare = np.arange(700) < 9
    found = fit_all(Case(np.c_[case.X, rare], np.where(rare, 1, case.y)))
    expected = fit_all(Case(case.X[~rare], case.y[~rare]))
    assert found.separated == [5]
    assert found.slopes[:5] == pytest.approx(expected.slopes)
    assert found.cov[1:6, 1:6] == pytest.approx(expected.cov[1:, 1:])


def test_a_narrow_margin_of_separation_is_followed_to_the_infimum():
    case = draw(5)
    dose = np.r_[1e-7, 1e-3, 1, 50, np.zeros(696)]
    found = fit_all(Case(np.c_[case.X, dose], np.where(dose > 0, 0, case.y)))
    assert found.deviance == pytest.approx(fit_all(Case(case.X[4:], case.y[4:])).deviance, abs=1e-6)
    assert found.separated == [5]


def test_rare_events_and_huge_counts_converge():
    rare = draw(6, n=20_000, offset=np.full(20_000, -8.0))
    rare.offset = None
    huge = draw(7, "poisson", offset=np.full(700, 18.0))
    huge.offset = None
    for case in (rare, huge):
        assert fit_all(case).deviance == pytest.approx(deviances(case, [range(5)])[0], rel=1e-5)


@pytest.mark.parametrize(("family", "y"), [("binomial", 2), ("binomial", -1), ("poisson", -1)])
def test_a_response_out_of_range_is_refused(family, y):
    case = draw(8, family)
    case.y[5] = y
    with pytest.raises(ValueError, match="out of range"):
        fit_all(case)


def test_a_problem_pickles():
    case = draw(9, "poisson", offset=np.linspace(0, 1, 700))
    problem = pickle.loads(pickle.dumps(case.problem()))
    assert glm.fit(problem, range(5), runtime()).deviance == fit_all(case).deviance


@pytest.mark.parametrize("df", [1, 2, 7, 300])
def test_p_values_are_those_of_chi_squared(df):
    for statistic in (1e-6, 0.5, 3.84, 40, 310, 1200):
        expected = stats.chi2.logsf(statistic, df)
        assert glm.log_p_value(statistic, df) == pytest.approx(expected, rel=1e-9, abs=1e-14)
    assert -5.1e4 < glm.log_p_value(1e5, df) < -4.8e4


@pytest.mark.parametrize("family", ["binomial", "poisson"])
@pytest.mark.parametrize("scale", [30, 1000])
def test_a_slope_undoes_a_wild_offset(family, scale):
    plain = draw(5, family, n=40, p=2)
    x = plain.X[:, 0]
    wild = Case(plain.X, plain.y, family, offset=scale * (x - x.mean()) / x.std())
    expected, fit = fit_all(plain), fit_all(wild)
    assert fit.deviance == pytest.approx(expected.deviance, rel=1e-9)
    assert fit.slopes[0] == pytest.approx(expected.slopes[0] - scale / x.std(), rel=1e-9)
