"""Every form of `cv`, `test`, `train` and `groups`, and the errors for wrong ones."""

import itertools

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import model_selection as ms

import leapwise as lw

rng = np.random.default_rng(0)
X, y = rng.normal(size=(30, 3)), rng.normal(size=30)
ROWS, GROUPS = np.arange(30), np.arange(30) // 3
FRAME = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "c": X[:, 2], "y": y}, index=ROWS[::-1] + 100)


def listed(splits):
    return [(sorted(train), sorted(test)) for train, test in splits]


@pytest.mark.parametrize(
    ("splitter", "groups"),
    [
        (ms.KFold(4, shuffle=True, random_state=1), None),
        (ms.RepeatedKFold(n_splits=3, n_repeats=2, random_state=1), None),
        (ms.ShuffleSplit(9, test_size=2, random_state=1), None),
        (ms.ShuffleSplit(3, test_size=5, train_size=12, random_state=1), None),
        (ms.TimeSeriesSplit(3, gap=2), None),
        (ms.LeaveOneOut(), None),
        (ms.PredefinedSplit(ROWS % 4 - 1), None),
        (ms.GroupKFold(3), GROUPS),
    ],
)
def test_splitters_and_their_pairs(splitter, groups):
    pairs = list(splitter.split(X, y, groups))
    alone = [lw.validate(X, y, train=train, test=test).mse for train, test in pairs]
    for cv in (splitter, pairs, iter(pairs)):
        result = lw.cross_validate(X, y, cv=cv, groups=groups)
        assert listed(result.splits) == listed(pairs)
        np.testing.assert_allclose(result.errors, alone)


def test_a_repeated_splitter_gives_repeats():
    cv = ms.RepeatedKFold(n_splits=3, n_repeats=4, random_state=0)
    assert len(lw.stability(X, y, cv=cv).sizes) == 4
    result = lw.cross_validate(X, y, cv=cv)
    np.testing.assert_allclose(result.se, result.errors.std() / np.sqrt(3))


@pytest.mark.parametrize(
    "form",
    [list, pd.Series, pl.Series, pd.Categorical, lambda v: [f"fold {i}" for i in v], np.float32],
)
def test_labels_of_any_type(form):
    result = lw.cross_validate(X, y, cv=form(ROWS % 3))
    assert [test.tolist() for _, test in result.splits] == ROWS.reshape(10, 3).T.tolist()


@pytest.mark.parametrize(
    ("how", "count"),
    [
        ({}, 10),
        ({"test": 0.2}, 6),
        ({"test": 7}, 7),
        ({"train": 0.8}, 6),
        ({"train": np.int64(21)}, 9),
        ({"train": ROWS > 3}, 4),
        ({"test": {3, 5}}, 2),
        ({"test": pd.Series(ROWS < 5)}, 5),
    ],
)
def test_forms_of_a_test_set(how, count):
    ((train, test),) = lw.validate(X, y, **how).splits
    assert len(test) == count
    assert sorted([*train, *test]) == ROWS.tolist()


def test_random_splits_are_even_and_the_same_everywhere():
    splits = lw.stability(X, y, cv=4, repeats=2000, max_size=0).splits
    assert {len(test) for _, test in splits} == {7, 8}
    in_first = np.bincount(np.concatenate([test for _, test in splits[::4]])) / 2000
    assert np.abs(in_first - 8 / 30).max() < 0.04  # four standard errors
    assert splits[0].test.tolist() == [0, 3, 5, 6, 12, 22, 25, 29]


@pytest.mark.parametrize("how", [{"cv": 4}, {"test": 0.3}, {"bootstrap": True}])
def test_groups_stay_together(how):
    for train, test in lw.stability(X, y, groups=GROUPS.astype(str), repeats=5, **how).splits:
        assert not set(GROUPS[train]) & set(GROUPS[test])
        assert {*train, *test} == set(ROWS)
        assert "bootstrap" not in how or len(train) == 30


def test_groups_by_name_are_no_candidate():
    frame = FRAME.assign(site=[f"s{g}" for g in GROUPS])
    expected = lw.cross_validate(X, y, groups=GROUPS, cv="loo").errors
    assert len(expected) == 10
    for data in (
        ("y ~ .", frame),
        (frame.drop(columns="y"), y),
        ("y ~ .", pl.DataFrame(frame.to_dict("list"))),
    ):
        np.testing.assert_allclose(
            lw.cross_validate(*data, groups="site", cv="loo").errors, expected
        )


