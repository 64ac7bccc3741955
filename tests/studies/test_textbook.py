"""Validation, cross-validation and comparisons against R."""

import numpy as np
import pytest

import leapwise as lw

FAT = "brozek ~ . - siri - density - free"


def close(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=1e-8)


def check_coef(model, expected):
    assert list(model.coef.index) == ["Intercept", *list(expected)[1:]]
    close(model.coef, list(expected.values()))


@pytest.mark.parametrize("name", ["validation", "validation_half"])
def test_hitters_validation(hitters, textbook, name):
    expected = textbook["hitters"][name]
    result = lw.validate("Salary ~ .", hitters, test=expected["test"], min_size=1)
    close(result.table["mse"], expected["mse"])
    if "train_coef_10" in expected:
        check_coef(result.searches[0].model(10), expected["train_coef_10"])


def test_hitters_cross_validation(hitters, textbook):
    expected = textbook["hitters"]
    result = lw.cross_validate("Salary ~ .", hitters, cv=expected["cv"]["folds"], min_size=1)
    close(result.errors, expected["cv"]["errors"])
    close(result.table["mse"], expected["cv"]["mse"])
    assert (result.best_size, round(result.table["mse"].min(), 1)) == (11, 118211.1)
    check_coef(result.model, expected["coef_11"])
    assert result.model.proved
    check_coef(result.refit(10), expected["coef_10"])
    uneven = lw.cross_validate("Salary ~ .", hitters, cv=expected["cv_uneven"]["folds"], min_size=1)
    close(uneven.mse, expected["cv_uneven"]["mse"])


def test_hitters_under_fifty_seeds(hitters, textbook):
    held, folded = textbook["hitters"]["validation_50"], textbook["hitters"]["cv_50"]
    by_test = lw.stability("Salary ~ .", hitters, test=held["test"], min_size=1)
    by_cv = lw.stability("Salary ~ .", hitters, cv=np.array(folded["folds"]), min_size=1)
    assert by_test.sizes.tolist() == held["best_size"]
    assert by_cv.sizes.tolist() == folded["best_size"]


def test_fat_forward_and_backward(fat, textbook):
    expected = textbook["fat_without_siri_density_free"]
    for run in expected["forward_validation"]:
        result = lw.validate(FAT, fat, test=run["test"], search="forward", min_size=1)
        close(result.mse, run["mse"])
        check_coef(result.model, run["refit"])
    run = expected["backward_cv"]
    result = lw.cross_validate(FAT, fat, cv=run["folds"], search="backward", min_size=1)
    close(result.mse, run["mse"])
    close(result.model.coef, run["model"]["coef"])


def test_retinol_where_the_mean_is_best(retinol, textbook):
    expected = textbook["retinol"]
    held = lw.validate("retplasma ~ .", retinol, test=expected["validation"]["test"], min_size=1)
    close(held.mse, expected["validation"]["mse"])
    check_coef(held.searches[0].model(4), expected["validation"]["train_coef_4"])
    slopes = lw.cross_validate("retplasma ~ .", retinol, cv=expected["cv"]["folds"], min_size=1)
    close(slopes.mse, expected["cv"]["mse"])
    assert slopes.best_size == 5
    result = lw.cross_validate("retplasma ~ .", retinol, cv=expected["cv"]["folds"])
    assert (result.best_size, round(result.mse[0]), result.model.terms) == (0, 44306, ())


def test_fat_comparison(fat, textbook):
    expected = textbook["fat_comparison"]
    methods = {"ols": "ols", "best_5": lw.BestSubset(size=5), "step": "stepwise"}
    methods |= {f"{kind.__name__}{k}": kind(k) for kind in (lw.PCR, lw.PLS) for k in range(1, 18)}
    result = lw.compare("brozek ~ .", fat, methods=methods, test=expected["test"])
    by_components = expected["pcr_by_components"] + expected["pls_by_components"]
    simple = [expected["ols"], expected["best_5"], expected["step_aic"]["mse"]]
    close(result.table["mse"], simple + by_components)
    assert list(result.models["step"].terms) == expected["step_aic"]["terms"]


def test_selection_stays_inside_the_folds(mtcars):
    result = lw.cross_validate("mpg ~ .", mtcars, cv=np.arange(32) % 4, min_size=1, max_size=4)
    assert result.mse == pytest.approx([12.051398, 9.437324, 12.476214, 11.158710], abs=1e-6)


@pytest.mark.parametrize("reference", [1, 2, 3, 4, 6, 8])
@pytest.mark.parametrize("split", [False, True])
def test_a_level_absent_from_training(mtcars, reference, split):
    cars = mtcars.assign(carb=[f"{'a' if c == reference else 'b'}{c}" for c in mtcars["carb"]])
    result = lw.cross_validate(
        "mpg ~ wt + carb", cars, cv=np.arange(32) % 4, include=["wt", "carb"], split_factors=split
    )
    assert result.table["mse"].to_dict() == pytest.approx({6: 10.816099}, abs=1e-6)
