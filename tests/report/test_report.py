"""The page is whole, safe with any names, and made again by the call that it prints."""

import base64
import os
import shlex
import shutil
import subprocess
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import leapwise as lw
from command_runner import run

SCRIPT = "<script>"
ODD = 'it\'s "$x^$" </pre><img src=a.png> 価格\x01'
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.addresses, self.texts, self._tag = set(), [], {}, None
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [value for key, value in attributes if key in ("src", "href")]
        self._tag = tag

    def handle_data(self, data):
        if data.strip():
            self.texts.setdefault(self._tag, []).append(data)

    @property
    def images(self):
        encoded = [a.partition(",")[2] for a in self.addresses if a.startswith("data:image")]
        return [ElementTree.fromstring(base64.b64decode(text)) for text in encoded]


@pytest.fixture(scope="module")
def odd(mtcars):
    frame = mtcars[["mpg", "wt", "qsec"]].rename(columns={"wt": SCRIPT, "qsec": ODD})
    return frame.assign(gears=mtcars.am.map({0: "<b>", 1: "$a$"}), w=mtcars.carb)


@pytest.fixture(scope="module")
def made(odd):
    return lw.report(
        odd, "mpg", include=[ODD], weights=odd.w.to_numpy(), repeats=3, seed=4, title="<i>&"
    )


def test_every_section_shows_the_functions_results(made, odd):
    page, options = Page(made.html), {"include": [ODD], "weights": odd.w.to_numpy()}
    assert page.texts["h2"] == [
        *("The model", "How well it predicts", "The data"),
        *("How it was chosen", "Technical details"),
    ]
    assert made.model.terms == lw.best_subsets(odd, "mpg", **options).best("bic").terms
    assert_allclose(made.validation.error, lw.cross_validate(odd, "mpg", seed=4, **options).error)
    repeated = lw.cross_validate(odd, "mpg", seed=4, criterion="bic", **options)
    misses = np.abs(odd.mpg - repeated.predictions(odd).iloc[:, 0])
    assert f"{np.average(misses, weights=odd.w):.2f}" in page.texts["strong"]
    cells = [cell.replace("\N{MINUS SIGN}", "-") for cell in page.texts["td"]]
    assert f"{odd.mpg.std():.5g}" in cells
    ends = [float(cell) for cell in cells[cells.index("Intercept") :][3:5]]
    assert ends == pytest.approx(made.model.conf_int().iloc[0].tolist(), rel=1e-3)
    assert len(page.images) == 13


def test_names_are_text_in_the_page_and_in_its_plots(made):
    page = Page(made.html)
    assert not page.tags & {"script", "b", "i"}
    assert all(address.startswith(("data:", "#")) for address in page.addresses)
    assert {SCRIPT, "$a$"} <= {text for image in page.images for text in image.itertext()}


def test_the_printed_call_makes_the_same_page(made, odd, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(Page(made.html).texts["pre"][-1], {"data": odd, "weights": odd.w.to_numpy()})
    assert (tmp_path / "report.html").read_bytes().decode() == made.html


@pytest.mark.skipif(os.name == "nt", reason="splits the command as a POSIX shell does")
@pytest.mark.usefixtures("no_figures")
def test_the_printed_command_makes_the_same_page(odd, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    odd.to_csv("my $data; 1.csv", index=False)
    argv = ["my $data; 1.csv", "-r", SCRIPT, "--exclude", ODD, "--report", "out.html"]
    assert run(*argv).code == 0
    first = (tmp_path / "out.html").read_bytes()
    assert shlex.split(Page(first.decode()).texts["pre"][-1]) == ["leapwise", *argv]
    assert run(*argv).code == 0
    assert (tmp_path / "out.html").read_bytes() == first


def in_chromium(source, folder):
    """The document as the browser holds it after loading, and its console's messages."""
    (folder / "page.html").write_bytes(source.encode())
    flags = "--headless --no-sandbox --disable-gpu --disable-background-networking --dump-dom"
    ran = subprocess.run(
        [
            CHROMIUM,
            *flags.split(),
            "--enable-logging=stderr",
            "--host-resolver-rules=MAP * ~NOTFOUND",
            f"--user-data-dir={folder / 'profile'}",
            (folder / "page.html").as_uri(),
        ],
        capture_output=True,
        encoding="utf-8",
        check=True,
        timeout=120,
    )
    return Page(ran.stdout), [line for line in ran.stderr.splitlines() if "CONSOLE" in line]


@pytest.mark.skipif(CHROMIUM is None, reason="needs chromium")
def test_in_a_browser(made, tmp_path):
    page, console = in_chromium(made.html, tmp_path)
    assert console == []
    assert SCRIPT in page.texts["td"]
    assert "script" not in page.tags
    # The page's policy refuses and logs any fetch, so the silence above means that none was tried.
    _, console = in_chromium(made.html.replace("</body>", '<img src="a.png"></body>'), tmp_path)
    assert any("a.png" in line for line in console)


@pytest.mark.usefixtures("no_figures")
@pytest.mark.parametrize("search", ["top", "forward", "swap", "backward", "stepwise", "ols"])
def test_every_search(mtcars, search):
    made = lw.report("log(mpg) ~ wt * hp + C(cyl)", data=mtcars, search=search, repeats=2)
    assert made.model.formula in Page(made.html).texts["pre"]
    assert (made.validation is None) == (search == "ols")


@pytest.mark.usefixtures("no_figures")
def test_a_hard_search_ends_and_says_so():
    values = np.random.default_rng(0).normal(size=(300, 101))
    made = lw.report(values[:, 1:], values[:, 0], time_limit=0.3, cv=3, max_size=40)
    assert not made.search.proved
    assert "ended before it had proved" in made.html


def test_few_rows_a_constant_column_and_an_exact_fit():
    frame = pd.DataFrame({"y": [2.0, 4, 6, 10, 14, 2], "x": [1, 2, 3, 5, 7, 1], "c": 1e17})
    made = lw.report(frame, "y", repeats=2, frequencies=[5] * 6)
    assert (made.model.terms, len(made.validation.splits)) == (("x",), 6)
    assert Page(made.html).images


def test_bad_arguments_fail_before_the_search(mtcars, tmp_path):
    with pytest.raises(ValueError, match="does not exist"):
        lw.report(mtcars, "mpg", tmp_path / "absent" / "r.html")
    with pytest.raises(ValueError, match="not of 'stepwise'"):
        lw.report(mtcars, "mpg", search="stepwise", criterion="cv")
    with pytest.raises(TypeError, match="max_size"):
        lw.report(mtcars, "mpg", nvmax=3)


@pytest.mark.usefixtures("no_figures")
@pytest.mark.parametrize(("rows", "folds"), [(14, 7), (13, 13), (12, None)])
def test_a_backward_report_holds_out_only_the_rows_that_it_can_spare(mtcars, rows, folds):
    cars = mtcars.sample(rows, random_state=0)
    report = lw.report("mpg ~ .", cars, search="backward", size=2, repeats=2)
    if folds is None:
        assert (report.validation, report.stability) == (None, None)
        assert report.optimistic
    else:
        assert len(report.validation.splits) == max(folds, 10)
        assert len(report.stability.sizes) == 2