@pytest.mark.parametrize(
    "how", [lambda rows: 4, lambda rows: rows % 3, lambda rows: ms.KFold(3), lambda rows: "loo"]
)
def test_dropped_rows_and_zero_weights_are_deleted_rows(how):
    kept = np.setdiff1d(ROWS, [0, 7, 8])
    expected = lw.cross_validate(X[kept], y[kept], cv=how(kept))
    gaps, weights = FRAME.assign(b=FRAME["b"].where(np.isin(ROWS, kept))), np.isin(ROWS, kept) * 1.0
    for result in (
        lw.cross_validate("y ~ .", gaps, missing="drop", cv=how(ROWS)),
        lw.cross_validate(X, y, weights=weights, cv=how(ROWS)),
    ):
        np.testing.assert_allclose(result.errors, expected.errors)
        assert listed(result.splits) == listed((kept[a], kept[b]) for a, b in expected.splits)


@pytest.mark.parametrize(
    ("call", "how", "message"),
    [
        (lw.validate, {"train": range(20), "test": range(19, 30)}, "overlap in 1 row.*row 19"),
        (lw.cross_validate, {"cv": [(range(20), range(15, 30))]}, "overlap in 5 rows"),
        (lw.validate, {"test": 1.0}, "fraction between 0 and 1"),
        (lw.validate, {"test": 30}, "below the 30 rows"),
        (lw.validate, {"test": [30]}, "from 0 to 29"),
        (lw.validate, {"test": [-1]}, "from 0 to 29"),
        (lw.validate, {"test": []}, "no test rows"),
        (lw.validate, {"test": ROWS}, "no training rows"),
        (lw.validate, {"test": ROWS % 2}, "convert it to bool"),
        (lw.validate, {"test": [0.5, 2]}, "whole row positions"),
        (lw.validate, {"test": "half"}, "whole row positions"),
        (lw.validate, {"test": [[1], [2]]}, "one split"),
        (lw.validate, {"test": 0.3, "train": 0.7}, "give test or train"),
        (lw.validate, {"test": FRAME.index[:5]}, "not the positions"),
        (lw.validate, {"test": pd.Series(ROWS < 5)}, "index of test differs"),
        (lw.validate, {"test": [0], "groups": GROUPS}, "group of row . on both sides"),
        (lw.cross_validate, {"cv": 1}, "cv must be at least 2"),
        (lw.cross_validate, {"cv": 31}, "only 30 rows"),
        (lw.cross_validate, {"cv": 11, "groups": GROUPS}, "only 10 groups"),
        (lw.cross_validate, {"cv": "kfold"}, "'loo'"),
        (lw.cross_validate, {"cv": None}, "cv must be a count"),
        (lw.cross_validate, {"cv": ms.KFold}, "instance"),
        (lw.cross_validate, {"cv": [1, 2]}, "each of the 30 rows"),
        (lw.cross_validate, {"cv": np.ones(30)}, "no training rows"),
        (lw.cross_validate, {"cv": iter([])}, "only once"),
        (lw.cross_validate, {"cv": [None, *ROWS[1:] % 2]}, "no label for 1 row"),
        (lw.cross_validate, {"cv": ms.LeavePOut(12)}, "limit is 1,000,000"),
        (lw.cross_validate, {"groups": np.zeros(30)}, "only one group"),
        (lw.cross_validate, {"groups": "site"}, "no column 'site'"),
        (lw.cross_validate, {"search": "lasso"}, "search must be one of"),
        (lw.cross_validate, {"seed": -1}, "seed must be"),
        (lw.cross_validate, {"time_limit": -1}, "time_limit must be"),
        (lw.cross_validate, {"executor": 4}, "executor must be"),
        (lw.cross_validate, {"random_state": 1}, "calls it 'seed'"),
        (lw.stability, {"repeats": 0}, "repeats must be at least 1"),
        (lw.stability, {"repeats": 10**12}, "limit is 1,000,000"),
        (lw.stability, {"repeats": 10**6, "cv": 30}, "limit is 10,000,000"),
        (lw.stability, {"cv": "loo"}, "same splits every time"),
        (lw.stability, {"cv": 5, "bootstrap": True}, "only one of"),
    ],
)
def test_wrong_splits_are_refused(call, how, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call("y ~ .", FRAME, **how)


def test_endless_splits_and_moments_are_refused(monkeypatch):
    monkeypatch.setattr("leapwise._splits.reader.MAX_GIVEN_CODES", 3000)
    with pytest.raises(ValueError, match="over 100 separate splits"):
        lw.cross_validate(X, y, cv=itertools.repeat((range(10), range(10, 20))))
    with pytest.raises(TypeError, match="needs the rows"):
        lw.cross_validate(lw.Moments(["a", "b", "c"]))


@pytest.mark.parametrize("by_formula", [False, True])
def test_the_column_of_groups_may_also_be_excluded(mtcars, by_formula):
    data = ("mpg ~ .", mtcars) if by_formula else (mtcars, "mpg")
    result = lw.cross_validate(*data, cv=3, groups="carb", exclude=["carb", "hp"])
    expected = lw.cross_validate(*data, cv=3, groups="carb", exclude="hp")
    np.testing.assert_array_equal(result.mse, expected.mse)
