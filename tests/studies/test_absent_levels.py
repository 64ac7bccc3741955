"""A level that a training set lacks gets the mean effect, even if it is the reference level."""

import numpy as np
import pandas as pd
import pytest

import leapwise as lw

FORMULAS = ["y ~ x * f", "y ~ f * g", "y ~ f:x + g", "y ~ f:g + x", "y ~ f * (x + z)", "y ~ f*g*x"]


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("formula", FORMULAS)
def test_absent_levels_do_not_depend_on_the_reference(formula, intercept):
    rng = np.random.default_rng(6)
    f = np.array([0, 1, 2, 2, 3, 3, 3, *rng.integers(4, 6, 53)])
    g = np.array([*rng.integers(0, 2, 58), 2, 2])
    data = pd.DataFrame(rng.normal(2, size=(60, 4)) ** 2, columns=["x", "z", "y", "w"])
    data["y"] += f * data["x"] + g

    def errors(shift):
        named = data.assign(
            f=[f"f{(v + shift) % 6}" for v in f], g=[f"g{(v + shift) % 3}" for v in g]
        )
        options = {"intercept": intercept, "weights": "w", "cv": np.arange(60) % 2}
        ols = lw.compare(formula, named, methods=["ols"], **options).errors
        return np.column_stack([lw.cross_validate(formula, named, **options).errors, ols])

    for shift in range(1, 6):
        np.testing.assert_allclose(errors(shift), errors(0), rtol=1e-6)


@pytest.mark.parametrize("formula", ["Sales ~ Price * ShelveLoc", "Sales ~ US * ShelveLoc + Age"])
@pytest.mark.parametrize("absent", ["Bad", "Good"])
@pytest.mark.parametrize("split", [False, True])
def test_an_absent_level_is_the_weighted_mean_of_the_others(carseats, formula, absent, split):
    test = (carseats["ShelveLoc"] == absent).to_numpy()
    train, new = carseats[~test], carseats[test]
    model = lw.ols(formula, train, weights="Population")
    shares = train.groupby("ShelveLoc")["Population"].sum() / train["Population"].sum()
    mixed = sum(share * model.predict(new.assign(ShelveLoc=k)) for k, share in shares.items())
    expected = np.average((new["Sales"] - mixed) ** 2, weights=new["Population"])
    result = lw.validate(
        formula, carseats, test=test, weights="Population", include=model.terms, split_factors=split
    )
    assert result.mse == pytest.approx([expected])
    assert result.model.size == lw.ols(formula, carseats).size


def test_the_manuals_example_of_an_absent_level():
    data = pd.DataFrame({"g": list("aaabc"), "y": [9.0, 10, 11, 18, 0]})
    result = lw.validate("y ~ g", data, test=[4], include="g")
    assert result.mse == pytest.approx([12**2])


@pytest.mark.parametrize("how", [{"exclude": "carb4"}, {"intercept": False}, {}])
def test_split_factors_score_the_levels_seen_as_they_are(mtcars, how):
    cars = mtcars.astype({"carb": str, "am": str})
    formula, test = "mpg ~ am + carb * wt", np.arange(32) < 6
    result = lw.validate(formula, cars, test=test, split_factors=True, max_size=4, **how)
    losses = (result.searches[0].predict(cars[test]) - cars[["mpg"]][test].to_numpy()) ** 2
    np.testing.assert_allclose(result.mse, losses.mean(axis=0))


@pytest.mark.parametrize(
    ("how", "absent"),
    [
        ({"exclude": "carb2"}, "4"),
        ({"exclude": ["carb2", "carb3"]}, "8"),
        ({"intercept": False}, "4"),
        ({"intercept": False}, "1"),
        ({"intercept": False, "exclude": "am1"}, "4"),
    ],
)
def test_split_factors_give_an_absent_level_the_mean_effect(mtcars, how, absent):
    cars = mtcars.astype({"carb": str, "am": str})
    formula, test = "mpg ~ am + carb + wt", cars["carb"] == absent
    result = lw.validate(formula, cars, test=test, split_factors=True, **how)
    found, new = result.searches[0], cars[test]
    shares = cars["carb"][~test].value_counts(normalize=True)
    mixed = sum(share * found.predict(new.assign(carb=level)) for level, share in shares.items())
    np.testing.assert_allclose(result.mse, ((mixed - new[["mpg"]].to_numpy()) ** 2).mean(axis=0))


@pytest.mark.parametrize("absent", ["Bad", "Good"])
def test_an_absent_level_with_a_ridge(carseats, absent):
    test, formula = (carseats["ShelveLoc"] == absent).to_numpy(), "Sales ~ Price + ShelveLoc + US"
    train, new = carseats[~test], carseats[test]
    model, shares = lw.ols(formula, train, ridge=0.5), train["ShelveLoc"].value_counts(True)
    mixed = sum(share * model.predict(new.assign(ShelveLoc=k)) for k, share in shares.items())
    result = lw.validate(formula, carseats, test=test, ridge=0.5)
    np.testing.assert_allclose(result.predictions(carseats).iloc[test, -1], mixed)


TERM_OF_COLUMN = np.repeat([0, 1, 2], [1, 2, 2])


def columns(rows):
    """Those of `x * g`, with a as the reference."""
    x, dummies = rows[["x"]].to_numpy(), np.column_stack([rows["g"] == k for k in "bc"])
    return np.hstack([x, dummies, x * dummies])


@pytest.mark.parametrize("ridge", [0.01, 1])
def test_a_ridge_penalises_an_interaction_as_on_all_the_rows(ridge):
    random = np.random.default_rng(0)
    data = pd.DataFrame({"x": random.normal(1, size=60), "g": list("abc") * 20})
    data["y"] = data["x"] * np.tile([1, 3, -1], 20) + random.normal(size=60)
    test = (data["g"] == "a").to_numpy() | (np.arange(60) < 10)
    train = data[~test]

    mean = columns(train).mean(axis=0)
    centred = columns(train) - mean
    penalised = centred.T @ centred * (1 + ridge * np.equal.outer(TERM_OF_COLUMN, TERM_OF_COLUMN))
    coef = np.linalg.lstsq(penalised, centred.T @ train["y"], rcond=1e-12)[0]

    def predict(rows):
        return train["y"].mean() + (columns(rows) - mean) @ coef

    shares = train["g"].value_counts(normalize=True)
    mixed = sum(share * predict(data.assign(g=k)) for k, share in shares.items())
    expected = np.where(data["g"] == "a", mixed, predict(data))
    result = lw.validate("y ~ x * g", data, test=test, ridge=ridge)
    np.testing.assert_allclose(result.predictions(data).iloc[test, -1], expected[test])
