"""`min_count` and `unseen`, against statsmodels on levels that are merged or averaged by hand."""

import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose

import leapwise as lw
from references import EXPECTED

COUNTS = {"a": 2, "b": 40, "c": 30, "Other": 20, "d": 6, "e": 5, "f": 1}


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(5)
    g = rng.permutation(np.repeat(list(COUNTS), list(COUNTS.values())))
    n, effects = len(g), dict(zip(COUNTS, rng.normal(size=7) * 3, strict=True))
    frame = pd.DataFrame({"g": g, "h": rng.choice(list("uvw"), n), "x": rng.normal(size=n)})
    y = frame.g.map(effects) + frame.x + 2 * (frame.h == "u") + rng.normal(size=n)
    return frame.assign(y=y, w=rng.uniform(0.5, 2, n))


def by_hand(rows, train, least):
    counts = train.g.value_counts()
    return rows.assign(g=rows.g.where(rows.g.isin(counts.index[counts >= least]), "~"))


def averaged(fit, train, rows, name):
    """The weighted mean of the predictions under each level of a factor."""
    shares = train.groupby(name).w.sum() / train.w.sum()
    return sum(share * fit.predict(rows.assign(**{name: level})) for level, share in shares.items())


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("y ~ x * C(g, min_count=6)", {}),
        ("y ~ x * g", {"min_count": 6}),
        ("y ~ x * C(g, ref='c', min_count=6)", {"min_count": 25}),
        ("y ~ x * C(g, min_count=6, ref='c')", {"split_factors": True}),
    ],
)
def test_rare_and_new_levels_become_one(table, formula, options, tmp_path):
    new = pd.DataFrame({"g": ["a", "Other", "d", "never", "Other (rare)", "b"], "x": 0.5})
    fit = smf.wls("y ~ x * g", by_hand(table, table, 6), weights=table.w).fit()
    model = lw.ols(formula, table, weights="w", **options)
    model.save(tmp_path / "m.json")
    loaded = lw.load_model(tmp_path / "m.json")
    refitted = lw.ols(loaded.formula, table, weights="w")
    for each in (model, loaded, refitted, pickle.loads(pickle.dumps(model))):
        assert_allclose(each.predict(new), fit.predict(by_hand(new, table, 6)))
    assert_allclose(loaded.diagnostics(table).residual, fit.resid, atol=1e-10)


def test_a_reference_that_would_be_merged_is_refused(table):
    for term in ("C(g, ref='f', min_count=6)", "C(g, 'f')", "C(relevel(g, ref='f'))"):
        with pytest.raises(ValueError, match=r"'f', the reference level .* min_count=6"):
            lw.ols(f"y ~ {term}", table, min_count=6)
    # 'd' has six rows, so only the training sets merge it.
    studies = (
        lw.cross_validate(f"y ~ x + C(g, ref={ref!r})", table, min_count=6, cv=3) for ref in "db"
    )
    assert_allclose(*(study.errors for study in studies))


def test_a_real_level_called_other_keeps_its_name(table):
    columns = lw.ols(table[["g"]], table.y, min_count=10).coef.index
    assert columns.tolist() == ["Intercept", "gc", "gOther", "gOther (rare)"]
    columns = lw.ols("y ~ g", table, min_count=25).coef.index
    assert columns.tolist() == ["Intercept", "gc", "gOther"]


def test_only_the_rows_of_the_fit_count_each_by_its_frequency(table):
    rows = table.assign(f=np.where(table.g == "f", 6, 1))
    rows.loc[rows.index[rows.g == "d"][0], "x"] = np.nan
    model = lw.ols("y ~ x + g", rows, frequencies="f", weights="w", missing="drop", min_count=6)
    assert model.coef.index.tolist()[2:] == ["gc", "gf", "gOther", "gOther (rare)"]


@pytest.mark.parametrize("by_formula", [True, False])
def test_each_fold_learns_its_own_rare_levels(table, by_formula):
    given = ("y ~ x + g", table) if by_formula else (table[["x", "g"]], table.y)
    study = lw.cross_validate(*given, weights=table.w, min_count=5, cv=4, include=["x", "g"])
    predictions, kept = study.predictions(table).iloc[:, -1], set()
    for i, (train, test) in enumerate(study.splits):
        train, test = (by_hand(table.iloc[rows], table.iloc[train], 5) for rows in (train, test))
        expected = smf.wls("y ~ x + g", train, weights=train.w).fit().predict(test)
        assert_allclose(predictions[test.index], expected)
        assert_allclose(study.errors.iloc[i, -1], np.average((test.y - expected) ** 2, 0, test.w))
        kept.add(frozenset(train.g))
    assert len(kept) > 1


