"""SciPy's sparse matrices, which give what their dense copies do."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import leapwise as lw
from leapwise.sklearn import BestSubsetRegressor

RNG = np.random.default_rng(0)
DENSE = RNG.poisson(0.4, (60, 6))
Y = DENSE @ [2, 0, 0, -1, 0, 0] + RNG.normal(size=60)


@pytest.mark.parametrize(
    "kind", [sparse.csr_matrix, sparse.csc_array, sparse.coo_array, sparse.dok_matrix]
)
def test_the_functions_take_sparse_matrices(kind):
    X, dense = kind(DENSE), lw.best_subsets(DENSE, Y).best()
    model = lw.best_subsets(X, Y).best()
    assert_allclose(model.coef, dense.coef)
    assert_allclose(model.predict(X), dense.predict(DENSE))
    assert_allclose(model.diagnostics(X, Y), dense.diagnostics(DENSE, Y))
    assert_allclose(model.keep().predict(X), np.full(60, Y.mean()))
    study = lw.cross_validate(X, Y, cv=3)
    assert_allclose(study.predictions(X), lw.cross_validate(DENSE, Y, cv=3).predictions(DENSE))
    moments = lw.Moments([f"x{j}" for j in range(6)])
    moments.update(X, Y)
    assert_allclose(lw.ols(moments).coef, lw.ols(DENSE, Y).coef)
    with pytest.raises(ValueError, match="needs the 6 columns"):
        model.predict(kind(DENSE[:, :5]))


def test_one_too_large_to_be_dense_is_refused_but_can_be_predicted(monkeypatch):
    monkeypatch.setattr("leapwise._runtime.memory.available_memory", lambda: 1e8)
    X = sparse.eye(100_000, 2_000, format="csr")
    for fit in (lw.forward, BestSubsetRegressor().fit):
        with pytest.raises(MemoryError, match=r"X is sparse.* 100,000 by 2,000 .* 1\.6 GB"):
            fit(X, np.arange(100_000))
    model = lw.forward(X[:20], np.arange(20) ** 4, max_size=1).model(1)
    assert model.predict(X).argmax() == 19
