"""Printouts that would not fit a screen."""

import sys
from types import SimpleNamespace

import numpy as np
import pytest

import leapwise as lw
from leapwise._display import SCREEN, WIDTH, as_html, as_text, description_of

FORMULA = "log(Sale_Price) ~ ."


@pytest.fixture(scope="module")
def path(ames):
    return lw.forward(FORMULA, ames)


@pytest.fixture(scope="module")
def whole(ames):
    return lw.ols(FORMULA, ames)


def test_every_result_of_73_terms_fits_a_screen(ames, path, whole):
    ridge = lw.ols(FORMULA, ames, ridge=0.1)
    for result in (
        path,
        lw.best_subsets(FORMULA, ames, time_limit=0.05),
        lw.best_subsets(FORMULA, ames, max_size=4, n_best=20),
        lw.top_models(FORMULA, ames, max_size=3, n_best=60),
        lw.stepwise(FORMULA, ames),
        path.best(),
        path.summary(ames, cov="HC3"),
        whole,
        whole.summary(ames, cluster="Neighborhood"),
        ridge,
        ridge.summary(),
    ):
        lines, page = repr(result).splitlines(), result._repr_html_()
        assert len(lines) <= SCREEN
        assert max(map(len, lines)) <= WIDTH + 10
        assert page.count("<tr>") < SCREEN
        assert ".show() prints everything" in lines[-1]
        assert ".show() prints everything" in page
        assert "see ." not in as_text(description_of(result), full=True)


def test_a_short_search_keeps_each_winner(path):
    rows = {line.split()[0]: line for line in repr(path).splitlines() if "*" in line[1:]}
    assert set(rows) == {str(path.best(name).size) for name in ("adj_r2", "cp", "aic", "bic")}


def test_a_short_summary_has_a_row_for_each_of_the_surest_terms(whole):
    summary = whole.summary()
    tests, lines = summary.term_tests, repr(summary).splitlines()
    last = lines.index("... and 53 more")
    shown = [line.split()[0] for line in lines[last - 20 : last]]
    surest = tests.p_value.nsmallest(20).index
    assert [any(name.startswith(term) for name in shown) for term in surest] == [True] * 20
    roof = next(line for line in lines if line.startswith("Roof_Matl (7 columns)"))
    assert float(roof.split()[-1]) == pytest.approx(tests.p_value["Roof_Matl"], rel=0.05, abs=0)


def test_show_prints_everything(path, whole, capsys):
    whole.summary().show()
    text = capsys.readouterr().out
    assert all(f"\n{name} " in text for name in whole.coef.index)
    assert all(thin.what in text for thin in whole.thin)
    path.show()
    text = capsys.readouterr().out
    assert all(f"+{name}" in text for name in path.model(int(np.max(path.sizes))).terms)
    assert "Shortened" not in text


def test_show_gives_a_notebook_its_html(whole, monkeypatch):
    shown = []
    display = SimpleNamespace(display=lambda forms, raw: shown.append(forms))
    monkeypatch.setitem(
        sys.modules, "IPython", SimpleNamespace(get_ipython=object, display=display)
    )
    whole.show()
    assert shown[0]["text/html"].count("<tr>") == 1 + len(whole.coef)


def test_the_full_form_shows_every_coefficient():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(400, 150)), rng.normal(size=400)
    model = lw.ols(X, y)
    inference = lw.split_inference(X, y, size=150, search="forward")
    for result in (model, model.summary(), inference):
        text, page = (form(description_of(result), full=True) for form in (as_text, as_html))
        assert all(f"x{j} " in text and f">x{j}<" in page for j in range(150))
