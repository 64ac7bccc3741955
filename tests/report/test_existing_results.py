"""A report on a result that exists: its model, and an error that is honest or says it is not."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import leapwise as lw

pytestmark = pytest.mark.usefixtures("no_figures")
FOLDS = np.arange(60) % 5


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(3)
    frame = pd.DataFrame(rng.normal(size=(60, 5)), columns=list("abcde"))
    frame["g"] = rng.choice(list("uvw"), 60)
    frame["w"] = rng.uniform(0.5, 2, 60)
    signal = frame.a + 0.3 * frame.b + 0.2 * frame.c + 0.4 * (frame.g == "v")
    return frame.assign(y=np.exp(0.3 * (signal + rng.normal(size=60))))


def by_hand(choose, data, **keywords):
    """Each row's prediction by the model that `choose` makes of the other folds."""
    predicted = np.empty(len(data))
    for fold in range(5):
        test = fold == FOLDS
        predicted[test] = choose(data[~test]).predict(data[test], **keywords)
    return predicted


def held_out(report, data, **keywords):
    return report.holdout.predictions(data, **keywords).to_numpy().ravel()


PLAIN = "y ~ a + b + c + d + e + g"
SEARCHES = {
    "rules": lambda d: lw.best_subsets(
        PLAIN, d, include="e", at_most_one=[["a", "b"]], requires={"c": "d"}, weights="w"
    ),
    "interaction": lambda d: lw.forward("y ~ a * g + poly(b, 2) + I(c > 0) + offset(d)", d),
    "no hierarchy": lambda d: lw.forward("y ~ a * g + a * b", d, hierarchy=False),
    "split": lambda d: lw.backward(PLAIN, d, split_factors=True, exclude="gw", min_size=2),
    "groups": lambda d: lw.top_models(PLAIN, d, term_groups={"bc": ["b", "c"]}, criterion="aic"),
    "columns": lambda d: lw.best_subsets(d, "y", exclude=["w", "a"], max_terms=1, intercept=False),
    "ridge": lambda d: lw.best_subsets(PLAIN, d, ridge=0.2, max_size=3),
    "rare levels": lambda d: lw.best_subsets(PLAIN, d, min_count=17, include="g"),
    "fixed effects": lambda d: lw.best_subsets("y ~ a + b + c", d, absorb="g"),
    "steps": lambda d: lw.stepwise(PLAIN, d, p_enter=0.2, p_remove=0.3, start=["d"]),
}


@pytest.mark.parametrize("name", SEARCHES)
def test_a_search_is_made_again_in_each_fold_with_all_its_rules(data, name):
    def choose(rows):
        found = SEARCHES[name](rows)
        return found.model if name == "steps" else found.best()

    found = SEARCHES[name](data)
    report = lw.report(found, data, cv=FOLDS)
    assert report.search is found
    assert report.model.terms == choose(data).terms
    assert not report.optimistic
    assert "optimistic" not in report.html
    assert_allclose(held_out(report, data), by_hand(choose, data))


@pytest.mark.parametrize(
    "keywords",
    [
        {"cv": 5, "ridge": [0, 0.5], "scoring": "mae", "seed": 2},
        {"cv": 4, "min_count": 14, "search": "forward"},
        {"cv": [(np.arange(end), np.arange(end, end + 10)) for end in (30, 40, 50)]},
    ],
)
def test_the_size_that_validation_chose_is_chosen_again_as_nested_does(data, keywords):
    study = lw.cross_validate(PLAIN, data, nested=True, **keywords)
    report = lw.report(study, data, lags=None if "ridge" in keywords else 1)
    assert report.model is study.model
    assert report.holdout.error[0] == pytest.approx(study.nested_error)
    assert ("regardless of time" in report.html) == (keywords["cv"] == 4)
    simpler = lw.report(study, data, criterion="cv_1se")
    assert simpler.model.size <= study.size_1se
    assert (simpler.holdout.nested_sizes <= study.nested_sizes).all()
    assert not simpler.optimistic


def test_a_forecast_is_set_against_the_mean_of_the_past(data):
    trend = data.assign(y=data.y + np.arange(60))
    report = lw.report(lw.ols("y ~ a", trend), trend, cv=[(np.arange(40), np.arange(40, 60))])
    assert f"misses by {(trend.y[40:] - trend.y[:40].mean()).abs().mean():.1f}." in report.html


