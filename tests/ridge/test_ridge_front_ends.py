"""A ridge through the command, the report, `compare`, the estimators and an executor."""

import math
import pickle

import numpy as np
import pytest

import leapwise as lw
from command_runner import refusal, result
from leapwise.sklearn import BestSubsetRegressorCV
from oracles.ridge import mixed
from searches import PicklingPool, hard

RIDGES = [0, 0.1, 1]


@pytest.fixture(scope="module")
def frame():
    return mixed(9)[0]


@pytest.fixture(scope="module")
def tuned(frame):
    return lw.cross_validate(frame, "y", ridge=RIDGES)


@pytest.fixture
def arguments(frame, tmp_path):
    frame.to_csv(tmp_path / "rows.csv", index=False)
    return tmp_path / "rows.csv", "--response", "y", "--ridge"


def test_the_command_saves_a_model_that_keeps_its_ridge(frame, arguments, tmp_path):
    model, saved = lw.best_subsets(frame, "y", ridge=0.3).best(), tmp_path / "model.json"
    printed = result(*arguments, 0.3, "--save", saved)["model"]
    assert (printed["ridge"], printed["objective"]) == pytest.approx((0.3, model.objective))
    assert "aic" not in printed
    assert set(printed["coefficients"][0]) == {"name", "coef", "std_coef"}
    new = "--model", saved, "--predict", arguments[0]
    fits = [row["fit"] for row in result(*new)["predictions"]]
    assert fits == pytest.approx(model.predict(frame))
    assert "only for least squares" in refusal(*new, "--interval", "prediction")


def test_the_command_tunes_a_list_of_ridges(arguments, tuned):
    assert tuned.best_ridge > 0
    for choice, size in (
        ((), tuned.best_size),
        (("--criterion", "cv_1se"), tuned.size_1se),
        (("--size", 1), 1),
    ):
        printed = result(*arguments, "0,0.1,1", *choice)
        assert printed["validation"]["best_ridge"] == tuned.best_ridge
        assert printed["model"]["ridge"] == tuned.table.mse[size].idxmin()
        assert printed["model"]["objective"] == pytest.approx(tuned.refit(size).objective)


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (["some"], "give a number such as 0.1"),
        (["-1"], "--ridge must be at least 0"),
        (["1", "--criterion", "aic"], "does not hold with --ridge"),
        (["1", "--search", "stepwise"], "does not take --ridge"),
        (["1", "--predict", "new.csv", "--interval", "confidence"], "cannot go with --ridge"),
        (["0,1", "--search", "ols"], "--search must be one of"),
        (["0,1", "--criterion", "pbic"], "--criterion must be 'cv' or 'cv_1se'"),
    ],
)
def test_the_command_refuses_in_its_own_words(arguments, more, message):
    assert message in refusal(*arguments, *more)


def test_the_report_names_the_ridge_and_shows_no_tests(frame, tuned):
    page = lw.report(frame, "y", ridge=RIDGES, repeats=None)
    assert page.model.objective == pytest.approx(tuned.model.objective)
    assert f"tried the ridges 0, 0.1 and 1, and chose {tuned.best_ridge:g}" in page.html
    assert not any(word in page.html for word in ("Standard error", "p-value", "95%"))


def test_in_compare_the_ridge_binds_only_best_subset(frame):
    test, train = np.arange(5), frame[5:]
    methods = {"ols": "ols", "four": lw.BestSubset(size=4)}
    errors = lw.compare(frame, "y", methods=methods, test=test, ridge=0.3).errors
    models = lw.ols(train, "y"), lw.best_subsets(train, "y", ridge=0.3).model(4)
    expected = [np.mean((frame.y[:5] - model.predict(frame[:5])) ** 2) for model in models]
    assert errors.iloc[0].tolist() == pytest.approx(expected)
    in_call = lw.compare(frame, "y", methods=["best_subset"], repeats=3, ridge=[0.1, 1])
    in_method = lw.compare(frame, "y", methods=[lw.BestSubset(ridge=[0.1, 1])], repeats=3)
    assert in_call.errors.to_numpy() == pytest.approx(in_method.errors.to_numpy())
    assert in_call.models["best_subset"].ridge in (0.1, 1)


def test_the_estimator_tunes_a_list_of_ridges(frame, tuned):
    fitted = BestSubsetRegressorCV(ridge=RIDGES).fit(frame.drop(columns="y"), frame.y)
    fitted = pickle.loads(pickle.dumps(fitted))
    assert fitted.ridge_ == fitted.validation_.best_ridge == tuned.best_ridge
    assert fitted.coef_ == pytest.approx(tuned.model.slopes)


@pytest.mark.usefixtures("no_head_start")
def test_workers_get_the_ridge():
    with PicklingPool(2) as workers:
        shared = lw.best_subsets(*hard(40), ridge=0.05, executor=workers, time_limit=math.inf)
    assert workers.tasks
    assert shared.proved
    assert shared.objective == pytest.approx(lw.best_subsets(*hard(40), ridge=0.05).objective)
