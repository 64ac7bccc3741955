"""Every table with names is matched by name, and every kind of column is read for what it is."""

import pickle
from decimal import Decimal

import narwhals as nw
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import leapwise as lw
from leapwise._design.make import make_design
from leapwise.sklearn import BestSubsetRegressor, BestSubsetRegressorCV, StepwiseRegressor

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(60, 3)), columns=list("abc"))
Y = X.to_numpy() @ [1, 10, 100] + RNG.normal(size=60)
TURNED = X[["c", "b", "a"]]
LEVELS = ["q", "p", "r"] * 20
ESTIMATORS = [BestSubsetRegressor, BestSubsetRegressorCV, StepwiseRegressor]
SINGLE, HALF, DOUBLE = (float(np.finfo(kind).eps) for kind in ("f4", "f2", "f8"))


def least_squares(*columns):
    """The coefficients and the fitted values."""
    design = np.column_stack([np.ones(60), *columns])
    coef = np.linalg.lstsq(design, Y, rcond=None)[0]
    return coef, design @ coef


COEF, FITTED = least_squares(X)


class Unknown:
    """The table of a library that narwhals does not know."""

    def __init__(self, frame):
        self.columns, self._frame = list(frame), frame

    def __getitem__(self, name):
        return self._frame[name].tolist()


TABLES = {
    "pandas": lambda frame: frame,
    "arrow": pa.table,
    "arrow batch": pa.RecordBatch.from_pandas,
    "arrow in pandas": lambda frame: pa.table(frame).to_pandas(types_mapper=pd.ArrowDtype),
    "arrow columns": lambda frame: {name: pa.array(frame[name]) for name in frame},
    "polars": pl.from_pandas,
    "narwhals": lambda frame: nw.from_native(pl.from_pandas(frame)),
    "narwhals of pandas": nw.from_native,
    "dicts": lambda frame: frame.to_dict("records"),
    "named tuples": lambda frame: list(frame.itertuples(index=False)),
    "series": lambda frame: [row for _, row in frame.iterrows()],
    "records": lambda frame: frame.to_records(index=False),
    "masked records": lambda frame: np.ma.array(frame.to_records(index=False)),
    "unknown": Unknown,
}


@pytest.fixture(params=TABLES)
def table(request):
    return TABLES[request.param]


def test_whatever_takes_rows_matches_them_by_name(table):
    turned, model = table(TURNED), lw.ols(X, Y)
    assert_allclose(lw.ols(turned, Y).coef[["Intercept", *"abc"]], COEF)
    assert_allclose(model.predict(turned), FITTED)
    assert_allclose(model.diagnostics(turned, Y)["fitted"], FITTED)
    assert_allclose(lw.best_subsets(X, Y).predict(turned)[:, -1], FITTED)
    assert_allclose(lw.ols(lw.Moments(list("abc")).update(turned, Y)).coef, COEF)
    with pytest.raises(ValueError, match="no column 'a'"):
        model.predict(table(X[["b", "c"]].assign(d=0.0)))


