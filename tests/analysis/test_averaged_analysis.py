"""An average in the command and the report."""

import json

import pandas as pd
import pytest
from numpy.testing import assert_allclose

import leapwise as lw
from leapwise._command import main


@pytest.fixture
def cars(mtcars, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = mtcars[["mpg", "wt", "hp", "qsec", "am"]]
    table.to_csv("cars.csv", index=False)
    return table


@pytest.mark.parametrize(
    ("flags", "response", "options"),
    [
        ("--criterion aicc", "mpg", {"criterion": "aicc"}),
        ("--g unit --model-prior beta-binomial", "mpg", {"g": 32, "model_prior": "beta-binomial"}),
        (
            "--family binomial --exclude wt,qsec",
            "am",
            {"family": "binomial", "exclude": ["wt", "qsec"]},
        ),
    ],
)
def test_the_command_averages_saves_and_predicts(cars, capsys, flags, response, options):
    expected = lw.average(cars, response, **options)
    assert main(f"cars.csv -r {response} --average {flags} --json --save a.json".split()) == 0
    record = json.loads(capsys.readouterr().out)["average"]
    assert record["inclusion"] == pytest.approx(expected.inclusion.to_dict())
    assert_allclose([row["coef"] for row in record["coefficients"]], expected.coef)
    assert_allclose([row["weight"] for row in record["models"]], expected.top.weight)

    predicting = "--predict cars.csv --interval confidence --output out.csv"
    for source in ("--model a.json", f"cars.csv -r {response} --average {flags}"):
        assert main(f"{source} {predicting}".split()) == 0
        assert "by the average" in capsys.readouterr().out
        found = pd.read_csv("out.csv")[["fit", "lower", "upper"]]
        assert_allclose(found, expected.predict(cars, "confidence"))


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--g unit", "--g is for averaging, so it needs --average"),
        ("--average --search ols", "--average has no use with --search ols"),
        ("--average --ridge 0.1", "--average does not take --ridge"),
    ],
)
def test_the_command_refuses_by_name(cars, capsys, flags, message):
    assert main(f"cars.csv -r mpg {flags}".split())
    assert message in capsys.readouterr().err


def test_the_report_has_a_section_for_it(cars):
    report = lw.report(cars, "mpg", cv=None, repeats=None, average={"g": "unit"})
    assert_allclose(report.average.inclusion, lw.average(cars, "mpg", g="unit").inclusion)
    assert "The average of all the models" in report.html
    assert f"{report.average.inclusion['hp']:.1%}" in report.html
    assert "average={'g': 'unit'}" in report.call
    with pytest.raises(ValueError, match="each key of average must be one of"):
        lw.report(cars, "mpg", average={"prior": 0.2})
