"""The estimators, by scikit-learn's own checks and as people use them."""

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV, GroupKFold, PredefinedSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import leapwise as lw
from leapwise.sklearn import BestSubsetRegressor, BestSubsetRegressorCV, StepwiseRegressor

KINDS = [BestSubsetRegressor, BestSubsetRegressorCV, StepwiseRegressor]
FOUR_FOLDS = PredefinedSplit(np.arange(32) % 4)
# mtcars, sizes 1 to 4, with the search repeated in each of those folds.
FOLD_ERRORS = [12.051398, 9.437324, 12.476214, 11.158710]


@pytest.fixture
def cars(mtcars):
    return mtcars.drop(columns="mpg"), mtcars.mpg


# Several checks fit noise, for which choosing no feature is right. One gives cross-validation
# 15 distinct rows of 30 features, where proving every size in every fold takes minutes.
@pytest.mark.filterwarnings("ignore:No features were selected")
@parametrize_with_checks(
    [BestSubsetRegressor(), BestSubsetRegressorCV(max_size=6), StepwiseRegressor()]
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("estimator", "names"),
    [
        (BestSubsetRegressor(), ["wt", "qsec", "am"]),
        (BestSubsetRegressor(size=2), ["cyl", "wt"]),
        (BestSubsetRegressor(size=3, include=["disp", "drat"]), ["disp", "drat", "carb"]),
        (BestSubsetRegressor(exclude=["cyl", "disp"]), ["wt", "qsec", "am"]),
        (BestSubsetRegressorCV(cv=FOUR_FOLDS, max_size=4), ["cyl", "wt"]),
        (StepwiseRegressor(direction="forward"), ["cyl", "hp", "wt"]),
        (StepwiseRegressor(p_enter=0.05), ["cyl", "wt"]),
    ],
)
def test_selects_and_fits(estimator, names, cars):
    X, y = cars
    estimator.fit(X, y)
    plain = LinearRegression().fit(X[names], y)
    assert estimator.get_feature_names_out().tolist() == names == list(estimator.model_.terms)
    np.testing.assert_array_equal(estimator.transform(X), X[names])
    np.testing.assert_allclose(estimator.coef_[estimator.get_support()], plain.coef_)
    np.testing.assert_allclose(estimator.predict(X), plain.predict(X[names]))


def test_rules_name_the_columns_of_an_array_by_position(cars):
    X, y = cars
    fitted = BestSubsetRegressor(size=3, exclude=[0], term_groups={"pair": [4, 9]}, include="pair")
    support = fitted.fit(X.to_numpy(), y).get_support(indices=True)
    assert {4, 9} < set(support) <= set(range(1, 10))
    np.testing.assert_array_equal(np.flatnonzero(fitted.coef_), support)


def test_a_feature_may_be_named_intercept(cars):
    X, y = cars
    fitted = BestSubsetRegressor(exclude="cyl").fit(X.rename(columns={"wt": "Intercept"}), y)
    assert fitted.get_feature_names_out().tolist() == ["Intercept", "qsec", "am"]


def test_no_intercept(cars):
    fitted = BestSubsetRegressor(size=2, fit_intercept=False).fit(*cars)
    assert fitted.intercept_ == 0
    assert np.sum((fitted.predict(cars[0]) - cars[1]) ** 2) == pytest.approx(290.738067)


def test_grid_search_over_a_pipeline(cars):
    pipeline = make_pipeline(StandardScaler(), BestSubsetRegressor()).set_output(transform="pandas")
    grid = {"bestsubsetregressor__size": [1, 2, 3, 4]}
    search = GridSearchCV(pipeline, grid, cv=FOUR_FOLDS, scoring="neg_mean_squared_error")
    search.fit(*cars)
    assert -search.cv_results_["mean_test_score"] == pytest.approx(FOLD_ERRORS)
    assert search.best_estimator_.get_feature_names_out().tolist() == ["cyl", "wt"]


@pytest.mark.parametrize("kind", KINDS)
def test_selects_for_a_later_step(kind, cars):
    X, y = cars
    pipeline = make_pipeline(kind(max_size=50), LinearRegression()).set_output(transform="pandas")
    np.testing.assert_allclose(pipeline.fit(X, y).predict(X), pipeline[0].predict(X))


@pytest.mark.parametrize("kind", [BestSubsetRegressor, StepwiseRegressor])
def test_sample_weight_repeats_rows(kind, cars):
    X, y = cars
    counts = np.arange(32) % 5
    rows = np.repeat(np.arange(32), counts)
    weighted, repeated = kind().fit(X, y, counts), kind().fit(X.iloc[rows], y.iloc[rows])
    np.testing.assert_allclose(weighted.coef_, repeated.coef_)
    assert weighted.model_.bic == pytest.approx(repeated.model_.bic)


def test_cross_validation_is_that_of_the_package(cars):
    fitted = BestSubsetRegressorCV(cv=FOUR_FOLDS, min_size=1, max_size=4).fit(*cars)
    assert fitted.validation_.table.mse.tolist() == pytest.approx(FOLD_ERRORS)
    sparing = BestSubsetRegressorCV(rule="1se", random_state=3).fit(*cars)
    assert sparing.size_ == lw.cross_validate(*cars, seed=3).size_1se


@pytest.mark.parametrize("cv", [4, GroupKFold(4)])
def test_groups_stay_together(cv, cars):
    groups = np.arange(32) // 4
    fitted = BestSubsetRegressorCV(cv=cv).fit(*cars, groups=groups)
    for train, test in fitted.validation_.splits:
        assert not set(groups[train]) & set(groups[test])


@pytest.mark.parametrize("kind", [BestSubsetRegressor, StepwiseRegressor])
def test_weights_that_are_shares_are_refused(kind, cars):
    with pytest.raises(ValueError, match="sample_weight counts rows"):
        kind().fit(*cars, sample_weight=np.full(32, 1 / 32))


@pytest.mark.parametrize("limit", ["size", "max_size"])
def test_a_limit_may_exceed_the_features_that_are_not_excluded(mtcars, limit):
    X = mtcars[["wt", "hp", "qsec"]]
    fitted = BestSubsetRegressor(exclude="hp", **{limit: 3}).fit(X, mtcars["mpg"])
    assert fitted.get_support().tolist() == [True, False, True]
