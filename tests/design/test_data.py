"""Arrays and frames: how they are read, and how bad ones are refused."""

from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import leapwise as lw
from leapwise._design.make import make_design

RNG = np.random.default_rng(0)
X, Y = RNG.normal(size=(30, 4)), RNG.normal(size=30)
FRAME = pd.DataFrame(X, columns=list("abcd"))
LEVELS = ["b", "a", "C"] * 10


def design(data, y=None, **options):
    return make_design(data, y, options)


def changed(values, at, value):
    values = values.copy()
    values[at] = value
    return values


@pytest.mark.parametrize(
    "array", [X, np.asfortranarray(X), X.astype("f4"), X.astype("i1"), X[:, ::2]]
)
def test_arrays_are_not_copied(array):
    assert np.shares_memory(design(array, Y, weights=Y**2, missing="drop").X, array)


@pytest.mark.parametrize(
    "data",
    [
        X.tolist(),
        X.astype(object),
        X.astype(">f8"),
        np.ma.masked_array(X),
        FRAME,
        FRAME.astype("Float64"),
        FRAME.map(Decimal),
        FRAME.to_dict("list"),
        FRAME.to_records(index=False),
        pl.DataFrame(FRAME.to_dict("list")),
    ],
)
@pytest.mark.parametrize("y", [Y.tolist(), Y[:, None], pl.Series(Y), pd.DataFrame({"y": Y})])
def test_every_container_gives_the_same_fit(data, y):
    assert_allclose(lw.ols(data, y).predict(data), lw.ols(X, Y).predict(X))


@pytest.mark.parametrize(
    "frame",
    [
        *(pd.DataFrame({"g": LEVELS}, dtype=kind) for kind in (object, "string", "string[python]")),
        pd.DataFrame({"g": pd.Categorical(LEVELS, ["a", "unused", "b", "C"], ordered=True)}),
        pl.DataFrame({"g": LEVELS}),
        pl.DataFrame({"g": LEVELS}, schema={"g": pl.Categorical}),
        pl.DataFrame({"g": LEVELS}, schema={"g": pl.Enum(["a", "b", "unused", "C"])}),
    ],
)
def test_factors_are_coded_as_in_r(frame):
    made = design(frame, Y)
    assert (list(made.terms.names), list(made.terms.columns)) == (["g"], ["gb", "gC"])
    assert_array_equal(made.X[:3], [[1, 0], [0, 0], [0, 1]])


@pytest.mark.parametrize(
    "column",
    [
        pd.array([None, True, False] * 10, dtype="boolean"),
        pd.array([None, 1, 0] * 10, dtype="Int64"),
        np.array([None, True, False] * 10),
        pd.array([None, "b", "a"] * 10, dtype="string"),
        pd.Categorical([None, "b", "a"] * 10),
        pl.Series([None, True, False] * 10),
        pl.Series([None, "b", "a"] * 10),
        np.ma.masked_equal([7, 1, 0] * 10, 7),
    ],
)
def test_every_kind_of_gap_is_missing(column):
    with pytest.raises(ValueError, match=r"'g' \(10 rows\).*missing='drop'"):
        design({"g": column}, Y)
    made = design({"g": column}, Y, missing="drop")
    assert_array_equal(made.X[:, 0], [1, 0] * 10)
    assert made.dropped == {"g": 10}


@pytest.mark.parametrize("extra", [{}, {"g": LEVELS}])
def test_dropping_counts_each_column_but_not_excluded_ones_or_deleted_rows(extra):
    frame = FRAME.assign(**extra)
    frame.loc[[0, 1], "a"] = frame.loc[[1, 2, 9], "b"] = frame.loc[5, "c"] = np.nan
    weights = changed(changed(np.ones(30), 9, 0), 3, np.nan)
    made = design(frame, changed(Y, 4, np.nan), missing="drop", exclude="c", weights=weights)
    assert (made.dropped, made.n_dropped) == ({"a": 2, "b": 2, "weights": 1, "y": 1}, 5)
    assert made.rows.tolist() == [5, 6, 7, 8, *range(10, 30)]


def test_a_zero_weight_deletes_the_row_and_its_level():
    frame = FRAME.assign(g=["only", *LEVELS[1:]], a=changed(X[:, 0], 0, np.inf), y=Y)
    formula = "y ~ poly(a, 2) + g"
    weighted = lw.ols(formula, frame, weights=changed(np.ones(30), 0, 0))
    pd.testing.assert_series_equal(weighted.coef, lw.ols(formula, frame[1:]).coef)


def test_frequencies_repeat_rows_for_transforms_too():
    frame = FRAME.assign(y=Y, count=np.arange(30) % 4)
    formula = "y ~ . + ns(a, df=3) - a + scale(b):c"
    repeated = frame.loc[frame.index.repeat(frame["count"])].drop(columns="count")
    counted = lw.ols(formula, frame, frequencies="count")
    pd.testing.assert_series_equal(counted.coef, lw.ols(formula, repeated).coef)


