"""Files of each version of the saved-model format predict what they did when they were saved."""

import json

import pytest
from numpy.testing import assert_allclose, assert_array_equal

import leapwise as lw
from references import EXPECTED, expected_json

# Files and predictions by leapwise 0.1.0 from mtcars, for formulas that it read differently.
RELEASED = expected_json("models_v1.json")
NEW = RELEASED["new"]


@pytest.mark.parametrize("case", RELEASED["models"], ids=lambda case: case["formula"])
def test_version_1_predicts_what_it_did_also_when_saved_again(case, mtcars, tmp_path):
    path = tmp_path / "model.json"
    path.write_text(json.dumps(case["file"]))
    model = lw.load_model(path)
    # Another processor may add the same products in another order.
    assert_allclose(model.predict(NEW), case["predicted"], rtol=1e-13)
    assert list(model.terms) == case["file"]["terms"]
    model.save(path)
    assert (case["file"]["version"], json.loads(path.read_text())["version"]) == (1, 2)
    again = lw.load_model(path)
    assert_array_equal(again.predict(NEW), model.predict(NEW))
    assert again.formula == model.formula
    # The file does not say which columns were boolean, and learning from the rows has changed.
    if not any(word in model.formula for word in ("manual", "ns(", "bs(")):
        assert lw.ols(model.formula, mtcars).rss == pytest.approx(model.rss)


def test_version_2_predicts_what_r_does():
    predicted = lw.load_model(EXPECTED / "model_v2.json").predict(NEW)
    assert_allclose(
        predicted[:4], [34.87748566451, 22.03755023446, 20.10185776472, 8.98986168776], rtol=1e-9
    )