def test_the_error_is_in_the_units_of_the_response(data):
    report = lw.report(lw.forward("log(y) ~ a + b + c", data), data, cv=FOLDS)
    expected = by_hand(lambda d: lw.forward("log(y) ~ a + b + c", d).best(), data, scale="response")
    assert f"<strong>{np.abs(data.y - expected).mean():.3f}</strong>" in report.html
    assert "In the units of y." in report.html


@pytest.mark.parametrize(
    "make",
    [
        lambda d: lw.best_subsets(PLAIN, d).model(3),
        lambda d: pickle.loads(pickle.dumps(lw.stepwise(PLAIN, d).model)),
        lambda d: lw.average(PLAIN, d),
        lambda d: lw.stability(PLAIN, d, repeats=3),
        lambda d: lw.stability_selection(PLAIN, d, repeats=5, size=2, expected_false=2),
        lambda d: lw.split_inference(PLAIN, d, size=2),
    ],
)
def test_a_choice_that_cannot_be_repeated_is_called_optimistic(data, make):
    report = lw.report(make(data), data, cv=FOLDS)
    assert report.optimistic
    assert "Average error (optimistic)" in report.html
    assert "error on unseen rows" not in report.html
    expected = by_hand(lambda rows: lw.ols(report.model.formula, rows), data)
    assert_allclose(held_out(report, data), expected)


@pytest.mark.parametrize(
    "keywords", [{"min_count": 17}, {"ridge": 0.3}, {"ridge": 0.3, "min_count": 17}]
)
def test_fixed_terms_keep_their_ridge_and_merge_their_levels_afresh(data, keywords):
    def fit(rows):
        return lw.ols("y ~ a + e + g", rows, **keywords)

    assert_allclose(held_out(lw.report(fit(data), data, cv=FOLDS), data), by_hand(fit, data))


def test_an_error_that_cannot_be_measured_is_said_to_be_so(data):
    with pytest.warns(UserWarning, match="could not be measured: cv is 70"):
        report = lw.report(lw.ols("y ~ a", data), data, cv=70)
    assert report.holdout is None
    assert "was not measured" in report.html


def test_arrays_and_weights_come_as_they_did(data):
    X, y, w = data[list("abcd")].to_numpy(), data.y.to_numpy(), data.w.to_numpy()
    report = lw.report(lw.forward(X, y, weights=w), (X, y), weights=w, cv=FOLDS)
    expected = lw.cross_validate(X, y, weights=w, cv=FOLDS, search="forward", criterion="bic")
    assert_allclose(report.holdout.errors, expected.errors)
    assert "    (X, y),\n" in report.call


def test_rows_that_an_unused_column_cost_stay_out(data):
    gaps = data.assign(e=data.e.where(data.index % 7 > 0))
    model = lw.best_subsets(PLAIN, gaps, missing="drop").model(1)
    tested = ~np.isnan(held_out(lw.report(model, gaps, cv=FOLDS), gaps))
    assert tested.tolist() == gaps.e.notna().tolist()


def test_a_model_that_nothing_chose_is_not_optimistic(data):
    events = data.assign(y=data.y > 1)
    report = lw.report(lw.glm("y ~ a + g", events, family="binomial"), events, cv=FOLDS)
    expected = by_hand(lambda rows: lw.glm("y ~ a + g", rows, family="binomial"), events)
    assert not report.optimistic
    assert f"<strong>{np.mean((expected > 0.5) == events.y):.1%}</strong>" in report.html


def test_what_a_result_cannot_take_is_refused(data):
    found = lw.best_subsets(PLAIN, data)
    for result, rows, keywords, error, words in [
        (lw.cross_validate(PLAIN, data), data[::-1], {}, ValueError, "same order"),
        (found, None, {}, TypeError, "holds no rows"),
        (found, data.head(30), {}, ValueError, "rows that the model was fitted on"),
        (found, data, {"max_size": 2}, TypeError, "max_size cannot be given"),
        (found, data, {"search": "forward"}, TypeError, "search cannot be given"),
        (found.best(), data, {"size": 2}, ValueError, "has one model"),
        (found.best(), data, {"bootstrap": 5}, ValueError, "does not record"),
        (lw.compare(PLAIN, data, methods=["ols"], repeats=1), data, {}, TypeError, "no one model"),
    ]:
        with pytest.raises(error, match=words):
            lw.report(result, rows, **keywords)
