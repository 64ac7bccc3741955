"""Runs the examples in the docstrings of the public names, and checks what `help()` lists."""

import doctest
import inspect
import subprocess
import sys
import threading
from functools import cached_property

import numpy as np
import pandas as pd
import pytest

import leapwise as lw
import leapwise.sklearn
from leapwise._design import Options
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


@pytest.mark.usefixtures("no_figures")
@pytest.mark.parametrize("name", [name for name in PUBLIC if has_example(name)])
def test_an_example_prints_what_it_shows(name, tmp_path, monkeypatch):
    """Each starts with no names defined, as it would if pasted, and in an empty folder."""
    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(PUBLIC[name].__doc__, {}, name, None, None)
    runner = doctest.DocTestRunner(False, False, doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    failures = []
    runner.run(example, out=failures.append)
    assert not failures, "".join(failures)
    assert not any(doctest.SKIP in line.options for line in example.examples)


def test_every_public_name_has_an_example():
    only_caught_or_received = {"Interrupted", "SearchTooLarge", "Progress"}
    assert {name for name in NAMES if not has_example(name)} <= only_caught_or_received


def test_every_method_and_property_has_a_docstring():
    assert [name for name, member in MEMBERS.items() if not member.__doc__] == []


def test_every_shared_keyword_is_described():
    assert SHARED_KEYWORDS.keys() == Options.__optional_keys__


# Calls that use every shared keyword between them, as not all of those go together.
CALLS = [
    {"weights": "w", "frequencies": "w", "missing": "drop", "intercept": False, "sigma2": 1.0},
    {"family": "binomial", "trials": 9, "dispersion": 2.0, "min_count": 2, "threads": 1},
    {"ridge": 0.1, "split_factors": True, "hierarchy": False, "term_groups": {"g": ["a"]}},
    {"min_size": 1, "max_size": 2, "max_terms": 2, "at_most_one": [["a", "b"]], "progress": False},
    {"absorb": "f", "include": "a", "exclude": "b", "requires": {"c": "d"}},
    {"data": None, "stop": threading.Event()},
]
QUICK = {
    "stability": {"repeats": 2, "cv": 2},
    "stability_selection": {"repeats": 2, "size": 2, "expected_false": 4},
    "compare": {"repeats": 2, "methods": ["best_subset"]},
    "report": {"cv": None, "repeats": None},
}


@pytest.mark.usefixtures("no_figures")
@pytest.mark.parametrize(
    "name",
    [
        name
        for name, value in NAMES.items()
        if inspect.isfunction(value) and "options" in inspect.signature(value).parameters
    ],
)
def test_a_function_takes_the_shared_keywords_that_it_lists(name):
    function = NAMES[name]
    listed = {key for key, entry in SHARED_KEYWORDS.items() if entry in function.__doc__}
    assert "threads" in listed
    assert listed <= set().union(*CALLS)
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(60, 5)), columns=list("abcde"))
    X = X.assign(w=random.integers(1, 3, 60), f=np.arange(60) % 3)
    y = random.binomial(9, 0.5, size=(60, 2) if name == "best_subsets_many" else 60)
    needed = QUICK.get(name, {}) | ({"family": "poisson"} if name == "glm" else {})
    for call in CALLS:
        function(X, y, **needed | {key: call[key] for key in call.keys() & listed})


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
