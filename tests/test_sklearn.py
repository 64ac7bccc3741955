"""The estimators, by scikit-learn's own checks and as people use them."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, PredefinedSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import leapwise as lw
from leapwise.sklearn import (
    BestSubsetRegressor,
    BestSubsetRegressorCV,
    StepwiseClassifier,
    StepwiseRegressor,
)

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


@pytest.fixture(scope="module")
def homes(ames):
    X = ames[["Gr_Liv_Area", "Roof_Matl", "Neighborhood", "Heating"]].iloc[::5]
    return X.astype({"Heating": "category"}), np.log(ames["Sale_Price"].iloc[::5])


def test_a_grid_search_meets_levels_that_a_fold_lacks(homes):
    (X, y), folds = homes, KFold(3)
    forced = BestSubsetRegressor(include=list(X))
    search = GridSearchCV(forced, {"min_count": [None, 10]}, cv=folds, error_score="raise")
    search.set_params(scoring="neg_mean_squared_error").fit(X, y)
    for least, score in zip([None, 10], search.cv_results_["mean_test_score"], strict=True):
        study = lw.cross_validate(X, y, cv=folds, include=list(X), min_count=least)
        assert -score == pytest.approx(study.mse[-1])
    with pytest.raises(ValueError, match="never saw"):
        forced.set_params(unseen="error").fit(X, y).predict(X.assign(Heating="Peat"))


def test_a_pickled_classifier_keeps_its_merged_levels(homes):
    X, y = homes
    fitted = StepwiseClassifier(min_count=10).fit(X, y > 12)
    new = X.head(2).assign(Neighborhood=["Atlantis", X.Neighborhood.value_counts().index[-1]])
    same = pickle.loads(pickle.dumps(fitted)).predict_proba(new.assign(Neighborhood="Lyonesse"))
    np.testing.assert_allclose(fitted.predict_proba(new), same)
    np.testing.assert_allclose(fitted.model_.predict(new), same[:, 1])


@pytest.mark.parametrize("kind", KINDS)
def test_sparse_dummies_from_an_earlier_step(kind, homes):
    X, y = homes[0][["Neighborhood"]], homes[1]
    own, dense = (
        make_pipeline(OneHotEncoder(sparse_output=is_sparse), kind(max_size=3)).fit(X, y)
        for is_sparse in (True, False)
    )
    assert own[-1].size_
    np.testing.assert_allclose(own.predict(X), dense.predict(X))
    np.testing.assert_array_equal(own.transform(X).toarray(), dense.transform(X))


@pytest.mark.parametrize("kind", KINDS)
def test_fixed_effects_and_a_limit_on_terms(kind, cars):
    X, y = cars[0][["cyl", "hp", "qsec", "wt", "drat"]], cars[1]
    fitted = kind(absorb="cyl", exclude="hp", max_terms=1, max_size=9).fit(X, y)
    dummies = pd.get_dummies(X[["wt", "cyl"]], columns=["cyl"])
    plain = LinearRegression().fit(dummies, y)
    assert fitted.get_feature_names_out().tolist() == ["wt"]
    np.testing.assert_allclose(fitted.coef_, [0, 0, 0, plain.coef_[0], 0])
    np.testing.assert_allclose(
        pickle.loads(pickle.dumps(fitted)).predict(X), plain.predict(dummies)
    )
    assert fitted.predict(X.assign(cyl=5)).mean() == pytest.approx(y.mean())
    with pytest.raises(TypeError, match="columns of a frame"):
        fitted.fit(X.to_numpy(), y)
