"""Writes docs/reference.md from the installed package's docstrings. `--check` compares instead."""

import inspect
import re
import sys
from functools import cached_property
from pathlib import Path

import leapwise
import leapwise.sklearn

PAGE = Path(__file__).parents[1] / "docs" / "reference.md"
INTRODUCTION = """\
# API reference

`scripts/reference.py` makes this page from the docstrings. `**options` are the
[data keywords](data.md#keywords). Classes shown without arguments are made by the functions."""
INTERNAL = {"Moments.triangle"}  # called across modules, but not by users


def is_ours(value):
    return getattr(value, "__module__", "").startswith("leapwise")


def signature(function):
    """Without annotations, which the docstring gives in words."""
    given = inspect.signature(function).parameters
    kept = [given[name] for name in given if name not in ("self", "cls")]
    return str(inspect.Signature([each.replace(annotation=each.empty) for each in kept]))


def section(title, body):
    if title == "Examples":
        return f"```pycon\n{body.strip()}\n```"
    entries = []
    for head, text in re.findall(r"^(\S.*)((?:\n+ .*)*)", body, re.M):
        name, _, kind = head.partition(" : ")
        label = f"`{name}` ({kind})" if kind else f"`{name}`"
        entries.append(f"- {label}: {' '.join(text.split())}" if text else f"- {label}")
    return f"{title}:\n\n" + "\n".join(entries)


def markdown(value):
    """A NumPy-style docstring, with each section as a list."""
    summary, *rest = re.split(r"^(\w[\w ]*)\n-{3,}\n", inspect.getdoc(value), flags=re.M)
    return [summary.strip(), *map(section, rest[::2], rest[1::2])]


def members(name, cls):
    attributes, methods = [], []
    for member, value in inspect.getmembers_static(cls):
        value = getattr(value, "__func__", value)
        if member.startswith("_") or f"{name}.{member}" in INTERNAL or not value.__doc__:
            continue
        if isinstance(value, property | cached_property):
            if is_ours(value.fget if isinstance(value, property) else value.func):
                attributes.append(f"- `{member}`: {' '.join(value.__doc__.split())}")
        elif inspect.isfunction(value) and is_ours(inspect.unwrap(value)):
            methods += [f"#### {name}.{member}", f"`{member}{signature(value)}`", *markdown(value)]
    return ["Properties:", "\n".join(attributes), *methods] if attributes else methods


def title(name):
    """Distinct in any letter case, as the links to `stepwise` and `Stepwise` must be."""
    return f"class {name}" if name[0].isupper() else name


def entry(name, value):
    is_result = hasattr(value, "_repr_html_") and not hasattr(value, "fit")
    call = [] if is_result or value is leapwise.Progress else [f"`{name}{signature(value)}`"]
    inside = members(name, value) if inspect.isclass(value) else []
    return [f"### {title(name)}", *call, *markdown(value), *inside]


def page():
    parts = [INTRODUCTION]
    for module in leapwise, leapwise.sklearn, leapwise.rcompat:
        values = {name: getattr(module, name) for name in module.__all__}
        names = sorted(filter(lambda name: callable(values[name]), values), key=str.swapcase)
        index = ", ".join(f"[{name}](#{title(name).lower().replace(' ', '-')})" for name in names)
        parts += [f"## {module.__name__}", index]
        for name in names:
            parts += entry(name, values[name])
    return "\n\n".join(parts) + "\n"


if sys.argv[1:] != ["--check"]:
    PAGE.write_text(page(), "utf-8")
elif PAGE.read_text("utf-8") != page():
    sys.exit("docs/reference.md is out of date: run python scripts/reference.py")
