"""Runs the manual's code and follows its links. `scripts/docs` runs the examples.

The Python blocks of a page share one namespace. `<!-- not run -->` above a block exempts it.
"""

import re
import shlex
from pathlib import Path

import pytest

import leapwise as lw
from leapwise._command.main import main

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
FENCE = re.compile(r"^(<!-- not run -->\n+)?```(\w*)\n(.*?)^```$", re.M | re.S)


def each(paths):
    return pytest.mark.parametrize("path", paths, ids=lambda path: path.name)


def blocks(path, language):
    """Each block, after as many empty lines as make a traceback's line numbers the page's."""
    text = path.read_text("utf-8")
    found = [block for block in FENCE.finditer(text) if block[2] == language and not block[1]]
    return ["\n" * text.count("\n", 0, block.start(3)) + block[3] for block in found]


def commands(path):
    lines = "".join(blocks(path, "sh")).splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("leapwise ")]


def prose(path):
    return FENCE.sub("", path.read_text("utf-8"))


def anchors(path):
    headings = re.findall(r"^#+ (.*)", prose(path), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@each([path for path in PAGES if blocks(path, "python")])
def test_the_code_runs_and_prints_what_the_page_shows(path, capsys):
    namespace = {"__name__": "__main__"}
    for block in blocks(path, "python"):
        exec(compile(block, path, "exec"), namespace)
    printed = capsys.readouterr().out
    for line in "".join(blocks(path, "output")).splitlines():
        assert line == "..." or line in printed


@each([path for path in PAGES if commands(path)])
def test_the_commands_succeed(path):
    homes = lw.load_example().head(200).rename(columns={"Sale_Price": "price"})
    homes.to_csv("homes.csv", index=False)
    homes.head().to_csv("new.csv", index=False)
    for arguments in commands(path):
        assert main(arguments) == 0, arguments


@each(PAGES)
def test_links_lead_somewhere(path):
    text = re.sub(r"`[^`]*`", "", prose(path))
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = path.parent / file if file else path
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"
