"""What the plots of one model draw, against statsmodels, pandas and fits made afresh."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from matplotlib.text import Text
from numpy.testing import assert_allclose

import leapwise as lw


def drawn_intervals(ax):
    """By label: the estimate, and the two ends."""
    ends = [segment[:, 0] for segment in ax.collections[0].get_segments()]
    figures = np.column_stack([ax.lines[1].get_xdata(), ends])
    return dict(zip((label.get_text() for label in ax.get_yticklabels()), figures, strict=True))


def with_intervals(fit):
    return pd.concat([fit.params, fit.conf_int()], axis=1)


def test_slopes_are_for_a_standard_deviation_or_a_level(mtcars, ax):
    drawn = drawn_intervals(lw.ols("mpg ~ wt + am + C(cyl)", mtcars).plot("coefs", ax=ax))
    expected = with_intervals(smf.ols("mpg ~ wt + am + C(cyl)", mtcars).fit())
    assert_allclose(drawn["wt"], expected.loc["wt"] * mtcars.wt.std(ddof=0))
    assert_allclose(drawn["am"], expected.loc["am"])
    assert_allclose(drawn["cyl: 8"], expected.loc["C(cyl)[T.8]"])


def test_the_slopes_of_a_logarithm_are_ratios_whatever_its_base(mtcars, ax):
    drawn = drawn_intervals(lw.ols("log10(mpg) ~ am", mtcars).plot(ax=ax))
    expected = with_intervals(smf.ols("np.log(mpg) ~ am", mtcars).fit())
    assert_allclose(drawn["am"], np.exp(expected.loc["am"]))
    assert ax.get_xlabel().startswith("factor on mpg")


def test_correlations_are_weighted_and_begin_with_the_response(mtcars, ax):
    lw.ols("mpg ~ wt + hp + qsec", mtcars, frequencies="carb").plot("correlations", ax=ax)
    across, down = (
        [t.get_text() for t in ts] for ts in (ax.get_xticklabels(), ax.get_yticklabels())
    )
    expected = mtcars.loc[mtcars.index.repeat(mtcars.carb)].corr(numeric_only=True)
    assert across[0] == "mpg"
    assert_allclose(np.tril(ax.collections[0].get_array()), np.tril(expected.loc[down, across]))


def test_each_row_is_predicted_from_the_others(mtcars, ax):
    lw.best_subsets("mpg ~ wt + hp", mtcars).model(2).plot(mtcars, "predicted", ax=ax)
    expected = [
        lw.ols("mpg ~ wt + hp", mtcars.drop(row)).predict(mtcars.loc[[row]])[0]
        for row in mtcars.index
    ]
    assert_allclose(ax.lines[0].get_xydata(), np.column_stack([expected, mtcars.mpg]))
    assert "optimistic" in ax.get_xlabel()


@pytest.mark.parametrize("family", ["gaussian", "poisson"])
def test_points_and_contours_agree_with_cooks_distance(mtcars, ax, family):
    if family == "gaussian":
        model, peer = lw.ols("carb ~ wt + hp", mtcars), smf.ols("carb ~ wt + hp", mtcars)
    else:
        model = lw.glm("carb ~ wt + hp", mtcars, family=family)
        peer = smf.glm("carb ~ wt + hp", mtcars, family=sm.families.Poisson())
    model.plot(mtcars, kind="leverage", ax=ax)
    points, _, half, one = (
        r**2 * h / (1 - h + 1e-300) / 3 for h, r in (line.get_xydata().T for line in ax.lines)
    )
    assert_allclose(points, peer.fit().get_influence().cooks_distance[0], rtol=1e-4)
    assert_allclose([half[:100], one[:100]], np.outer([0.5, 1], np.ones(100)))


@pytest.mark.parametrize("kind", ["residuals", "qq", "scale", "leverage"])
def test_rows_of_leverage_1_are_drawn(mtcars, ax, kind):
    lw.ols("mpg ~ wt + C(carb)", mtcars).plot(mtcars, kind=kind, ax=ax)  # 6 and 8 have a car each
    (marks,) = (line for line in ax.lines if line.get_label() == "leverage 1: 2 rows")
    assert np.isfinite(marks.get_xydata()).all()
    assert len(marks.get_xdata()) == 2


@pytest.mark.parametrize("kind", ["residuals", "leverage"])
def test_the_labels_of_equal_rows_do_not_overprint(mtcars, ax, kind):
    outliers = pd.concat([mtcars.head(1).assign(mpg=60, wt=6)] * 3)
    data = pd.concat([mtcars, outliers.set_axis(["first twin", "second twin", "third twin"])])
    lw.ols("mpg ~ wt", data).plot(data, kind=kind, ax=ax).figure.draw_without_rendering()
    assert all("twin" in text.get_text() for text in ax.texts)
    boxes = [Text.get_window_extent(text) for text in ax.texts]
    assert len(boxes) == 3
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))


def test_a_kind_that_cannot_be_drawn_says_why(mtcars):
    with pytest.raises(TypeError, match="needs the rows"):
        lw.ols("mpg ~ wt", mtcars).plot("qq")
    with pytest.raises(ValueError, match="'coefs'"):
        lw.ols("mpg ~ wt", mtcars).plot("roc")
    with pytest.raises(ValueError, match="cross_validate"):
        lw.glm("am ~ wt", mtcars, family="binomial").plot(mtcars, "predicted")


def test_levels_are_set_against_the_commonest_where_the_reference_is_rare(mtcars, ax):
    cars = mtcars.assign(g=["a", *"bcb" * 10, "b"])
    drawn = drawn_intervals(lw.ols("mpg ~ wt + g", cars).summary(cars, cov="HC1").plot(ax=ax))
    fit = smf.ols("mpg ~ wt + C(g, Treatment('b'))", cars).fit(cov_type="HC1", use_t=True)
    assert_allclose([drawn["g: a vs b"], drawn["g: c vs b"]], with_intervals(fit).iloc[1:3])
