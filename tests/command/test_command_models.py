"""The command's options for the final model, and its printout of many terms."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose

import leapwise as lw
from command_runner import refusal, result, run
from references import EXPECTED

FORMULA = "np.log(Sale_Price) ~ Gr_Liv_Area + Neighborhood"


@pytest.fixture(scope="module")
def homes(ames, tmp_path_factory):
    folder, rows = tmp_path_factory.mktemp("homes"), ames.iloc[::4].reset_index(drop=True)
    rows.to_csv(folder / "homes.csv", index=False)
    rows.head(2).assign(Neighborhood=["Atlantis", "Edwards"]).to_csv(folder / "new.csv")
    return rows, folder / "homes.csv", folder / "new.csv"


def fits(record):
    return [row["fit"] for row in record["predictions"]]


def test_predictions_are_in_the_responses_units(homes, tmp_path):
    (rows, file, new), saved = homes, tmp_path / "m.json"
    fit = smf.ols(FORMULA, rows).fit()
    left = fit.predict(rows[1:2].assign(Neighborhood="Edwards")).item()
    assert run(file, "-f", FORMULA, "--search", "ols", "--save", saved).code == 0
    given = "--model", saved, "--predict", new
    own = result(*given, "--unseen", "nan")
    assert own["predicted"] == "Sale_Price"
    assert fits(own) == [None, pytest.approx(np.exp(left + fit.resid).mean())]
    plain = result(*given, "--unseen", "average", "--scale", "link")
    assert plain["predicted"] == "np.log(Sale_Price)"
    mean = fit.predict(rows.assign(Gr_Liv_Area=rows.Gr_Liv_Area[0])).mean()
    assert_allclose(fits(plain), [mean, left])
    assert "--unseen average" in (error := refusal(*given))
    assert "--min-count 10" in error


def test_a_version_1_model_predicts_its_left_side(cars_csv):
    given = "--model", EXPECTED / "model_v1.json", "--predict", cars_csv
    assert result(*given)["predicted"] == "log(mpg)"
    assert "saved by leapwise 0.1" in refusal(*given, "--scale", "response")


def test_rare_levels_a_limit_on_terms_and_the_scale_of_errors(homes):
    (rows, file, new), formula = homes, FORMULA + " + Year_Built"
    options = "--min-count", 20, "--max-terms", 2, "--cv", 3, "--scale", "response"
    own = result(file, "-f", formula, *options, "--include", "Neighborhood", "--predict", new)
    given = {"min_count": 20, "max_terms": 2, "include": "Neighborhood"}
    study = lw.cross_validate(formula, rows, cv=3, scale="response", **given)
    assert_allclose([row["mse"] for row in own["validation"]["table"]], study.mse)
    assert_allclose(fits(own), study.model.predict(pd.read_csv(new), scale="response"))
    assert own["validation"]["scale"] == "response"


@pytest.mark.parametrize(
    ("options", "kind", "details"),
    [
        (("--cov", "hc3", "--exclude", "cyl"), "HC3", None),
        (("--lags", 2, "--exclude", "cyl"), "HAC", {"maxlags": 2}),
        (("--cluster", "cyl"), "cluster", None),
    ],
)
def test_robust_errors(mtcars, tmp_path, options, kind, details):
    mtcars[["mpg", "wt", "cyl"]].to_csv(file := tmp_path / "cars.csv", index=False)
    details = {"groups": mtcars.cyl} if kind == "cluster" else details
    expected = smf.ols("mpg ~ wt", mtcars).fit(cov_type=kind, cov_kwds=details)
    model = result(file, "-r", "mpg", "--search", "ols", *options)["model"]
    assert_allclose([row["std_err"] for row in model["coefficients"]], expected.bse)
    assert model["errors"] in run(file, "-r", "mpg", *options).out


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--cov HC3 --ridge 0.1", "--cov holds only for least squares"),
        ("--cluster Year_Sold --lags 2", "not both"),
        ("--cluster Year_Sold --cov HC3", "HC0 or HC1"),
        ("--cluster Year_Sold,Year_Built,Full_Bath", "one or two"),
        ("--unseen nan", "needs --predict"),
        ("--scale response", "needs --predict or --cv"),
        ("--min-count 0", "--min-count"),
        ("-f sin(Sale_Price)~. --cv 3 --scale response", "--scale response cannot undo"),
    ],
)
def test_options_that_do_not_go_together(options, words):
    assert words in refusal("--example", *options.split())


def test_many_terms_fit_a_screen(homes):
    given = homes[1], "-r", "Sale_Price", "--search", "forward"
    short, full = run(*given).out, run(*given, "--full").out
    assert short.count("\n") <= 52 < 150 < full.count("\n")
    assert short.endswith("--full prints everything.\n")
    assert "NOT PROVED" in short
    assert "Shortened" not in full


def test_fixed_effects_of_codes_and_dates(tmp_path):
    rng, file = np.random.default_rng(1), tmp_path / "panel.csv"
    firms, days = [f"{firm:03}" for firm in range(12)], pd.date_range("2020-01-01", periods=5)
    panel = pd.MultiIndex.from_product([firms, days], names=["firm", "day"]).to_frame(index=False)
    panel = panel.assign(x=rng.normal(size=60), y=rng.normal(size=60))
    panel.to_csv(file, index=False)
    fit, saved = smf.ols("y ~ x + firm + C(day)", panel).fit(), tmp_path / "m.json"
    given = "--absorb", "Firm,day", "--cluster", "firm", "--search", "ols", "--save", saved
    model = result(file, "-r", "y", *given)["model"]
    assert (model["terms"], model["errors"]) == (["x"], "clustered by firm (12 clusters)")
    assert_allclose(fits(result("--model", saved, "--predict", file)), fit.fittedvalues)
