"""A training set that lacks the reference level keeps the coding of the whole table."""

import numpy as np
import pandas as pd
import pytest

import leapwise as lw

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
