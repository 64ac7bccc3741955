"""The criteria, their conversions to other tools, and the rules for choosing by them."""

import math

import numpy as np
import pytest
import statsmodels.api as sm

import leapwise as lw
from leapwise._problem import CRITERIA, criterion_of, exact_fits_count, rss_unit


def test_values_are_those_of_r(mtcars):
    model = lw.ols("mpg ~ wt + qsec + am", mtcars)
    assert (model.aic, model.bic) == pytest.approx((154.119371, 161.448050), abs=1e-6)
    assert model.criterion(2) == pytest.approx(model.aic)
    assert model.criterion(math.log(32)) == pytest.approx(model.bic)
    assert model.criterion("aicc") == pytest.approx(154.119371 + 2 * 5 * 6 / (32 - 5 - 1))


def test_the_documented_conversions(mtcars):
    model, n = lw.ols("mpg ~ wt + qsec + am", mtcars), 32
    constant = n * (1 + math.log(2 * math.pi))
    theirs = model.to_statsmodels(mtcars)
    assert model.aic - 2 == pytest.approx(theirs.aic)
    assert model.bic - math.log(n) == pytest.approx(157.982314)
    assert model.aic - constant - 2 == pytest.approx(61.307305)  # extractAIC
    assert model.bic - model.keep().bic + math.log(n) == pytest.approx(-46.773202)  # leaps


def test_hitters_table_is_that_of_leaps(hitters, textbook):
    table, expected = lw.best_subsets("Salary ~ .", hitters).table, textbook["hitters"]["exact"]
    for name in ("rss", "r2", "adj_r2", "cp"):
        assert table[name].tolist()[1:] == pytest.approx(expected[name], rel=1e-9)
    leaps_bic = table.bic - table.bic[0] + math.log(263)
    assert leaps_bic.tolist()[1:] == pytest.approx(expected["leaps_bic"], rel=1e-9)


def test_ebic_charges_for_the_number_of_subsets(mtcars):
    fit = lw.best_subsets("mpg ~ .", mtcars)
    charge = [2 * math.log(math.comb(10, size)) for size in range(11)]
    assert fit.criterion("ebic") - fit.criterion("bic") == pytest.approx(charge, abs=1e-10)


def test_cp_counts_the_coefficients_of_a_factor(mtcars):
    dummies = mtcars.assign(six=mtcars.cyl == 6, eight=mtcars.cyl == 8)
    for terms, groups, cyl in (
        ("C(cyl)", None, "C(cyl)"),
        ("six + eight", None, ["six", "eight"]),
        ("six + eight", {"C(cyl)": ["six", "eight"]}, "C(cyl)"),
    ):
        full = lw.ols(f"mpg ~ wt + hp + {terms}", dummies, term_groups=groups)
        values = [full.cp, full.drop("hp").cp, full.drop(cyl).cp]
        assert values == pytest.approx([5, 6.741735, 6.755112], abs=1e-6)


@pytest.mark.parametrize("name", [*CRITERIA, 3.5])
def test_the_score_table_ranks_as_the_reported_value_does(mtcars, name):
    fit = lw.best_subsets("mpg ~ . - carb", mtcars, weights="carb")
    table = criterion_of(name, fit.problem).table_for_search(9)
    slope, offset = np.array(table.slope), np.array(table.offset)
    scaled = fit.rss / rss_unit(fit.problem)
    scores = slope * (np.log(scaled) if table.logarithmic else scaled) + offset
    values = fit.criterion(name) * (-1 if name == "adj_r2" else 1)
    assert np.diff(scores) == pytest.approx(np.diff(values))
    assert fit.best(name).size == values.argmin()


def test_weighted_criteria_agree_with_statsmodels(mtcars):
    model = lw.ols("mpg ~ wt + hp", mtcars, weights="carb")
    theirs = sm.WLS(mtcars.mpg, sm.add_constant(mtcars[["wt", "hp"]]), mtcars.carb).fit()
    assert (model.aic - 2, model.adj_r2) == pytest.approx((theirs.aic, theirs.rsquared_adj))


def test_the_smallest_exact_fit_wins():
    X = np.random.default_rng(0).normal(size=(100, 5))
    fit = lw.best_subsets(X, 2 * X[:, 0] + 3 * X[:, 1])
    for name in CRITERIA:
        best = fit.best(name)
        assert (best.terms, best.exact, best.proved) == (("x0", "x1"), True, True)
    assert "leaked" in repr(fit)
    assert "leaked" in repr(fit.best())


def test_with_more_columns_than_rows(mtcars):
    fit = lw.best_subsets("mpg ~ .", mtcars.head(8))
    assert fit.rss[1:4] == pytest.approx([12.872632, 8.056041, 4.181574], abs=1e-6)
    assert fit.table.cp.isna().all()
    with pytest.raises(ValueError, match="Use the criterion 'mbic'"):
        fit.best("bic")
    with pytest.raises(ValueError, match="sigma2"):
        fit.best("cp")
    assert fit.best("aicc").size == 1
    assert not lw.best_subsets("mpg ~ .", mtcars.head(8), max_size=7).best("bic").exact
    given = lw.best_subsets("mpg ~ .", mtcars.head(8), sigma2=4.0)
    assert given.table.cp[1] == pytest.approx(12.872632 / 4 - 8 + 4)


def test_repeating_rows_does_not_make_an_exact_fit_count(mtcars):
    fit = lw.best_subsets("mpg ~ .", mtcars.head(8), frequencies=np.full(8, 5))
    assert not exact_fits_count(fit.problem)
    assert not fit.best("bic").exact


def test_many_columns_of_low_rank_do_not_hide_an_exact_fit():
    rng = np.random.default_rng(1)
    X = rng.normal(size=(12, 3)) @ rng.normal(size=(3, 200))
    assert lw.forward(X, X[:, 150]).best().terms == ("x150",)


def test_a_tie_goes_to_the_smaller_size():
    X = np.array([[1.0, 1], [1, -1], [-1, 1], [-1, -1]] * 3)
    y = X[:, 0] + 0.3 * X[:, 0] * X[:, 1]  # x1 explains nothing at all
    assert lw.best_subsets(X, y).best(0).size == 1


@pytest.mark.parametrize(
    ("criterion", "error", "message"),
    [("adjr2", ValueError, "adj_r2'\\?"), (-1, ValueError, "criterion"), ([], TypeError, "number")],
)
def test_a_bad_criterion_is_refused(mtcars, criterion, error, message):
    with pytest.raises(error, match=message):
        lw.ols("mpg ~ wt", mtcars).criterion(criterion)


def test_one_entry_makes_a_criterion_known_everywhere(mtcars, monkeypatch):
    def table(problem, sizes):
        slope, offset = CRITERIA["aic"].tabulate(problem, sizes)
        return slope, offset + 5 * (sizes + 2)

    monkeypatch.setitem(CRITERIA, "strict", CRITERIA["aic"]._replace(tabulate=table))
    fit = lw.best_subsets("mpg ~ .", mtcars)
    assert fit.criterion("strict") == pytest.approx(fit.criterion(7))
    assert fit.best("strict").terms == fit.best(7).terms != fit.best("aic").terms
    top = lw.top_models("mpg ~ .", mtcars, criterion="strict")
    assert top.table["strict"].tolist() == pytest.approx([fit.criterion(7).min()])
    steps = [lw.stepwise("mpg ~ .", mtcars, criterion=name).moves for name in ("strict", 7)]
    assert steps[0] == steps[1]
    with pytest.raises(ValueError, match="did you mean 'strict'"):
        fit.best("strikt")
