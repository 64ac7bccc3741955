"""What the plots draw."""

import io
import sys

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot as plt
from numpy.testing import assert_allclose

import leapwise as lw


@pytest.fixture(scope="module")
def fit(hitters):
    return lw.best_subsets("Salary ~ .", hitters)


def render(axes):
    np.ravel(axes)[0].figure.savefig(io.BytesIO(), format="raw", dpi=40)


def row_names(ax):
    return [label.get_text() for label in ax.get_yticklabels()]


def legend(ax):
    return ax.get_legend_handles_labels()[1]


def test_criteria_mark_their_optima(fit):
    axes = fit.plot()
    assert [ax.get_ylabel() for ax in axes] == ["RSS", "R²", "adjusted R²", "Cp", "AIC", "BIC"]
    assert [ax.lines[-1].get_xdata()[0] for ax in axes[2:]] == [11, 10, 10, 6]
    assert_allclose(axes[-1].lines[0].get_ydata(), fit.table.bic)
    assert fit.plot(criterion="aicc").get_ylabel() == "AICc"


def test_the_map_starts_with_the_best_model(fit):
    assert set(row_names(fit.plot("map", "bic"))[:6]) == set(fit.best("bic").terms)


def test_bounds_lie_below_unproved_models(hitters):
    path = lw.forward("Salary ~ .", hitters)
    ax = path.plot("bounds")
    assert legend(ax) == ["proved best", "best found, unproved", "lower bound"]
    assert_allclose(ax.lines[-1].get_ydata(), path.table.rss_bound[~path.table.proved])


def test_residual_plots_name_the_outlier(mtcars):
    data = mtcars.assign(mpg=mtcars.mpg + 30 * (mtcars.index == 5)).rename({5: r"$\odd$"})
    axes = lw.ols("mpg ~ wt", data).plot(data)
    render(axes)
    assert [ax.texts[0].get_text() for ax in axes] == [r"$\odd$"] * 4


def test_a_stepwise_path_has_a_row_for_each_step(mtcars):
    ax = lw.stepwise("mpg ~ .", mtcars, direction="forward").plot()
    assert row_names(ax) == ["start", "+ wt", "+ cyl", "+ hp"]


def test_given_axes_are_drawn_on_and_returned(fit, hitters):
    for kind in ("criteria", "map", "bounds"):
        ax = plt.subplots()[1]
        assert fit.plot(kind, ax=ax) is ax
        assert ax.has_data()
    ax, grid = plt.subplots()[1], plt.subplots(2, 2)[1]
    assert fit.best().plot(hitters, ax=ax) is ax
    assert fit.best().plot(hitters, ax=grid) is grid
    assert len(plt.get_fignums()) == 5
    with pytest.raises(TypeError, match="ax must be 6"):
        fit.plot(ax=grid)
    with pytest.raises(ValueError, match="kind"):
        fit.plot("nonesuch")


def test_a_hundred_long_names_with_dollars_neither_overlap_nor_parse():
    rng = np.random.default_rng(0)
    names = [rf"from $\low to $\high in the households of the band {i}" for i in range(100)]
    X = pd.DataFrame(rng.normal(size=(300, 100)), columns=names)
    ax = lw.forward(X, rng.normal(size=300), min_size=100).plot("map")
    ax.figure.draw_without_rendering()
    boxes = [label.get_window_extent() for label in ax.get_yticklabels()]
    assert len(set(row_names(ax))) == 100
    assert all(box.x0 >= 0 for box in boxes)
    assert all(boxes[i].y0 >= boxes[i + 1].y1 - 1 for i in range(99))


def test_exact_fits_and_undefined_criteria_are_drawn(mtcars):
    data = mtcars.head(8)
    wide = lw.best_subsets("mpg ~ .", data)
    assert wide.plot(criterion="cp").texts[0].get_text() == "undefined"
    render(wide.plot("map"))
    render(wide.model(7).plot(data))
    leaked = lw.best_subsets("mpg ~ .", mtcars.assign(leak=2 * mtcars.mpg))
    assert leaked.plot(criterion="bic").get_title() == "exact fit: size 1"


def test_the_missing_extra_is_named(fit, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.axes", None)
    with pytest.raises(ImportError, match=r"\[plot\]"):
        fit.plot()


def test_validation_marks_both_chosen_sizes(hitters):
    cv = lw.cross_validate("Salary ~ .", hitters, cv=5)
    ax = cv.plot()
    assert {f"least error: size {cv.best_size}", f"within 1 SE: size {cv.size_1se}"} < set(
        legend(ax)
    )
    assert_allclose(ax.lines[0].get_ydata().astype(float), cv.table.mse)


def test_stability_shows_the_sizes_and_the_terms(mtcars):
    study = lw.stability("mpg ~ .", mtcars, repeats=20, cv=4)
    sizes, terms = study.plot("sizes"), study.plot("inclusion")
    assert sum(bar.get_height() for bar in sizes.patches) == 20
    assert legend(sizes) == [f"mean {np.mean(study.sizes):.2f}"]
    assert_allclose([bar.get_width() for bar in terms.patches], study.inclusion[row_names(terms)])


def test_a_comparison_puts_the_best_method_first(mtcars):
    comparison = lw.compare("mpg ~ .", mtcars, methods=["ols", "stepwise"], repeats=5, test=0.25)
    assert row_names(comparison.plot())[0] == comparison.table.mse.idxmin()


def test_size_0_does_not_flatten_the_optimum(fit, hitters):
    cv = lw.cross_validate("Salary ~ .", hitters, cv=5)
    curves = [(fit.plot(criterion=name), fit.criterion(name)) for name in ("cp", "aic", "adj_r2")]
    for ax, values in [*curves, (cv.plot(), cv.mse)]:
        low, high = ax.get_ylim()
        assert high - low < 0.8 * np.ptp(values)
        assert ((low < values[8:]) & (values[8:] < high)).all()
        hidden = np.flatnonzero((values < low) | (values > high))
        assert 0 in hidden
        assert_allclose(ax.collections[-1].get_offsets()[:, 0], hidden)
        assert "off the scale" in ax.get_xlabel()


@pytest.mark.parametrize("intercept", [True, False])
def test_cp_has_the_line_that_the_full_model_lies_on(mtcars, intercept):
    found = lw.best_subsets(mtcars, "mpg", intercept=intercept)
    (line,) = (line for line in found.plot(criterion="cp").lines if line.get_label() == "Cp = p")
    assert_allclose(line.get_xydata(), [[0, intercept], [10, found.table.cp.iloc[-1]]])


def test_top_models_plot_their_own_criterion(mtcars):
    top = lw.top_models("mpg ~ .", mtcars, criterion="aicc", n_best=8)
    ax = top.plot()
    assert ax.get_ylabel() == "AICc"
    assert_allclose(sorted(y for line in ax.lines[:2] for y in line.get_ydata()), top.table.aicc)


def test_terms_that_are_never_chosen_get_no_row(hitters):
    study = lw.stability("Salary ~ .", hitters, repeats=2, cv=3, max_size=2)
    ax, chosen = study.plot("inclusion"), study.inclusion[study.inclusion > 0]
    assert set(row_names(ax)) == set(chosen.index)
    assert f"{19 - len(chosen)} terms never chosen" in ax.get_xlabel()
