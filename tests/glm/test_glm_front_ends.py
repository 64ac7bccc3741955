"""A family in the plots, saved models, the command, the report and the classifiers."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.utils.estimator_checks import parametrize_with_checks

import leapwise as lw
from command_runner import refusal, result, run
from leapwise.sklearn import (
    BestSubsetClassifier,
    BestSubsetClassifierCV,
    BestSubsetRegressor,
    StepwiseClassifier,
)
from oracles.glm_r import EXAMPLES

BY_BIC = ["glu", "bmi", "ped", "age"]


@pytest.fixture
def model(pima):
    return lw.top_models("type ~ .", pima, family="binomial").best()


def test_the_curves_are_of_the_rows_given(pima, model):
    titles = [ax.get_xlabel() for ax in model.plot(pima).flat]
    assert titles == ["predicted probability", "false positive rate", "fitted value", "leverage"]
    for rows, remark in ((pima, ", on the rows of the fit"), (pima.head(50), "")):
        area = roc_auc_score(rows.type, model.predict(rows))
        legend = model.plot(rows, kind="roc").get_legend()
        assert legend.get_texts()[0].get_text() == f"AUC {area:.3f}{remark}"
    rows = pima.head(50).assign(fit=model.predict(pima.head(50))).sort_values("fit")
    groups = np.c_[rows.fit, rows.type == "Yes"].reshape(10, 5, 2).mean(axis=1)
    assert_allclose(model.plot(rows, kind="calibration").lines[-1].get_xydata(), groups)
    with pytest.raises(ValueError, match="only one class"):
        model.plot(pima[pima.type == "No"], kind="roc")
    with pytest.raises(ValueError, match="the rows that the model was fitted on"):
        model.plot(pima.head(50))


def test_a_stored_model_holds_no_rows_and_says_so(pima, model, tmp_path):
    tall = lw.glm(model.formula, pd.concat([pima] * 20), family="binomial")
    assert len(pickle.dumps(tall)) < len(pickle.dumps(model)) + 200
    model.save(path := tmp_path / "model.json")
    same = lw.load_model(path)
    assert_array_equal(same.predict(pima), model.predict(pima))
    with pytest.raises(ValueError, match="needs the rows"):
        same.drop1()
    path.write_text(json.dumps(json.loads(path.read_text()) | {"level": 0}))
    with pytest.raises(ValueError, match=r"model\.json"):
        lw.load_model(path)


def test_the_command_chooses_saves_and_predicts(pima, model, tmp_path):
    pima.to_csv(file := tmp_path / "pima.csv", index=False)
    assert "--family binomial" in refusal(file, "-r", "type")
    given, saved = (file, "-r", "type", "--family", "binomial"), tmp_path / "model.json"
    assert "least squares" in refusal(*given, "--criterion", "cp")
    found = result(*given, "--save", saved, "--level", "0.9")["model"]
    assert (found["terms"], found["event"]) == (BY_BIC, "Yes")
    table = pd.DataFrame(found["coefficients"])
    assert_allclose(table[["lower", "upper"]], model.conf_int(0.9))
    assert_allclose(table[["ratio_lower", "ratio_upper"]], np.exp(model.conf_int(0.9)))
    predicted = result("--model", saved, "--predict", file, "--interval", "confidence")
    assert_allclose(pd.DataFrame(predicted["predictions"]), model.predict(pima, "confidence"))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("trials", ["--family", "binomial", "--trials", "total", "--scoring", "brier"]),
        ("quasi", ["--family", "poisson", "--dispersion", "estimate"]),
    ],
)
def test_the_command_takes_trials_and_a_dispersion(name, options, tmp_path):
    example = EXAMPLES[name]
    example.data.to_csv(file := tmp_path / "table.csv", index=False)
    ran = run(file, "-f", example.formula, "--search", "stepwise", "--cv", "3", *options)
    model = lw.stepwise(example.formula, example.data, **example.options).model
    assert ran.code == 0
    assert f"aic {model.aic:.2f}" in ran.out


def test_the_report_names_the_family_and_what_is_separated(pima):
    data = pima[["type", "glu"]].assign(**{"<b>": (pima.type == "No") & (pima.index < 40)})
    report = lw.report("type ~ .", data, family="binomial", cv=2, repeats=None, level=0.9)
    assert report.model.separated == ("<b>",)
    for words in ("probability that type is Yes", "Odds ratio", "90% range", "cannot be measured"):
        assert words in report.html
    assert "<b>" not in report.html


# Several checks fit noise, for which choosing no feature is right.
@pytest.mark.filterwarnings("ignore:No features were selected")
@parametrize_with_checks([BestSubsetClassifier(), BestSubsetClassifierCV(), StepwiseClassifier()])
def test_scikit_learn_checks(estimator, check):
    if sklearn.__version__.startswith("1.6.") and "weight_equivalence" in check.func.__name__:
        pytest.skip("this version gives its two fits different classes")
    check(estimator)


@pytest.mark.parametrize(
    "estimator",
    [
        BestSubsetClassifier(),
        BestSubsetClassifier(size=4),
        BestSubsetClassifierCV(cv=5, rule="1se"),
        StepwiseClassifier(criterion="bic"),
    ],
)
@pytest.mark.filterwarnings("ignore:'C' was deprecated")  # in scikit-learn 1.10, for the oracle
def test_a_classifier_is_the_logistic_fit_of_its_features(estimator, pima):
    X, y = pima.drop(columns="type"), pima.type
    fitted = pickle.loads(pickle.dumps(estimator.fit(X, y)))
    assert fitted.get_feature_names_out().tolist() == BY_BIC
    plain = LogisticRegression(C=1e30, solver="newton-cholesky", tol=1e-10).fit(X[BY_BIC], y)
    assert_allclose(fitted.predict_proba(X), plain.predict_proba(X[BY_BIC]), rtol=1e-6)
    assert_array_equal(fitted.predict(X), plain.predict(X[BY_BIC]))


def test_a_classifier_names_a_missing_label(pima):
    with pytest.raises(ValueError, match="y has missing labels, first in row 2"):
        StepwiseClassifier().fit(pima[["glu"]], pima.type.where(pima.index != 2))


def test_a_regressor_given_two_labels_names_a_classifier(pima):
    with pytest.raises(ValueError, match="'No', 'Yes': use a classifier"):
        BestSubsetRegressor().fit(pima.drop(columns="type"), pima["type"])
