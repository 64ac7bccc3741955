"""The report and the command resample the choice of model as it was made."""

import json

import pandas as pd
import pytest

import leapwise as lw
from leapwise._analysis import Analysis, AnalysisSettings
from leapwise._command import main


def test_stepwise_is_validated_as_it_ran(mtcars):
    how = {"direction": "backward", "p_remove": 0.1}
    analysis = Analysis(mtcars, "mpg", AnalysisSettings("stepwise", cv=4, options=how))
    model = analysis.run()
    expected = lw.cross_validate(mtcars, "mpg", cv=4, search=lw.Stepwise(**how))
    pd.testing.assert_frame_equal(analysis.validation.errors, expected.errors)
    assert analysis.validation.model.terms == model.terms


@pytest.mark.parametrize(
    ("settings", "search"),
    [
        ({}, lw.BestSubset(criterion="bic")),
        ({"search": "top", "criterion": "aic"}, lw.BestSubset(criterion="aic")),
        ({"search": "forward", "size": 2}, lw.BestSubset(size=2, search="forward")),
        ({"criterion": "cv_1se", "cv": 4}, lw.BestSubset(cv=4, rule="1se")),
        ({"cv": 4, "options": {"ridge": [0, 0.2]}}, lw.BestSubset(cv=4, ridge=[0, 0.2])),
        ({"search": "stepwise", "criterion": "bic"}, lw.Stepwise("bic")),
    ],
)
def test_the_bootstrap_repeats_the_choice_of_the_final_model(mtcars, settings, search):
    analysis = Analysis(mtcars, "mpg", AnalysisSettings(bootstrap=5, **settings))
    analysis.run()
    expected = lw.stability(mtcars, "mpg", bootstrap=True, repeats=5, search=search)
    pd.testing.assert_frame_equal(analysis.stability.coefs, expected.coefs)


def test_the_command_and_its_report_have_the_studies(mtcars, tmp_path, capsys):
    mtcars[["mpg", "wt", "hp", "qsec", "drat"]].to_csv(file := tmp_path / "cars.csv", index=False)
    options = "-r mpg --search stepwise --cv 4 --scoring mae --bootstrap 30 --expected-false 1"
    assert main([str(file), *options.split(), "--json", "--report", str(tmp_path / "r.html")]) == 0
    record, cars = json.loads(capsys.readouterr().out), pd.read_csv(file)
    validated = lw.cross_validate(cars, "mpg", cv=4, search="stepwise", scoring="mae")
    assert record["validation"]["table"][0]["mae"] == pytest.approx(validated.error[0])
    slopes = lw.stability(cars, "mpg", bootstrap=True, repeats=30, search="stepwise").coefs
    medians = {row["column"]: row["median"] for row in record["stability"]["slopes"]}
    assert medians == pytest.approx(slopes.median().to_dict())
    assert (
        record["selection"]["inclusion"] == lw.stability_selection(cars, "mpg").inclusion.to_dict()
    )
    page = (tmp_path / "r.html").read_text("utf-8")
    assert "halves of the rows agree on" in page
    assert "spread of each slope" in page
