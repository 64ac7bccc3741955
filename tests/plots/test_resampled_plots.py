"""What the plots of the studies draw, against the results' own figures."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import leapwise as lw


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(80, 12)) * 10, columns=["_a$\\b$", *"bcdefghijkl"])
    return X, X.iloc[:, 0] - X["b"] + 10 * rng.normal(size=80)


def test_each_ridge_has_a_line(data, ax):
    result = lw.cross_validate(*data, ridge=[0, 0.5], max_size=3, scoring="mae")
    lines = {line.get_label(): line.get_ydata() for line in result.plot(ax=ax).lines}
    np.testing.assert_allclose(lines["ridge 0.5"], result.table["mae"].xs(0.5, level="ridge"))
    assert ax.get_ylabel() == "mean absolute error"


def test_a_procedure_has_a_point_for_each_split(data, ax):
    result = lw.cross_validate(*data, search="stepwise")
    points = result.plot(ax=ax).lines[-1].get_xydata()
    np.testing.assert_allclose(points, np.column_stack([result.nested_sizes, result.errors]))


def test_slopes_are_standardised(data, ax):
    study = lw.stability(*data, bootstrap=True, criterion="bic", repeats=20)
    medians = study.plot("coefs", ax=ax).lines[-1].get_xdata()
    names = [label.get_text() for label in ax.get_yticklabels()]
    np.testing.assert_allclose(
        medians, (study.coefs.median() * data[0].std() / data[1].std())[names]
    )
    ax.figure.draw_without_rendering()


def test_pairs_are_in_the_order_of_their_names(data, ax):
    study = lw.stability(*data, bootstrap=True, criterion="aic", repeats=20)
    shares = study.plot("pairs", ax=ax).collections[0].get_array()
    names = [label.get_text() for label in ax.get_xticklabels()]
    np.testing.assert_allclose(shares, study.pairs.loc[names, names])


def test_stable_terms_are_named_as_text(data, ax):
    result = lw.stability_selection(*data, repeats=10)
    result.plot(ax=ax).figure.draw_without_rendering()
    for line, text in zip(ax.lines[:2], ax.get_legend().get_texts(), strict=False):
        np.testing.assert_allclose(line.get_ydata(), result.paths[text.get_text()])
    assert result.terms == ("_a$\\b$", "b")


@pytest.mark.parametrize("kind", ["coefs", "pairs"])
def test_a_study_that_never_picks_a_term_draws(data, ax, kind):
    study = lw.stability(*data, bootstrap=True, criterion=1e6, repeats=3)
    assert not study.plot(kind, ax=ax).get_yticklabels()
    assert "(none)" in repr(study)


def test_the_response_is_drawn_against_its_out_of_fold_predictions(mtcars, ax):
    study = lw.cross_validate("log(mpg) ~ wt + hp + qsec", mtcars, cv=4)
    points = study.plot("predicted", mtcars, ax=ax).lines[0].get_xydata()
    predicted = study.predictions(mtcars, scale="response")[study.best_size]
    np.testing.assert_allclose(points, np.column_stack([predicted, mtcars.mpg]))
    assert ax.get_ylabel() == "observed mpg"


@pytest.mark.parametrize("family", ["gaussian", "poisson"])
def test_slopes_are_set_against_the_commonest_level_where_the_reference_is_rare(family):
    rng = np.random.default_rng(0)
    rare = pd.DataFrame({"g": [*"a" * 8, *"b" * 60, *"c" * 32], "x": rng.normal(size=100)})
    rare["y"] = rng.poisson(np.exp(1.5 + 0.3 * rare["x"] + 0.4 * (rare["g"] == "c")))
    common = rare.assign(g=pd.Categorical(rare["g"], ["b", "a", "c"]))
    spreads, averages = [], []
    for rows in (common, rare):
        left, right = Figure().subplots(1, 2)
        how = {"bootstrap": True, "criterion": "aic", "repeats": 9}
        lw.stability("y ~ g + x", rows, family=family, **how).plot("coefs", ax=left)
        lw.average("y ~ g + x", rows, family=family).plot("coefs", ax=right)
        spreads.append(left.collections[0].get_segments())
        averages.append(right.collections[0].get_segments())
    np.testing.assert_allclose(*spreads, atol=1e-6)
    np.testing.assert_allclose(*averages, atol=1e-6)
    for ax in (left, right):
        assert {"g: a vs b", "g: c vs b"} < {label.get_text() for label in ax.get_yticklabels()}
