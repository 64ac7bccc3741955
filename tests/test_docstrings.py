"""Runs the examples in the docstrings of the public names, and checks what `help()` lists."""

import doctest
import inspect
import subprocess
import sys
from functools import cached_property

import matplotlib.pyplot as plt
import pytest

import leapwise as lw
import leapwise.sklearn
from leapwise._support import SHARED_KEYWORDS, lists_options


def members(cls):
    """The public methods and properties of a class that this package defines."""
    for name, value in inspect.getmembers_static(cls):
        if isinstance(value, property):
            value = value.fget
        elif isinstance(value, cached_property):
            value = value.func
        value = inspect.unwrap(getattr(value, "__func__", value))
        if name[0] != "_" and inspect.isfunction(value) and value.__module__.startswith("leapwise"):
            yield value.__qualname__, value


MODULES = {module.__name__: module for module in (lw, lw.sklearn, lw.rcompat)}
NAMES = {
    name: getattr(module, name)
    for module in MODULES.values()
    for name in module.__all__
    if callable(getattr(module, name))
}
MEMBERS = dict(pair for cls in filter(inspect.isclass, NAMES.values()) for pair in members(cls))
PUBLIC = MODULES | NAMES | MEMBERS


def has_example(name):
    return ">>>" in (PUBLIC[name].__doc__ or "")


@pytest.mark.parametrize("name", [name for name in PUBLIC if has_example(name)])
def test_an_example_prints_what_it_shows(name, tmp_path, monkeypatch):
    """Each runs alone, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    names = {"lw": lw}
    example = doctest.DocTestParser().get_doctest(PUBLIC[name].__doc__, names, name, None, None)
    runner = doctest.DocTestRunner(False, False, doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    failures = []
    runner.run(example, out=failures.append)
    plt.close("all")
    assert not failures, "".join(failures)


def test_the_map_of_the_package_has_every_name():
    assert [name for name in lw.__all__ if f"{name}`" not in lw.__doc__] == ["__version__"]


@pytest.mark.parametrize("later", ["", "\n\n    Returns\n    -------\n    int\n    "])
def test_shared_keywords_follow_the_parameters(later):
    def function(): ...

    function.__doc__ = "Summary.\n\n    Parameters\n    ----------\n    x\n        Text." + later
    text = lists_options("ridge")(function).__doc__
    assert "x\n    Text.\n\nOther Parameters\n----------------\ndata : " in text
    assert text.rstrip().endswith("\n\nReturns\n-------\nint" if later else SHARED_KEYWORDS["stop"])
    assert [name for name, entry in SHARED_KEYWORDS.items() if entry not in text] == ["ridge"]


def test_the_package_works_without_docstrings():
    code = "import leapwise as lw; assert lw.best_subsets([[1], [2], [4]], [1, 2, 3]).proved"
    subprocess.run([sys.executable, "-OO", "-c", code], check=True)
