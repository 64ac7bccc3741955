"""Models with a ridge, against the augmented matrix and scikit-learn."""

import pickle

import numpy as np
import pytest
from matplotlib.figure import Figure
from sklearn.linear_model import Ridge

import leapwise as lw
from leapwise.sklearn import BestSubsetRegressor
from oracles.ridge import mixed, ridge_fit, wide


@pytest.mark.parametrize("shape", [(40, 6), (12, 30), (12, 700)])
def test_ols_is_the_ridge_of_scikit_learn_on_columns_of_length_one(shape):
    rng = np.random.default_rng(0)
    X, y = rng.normal(2, rng.uniform(1, 50, shape[1]), shape), rng.normal(size=shape[0])
    weights = rng.uniform(0.5, 2, len(y))
    length = np.sqrt(weights @ (X - np.average(X, 0, weights)) ** 2)
    theirs = Ridge(alpha=0.7).fit(X / length, y, weights)
    model = lw.ols(X, y, ridge=0.7, weights=weights)
    assert model.size == shape[1]
    assert model.slopes == pytest.approx(theirs.coef_ / length)
    assert model.predict(X + 1) == pytest.approx(theirs.predict((X + 1) / length))


@pytest.mark.parametrize("rows", [7, 25])
@pytest.mark.parametrize("forced", [(), (0, 1, 8)])
@pytest.mark.parametrize("judged_together", [0, 500])
def test_the_figures_of_a_model(rows, forced, judged_together, monkeypatch):
    monkeypatch.setattr("leapwise._results.ridge_solution._JUDGED_TOGETHER", judged_together)
    frame, groups, blocks, y = wide(1, rows)
    weights, names = np.linspace(1, 2, rows), [*"abcdefg", "hi", "jkl"]
    given = {"term_groups": groups, "include": [names[t] for t in forced], "weights": weights}
    model = lw.ols(frame, y, ridge=0.2, **given)
    fit = ridge_fit(blocks, y, 0.2, range(9), forced, weights)
    assert model.aliased == (("b", "c", "l") if forced else ("c", "l"))
    assert (model.objective, model.rss) == pytest.approx((fit.objective, fit.rss))
    spare = rows - fit.leverage.sum()
    assert (model.edf, model.df_resid) == pytest.approx((fit.leverage.sum() - 1, spare))
    assert model.sigma**2 == pytest.approx(fit.rss / spare)
    assert model.gcv == pytest.approx(rows * fit.rss / spare**2)
    table = model.diagnostics(frame, y, weights=weights)
    assert table.fitted.to_numpy() == pytest.approx(fit.fitted)
    assert table.leverage.to_numpy() == pytest.approx(fit.leverage)
    assert "studentized" not in table
    with pytest.warns(UserWarning, match="l depended on other columns"):
        assert np.isnan(model.predict(frame.assign(l=9))).all()


def test_twins_share_their_effect():
    frame, _, _, y = wide(2, 20)
    model = lw.ols(frame[["a", "b"]], y, ridge=0.1)
    assert model.coef["a"] == pytest.approx(-2 * model.coef["b"])
    assert np.isfinite(model.predict({"a": 1, "b": 1})).all()


def test_press_leaves_each_row_out_under_the_same_penalty():
    _, blocks, y = mixed(1)
    X = np.column_stack(blocks[:4])
    scaled = X / np.linalg.norm(X - X.mean(axis=0), axis=0)
    fits = (Ridge(alpha=0.4).fit(np.delete(scaled, i, 0), np.delete(y, i)) for i in range(len(y)))
    errors = [y[i] - fit.predict(scaled[[i]])[0] for i, fit in enumerate(fits)]
    assert lw.ols(X, y, ridge=0.4).press(X, y) == pytest.approx(np.sum(np.square(errors)))


