"""NIST's reference problems for linear regression."""

import json

import numpy as np
import pandas as pd
import pytest

import leapwise as lw

# The correct digits of the worst coefficient from R 4.2's lm, with tol = 1e-14 for Filip.
DIGITS_OF_LM = {
    "norris": 12.5,
    "pontius": 12.7,
    "noint1": 14.7,
    "noint2": 15.0,
    "filip": 7.2,
    "longley": 13.0,
    "wampler1": 9.8,
    "wampler2": 13.5,
    "wampler3": 9.3,
    "wampler4": 7.5,
    "wampler5": 5.5,
}


def digits(found, certified):
    return -np.log10(max(np.abs(np.asarray(found) / certified - 1).max(), 1e-15))


@pytest.mark.parametrize("name", DIGITS_OF_LM)
def test_coefficients_are_within_two_digits_of_lm(shared, name, target):
    certified = json.loads((shared / "data/raw/nist_certified.json").read_text())[name]
    data = pd.read_csv(shared / "data/raw" / certified["file"])
    X = data.drop(columns="y").to_numpy(float)
    if certified["degree"]:
        X = X ** np.arange(1, certified["degree"] + 1)
    model = lw.ols(X, data.y, intercept=certified["intercept"])
    assert not model.aliased
    assert digits(model.coef, certified["coefficients"]) >= DIGITS_OF_LM[name] - 2
    if certified["rss"]:
        assert digits(model.summary(X, data.y).table.std_err, certified["standard_errors"]) >= 6
    else:
        assert model.exact