def test_formulas_weights_and_groups_name_columns(table):
    frame = X.assign(g=LEVELS, y=Y, w=np.arange(60) % 3 + 1.0, k=np.arange(60) // 6)
    options = {"weights": "w", "groups": "k", "cv": 5}
    expected = lw.cross_validate("y ~ .", frame, **options)
    found = lw.cross_validate("y ~ .", table(frame), **options)
    assert_allclose(found.mse, expected.mse)
    assert_allclose(
        found.model.predict(table(frame), "prediction", weights="w"),
        expected.model.predict(frame, "prediction", weights="w"),
    )


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_estimators_match_by_name(table, kind):
    fitted = kind(min_size=3).fit(table(X), Y)
    assert fitted.get_feature_names_out().tolist() == list("abc")
    assert_allclose(fitted.coef_, COEF[1:])
    assert_allclose(fitted.predict(table(TURNED)), FITTED)
    assert_array_equal(fitted.transform(table(TURNED)), X)


@pytest.mark.parametrize("labels", [list("abc"), [0, 1, 2], [1, 2, 3]])
def test_one_row_is_matched_by_name(labels):
    frame = X.set_axis(labels, axis=1)
    model, turned = lw.ols(frame, Y), frame.iloc[:, ::-1]
    assert_allclose(model.predict(turned.iloc[0]), FITTED[:1])
    with pytest.raises(ValueError, match="no column"):
        model.predict(turned.iloc[0].set_axis(list("xyz")))
    alone = lw.ols(frame.iloc[:, :1], Y)
    assert_allclose(alone.predict(frame.iloc[:, 0]), least_squares(X["a"])[1])


def test_a_named_series_is_matched_by_name():
    for call in (lw.ols(X["a"], Y).predict, lambda new: lw.Moments(["a"]).update(new, Y)):
        with pytest.raises(ValueError, match="no column 'a'"):
            call(X["b"])


def test_a_record_is_one_row():
    scalars = {name: pa.array(X[name])[0] for name in TURNED}
    for row in (next(TURNED.itertuples()), TURNED.to_records()[0], TURNED.iloc[0], scalars):
        assert_allclose(lw.ols(X, Y).predict(row), FITTED[:1])
        assert_allclose(BestSubsetRegressor().fit(X, Y).predict(row), FITTED[:1])


@pytest.mark.parametrize("lazy", [pl.LazyFrame(X.to_dict("list")), pa.table(X).to_reader()])
def test_a_lazy_table_is_refused(lazy):
    with pytest.raises(TypeError, match="load its rows first"):
        lw.ols(X, Y).predict(lazy)


GAPPED = [None, "q", "p"] * 20
BYTES = [level and level.encode() for level in GAPPED]
CODED = pa.DictionaryArray.from_arrays(pa.array([None, 1, 0] * 20, "uint8"), [4, 6])


@pytest.mark.parametrize(
    ("column", "name"),
    [
        (np.ma.array(["r", "q", "p"] * 20, mask=[1, 0, 0] * 20), "gq"),
        (np.ma.array([b"r", b"q", b"p"] * 20, mask=[1, 0, 0] * 20), "gq"),
        (np.ma.array([7, 1, 0] * 20, object, mask=[1, 0, 0] * 20), "g"),
        (BYTES, "gq"),
        (pl.Series(BYTES), "gq"),
        (pl.Series(GAPPED, dtype=pl.Object), "gq"),
        (pa.array(BYTES), "gq"),
        (pa.array(GAPPED, pa.large_string()), "gq"),
        (pa.array([None, True, False] * 20), "g"),
        (pa.array([None, 1, 0] * 20), "g"),
        (pa.array([None, Decimal(1), Decimal(0)] * 20), "g"),
        (np.array([None, Decimal(1), 0.0] * 20), "g"),
        (CODED, "g6"),
        (pd.Series(CODED, dtype=pd.ArrowDtype(CODED.type)), "g6"),
        (pd.CategoricalIndex([None, 6, 4] * 20), "g6"),
        (pa.DictionaryArray.from_arrays([0, 2, 1] * 20, [None, "z", "a"]), "ga"),
        (
            pa.chunked_array(
                [
                    pa.DictionaryArray.from_arrays([None, 1, 0] * 10, ["p", "q"]),
                    pa.DictionaryArray.from_arrays([None, 0, 1] * 10, ["q", "p"]),
                ]
            ),
            "gq",
        ),
    ],
)
def test_each_kind_of_column(column, name):
    made = make_design({"g": column}, Y, {"missing": "drop"})
    assert (list(made.terms.columns), made.dropped) == ([name], {"g": 20})
    assert_array_equal(made.X[:, 0], [1, 0] * 20)


@pytest.mark.parametrize(
    "column",
    [
        pa.array([[1]] * 60),
        pa.array([{"a": 1}] * 60),
        pa.array(range(60), pa.timestamp("s")),
        pa.array(range(60), pa.time32("s")),
        pa.array([b"\xff", b"a"] * 30),
    ],
)
def test_other_columns_are_refused_by_name_unless_left_out(column):
    table = pa.table(X).append_column("odd", column)
    with pytest.raises((TypeError, ValueError), match="column 'odd' holds"):
        lw.ols(table, Y)
    assert_allclose(lw.ols(table, Y, exclude="odd").coef, COEF)


def test_a_masked_entry_is_missing_everywhere():
    array = X.to_numpy()
    masked = np.ma.array(array, mask=np.arange(180).reshape(60, 3) == 1)
    model = lw.ols(array, Y)
    for new in (masked, masked[0], list(masked)):
        assert np.flatnonzero(np.isnan(model.predict(new))).tolist() == [0]
    assert lw.Moments(3).update(masked, Y, missing="drop").n == 59
    fitted = BestSubsetRegressor().fit(array, Y)
    for call in (fitted.predict, fitted.transform, lambda new: fitted.fit(new, Y)):
        with pytest.raises(ValueError, match="NaN"):
            call(masked)
    with pytest.raises(ValueError, match="no label for 5 rows"):
        lw.cross_validate(array, Y, groups=np.ma.masked_equal(np.arange(60) // 5, 3))


def test_a_saved_level_of_bytes_keeps_its_meaning():
    levels = [level.encode() for level in ["é", "p", "r"] * 20]
    model = lw.ols({"g": list(map(str, levels))}, Y)  # as 0.1.0 spelt them
    assert_allclose(model.predict({"g": levels}), lw.ols({"g": levels}, Y).predict({"g": levels}))


@pytest.mark.parametrize("split", [False, True])
@pytest.mark.parametrize(
    "convert",
    [
        pd.DataFrame,
        lambda frame: frame.astype({"flag": "boolean"}),
        lambda frame: frame.astype({"flag": object}),
        lambda frame: frame.to_dict("list"),
        pl.from_pandas,
        pa.Table.from_pandas,
    ],
)
def test_the_formula_of_a_boolean_without_an_intercept_gives_the_same_fit(convert, split):
    frame = X.assign(flag=np.arange(60) % 2 == 0)[["flag", "a"]]
    model = lw.ols(convert(frame), Y, intercept=False, split_factors=split)
    expected = np.linalg.lstsq(frame.to_numpy(float), Y, rcond=None)[1][0]
    assert_allclose([model.rss, lw.ols(model.formula, frame.assign(y=Y)).rss], expected)


def test_a_gram_matrix_is_matched_by_name():
    Z = X.assign(y=Y)[["y", "c", "b", "a"]]
    moments = lw.Moments.from_gram(Z.T @ Z, 60, sums=Z.sum(), names=list("abc"), response="y")
    assert_allclose(lw.ols(moments).coef, COEF)


class TestPrecision:
    frame = X.astype({"b": "float32"}).assign(g=LEVELS, y=Y)

    @pytest.mark.parametrize(
        "name", ["pandas", "arrow", "arrow in pandas", "arrow columns", "polars", "records"]
    )
    def test_transforms_and_products_inherit_it(self, name):
        table = TABLES[name](self.frame)
        epsilon = make_design("y ~ a + exp(b) + C(b > 0) + g + a:b", table, {}).epsilon
        assert epsilon.tolist() == [DOUBLE, SINGLE, DOUBLE, DOUBLE, DOUBLE, SINGLE, DOUBLE]
        assert make_design("y ~ a + g", table, {}).epsilon is None
        numbers = TABLES[name](self.frame[list("abc")])
        epsilon = make_design(numbers, Y.astype("f2"), {"exclude": "a"}).epsilon
        assert epsilon.tolist() == [SINGLE, DOUBLE, HALF]

    def test_arrays(self):
        assert make_design(X.to_numpy(), Y, {}).epsilon is None
        assert make_design(X.to_numpy("f4"), Y, {}).epsilon.tolist() == [SINGLE] * 3 + [DOUBLE]

    def test_moments_keep_the_coarsest_chunk(self):
        fine = lw.Moments(list("bca")).update(X, Y)
        both = fine + lw.Moments(list("bca")).update(self.frame, "y")
        assert fine.epsilon is None
        assert pickle.loads(pickle.dumps(both)).epsilon.tolist() == [SINGLE] + [DOUBLE] * 3


class TestEstimators:
    def test_rules_name_integer_labels(self):
        fitted = BestSubsetRegressor(exclude=[1], size=2).fit(X.set_axis([1, 2, 3], axis=1), Y)
        assert_allclose(fitted.coef_, [0, *least_squares(X[["b", "c"]])[0][1:]])

    @pytest.mark.parametrize("name", ["pandas", "arrow", "arrow in pandas"])
    def test_a_factor_is_one_feature_with_a_slope_for_each_dummy(self, name):
        codes = np.arange(60) % 3
        frame = TABLES[name](X.assign(g=pd.Categorical(codes))[["a", "g", "b", "c"]])
        fitted = BestSubsetRegressor(size=9, exclude="b").fit(frame, Y)
        coef, values = least_squares(X["a"], codes == 1, codes == 2, X["c"])
        assert fitted.get_feature_names_out().tolist() == ["a", "g", "c"]
        assert_allclose(fitted.coef_, [*coef[1:4], 0, coef[4]])
        assert_allclose(fitted.predict(frame), values)

    def test_a_boolean_is_one_column(self):
        fitted = BestSubsetRegressor(fit_intercept=False).fit(X.assign(flag=X["a"] > 0), Y)
        assert fitted.coef_.shape == (4,)

    def test_the_advice_on_missing_values_is_for_a_pipeline(self):
        gapped = X.mask(X > 2)
        with pytest.raises(ValueError, match="SimpleImputer"):
            BestSubsetRegressor().fit(gapped, Y)
        with pytest.raises(ValueError, match="SimpleImputer"):
            BestSubsetRegressor().fit(X, Y).predict(gapped)

    @pytest.mark.parametrize("kind", ESTIMATORS)
    def test_a_pickle_does_not_grow_with_the_rows(self, kind):
        def pickled(rows):
            wide = np.random.default_rng(0).normal(size=(rows, 300))
            fitted = kind(max_size=2).fit(wide, wide[:, 5] + wide[:, 9] + 0.1 * wide[::-1, 0])
            data = pickle.dumps(fitted)
            assert_array_equal(pickle.loads(data).predict(wide), fitted.predict(wide))
            return len(data)

        assert pickled(80) < min(pickled(40) + 200, 40 * 300)

    @pytest.mark.parametrize(
        ("kind", "name"), [(BestSubsetRegressorCV, "validation_"), (StepwiseRegressor, "steps_")]
    )
    def test_a_pickle_keeps_the_figures_of_the_search(self, kind, name):
        fitted = kind().fit(X, Y)
        restored = pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(fitted))))
        before, after = getattr(fitted, name), getattr(restored, name)
        pd.testing.assert_frame_equal(after.table, before.table)
        assert (repr(after), after.model.terms) == (repr(before), before.model.terms)
        with pytest.raises(AttributeError, match="fit it again"):
            after.plot()
