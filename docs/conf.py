"""Sphinx's settings for the documentation site. `scripts/docs` builds it."""

import gc
import inspect
import re
from pathlib import Path

from pygments.lexers import TextLexer
from sphinx_gallery.sorting import ExplicitOrder

import leapwise

ROOT = Path(__file__).parents[1]

gc.set_threshold(200_000)  # or much of the build goes on looking for cycles among the pages

project = "leapwise"
release = leapwise.__version__
extensions = [
    "myst_parser",
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "sphinx.ext.napoleon",
    "sphinx_gallery.gen_gallery",
]
exclude_patterns = ["_templates"]
templates_path = ["_templates"]
myst_heading_anchors = 4
smartquotes_action = "D"  # dashes alone, since quotation marks here are Python's

html_theme = "furo"
html_title = f"leapwise {release}"
html_static_path = ["_static"]
html_css_files = ["site.css"]
html_copy_source = False
html_show_copyright = False

# The reference has a page for each name in `__all__`. A name in backticks links to its page.
default_role = "py:obj"
autosummary_ignore_module_all = False
autosummary_filename_map = {  # `Stepwise` and `stepwise` are one file on Windows and macOS
    f"leapwise.{name}": f"leapwise.{name}-class"
    for name in leapwise.__all__
    if name != name.lower() and name.lower() in leapwise.__all__
}
autodoc_typehints = "none"  # the docstrings give the types in words
autodoc_member_order = "groupwise"
INTERNAL = re.compile(r"(Subset|Stepwise)Choice\.|Moments\.triangle|Subsets\.of_path")
napoleon_google_docstring = False
napoleon_custom_sections = [("Attributes", "params_style")]
napoleon_use_param = False
napoleon_use_rtype = False
toc_object_entries_show_parents = "hide"

# The gallery starts with the simplest. An example that is not named here comes last.
EXAMPLES = "hitters body_fat logistic compare_methods ridge galapagos panel pipeline ames"
sphinx_gallery_conf = {
    "examples_dirs": "../examples",
    "gallery_dirs": "gallery",
    "filename_pattern": r"\.py$",
    "within_subsection_order": ExplicitOrder([*(f"{name}.py" for name in EXAMPLES.split()), "*"]),
    "abort_on_example_error": True,
    "capture_repr": (),
    "download_all_examples": False,
    "notebook_extensions": set(),
    "write_computation_times": False,
    "show_signature": False,
}

# The pages are written to be read in the repository. These are its links' targets on the site.
LINKS = {
    r"docs/": "",
    r"(\.\./)?README\.md": "index.md",
    r"(\.\./)?CHANGELOG\.md": "changelog.md",
    r"(\.\./)?examples/?(?=\))": "gallery/index.rst",
    r"(\.\./)?examples/(?P<name>\w+)\.py": r"gallery/\g<name>.rst",
    r"LICENSE": "../LICENSE",
}
TOP_PAGES = {"index": "README.md", "changelog": "CHANGELOG.md"}


def adapt_page(app, name, source):
    """Put a file from the top of the repository in place of the link to it, and mend the links."""
    if name in TOP_PAGES:
        contents = source[0].partition("\n")[2]
        source[0] = (ROOT / TOP_PAGES[name]).read_text("utf-8") + contents
    for target, on_site in LINKS.items():
        source[0] = re.sub(rf"(?<=\]\(){target}", on_site, source[0])


def skip_member(app, what, name, member, skip, options):
    """Leave out what comes from Python or scikit-learn, and what only the package itself calls."""
    function = getattr(member, "fget", getattr(member, "func", member))
    module = getattr(function, "__module__", None) or ""
    hidden = not module.startswith("leapwise") or INTERNAL.match(
        getattr(function, "__qualname__", "")
    )
    return True if what == "class" and hidden else None


def hide_constructor(app, what, name, value, options, signature, returns):
    """Results come from the functions, so their constructors are not shown."""
    if what == "class" and "Parameters\n" not in inspect.getdoc(value):
        return "", None
    return None


def setup(app):
    app.add_lexer("output", TextLexer)
    app.connect("source-read", adapt_page)
    app.connect("autodoc-skip-member", skip_member)
    app.connect("autodoc-process-signature", hide_constructor)