def test_names_never_collide():
    frame = pd.DataFrame({"a": ["b0", "b1"] * 15, "ab": pd.Categorical([0, 1, 1] * 10)})
    model = lw.ols(frame.assign(Intercept=X[:, 0], y=X[:, 1]), Y)
    assert list(model.coef.index) == ["Intercept", "a[b1]", "ab[1]", "Intercept#2", "y"]
    assert model.formula == "y_ ~ a + ab + Intercept + y"


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([*map(str, range(29)), "?"], r"nearly all numbers: it holds '\?'"),
        (["0", "1"] * 14 + ["1", "n/a"], "nearly all numbers: it holds 'n/a'"),
        ([*range(15), *["?"] * 15], "nearly all numbers"),
        (["1,5", "2,5"] * 15, "decimal comma"),
        (["$10", "$20"] * 15, "convert it to a numeric dtype"),
        ([f"id{i}" for i in range(30)], "looks like an ID"),
        (["W", " W", "E"] * 10, "differ only in spaces"),
    ],
)
def test_text_that_is_no_factor_is_refused_unless_declared(values, message):
    frame = FRAME.assign(t=values, y=Y)
    with pytest.raises(ValueError, match=f"'t'.*{message}"):
        design("y ~ .", frame)
    assert len(design("y ~ .", frame, exclude="t").terms.names) == 4
    assert design("y ~ C(t)", frame).X.shape[1] == len(set(values)) - 1


@pytest.mark.parametrize(
    ("data", "y", "options", "message"),
    [
        (changed(X, (3, 1), np.nan), changed(Y, 0, np.nan), {}, r"'y' \(1 row\), 'x1' \(1 row\)"),
        (changed(X, (3, 2), -np.inf), Y, {"missing": "drop"}, "infinite values in 'x2'"),
        (FRAME.assign(g=LEVELS, b=np.inf), Y, {}, "infinite values in 'b'"),
        (changed(X, (slice(2), 0), [1.7e308, -1.7e308]), Y, {}, "'x0' are too large"),
        (X, Y[1:], {}, "y has 29 values, but the data has 30 rows"),
        (X, X[:, :2], {}, "y must hold one number for each row"),
        (X, LEVELS, {}, "y must hold numbers"),
        (X, np.ones(30), {}, "response 'y' is constant"),
        (X[:1], Y[:1], {}, "only one sample"),
        (X[:0], Y[:0], {}, "no rows"),
        (X[:, :0], Y, {}, "no columns"),
        ([[1, 2], [3]], [1, 2], {}, "differ in length"),
        (np.broadcast_to(0.0, (30, 1_000_001)), Y, {}, "limit is 1,000,000"),
        (X, Y, {"weights": -(Y**2)}, "weights must be finite and not negative"),
        (X, Y, {"frequencies": np.zeros(30)}, "no rows are left"),
        (X * np.nan, Y, {"missing": "drop"}, "no rows are left"),
        (FRAME, Y, {"weights": "aa"}, "did you mean 'a'"),
        (FRAME.set_axis(list("abca"), axis=1), Y, {}, "duplicate column names: 'a'"),
        (FRAME, pd.Series(Y)[::-1], {}, "index of y"),
        (X, pd.Series(Y), {"weights": pd.Series(Y**2)[::-1]}, "index of weights"),
        (X, Y, {"max_size": 5}, "max_size is 5, but the number of candidate columns is 4"),
        (X, Y, {"min_size": -1}, "min_size must be at least 0"),
        (X, Y, {"min_size": 3, "max_size": 2}, "must not be above max_size"),
        (X[:3], Y[:3], {"min_size": 3}, "no size above 2"),
        (X, Y, {"include": [0, 1], "max_size": 1}, "already have size 2"),
        (X, Y, {"missing": "omit"}, "missing must be one of"),
        (X, Y, {"sigma2": 0}, "sigma2 must be positive"),
    ],
)
def test_bad_values_name_their_cause(data, y, options, message):
    with pytest.raises(ValueError, match=message):
        lw.forward(data, y, **options)


@pytest.mark.parametrize(
    ("data", "y", "options", "message"),
    [
        (X, None, {}, "y is missing"),
        (FRAME, "a ~ .", {}, "formula comes first"),
        ("y ~ .", X, {}, "needs a pandas or Polars frame"),
        (X[None], Y, {}, "two-dimensional"),
        (X + 1j, Y, {}, "'x0' holds complex128"),
        (FRAME.assign(day=pd.date_range("2020", periods=30)), Y, {}, "'day' holds datetime"),
        (pl.LazyFrame({"a": Y}), Y, {}, "collect"),
        (X, Y, {"maxsize": 2}, "did you mean 'max_size'"),
        (X, Y, {"nvmax": 2}, "calls it 'max_size'"),
        (X, Y, {"intercept": "no"}, "True or False"),
        (X, Y, {"max_size": 2.5}, "whole number"),
        (X, Y, {"requires": ["x0"]}, "must be a dict"),
    ],
)
def test_bad_types_name_their_cause(data, y, options, message):
    with pytest.raises(TypeError, match=message):
        lw.forward(data, y, **options)


