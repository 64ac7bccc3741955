"""Saving a model and loading it."""

import copy
import hashlib
import json
import os
import random
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import leapwise as lw
from helpers import places
from references import EXPECTED

SAMPLE = EXPECTED / "model_v1.json"
NEW = {"wt": [3.0, 2.0], "hp": [150.0, 90.0], "cyl": [6, 4], "drat": [3.5, 4.0], "qsec": [17, 19]}


def reloaded(model, folder):
    model.save(folder / "model.json")
    return lw.load_model(folder / "model.json")


def checksum(content):
    """As docs/formats.md states it."""
    rest = json.dumps({key: value for key, value in content.items() if key != "sha256"})
    canonical = json.dumps(json.loads(rest, parse_int=float), sort_keys=True)
    return hashlib.sha256(canonical.encode()).hexdigest()


def signed(content, path):
    path.write_text(json.dumps(content | {"sha256": checksum(content)}))
    return path


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("Sales ~ .", {}),
        ("Sales ~ .", {"split_factors": True, "include": ["Age"]}),
        ("Sales ~ 0 + ShelveLoc + Price + Urban + Age", {"weights": "Population"}),
        ("sqrt(Sales) ~ ShelveLoc * log(Price) + poly(Age, 2) + offset(Income / 100)", {}),
        ("Sales ~ .", {"term_groups": {"prices": ["CompPrice", "Price"]}, "frequencies": "Age"}),
    ],
)
def test_a_loaded_model_is_the_same_model(carseats, tmp_path, formula, options):
    fit = lw.best_subsets(formula, carseats, **options)
    for model in (fit.best("aic"), fit.model(fit.sizes[0])):
        loaded = reloaded(model, tmp_path)
        assert_array_equal(loaded.predict(carseats), model.predict(carseats))
        assert repr(loaded.summary(carseats)) == repr(model.summary(carseats))
        assert_allclose(
            loaded.predict(carseats, "confidence"), model.predict(carseats, "confidence")
        )
        assert_allclose(loaded.drop1(), model.drop1())
        assert (loaded.formula, loaded.proved) == (model.formula, model.proved)


def test_a_model_of_wide_arrays_saves_small(tmp_path):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(20, 5000)), rng.normal(size=20)
    model = lw.forward(X, y, max_size=3).model(3)
    loaded = reloaded(model, tmp_path)
    assert (tmp_path / "model.json").stat().st_size < 3000
    assert_array_equal(loaded.predict(X), model.predict(X))
    assert np.isnan(loaded.cp)


def test_a_loaded_model_is_charged_for_the_candidates_that_were_searched(mtcars, tmp_path):
    model = lw.best_subsets("mpg ~ .", mtcars, include=["am"]).model(3)
    loaded = reloaded(reloaded(model, tmp_path), tmp_path)
    assert loaded.criterion("ebic") - loaded.bic == pytest.approx(2 * np.log(120))  # C(10, 3)
    assert loaded.criterion("mbic") == model.criterion("mbic")


def test_the_model_of_a_training_set_is_saved_with_its_contrasts(mtcars, tmp_path):
    data = mtcars.assign(g=mtcars.cyl.map({4: "a", 6: "b", 8: "c"}), twice=2 * mtcars.wt)
    fours = np.flatnonzero(data.g == "a")
    model = lw.compare("mpg ~ g + wt + twice", data, test=fours, methods="ols").models["ols"]
    names = ["Intercept + gc", "gb - gc", "gc", "wt", "twice"]
    loaded = reloaded(model, tmp_path)
    assert json.loads((tmp_path / "model.json").read_text())["coefficient_names"] == names
    assert loaded.coef.index.tolist() == loaded.summary().table.index.tolist() == names
    assert loaded.drop("twice").coef.index.tolist() == names[:-1]


def test_aliased_columns_and_extreme_units_survive(mtcars, tmp_path):
    data = mtcars.assign(seven=7, copy=mtcars.wt, hp=mtcars.hp * 1e-60, mpg=mtcars.mpg * 1e60)
    for rows in (data, data.head(6)):
        model = lw.ols("mpg ~ .", rows)
        assert_array_equal(reloaded(model, tmp_path).coef, model.coef)


def test_version_1_still_loads(mtcars):
    model = lw.load_model(SAMPLE)
    refitted = lw.ols("log(mpg) ~ C(cyl) * wt + poly(hp, 2) + offset(drat / 10)", mtcars)
    assert_allclose(model.summary().table, refitted.summary().table, rtol=1e-8)
    assert_allclose(model.predict(NEW, "prediction"), refitted.predict(NEW, "prediction"))


def test_another_layout_of_the_same_values_loads(tmp_path):
    content = json.loads(SAMPLE.read_text())
    content["n"] = int(content["n"])
    text = json.dumps(content, indent=4, sort_keys=True)
    (tmp_path / "m.json").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert lw.load_model(tmp_path / "m.json").coef.equals(lw.load_model(SAMPLE).coef)


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    path = tmp_path / "model.json"
    path.write_text("old")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match=r"model\.json"):
        lw.load_model(SAMPLE).save(path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("text", ["", "[]", '{"a": 1}', "[" * 100_000, "\x80\x04pickle"], ids=len)
def test_other_files_are_refused(tmp_path, text):
    (tmp_path / "m.json").write_bytes(text.encode("latin-1"))
    with pytest.raises(ValueError, match="cannot load"):
        lw.load_model(tmp_path / "m.json")


def test_a_newer_version_is_refused(tmp_path):
    content = json.loads(SAMPLE.read_text()) | {"version": 3}
    with pytest.raises(ValueError, match="version 3, so upgrade"):
        lw.load_model(signed(content, tmp_path / "m.json"))


def test_damage_is_refused_or_changes_nothing(tmp_path):
    rng, original, path = random.Random(0), SAMPLE.read_bytes(), tmp_path / "m.json"
    for _ in range(400):
        at = rng.randrange(len(original) - 2)
        rest = rng.choice(
            [b"", original[at + 1 :], b"%c" % rng.randrange(256) + original[at + 1 :]]
        )
        path.write_bytes(original[:at] + rest)
        try:
            loaded = lw.load_model(path)
        except ValueError:
            continue
        assert_array_equal(loaded.predict(NEW), lw.load_model(SAMPLE).predict(NEW))


def test_a_forged_file_raises_nothing_but_value_error(tmp_path):
    marker = tmp_path / "ran"
    code = f"__import__('pathlib').Path({str(marker)!r}).touch()"
    forgeries = [None, True, -1, 0, 1, 7, 10**12, 10**400, 0.5, 1e308, float("nan"), "", "wt", code]
    forgeries += [[], [[]], [0, 10**12], [None], {}, {"a": 1}]
    rng, original, refused = random.Random(0), json.loads(SAMPLE.read_text()), 0
    rounds = int(os.environ.get("LEAPWISE_FUZZ_ROUNDS", 500))
    for _ in range(rounds):
        content = copy.deepcopy(original)
        holder, key = rng.choice(list(places(rng.choice([content, content["coding"]]))))
        holder[key] = rng.choice(forgeries)
        if rng.random() < 0.1:
            del holder[key]
        with warnings.catch_warnings(action="ignore"):  # forged numbers may overflow
            try:
                model = lw.load_model(signed(content, tmp_path / "m.json"))
                repr(model.summary()), model.formula, model.predict(NEW, "confidence")
            except ValueError:
                refused += 1
    assert refused > rounds / 2
    assert not marker.exists()
