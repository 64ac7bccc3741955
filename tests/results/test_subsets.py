"""What a search's result offers, whichever search made it."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import leapwise as lw
from helpers import unwrapped
from leapwise._core import Selection
from leapwise._problem import CRITERIA


@pytest.fixture(scope="module")
def fit(mtcars):
    return lw.best_subsets("mpg ~ .", mtcars)


def with_rows(fit, rows, **fields):
    return replace(
        fit,
        selection=Selection(*(array[rows] for array in fit.selection.as_dict().values())),
        **fields,
    )


def unproved_from(fit, size, slack):
    """As if a search had stopped with bounds this far below the RSS, from this size on."""
    proved = fit.sizes < size
    bound = fit.selection.rss * np.where(proved, 1, 1 - slack)
    return replace(fit, selection=fit.selection.replace(proved=proved, rss_bound=bound))


def test_the_table(fit):
    table = fit.table
    assert (table.index.name, table.index.tolist()) == ("size", list(range(11)))
    assert (
        " ".join(table.columns)
        == "place terms rss r2 adj_r2 cp aic bic sigma proved rss_bound tied"
    )
    assert table.terms[:4].tolist() == [(), ("wt",), ("cyl", "wt"), ("wt", "qsec", "am")]
    assert table.rss[:3].tolist() == pytest.approx([1126.047187, 278.321938, 191.171966])
    assert fit.which.columns[fit.which.loc[3]].tolist() == ["wt", "qsec", "am"]
    assert fit.proved is True


def test_every_view_agrees_with_the_models(carseats):
    fit = lw.best_subsets("Sales ~ . + offset(log(Price))", carseats, n_best=2, max_size=5)
    predictions = fit.predict(carseats)
    for i, row in enumerate(fit.table.itertuples()):
        model = fit.model(row.Index, row.place)
        assert model.terms == row.terms
        for name in ("rss", "r2", "adj_r2", "cp", "aic", "bic", "sigma"):
            assert getattr(model, name) == pytest.approx(getattr(row, name))
        assert_allclose([fit.intercepts[i], *fit.coefs[i]], [model.intercept, *model.slopes])
        assert_allclose(predictions[:, i], model.predict(carseats))


def test_a_missing_value_spoils_only_the_models_that_use_it(fit, mtcars):
    predictions = fit.predict(mtcars.head(1).assign(cyl=np.nan))[0]
    assert np.isnan(predictions).tolist() == fit.which.cyl.tolist()


def test_a_model_that_is_not_there(fit):
    with pytest.raises(ValueError, match="the sizes are 0-10"):
        fit.model(11)
    with pytest.raises(ValueError, match="n_best"):
        fit.model(3, place=2)
    with pytest.raises(TypeError, match="size"):
        fit.model("bic")


def test_no_intercept(mtcars):
    fit = lw.best_subsets("mpg ~ .", mtcars, intercept=False)
    assert fit.rss[1:4] == pytest.approx([641.545516, 290.738067, 180.832284])
    assert fit.table.r2[2] == pytest.approx(0.979296, abs=1e-6)
    assert not fit.intercepts.any()
    assert "Intercept" not in fit.model(2).coef


def test_twins_get_their_own_coefficients(mtcars):
    data = mtcars.assign(copy=mtcars.wt)
    fit = lw.best_subsets("mpg ~ copy + wt + cyl + disp + hp + qsec + am", data)
    expected = {"Intercept": 9.617781, "copy": -3.916504, "qsec": 1.225886, "am": 2.935837}
    assert fit.model(3).coef.to_dict() == pytest.approx(expected, abs=1e-6)
    assert fit.table.tied[3]
    assert "tied" in repr(fit)


def test_aliases_say_what_depends_on_what(fit, mtcars):
    data = mtcars.assign(seven=7, mix=3 + 2 * mtcars.wt - 1e-3 * mtcars.hp, zero=0, copy=mtcars.am)
    found = lw.best_subsets("mpg ~ .", data)
    assert dict(found.aliases) == {
        "seven": {"Intercept": 7},
        "mix": pytest.approx({"Intercept": 3, "hp": -1e-3, "wt": 2}),
        "zero": {},
        "copy": pytest.approx({"am": 1}),
    }
    assert "3 - 0.001 * hp + 2 * wt" in repr(found.aliases)
    assert "Constant, so of no use: seven, zero." in repr(found)
    assert "Combinations of other columns: mix, copy." in repr(found)
    assert not fit.aliases


def test_aliases_of_wide_data():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(10, 3000))
    aliases = lw.forward(X, rng.normal(size=10), max_size=2).aliases
    assert len(aliases) == 3000 - 9
    assert_allclose(np.c_[np.ones(10), X[:, :9]] @ list(aliases["x2999"].values()), X[:, -1])


def test_best_says_whether_the_bounds_prove_it(fit):
    assert fit.best("bic").proved
    near, far = unproved_from(fit, 5, 0.01), unproved_from(fit, 5, 0.5)
    assert (near.proved, near.best("bic").proved, near.model(5).proved) == (False, True, False)
    assert (far.best("bic").size, far.best("bic").proved) == (3, False)
    assert "NOT PROVED to be the best by bic" in repr(far.best("bic"))
    assert "unproved, gap 50%" in repr(far)
    assert "bic size 3 (proved)" in unwrapped(near)


def test_a_proof_names_the_sizes_it_covers(mtcars):
    best = lw.best_subsets("mpg ~ .", mtcars, max_size=2).best("bic")
    assert "Proved to be the best by bic among sizes 0 to 2." in repr(best)


def test_a_size_with_no_model_yet_can_deny_the_proof(fit):
    for bound, proved in ((fit.selection.rss[-1], True), (0.0, False)):
        partial = with_rows(fit, slice(0, 10), open_sizes={10: bound})
        assert (partial.proved, partial.best("bic").proved) == (False, proved)
        assert "No model found yet for sizes 10" in repr(partial)


def test_a_search_that_found_nothing(fit):
    empty = with_rows(fit, slice(0, 0), open_sizes={1: 0.0})
    assert empty.table.empty
    assert "No model was found" in repr(empty)
    with pytest.raises(ValueError, match="found no model"):
        empty.best()


def test_a_path_never_claims_a_false_proof():
    groups, proofs = {"term_groups": {"pair": ["x0", "x1"]}}, 0
    for seed in range(20):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(25, 5)) + rng.normal(size=(25, 1))
        y = X @ rng.choice([0, 0.3, 2], 5) + rng.normal(size=25)
        exact, path = lw.best_subsets(X, y, **groups), lw.forward(X, y, **groups)
        for name in CRITERIA:
            if path.best(name).proved:
                assert path.best(name).terms == exact.best(name).terms, (seed, name)
                proofs += 1
    assert proofs


def test_a_ranking_has_weights_and_shares(mtcars):
    fit = lw.best_subsets("mpg ~ .", mtcars, n_best=252)  # every model
    rows = fit.criterion("aicc").argsort()[:6]
    ranked = lw.top_models("mpg ~ .", mtcars, criterion="aicc", n_best=6)
    table, values = ranked.table, fit.criterion("aicc")[rows]
    weights = np.exp(-fit.criterion("aicc") / 2)
    weights /= weights.sum()
    expected = [values, values - values[0], weights[rows]]
    assert_allclose(table[["aicc", "delta", "weight"]].T, expected)
    assert_allclose(ranked.term_weights, weights @ fit.support)
    assert table.place.tolist() == fit.table.place.iloc[rows].tolist()
    assert (ranked.best().terms, ranked.best().proved) == (table.terms.iloc[0], True)
    assert not ranked.best("bic").proved
    assert "share" in repr(ranked)


def test_results_are_immutable_and_picklable(fit):
    copy = pickle.loads(pickle.dumps(fit))
    assert copy.table.equals(fit.table)
    for result in (fit, copy):
        for name in ("sizes", "rss", "support", "coefs", "intercepts"):
            assert not getattr(result, name).flags.writeable
            with pytest.raises(AttributeError):
                setattr(result, name, None)
    table = fit.table
    table.loc[1, "aic"] = 0
    assert fit.table.equals(copy.table)
