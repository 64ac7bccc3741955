"""Every figure for a subset is that of `ols` on its columns alone, and no subset beats a bound.

A dependency among columns is blurred if it holds only to the rounding of their values.
"""

from collections import Counter

import numpy as np
import pandas as pd
import pytest

import leapwise as lw
from oracles import many_columns, random_problems
from oracles.invariant import Alone


def timestamps(seed, span=3600, unit=1):
    rng = np.random.default_rng(seed)
    a, b, z, e = rng.normal(size=(4, 200))
    start, wait, run = 1.7e9 + rng.uniform(0, span, 200), unit * np.exp(a), unit * np.exp(b)
    times = {"start": start, "mid": start + wait, "end": start + wait + run}
    return pd.DataFrame(times).assign(
        wait=wait, run=run, total=wait + run, z=z, y=(wait + run) / unit + e
    )


def test_on_blurred_and_borderline_dependencies():
    tally = sum((random_problems.run(seed, 8, hostile=True) for seed in range(500)), Counter())
    assert tally["ols"] > 440
    assert tally["undecided"] < 80


@pytest.mark.parametrize(
    "seed",
    [
        *(32, 557, 2332),  # a term that adds no rank takes over a slope, and fits better
        *(762, 888, 14987, 18151),  # the rank of a model differs with the order of entry
        *(1190, 1260, 2157, 2255, 2425),  # some columns have a higher rank than all of them
        *(841, 4259, 5489, 7796, 11940),  # a blurred dependency hides within an exact one
        115834,  # swaps go round in a circle
        158903,  # forced columns of a blurred dependency fill the rank of wide data
        36441,  # rounding hides a column's slight part in an exact dependency
        18977,  # equal spans fit differently, through a dependency that is only nearly exact
        801570,  # or through the rounding of an exact one, beside a nearly exact fit
        807119,  # a slight part in an exact dependency lowers the rank in the given order only
        *(31287, 61408),  # exchanging twins changes the verdict on a borderline dependency
        *(42206, 49603, 57771, 62515, 65035, 66172),  # a forced term loses its slope to a free one
        *(2855, 8112, 9468),  # twins and circuits of wide data that the rank rule tells apart
        *(1996, 9132, 9164),  # a weak pivot makes real columns look dependent
        *(2178, 4450, 8732),  # the last column of a relation is not the one that loses its slope
        11949,  # two near dependencies, which spoil an inverse that is built row by row
    ],
)
def test_rare_hard_problems(seed):
    assert random_problems.run(seed, 8, hostile=True)["ols"]


@pytest.mark.parametrize("seed", [202349, 203500, 204137, 225918])
def test_wide_data_whose_near_twins_spoil_a_circuit(seed):
    tally = random_problems.run(seed)
    # Windows and Apple silicon have no extended precision, without which brute force may abstain.
    assert tally["brute_force"] or (tally["ols"] and np.finfo(np.longdouble).nmant == 52)


def test_models_of_full_rank_that_rounding_parts_are_not_proved():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((20, 4))
    X[:, 3] = X[:, 1] + 1e-10 * X[:, 0]
    fit = lw.best_subsets(X, X[:, :3].sum(axis=1) + 1e-5 * rng.standard_normal(20))
    assert fit.selection.proved.tolist() == [True, True, True, False]


@pytest.mark.posix
def test_every_size_of_many_columns_with_each_bound_forced():
    tally = sum(map(many_columns.run, range(12)), Counter())
    assert tally["simple"] > 1000
    assert tally["dual"] > 1000


def test_every_listed_rss_is_that_of_the_models_own_predictions():
    for seed in range(60):
        table = timestamps(seed)
        fit = lw.best_subsets(table, "y", n_best=3)
        assert fit.proved
        assert fit.sizes.max() == 4
        errors = fit.predict(table).T - table.y.to_numpy()
        assert (errors**2).sum(axis=1) == pytest.approx(fit.rss, rel=1e-6)


@pytest.mark.parametrize("seed", range(5))
def test_a_redundant_column_is_credited_with_nothing(seed):
    model = lw.ols(timestamps(seed, 3e7, 30), "y").keep("start", "mid")
    row = model.add1().loc["wait"]
    assert (row.df, row.sum_sq, row.rss) == (0, 0, pytest.approx(model.rss))
    assert model.add("wait").aliased == ("wait",)


@pytest.mark.parametrize("search", ["exact", "forward", "backward"])
@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_the_models_of_folds(search, dtype):
    table = timestamps(0, 3e7, 3e4).astype(dtype)
    X, y, fold = table.drop(columns="y").to_numpy(), table.y.to_numpy(), np.arange(200) % 4
    splits = [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(4)]
    study = lw.cross_validate(X, y, cv=splits, search=search)
    for (train, _), found in zip(splits, study.searches, strict=True):
        assert found.sizes.max() == 4
        for size, held, rss in zip(found.sizes, found.support, found.rss, strict=True):
            assert Alone(X[train], y[train], held.nonzero()[0], {}).matches(size, rss)


def test_near_twins_beside_a_blurred_dependency(shared):
    table = pd.read_csv(shared / "cases/near_twins.csv", dtype=str).astype(float)
    row = lw.best_subsets(table, "y", weights="w").table.loc[19]
    assert row.proved
    assert row.rss == pytest.approx(0.00115524, rel=1e-4)


@pytest.mark.parametrize("seed", range(10))
def test_float32_rounding_is_not_signal(seed):
    rng = np.random.default_rng(seed)
    celsius, share, noise = rng.normal(15, 8, 200), rng.random(200), rng.normal(size=200)
    X = pd.DataFrame({"c": celsius, "f": 1.8 * celsius + 32}, dtype="float32")
    X["one"] = np.float32(share / 3) * np.float32(3) + np.float32(1 - share)
    y = celsius + noise
    mixed, moments = X.assign(y=y), lw.Moments(X.columns).update(X, y)
    for data in ((X, y), (X.to_numpy(), y), ("y ~ .", mixed), (moments,), (X[:3], y[:3])):
        assert lw.ols(*data).size == 1
        assert lw.best_subsets(*data).sizes.max() == lw.forward(*data).sizes.max() == 1
    assert lw.best_subsets_many(X, y[:, None])[0].sizes.max() == 1
    assert lw.ols(X[["c"]], X.f).exact
    assert lw.ols(X[["c", "f"]].astype(float), y).size == 2


def test_a_saved_model_keeps_the_precision_of_its_columns(tmp_path):
    table = timestamps(0, 3e7, 3e4).astype("float32")
    model = lw.ols(table, "y")
    model.save(tmp_path / "model.json")
    pd.testing.assert_frame_equal(lw.load_model(tmp_path / "model.json").drop1(), model.drop1())


def test_a_blurred_dependency_among_forced_terms_is_proved():
    table = timestamps(1)[["start", "mid", "wait", "run", "z", "y"]]
    fit = lw.best_subsets(table, "y", include=["start", "mid", "wait"])
    assert fit.proved
    assert fit.sizes.tolist() == [2, 3, 4]
    assert fit.model(3).terms == ("start", "mid", "wait", "run")


def test_what_rounding_leaves_undecidable_is_not_proved():
    groups = {"times": ["start", "mid", "end"], "durations": ["wait", "run", "total"]}
    fit = lw.best_subsets(timestamps(1), "y", term_groups=groups)
    assert not fit.proved
    assert "More time would not help" in str(fit)
