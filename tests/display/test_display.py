"""Printouts, as text and as HTML."""

import numpy as np
import pandas as pd
import pytest

import leapwise as lw
from leapwise._display import (
    SCREEN,
    WIDTH,
    Description,
    Grid,
    as_text,
    numbers,
    ranges,
)


def test_the_hitters_printout(hitters_raw):
    text = repr(lw.best_subsets("Salary ~ .", hitters_raw, missing="drop"))
    assert text.startswith("Best subsets for Salary (exact search): 263 rows, 19 candidate terms")
    assert "59 rows dropped for missing values: 59 for Salary." in text
    assert "adj_r2 size 11, cp size 10, aic size 10, bic size 6" in text
    row = next(line.split() for line in text.splitlines() if line.startswith("CRBI"))
    assert "".join(row[1:]) == "xxxxxx.." + "x" * 11


def test_each_method_is_named(mtcars):
    assert repr(lw.backward("mpg ~ .", mtcars)).startswith("Backward elimination")
    assert repr(lw.forward("mpg ~ .", mtcars, swap=True)).startswith("Forward selection with swaps")


def test_a_hundred_long_names_fit_the_page(capsys):
    rng = np.random.default_rng(0)
    names = [f"share of households in band {i:03}" for i in range(100)]
    fit = lw.forward(pd.DataFrame(rng.normal(size=(300, 100)), columns=names), rng.normal(size=300))
    fit.show()
    text = capsys.readouterr().out
    assert max(map(len, text.splitlines())) <= WIDTH
    assert all(f"+{name}" in text for name in names)
    assert len(text.splitlines()) < 220


def test_names_stay_text():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(20, 2)), columns=["<script>", "a\x1b[2J\nb"])
    X["<b>"] = X["<script>"]
    fit = lw.best_subsets(X, pd.Series(rng.normal(size=20), name="<i>"))
    for result in (fit, fit.model(2), fit.model(2).summary(), fit.aliases):
        page = result._repr_html_()
        assert "&lt;script&gt;" in page
        assert not any(tag in page for tag in ("<script>", "<b>", "<i>"))
        assert "\x1b" not in repr(result)


def test_a_long_list_loses_its_middle():
    description = Description("Title", [Grid.of({"i": range(1000)})], abridged=True)
    lines = [line.strip() for line in as_text(description).splitlines()]
    assert len(lines) < SCREEN
    assert (lines[3], lines[-9], lines[-3]) == ("0", "...", "999")
    assert lines[-1] == "Shortened to fit a screen: .show() prints everything."
    assert as_text(description, full=True).split()[2:] == [str(i) for i in range(1000)]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([162.53544, -0.1300798], ["162.5354", "-0.1301"]),
        ([53319112.8, 0.0], ["53319113", "0"]),
        ([1e-9, 2.5], ["1e-09", "2.5"]),
        ([1.5e40, np.nan, -np.inf], ["1.5e+40", "-", "-inf"]),
    ],
)
def test_numbers_keep_their_digits(values, expected):
    assert numbers(values) == expected


def test_ranges():
    assert ranges([1, 2, 2, 3, 5, 7, 8]) == "1-3, 5, 7-8"
