"""The command gives what the functions give."""

import csv
import io
import json
import os
import signal
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest

import leapwise as lw
from command_runner import refusal, result, run, strict_json
from helpers import run_python
from leapwise._support.errors import too_large

HITTERS_BY_BIC = ["AtBat", "Hits", "Walks", "CRBI", "Division", "PutOuts"]  # as leaps gives


@pytest.fixture
def hard(tmp_path):
    """Noise, in which no bound prunes."""
    values = np.random.default_rng(0).normal(size=(400, 151))
    pd.DataFrame(values).add_prefix("x").to_csv(tmp_path / "hard.csv", index=False)
    return tmp_path / "hard.csv"


def test_the_example_fits_a_screen_with_the_core_dependencies_alone():
    extras = ["matplotlib", "sklearn", "pyarrow", "python_calamine", "openpyxl", "dask", "polars"]
    code = (
        f"import runpy, sys; sys.modules.update(dict.fromkeys({extras})); "
        "runpy.run_module('leapwise', run_name='__main__')"
    )
    ran = run_python(code, "--example")
    assert ran.stderr == ""
    assert "Every model is proved" in ran.stdout
    assert len(ran.stdout.splitlines()) <= 45
    assert max(map(len, ran.stdout.splitlines())) <= 100


def test_only_rows_with_no_response_are_dropped_unasked(tmp_path, hitters_raw):
    hitters_raw.to_csv(path := tmp_path / "hitters.csv", index=False)
    model = result(path, "--response", "Salary")["model"]
    assert (model["terms"], model["n"], model["dropped"]) == (HITTERS_BY_BIC, 263, {"Salary": 59})
    assert "'Salary' (59 rows)" in refusal(path, "-r", "Salary", "--missing", "error")
    assert "--missing drop" in refusal(path, "-r", "Hits")
    assert result(path, "-r", "Hits", "--missing", "drop")["model"]["n"] == 263
    assert result(path, "-r", "Hits", "--exclude", "Salary")["model"]["n"] == 322


CALLS = {
    "": lambda d: lw.best_subsets(d, "mpg").best("bic"),
    "--criterion adj_r2": lambda d: lw.best_subsets(d, "mpg").best("adj_r2"),
    "--criterion 9": lambda d: lw.best_subsets(d, "mpg").best(9),
    "--size 4 --include disp,drat": (
        lambda d: lw.best_subsets(d, "mpg", include=["disp", "drat"]).model(4)
    ),
    "--weights wt --no-intercept": (
        lambda d: lw.best_subsets(d, "mpg", weights="wt", intercept=False).best()
    ),
    "--search top --criterion cp": lambda d: lw.top_models(d, "mpg", criterion="cp").best(),
    "--search forward": lambda d: lw.forward(d, "mpg").best(),
    "--search swap --size 3": lambda d: lw.forward(d, "mpg", swap=True).model(3),
    "--search backward --max-size 2": lambda d: lw.backward(d, "mpg", max_size=2).best(),
    "--search stepwise": lambda d: lw.stepwise(d, "mpg").model,
    "--search stepwise --p-enter 0.05": lambda d: lw.stepwise(d, "mpg", p_enter=0.05).model,
    "--search ols --factor cyl": lambda d: lw.ols(d.astype({"cyl": "category"}), "mpg"),
    "--cv 4 --seed 3": lambda d: lw.cross_validate(d, "mpg", cv=4, seed=3).model,
    "--cv loo": lambda d: lw.cross_validate(d, "mpg", cv="loo").model,
    "--cv 3 --groups carb": lambda d: lw.cross_validate(d, "mpg", cv=3, groups="carb").model,
    "--criterion cv_1se": lambda d: (cv := lw.cross_validate(d, "mpg")).refit(cv.size_1se),
}


@pytest.mark.parametrize("options", CALLS)
def test_options_reach_the_functions(cars_csv, mtcars, options):
    given = cars_csv, "-r", "mpg", *options.split()
    model, expected = result(*given)["model"], CALLS[options](mtcars)
    assert model["terms"] == list(expected.terms)
    assert model["rss"] == pytest.approx(expected.rss)
    assert run(*given).code == 0


def test_json_version_1(cars_csv, mtcars):
    found = result(cars_csv, "-f", "log(mpg) ~ wt * hp", "--cv", 4, "--repeats", 3)
    assert (found["format"], found["version"], found["status"]) == (
        "leapwise-result",
        1,
        "complete",
    )
    assert list(found)[3:] == ["data", "search", "validation", "stability", "model"]
    study = lw.stability("log(mpg) ~ wt * hp", mtcars, cv=4, repeats=3)
    assert found["stability"]["sizes"] == study.sizes.tolist()
    assert found["stability"]["inclusion"] == study.inclusion.to_dict()


def test_json_has_null_for_undefined_figures(tmp_path):
    (path := tmp_path / "t.csv").write_text("y,x\n2,1\n4,2\n6,3\n10,5\n")
    model = result(path, "-r", "y")["model"]
    assert model["aic"] is model["coefficients"][1]["t"] is None


