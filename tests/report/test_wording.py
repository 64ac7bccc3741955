"""What the page tells its reader, against statsmodels and figures worked out by hand."""

import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import leapwise as lw
from oracles.report_pages import SEARCHES, check, prose

pytestmark = pytest.mark.usefixtures("no_figures")


def words(*arguments, **keywords):
    text = prose(lw.report(*arguments, **keywords).html)
    return " ".join(text.replace("\N{MINUS SIGN}", "-").split())


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"area": rng.normal(1500, 400, 200), "lot": rng.lognormal(8, 0.5, 200)})
    frame["roof"] = ["clay", *rng.choice(["slate", "slate", "tile"], 199)]
    frame["town"] = np.arange(200) % 20
    noise = 0.1 * rng.normal(size=200) - 2 * (frame.roof == "clay")
    return frame.assign(price=np.exp(10 + 3e-4 * frame.area + 0.2 * np.log(frame.lot) + noise))


@pytest.mark.parametrize("seed", range(len(SEARCHES)))
def test_pages_of_many_kinds_have_no_programmers_words(seed):
    check(seed)


def test_effects_on_a_logarithm_are_percentages_with_the_errors_asked_for(data):
    model = lw.ols("log(price) ~ area + log(lot)", data)
    text = words(model, data, cluster="town", cv=None)
    peer = smf.ols("np.log(price) ~ area + np.log(lot)", data)
    fit = peer.fit(cov_type="cluster", cov_kwds={"groups": data.town}, use_t=True)
    for name, step, said in (
        ("area", 100, "100 more"),
        ("np.log(lot)", np.log(1.1), "10% more lot"),
    ):
        own, low, high = np.expm1(step * np.array([fit.params[name], *fit.conf_int().loc[name]]))
        assert f"{own:+.1%} for each {said} 95% range: {low:+.1%} to {high:+.1%}" in text
    assert "clustered by town" in text


def test_one_outlying_row_neither_sets_a_factors_effects_nor_makes_it_sure(data):
    model = lw.ols("log(price) ~ area + log(lot) + roof", data)
    assert model.summary().term_tests.p_value["roof"] < 1e-20
    text = words(model, data, cv=None)
    formula = "np.log(price) ~ area + np.log(lot) + C(roof, Treatment('slate'))"
    tile = np.expm1(smf.ols(formula, data).fit().params.iloc[2])
    effect = re.search(
        r"(\S+)% for tile against slate 3 categories, 1 of them too rare.*? Low", text
    )
    assert float(effect[1]) == pytest.approx(100 * tile, rel=0.05)
    assert "should not be relied on: roof (clay)" in text


def test_terms_that_nearly_repeat_each_other_are_named(data):
    twins = data.assign(metres=(data.area * 0.0929).round(2))
    assert "area and metres carry almost the same" in words(
        twins[["area", "metres", "price"]], "price", search="ols"
    )


def test_a_wild_prediction_is_named(data):
    huge = data.assign(area=data.area.where(data.index != 7, 30_000))
    text = words("log(price) ~ area + log(lot)", huge, search="ols")
    assert re.search(
        rf"worst prediction was \S+ for a true {float(f'{huge.price[7]:.3g}'):,.0f}", text
    )


def test_noise_among_many_candidates_is_not_sure_and_does_not_predict():
    values = np.random.default_rng(1).normal(size=(40, 201))
    text = words(values[:, 1:], values[:, 0], search="forward", size=3, max_size=3, repeats=None)
    assert "Predictors to be sure of 0 of 3" in text
    assert "no better than always guessing" in text


def test_rows_with_no_finite_mean_stay_in_the_error_or_are_counted():
    homes, formula = lw.load_example(), "1 / Sale_Price ~ Gr_Liv_Area + Year_Built"
    folds, lost = np.arange(len(homes)) % 2, 0
    for fold in (0, 1):
        fits = lw.ols(formula, homes[folds != fold]).predict(homes[folds == fold])
        lost += (fits <= 0).sum()
    text = words(lw.ols(formula, homes), homes, cv=folds)
    assert f"{len(homes) - lost:,} rows in all" in text
    assert f"no usable prediction for {lost} held-out rows" in text
    assert "a typical value" in text


def test_a_power_has_no_effect_of_its_own_and_ranges_ascend(data):
    text = words(lw.ols("-log(price) ~ area + I(area**2) + log(lot)", data), data, cv=None)
    assert text.count("Part of a curve") == 2
    low, high = re.search(r"more lot 95% range: (\S+)% to (\S+)%", text).groups()
    assert 0 < float(low) < float(high)


def test_only_the_repeats_that_ran_are_counted(data):
    study = lw.stability("price ~ area + lot", data, repeats=100_000, time_limit=0)
    text = words(study, data, cv=None)
    assert len(study.sizes) == 1
    assert "repeated 1 time," in text
    assert "100,000 times" not in text


def test_the_method_names_max_terms_and_fixed_effects(data):
    text = words("price ~ area + lot + roof", data, absorb="town", max_terms=1, cv=2, repeats=None)
    for said in ("at most 1 predictor", "each of the 20 values of town", "a within R²"):
        assert said in text