@pytest.mark.parametrize("family", [None, "binomial"])
def test_the_other_studies_take_levels_that_vary(table, family):
    rows = table.assign(y=table.y > table.y.median()) if family else table
    given = {"min_count": 5, "family": family, "exclude": "w"}
    assert lw.cross_validate("y ~ .", rows, cv=3, nested=True, **given).nested_error > 0
    for search in ("stepwise", lw.BestSubset(cv=2), lw.BestSubset(size=3)):
        study = lw.stability("y ~ .", rows, bootstrap=True, repeats=4, search=search, **given)
        assert study.inclusion.max() > 0.5
    assert "g" in lw.split_inference("y ~ .", rows, criterion="aic", **given).terms
    with pytest.raises(ValueError, match=r"split_factors.*min_count"):
        lw.stability("y ~ .", rows, repeats=2, cv=3, split_factors=True, **given)


@pytest.mark.parametrize("right", ["x + h", "0 + h + x", "x * h", "x + x:h"])
def test_an_unseen_level_gets_the_weighted_mean(table, right, tmp_path):
    new = pd.DataFrame({"h": ["new", "u", None], "x": [2.0, 1, 1]})
    fit = smf.wls(f"y ~ {right}", table, weights=table.w).fit()
    expected = [averaged(fit, table, new[:1], "h")[0], fit.predict(new[1:2])[1], np.nan]
    lw.ols(f"y ~ {right}", table, weights="w").save(tmp_path / "m.json")
    model = lw.load_model(tmp_path / "m.json")
    assert_allclose(model.predict(new, unseen="average"), expected)
    assert_allclose(model.predict(new, unseen="nan"), [np.nan, *expected[1:]])
    # No level is rare, so there is no Other for a new one to join.
    assert_allclose(lw.ols(f"y ~ {right}", table, weights="w", min_count=2).predict(new), expected)
    with pytest.raises(ValueError, match=r"'new'.*unseen='average'.*unseen='nan'.*min_count=10"):
        model.predict(new)


def test_the_interval_of_an_unseen_level_is_that_of_the_mean_indicators(table):
    fit = smf.wls("y ~ h + x", table, weights=table.w).fit()
    row = [*np.average(fit.model.exog[:, :3], 0, table.w), 2]
    model = lw.ols("y ~ h + x", table, weights="w")
    own = model.predict({"h": "new", "x": 2}, "confidence", unseen="average")
    assert_allclose(own[["lower", "upper"]], fit.t_test(row).conf_int())


@pytest.mark.parametrize(
    "options", [{}, {"ridge": 0.1}, {"family": "poisson"}, {"intercept": False}], ids=str
)
@pytest.mark.parametrize("right", ["g * h", "x * g + h", "g + twin + x"])
def test_average_does_what_validation_does(table, right, options):
    """Also for empty cells, for a level with one row, and for factors that share a level."""
    rows = table.assign(twin=np.where(table.g == "c", "c", table.h), y=np.round(table.y + 12))
    # Without the reference level a, an interaction spans its margin too, and has another penalty.
    absent = ["f"] if "ridge" in options else ["a", "f"]
    is_test = rows.g.isin(absent) | ((rows.g == "b") & (rows.h == "v"))
    is_test |= (rows.g == "e") & (rows.index != rows.index[rows.g == "e"][0])
    formula, given = f"y ~ {right}", {"weights": "w", **options}
    study = lw.validate(formula, rows, test=is_test.to_numpy(), search="forward", **given)
    path = lw.forward(formula, rows[~is_test], **given)
    expected = study.predictions(rows)[is_test].iloc[:, -1]
    model = pickle.loads(pickle.dumps(path.model(path.sizes[-1])))
    assert_allclose(model.predict(rows[is_test], unseen="average"), expected, 1e-6)
    assert_allclose(path.predict(rows[is_test], unseen="average")[:, -1], expected, 1e-6)


def test_a_broken_dependence_among_numbers_stays_undetermined(table):
    model = lw.ols("y ~ x + z + h", table.assign(z=2 * table.x))
    with pytest.warns(UserWarning, match="do not determine"):
        fit = model.predict({"x": 1, "z": [2, 3], "h": "new"}, unseen="average")
    assert np.isnan(fit).tolist() == [False, True]


def test_an_average_of_models(table, tmp_path):
    found, new = lw.average("y ~ x + h + g", table, weights="w", min_count=6), table.head(3)
    found.save(tmp_path / "a.json")
    for each in (found, lw.load_average(tmp_path / "a.json")):
        own = each.predict(new.assign(h="new", g="new"), unseen="average")
        assert_allclose(own, averaged(found, table, new.assign(g="a"), "h"))


def test_bad_input(table, mtcars):
    for term in ("C(g, min_count=0)", "C(g, min_count=x)", "C(g, min_count=2.5)"):
        with pytest.raises(ValueError, match="whole number"):
            lw.ols(f"y ~ {term}", table)
    with pytest.raises(ValueError, match="outermost"):
        lw.ols("y ~ I(C(g, min_count=5) == 'Other')", table)
    with pytest.raises(ValueError, match="unseen must be"):
        lw.ols("y ~ x", table).predict(table, unseen="ignore")
    released = lw.load_model(EXPECTED / "model_v1.json")
    with pytest.raises(ValueError, match=r"0\.1 did not save"):
        released.predict(mtcars.assign(cyl=5), unseen="average")