def test_inputs_are_left_alone():
    frame = FRAME.assign(g=LEVELS, y=changed(Y, 0, np.nan))
    before = frame.copy()
    lw.ols("y ~ scale(a)*g + offset(b)", frame, missing="drop").predict(frame)
    pd.testing.assert_frame_equal(frame, before)


def test_moments_take_the_same_rules():
    moments = lw.Moments(list("abcd"))
    moments.update(X, Y)
    rules = {"exclude": "b", "term_groups": {"ad": ["a", "d"]}}
    model = lw.ols(moments, **rules)
    assert model.terms == ("ad", "c")
    assert_allclose(model.predict(FRAME), lw.ols(FRAME, Y, **rules).predict(X))
    with pytest.raises(TypeError, match="weights cannot be given beside Moments"):
        lw.ols(moments, weights=Y**2)


class TestNewRows:
    frame = FRAME.assign(g=LEVELS, k=[4, 6] * 15, y=Y)

    def test_only_the_used_columns_are_needed_in_any_form(self):
        model = lw.ols("y ~ exp(a) + g + C(k)", self.frame)
        row = {"k": "4", "g": "b", "a": X[0, 0]}
        for new in (row, [row], self.frame.iloc[0], pl.DataFrame(row)):
            assert_allclose(model.predict(new), model.predict(self.frame)[:1])
        assert model.predict(self.frame[:0]).shape == (0,)

    def test_a_gap_gives_nan_in_its_row_alone(self):
        model = lw.ols("y ~ I(a > 0) + bs(b) + g + C(k)", self.frame)
        new = self.frame[:5].astype({"k": float})
        for row, name in enumerate("abgk"):
            new.loc[row, name] = None
        assert_allclose(model.predict(new), [*[np.nan] * 4, model.predict(self.frame)[4]])
        assert np.isnan(model.predict(dict.fromkeys("abgk"))).all()

    @pytest.mark.parametrize(
        ("new", "message"),
        [
            ({"a": 1, "g": "z"}, "'g' has the level 'z'"),
            ({"g": "a"}, "no column 'a'"),
            ({"a": "?", "g": "a"}, "'a' must hold numbers"),
            ({"a": np.inf, "g": "a"}, "infinite values in 'a'"),
            (X, "needs the 2 columns of X"),
        ],
    )
    def test_bad_rows_are_named(self, new, message):
        with pytest.raises(ValueError, match=message):
            lw.ols(self.frame[["a", "g"]], Y).predict(new)


@pytest.mark.parametrize("library", ["pandas", "polars"])
@pytest.mark.parametrize("formula", ["y ~ .", "y ~ . + v3:g + I(v4**2) + offset(v5)"])
def test_columns_read_in_bulk_equal_those_read_singly(monkeypatch, library, formula):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({f"v{j}": random.normal(size=60) for j in range(14)})
    frame = frame.assign(v1=frame["v1"] > 0, v2=frame["v2"].astype("f4"), y=random.normal(size=60))
    frame.insert(7, "g", random.choice(list("abc"), 60))
    frame.insert(9, "count", random.integers(2**40, size=60))
    frame.loc[[3, 8], "v9"] = np.nan
    data = frame if library == "pandas" else pytest.importorskip("polars").from_pandas(frame)

    def figures():
        model = lw.ols(formula, data, missing="drop", exclude="v6")
        errors = lw.cross_validate(formula, data, missing="drop", max_size=3).mse
        return model.formula, dict(model.coef), model.predict(data), model.press(data), errors

    together = figures()
    monkeypatch.setattr("leapwise._tables.table._MOST_BULK_ROWS", 0)
    np.testing.assert_equal(together, figures())


def test_the_error_for_missing_values_says_what_dropping_would_cost(ames):
    gappy = ames.replace("None", None).assign(Lot_Area=ames["Lot_Area"].mask(ames.index < 5))
    gaps = gappy.isna()
    left, most = (~gaps.any(axis=1)).sum(), (~gaps["Lot_Area"]).sum()
    expected = (
        r"'Misc_Feature' \(2,824 rows\), 'Mas_Vnr_Type' \(1,775 rows\), 'Lot_Area' \(5 rows\); "
        f"missing='drop' would leave {left} of 2,930 rows, or {most:,} without the first 2 of"
    )
    with pytest.raises(ValueError, match=expected):
        lw.forward("Sale_Price ~ .", gappy)
