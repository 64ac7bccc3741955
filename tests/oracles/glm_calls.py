"""The public calls with a family on the seeded problems of `glm_problems`, against brute force.

The long run: PYTHONPATH=tests python -m oracles.glm_calls FIRST_SEED COUNT
"""

import pickle
import re
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose
from scipy import stats
from scipy.linalg import null_space

import leapwise as lw
from oracles.glm import deviance_of, separated_rows
from oracles.glm_problems import Truth, draw, index_of
from oracles.seeds import long_run
from searches import SEARCHES

# Some of the problems are rightly refused.
_REFUSALS = "nothing to explain|rules|distinct rows allow|allows no size|forces in|no model"


def stated(case):
    """The formula, the frame and the keywords."""
    columns = [f"x{j}" for j in range(case.X.shape[1])]
    data = pd.DataFrame(case.X, columns=columns).assign(y=case.y)
    names = [f"t{t}" for t in range(len(case.groups))]
    formula = f"y ~ {int(case.intercept)} + {' + '.join(columns)}"
    if case.offset is not None:
        data["o"], formula = case.offset, formula + " + offset(o)"
    options = {
        "family": case.family,
        "term_groups": {
            t: [columns[j] for j in js] for t, js in zip(names, case.groups, strict=True)
        },
        "include": [names[t] for t in case.forced],
        "requires": {names[t]: [names[b] for a, b in case.needs if a == t] for t, _ in case.needs},
        "at_most_one": [[names[t] for t in each] for each in case.exclusive],
        "min_size": case.min_size,
        "max_size": case.X.shape[1] if case.max_size is None else case.max_size,
        "max_terms": case.max_terms,
        "threads": 1,
    }
    for key in ("weights", "frequencies", "trials"):
        if (values := getattr(case, key)) is not None:
            data[key], options[key] = values, key
    return formula, data, options


def _bic(case, truth):
    """Of every model."""
    y, trials = case.y, case.each("trials", 1)
    if case.family == "poisson":
        saturated = stats.poisson.logpmf(y, y)
    else:
        saturated = stats.binom.logpmf(y, trials, y / trials)
    price = np.log(case.each("frequencies", 1).sum())
    return truth.loss - 2 * saturated @ case.weight + price * (truth.size + case.intercept)


def _check_choice(found, truth, bic):
    """What is called proved is the best, and what a finished search finds is."""
    model = found.best("bic")
    own = index_of(model.term_numbers)
    assert truth.allowed[own]
    assert_allclose(model.bic, bic[own], rtol=1e-9, atol=truth.tolerance)
    assert model.proved or not (found.method == "exact" and found.proved)
    assert not model.proved or model.bic <= bic[truth.allowed].min() + 2 * truth.tolerance
    return model


def _check_model(case, model, data, counts):
    counting = data[case.weight > 0]
    link = np.zeros(len(data))
    link[case.weight > 0] = model.predict(counting, scale="link")
    assert_allclose(deviance_of(case, link), model.deviance, atol=1e-6 * (model.null_deviance + 1))

    # A coefficient has a finite estimate if the rows that are not separated determine it.
    table, held = model.summary(data).table, case.columns(model.term_numbers)
    estimated = table.coef.notna().to_numpy()
    columns = np.array(held, dtype=int)[estimated[case.intercept :]].tolist()
    X = case.design(columns)
    if X.size and np.linalg.cond(X := X / np.linalg.norm(X, axis=0)) < 1e3:
        # Near twins can put a finite maximum so far out that no double tells it from none.
        sure = np.abs(link) > (25 if model.separated else np.inf)
        rest = X[(case.weight > 0) & ~separated_rows(case, columns) & ~sure]
        free = np.abs(null_space(np.vstack([rest, 0 * X[:1]]), 1e-10)).sum(axis=1) > 1e-7
        assert table.std_err[estimated].isna().tolist() == free.tolist()
        assert bool(model.separated) == free[case.intercept :].any()
        counts["separated"] += bool(model.separated)

    with tempfile.TemporaryDirectory() as folder:
        model.save(path := Path(folder, "model.json"))
        for same in (lw.load_model(path), pickle.loads(pickle.dumps(model))):
            assert str(same.summary(data)) == str(model.summary(data))
            assert_allclose(*(each.predict(counting, "confidence") for each in (same, model)))
    assert len(model.diagnostics(data)) == len(counting)
    assert (model.add1().deviance <= model.deviance + 1e-6 * (model.null_deviance + 1)).all()


def _check_validation(formula, data, options, search):
    """The training deviance of each size is that of a search of the training rows."""
    found = lw.validate(formula, data, search=search, **options)
    assert np.isfinite(found.error).all()
    assert str(found)
    rows = data.iloc[found.splits[0].train]
    total = (rows.get("weights", 1) * rows.get("frequencies", 1) * np.ones(len(rows))).sum()
    for size, deviance in zip(found.sizes.tolist(), found.train_deviance, strict=True):
        try:
            own = SEARCHES[search](formula, rows, **options | {"max_size": size})
        except ValueError:  # these rows have one class, or no such size
            continue
        if len(own):
            assert_allclose(deviance * total, own.deviance.min(), rtol=1e-6, atol=1e-6)


def check(seed, counts):
    case = draw(seed, most_terms=6)
    formula, data, options = stated(case)
    truth = Truth(case)
    try:
        found = lw.best_subsets(formula, data, **options)
    except ValueError as error:
        if not re.search(_REFUSALS, str(error)):
            raise
        counts["refused"] += 1
        return
    if truth.murky:  # rounding decides some ranks
        counts["murky"] += 1
        return
    assert found.sizes.tolist() == np.unique(truth.size[truth.allowed]).tolist()
    if not len(found):
        return
    least = [truth.loss[truth.allowed & (truth.size == size)].min() for size in found.sizes]
    assert_allclose(found.deviance, least, rtol=0, atol=truth.tolerance)
    bic, hurried = _bic(case, truth), options | {"time_limit": 0}
    searches = [
        lambda: lw.top_models(formula, data, criterion="bic", n_best=2, **options),
        lambda: lw.best_subsets(formula, data, **hurried),
        lambda: lw.best_subsets(formula, data, gap=0.2, **options),
        lambda: lw.forward(formula, data, swap=bool(seed % 2), **options),
        lambda: lw.backward(formula, data, **options),
    ]
    _check_model(case, _check_choice(found, truth, bic), data, counts)
    assert str(found)
    try:
        for other in (search() for search in searches):
            assert str(other)
            _check_choice(other, truth, bic)
        assert str(lw.stepwise(formula, data, **options))
        _check_validation(formula, data, options, list(SEARCHES)[seed % 4])
    except ValueError as error:
        if not re.search(_REFUSALS, str(error)):
            raise
        counts["refused in part"] += 1
    counts["checked"] += 1


if __name__ == "__main__":
    warnings.simplefilter("error")
    long_run(check)
