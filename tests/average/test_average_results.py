"""An average's printouts, plots, pickles and files."""

import json
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import leapwise as lw
from leapwise._average import saved

FORMULA = "log(Sales + 1) ~ ShelveLoc + poly(Price, 2) + Age * US + Education + Population"


@pytest.fixture(scope="module", params=["exact", "sample"])
def avg(request, carseats):
    return lw.average(FORMULA, carseats, g="unit", method=request.param, tolerance=0.03)


def test_it_prints_its_figures_and_their_error(avg):
    text = repr(avg)
    assert "by Zellner's prior (g = 400): 400 rows, 7 candidate terms" in text
    assert f"{avg.inclusion['US']:.4f}" in text
    assert ("Exact: every" if avg.exact else "no inclusion has a standard error above") in text
    assert "<table>" in avg._repr_html_()
    assert ("The ranking is proved" in repr(avg.top)) == avg.exact


def test_the_likeliest_models_are_subsets(avg):
    assert isinstance(avg.top, lw.Subsets)
    assert avg.top.best().terms == avg.top.table.terms.iloc[0]
    assert avg.top.best().proved == avg.exact
    assert not avg.top.best("aic").proved
    assert (np.diff(avg.top.table.weight) <= 0).all()
    assert_array_equal(avg.top.term_weights, avg.inclusion)


def test_a_saved_or_pickled_average_predicts_the_same(avg, carseats, tmp_path):
    avg.save(tmp_path / "average.json")
    loaded, unpickled = lw.load_average(tmp_path / "average.json"), pickle.loads(pickle.dumps(avg))
    for other in (loaded, unpickled):
        assert_array_equal(
            other.predict(carseats, "prediction"), avg.predict(carseats, "prediction")
        )
        assert_array_equal(other.table, avg.table)
    assert repr(unpickled) == repr(avg)
    assert "Averaged model for log(Sales + 1)" in repr(loaded)
    with pytest.raises(ValueError, match="read-only"):
        unpickled.shares.inclusion[0] = 0


@pytest.mark.parametrize(
    "change",
    [
        {"pairs": [[99], [0]], "products": [1]},
        {"scale": [1]},
        {"noise": -1},
        {"columns": ["a"]},
        {"claim": 3},
    ],
)
def test_a_damaged_file_is_refused(carseats, tmp_path, change):
    path = tmp_path / "average.json"
    lw.average(FORMULA, carseats).save(path)
    content = json.loads(path.read_text()) | change
    path.write_text(json.dumps(content))
    with pytest.raises(ValueError, match="changed after it was saved"):
        lw.load_average(path)
    del content["sha256"]
    saved._ENVELOPE.write(path, content)
    with pytest.raises(ValueError, match=r"cannot load .* as a saved average"):
        lw.load_average(path)


def test_an_average_of_no_terms_predicts_the_mean(mtcars, tmp_path):
    lw.average("mpg ~ wt + hp", mtcars, max_size=0).save(tmp_path / "mean.json")
    found = lw.load_average(tmp_path / "mean.json").predict(mtcars, "confidence")
    assert_allclose(found, lw.ols("mpg ~ 1", mtcars).predict(mtcars, "confidence"))


def test_the_plots_draw_its_figures(avg):
    bars = avg.plot().patches
    assert_allclose([bar.get_width() for bar in bars], sorted(avg.inclusion)[::-1])
    bars = avg.plot("sizes").patches
    assert max(bar.get_height() for bar in bars) == avg.sizes.max()
    assert avg.plot("models").get_xlim()[1] == pytest.approx(avg.top.weight.sum())
    assert len(avg.plot("coefs").get_yticklabels()) == len(avg.coef) - 1


def test_the_model_is_proved_only_by_a_sum(mtcars):
    formula = "mpg ~ wt + hp + qsec + am"
    assert lw.average(formula, mtcars, method="exact").model.proved
    assert not lw.average(formula, mtcars, method="sample", tolerance=0.1).model.proved