def test_a_search_and_its_models_give_the_same_figures():
    frame, _, _ = mixed(2)
    found = lw.best_subsets("y ~ .", frame, ridge=0.3, include="g", n_best=2)
    for row, (size, listed) in enumerate(found.table.iterrows()):
        model = found.model(size, listed.place)
        names = ["objective", "rss", "r2", "edf", "gcv", "sigma"]
        assert [getattr(model, name) for name in names] == pytest.approx(listed[names].tolist())
        assert model.criterion("pbic") == pytest.approx(listed.pbic)
        assert model.slopes == pytest.approx(found.coefs[row])
        assert model.predict(frame) == pytest.approx(found.predict(frame)[:, row])
    assert found.best("gcv").gcv == pytest.approx(found.table.gcv.min())
    assert not found.best("gcv").proved


def test_forced_terms_that_fit_exactly_leave_nothing_to_shrink():
    frame, _, _ = mixed(3)
    model = lw.ols(frame.assign(y=2 * frame.a), "y", ridge=1, include="a")
    assert (model.exact, model.objective) == (True, 0)
    assert model.coef["a"] == pytest.approx(2)


@pytest.mark.parametrize("rows", [7, 25])
def test_a_saved_or_pickled_model_keeps_its_ridge(rows, tmp_path):
    frame, groups, _, y = wide(3, rows)
    model = lw.forward(frame, y, ridge=0.2, term_groups=groups, include="d").model(10)
    model.save(tmp_path / "model.json")
    for same in (lw.load_model(tmp_path / "model.json"), pickle.loads(pickle.dumps(model))):
        assert repr(same.summary(frame, y)) == repr(model.summary(frame, y))
        assert (same.predict(frame) == model.predict(frame)).all()
        assert same.press(frame, y) == pytest.approx(model.press(frame, y))
        assert same.drop("e").objective == pytest.approx(model.drop("e").objective)


def test_no_figure_of_least_squares_is_given():
    frame, _, _ = mixed(4)
    found = lw.best_subsets("y ~ .", frame, ridge=0.3)
    model = found.best()
    for ask in (
        *(lambda name=name: getattr(model, name) for name in ("aic", "bic", "cp", "adj_r2")),
        *(lambda name=name: getattr(model.summary(), name) for name in ("f", "f_df", "f_p_value")),
        model.conf_int,
        model.add1,
        model.drop1,
        lambda: model.predict(frame, "confidence"),
        lambda: model.to_statsmodels(frame),
        lambda: found.best("aicc"),
        lambda: found.criterion("ebic"),
    ):
        with pytest.raises(ValueError, match=r"with ridge.*cross_validate"):
            ask()
    assert list(model.summary().table) == ["coef", "std_coef"]
    for text in map(repr, (found, model, model.summary(frame))):
        assert "ridge 0.3" in text
        assert not {"aic", "bic", "cp", "adj_r2", "std_err", "p_value", "F"} & set(text.split())


def test_the_plots_show_the_objective():
    found = lw.forward("y ~ .", mixed(5)[0], ridge=0.3)
    panels = found.plot(ax=Figure().subplots(2, 3).ravel())
    labels = ["objective", "RSS", "R²", "effective df", "GCV", "penalised BIC"]
    assert [panel.get_ylabel() for panel in panels] == labels
    bounds = found.plot("bounds", ax=Figure().subplots())
    assert bounds.lines[0].get_ydata() == pytest.approx(found.objective)
    assert "by GCV" in found.plot("map", "gcv", ax=Figure().subplots()).get_xlabel()


def test_the_estimator_shrinks_as_the_search_does():
    frame, _, y = mixed(6)
    X = frame.drop(columns="y")
    found = lw.best_subsets(X, y, ridge=0.3)
    for size, model in ((None, found.best()), (4, found.model(4))):
        fitted = pickle.loads(pickle.dumps(BestSubsetRegressor(size=size, ridge=0.3).fit(X, y)))
        assert fitted.predict(X) == pytest.approx(model.predict(X))