def test_saving_and_predicting(tmp_path, cars_csv, mtcars):
    saved, out = tmp_path / "m.json", tmp_path / "out.csv"
    assert run(cars_csv, "-r", "mpg", "--save", saved).code == 0
    expected = lw.best_subsets(mtcars, "mpg").best().predict(mtcars, "prediction", 0.9)
    options = "--predict", cars_csv, "--interval", "prediction", "--level", 0.9
    assert run("--model", saved, *options, "--output", out).code == 0
    pd.testing.assert_frame_equal(pd.read_csv(out), mtcars.join(expected))
    piped = run(cars_csv, "-r", "mpg", *options)
    pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(piped.out)), pd.read_csv(out))
    assert "Best subsets" in piped.err
    rows = result("--model", saved, *options)["predictions"]
    pd.testing.assert_frame_equal(pd.DataFrame(rows), expected)


def test_predictions_keep_text_as_text(tmp_path):
    (old := tmp_path / "old.csv").write_text("y,g,x\n1,01,0\n2,01,1\n5,B,0\n6,B,1\n7,B,2\n")
    (new := tmp_path / "new.csv").write_text(
        "=note,id,g,x,fit\n=1+1,007,01,-3,a\n@SUM(A1),008,01,,b\n -2+3,9,01,1.50,+c\n"
    )
    ran = run(old, "-r", "y", "--search", "ols", "--predict", new)
    header, *rows = csv.reader(io.StringIO(ran.out))
    assert header == ["'=note", "id", "g", "x", "fit", "fit_"]
    assert [row[:-1] for row in rows] == [
        ["'=1+1", "007", "01", "-3", "a"],
        ["'@SUM(A1)", "008", "01", "", "b"],
        ["'-2+3", "9", "01", "1.50", "'+c"],
    ]
    assert [row[-1] and round(float(row[-1]), 9) for row in rows] == [-2, "", 2.5]


@pytest.mark.parametrize("option", ["--save", "--report", "--output", "--checkpoint"])
def test_no_output_overwrites_an_input(tmp_path, cars_csv, option):
    before = cars_csv.read_bytes()
    (new := tmp_path / "new.csv").write_bytes(before)
    os.link(cars_csv, tmp_path / "link.csv")
    for target in (cars_csv, new, tmp_path / "link.csv", tmp_path / "x" / ".." / "new.csv"):
        assert "overwrite" in refusal(cars_csv, "-r", "mpg", "--predict", new, option, target)
    assert cars_csv.read_bytes() == new.read_bytes() == before


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("", "--response with one of 'mpg'"),
        ("-r mgp", "did you mean 'mpg'"),
        ("-r mpg -f mpg~.", "not both"),
        ("-f mpg~wt+", "formula"),
        ("-r mpg --max-size 99", "--max-size"),
        ("-r mpg --criterion best", "criterion"),
        ("-r mpg --within 2", "needs --search top"),
        ("-r mpg --cv x", "--cv"),
        ("-r mpg --cv 99", "99"),
        ("-r mpg --level 95", "0.95"),
        ("-r mpg --output o.csv", "needs --predict"),
        ("-r mpg --predict absent.csv", "leapwise: absent.csv: "),
        ("-r mpg --save absent/m.json", "does not exist"),
        ("-r mpg --save same --report same", "overwrite"),
        ("-r mpg --encoding nonesuch", "--encoding"),
    ],
)
def test_errors_are_one_line(cars_csv, options, cause):
    ran = run(cars_csv, *options.split())
    assert ran.code in (1, 2)
    assert ran.err.count("\n") == 1
    assert cause in ran.err


def test_advice_is_in_flags_and_users_names_are_left_alone(tmp_path, mtcars):
    name = "use top_models or max_size"
    frame = mtcars[["mpg", "wt", "hp"]].rename(columns={"wt": name})
    frame.to_csv(path := tmp_path / "t.csv", index=False)
    assert "Size 1 is --max-size" in run(path, "-r", "mpg", "--max-size", 1).out
    frame.mask(frame == 2.62).to_csv(path, index=False)
    message = refusal(path, "-r", "mpg")
    assert all(part in message for part in (repr(name), "--missing drop", "--na ''"))


def test_a_missing_reader_names_the_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "python_calamine", None)
    (tmp_path / "t.xlsx").touch()
    assert "[cli]" in refusal(tmp_path / "t.xlsx", "-r", "y")


def test_a_search_that_is_too_large_prints_its_work(hard, monkeypatch):
    def give_up(criterion, *args, **options):
        raise too_large(1e9, lw.best_subsets(*args, **options | {"time_limit": 0}))

    monkeypatch.setattr("leapwise._analysis.analysis.best_subsets_for", give_up)
    ran = run(hard, "-r", "x0")
    assert ran.code == 3
    assert "NOT PROVED" in ran.out
    assert all(flag in ran.err for flag in ("--max-size", "--time-limit inf", "--search top"))


@pytest.mark.skipif(os.name == "nt", reason="sends SIGINT")
def test_ctrl_c_prints_the_work_so_far(tmp_path, hard):
    checkpoint = tmp_path / "checkpoint"
    command = [sys.executable, "-m", "leapwise", hard, "-r", "x0", "--json"]
    with subprocess.Popen(
        [*command, "--time-limit", "3600", "--checkpoint", checkpoint],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        # The search cannot end, so the signal may come at any time after it has found a model.
        while process.poll() is None and not (
            checkpoint.exists() and json.loads(checkpoint.read_text())["search"]["models"]
        ):
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        out, err = process.communicate()
    found = strict_json(out)
    assert (process.returncode, err) == (130, "leapwise: interrupted\n")
    assert (found["status"], found["search"]["proved"]) == ("interrupted", False)
    assert found["search"]["models"]
