"""`split_inference` against statsmodels, and the coverage of its intervals in simulation."""

import numpy as np
import pytest
import statsmodels.api as sm

import leapwise as lw
from searches import correlated


@pytest.mark.parametrize("groups", [None, np.arange(80) // 4])
def test_split_inference_is_least_squares_on_the_other_rows(groups):
    (X, y), weights = correlated(6, n=80, seed=6), np.linspace(1, 2, 80)
    X *= np.logspace(-1, 2, 6)
    result = lw.split_inference(X, y, size=2, level=0.9, groups=groups, weights=weights)
    train, test = result.splits[0]
    assert (
        result.terms == lw.best_subsets(X[train], y[train], weights=weights[train]).model(2).terms
    )
    columns = sm.add_constant(X[np.ix_(test, result.model.term_numbers)])
    how = {} if groups is None else {"cov_type": "cluster", "cov_kwds": {"groups": groups[test]}}
    fit = sm.WLS(y[test], columns, weights[test]).fit(use_t=True, **how)
    expected = np.column_stack([fit.params, fit.bse, fit.tvalues, fit.pvalues, fit.conf_int(0.1)])
    np.testing.assert_allclose(result.table, expected, rtol=1e-8)


def test_split_inference_covers_on_pure_noise():
    rng, split, naive = np.random.default_rng(7), [], []
    for seed in range(400):
        X, y = rng.normal(size=(40, 12)), rng.normal(size=40)
        result = lw.split_inference(X, y, size=2, seed=seed, level=0.9)
        split += (result.conf_int().to_numpy()[1:].prod(axis=1) < 0).tolist()
        naive += (result.selected.conf_int(0.9).to_numpy()[1:].prod(axis=1) < 0).tolist()
    assert np.mean(split) == pytest.approx(0.9, abs=0.03)
    assert np.mean(naive) < 0.6


def test_split_inference_needs_rows_to_spare():
    with pytest.raises(ValueError, match="make test larger"):
        lw.split_inference(*correlated(6, n=80, seed=8), size=3, test=4)


def test_split_inference_after_stepwise():
    X, y = correlated(6, n=80, seed=11)
    result = lw.split_inference(X, y, search=lw.Stepwise(p_enter=0.05))
    train, test = result.splits[0]
    assert result.terms == lw.stepwise(X[train], y[train], p_enter=0.05).model.terms
    expected = lw.ols(X[test][:, list(result.model.term_numbers)], y[test])
    np.testing.assert_allclose(result.table["std_err"], expected.summary().table["std_err"])
