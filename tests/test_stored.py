"""What version 0.2.0 stored must open in every later one. Never make these files again.

The samples of 0.1.0 are tested beside the code that migrates them.
"""

import base64
import json
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import leapwise as lw
from references import expected_json

STORED = expected_json("stored-0.2.0.json")


def table(columns):
    """Made by arithmetic alone, so that no library's random stream can change it."""
    n = 90
    values = np.arange(1, n * columns + 1, dtype=np.int64).reshape(n, columns) ** 3 % 1009 / 1009
    return pd.DataFrame(values).add_prefix("x").rename(columns={"x0": "y"})


def mixed():
    rows = table(5)
    return rows.assign(
        y=1 + rows.y + rows.x1,
        g=np.array(list("aaabbbccd"))[np.arange(90) ** 2 % 89 // 10],
        firm=np.arange(90) % 7,
        event=rows.y + rows.x1 / 2 > 0.7,
        count=np.floor(5 * rows.y + 3 * rows.x2),
    )


def resumed(name, path, **limit):
    rows = table({"binomial": 23, "average": 25}.get(name, 47))
    rows["y"] = rows.y > 0.5 if name == "binomial" else rows.y
    search, options = {
        "ridge": (lw.best_subsets, {"ridge": 0.01}),
        "max_terms": (lw.best_subsets, {"max_terms": 12, "term_groups": {"g": ["x1", "x2"]}}),
        "binomial": (lw.best_subsets, {"family": "binomial"}),
        "average": (lw.average, {"method": "exact", "tolerance": 0}),
    }[name]
    return search("y ~ .", rows, checkpoint=path, **options, **limit)


@pytest.mark.parametrize("case", STORED["models"], ids=lambda case: case["call"])
def test_a_saved_model_or_average_predicts_what_it_did(case, tmp_path):
    (path := tmp_path / "model.json").write_text(json.dumps(case["file"]), "utf-8")
    load = lw.load_average if case["call"].startswith("average") else lw.load_model
    predicted = load(path).predict(mixed().tail(4), **case["keywords"])
    assert_allclose(predicted, case["predicted"], rtol=1e-11)


@pytest.mark.parametrize("name", STORED["checkpoints"])
def test_a_checkpoint_resumes(name, tmp_path):
    (path := tmp_path / "search.json").write_text(json.dumps(STORED["checkpoints"][name]), "utf-8")
    found, expected = resumed(name, path), resumed(name, None)
    figure = "inclusion" if name == "average" else "objective"
    assert_allclose(getattr(found, figure), getattr(expected, figure), rtol=1e-6)


def test_pickled_moments_open():
    rows = table(5).astype(np.float32)
    moments = pickle.loads(base64.b64decode(STORED["moments"]))
    assert_allclose(lw.ols(moments).coef, lw.ols(rows, "y").coef, rtol=1e-9)
