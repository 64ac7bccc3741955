"""What `help()` says of the keywords that functions take as `**options`."""

import inspect
import re
from collections.abc import Callable
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])

# The entries are in the NumPy style. A test keeps their names equal to those of `Options`.
_ENTRIES = """\
data : frame, optional
    The frame that a formula reads, in place of the second argument.
weights : array or str, optional
    Precision weights, as in R's `lm`, or the name of their column. A zero deletes the row.
frequencies : array or str, optional
    How many times each row counts, or the name of that column. scikit-learn's `sample_weight`.
missing : {"error", "drop"}, default "error"
    Whether incomplete rows are refused or left out.
intercept : bool, default True
    False, or `0 +` in the formula, leaves the intercept out.
absorb : str or list of str, optional
    Columns whose levels are fixed effects. They are in every model and count in its degrees of
    freedom, but not in its size or its printout.
min_count : int, optional
    A factor's levels with fewer rows than this, and levels never seen, become one level, `Other`.
family : {"gaussian", "binomial", "poisson"}, optional
    `"binomial"` is logistic regression and `"poisson"` is for counts. The default is least squares.
trials : array or str, optional
    The number of trials in each row, where a binomial response counts the events among them.
dispersion : float or "estimate", default 1
    With a family, the variance as a multiple of the one that the family implies.
ridge : float, default 0
    Shrinks the slopes of a least-squares model. The penalty is `ridge` times the sum of squares of
    each term's centred contribution to the fit, so it does not depend on the columns' units.
sigma2 : float, optional
    The error variance for Cp, in place of the estimate from all the candidates.
min_size : int, default 0
    The least size of a model. Size is the number of slopes, so a factor of three levels adds 2.
max_size : int, optional
    The greatest size of a model. A small one makes a search of many candidates much faster.
max_terms : int, optional
    The most terms in a model, however many columns each has.
include : str or list of str, optional
    Terms that are in every model.
exclude : str or list of str, optional
    Terms that are in no model.
term_groups : dict, optional
    `{"name": ["a", "b"]}` makes one term of several, which then enter and leave together.
split_factors : bool, default False
    True makes each of a factor's dummy columns a term of its own.
hierarchy : bool, default True
    Allows `a:b` only with `a` and `b`, where the formula has those.
requires : dict, optional
    `{"x2": ["x"]}` allows `x2` only with `x`.
at_most_one : list of lists, optional
    `[["x", "log_x"]]` allows at most one term of each list.
threads : int, optional
    How many threads to use. The default is the cores that the process may use.
progress : bool, "auto" or callable, default "auto"
    `"auto"` shows a bar on a terminal or in a notebook once the work passes a second. A function
    is called with a `Progress` about 20 times a second.
stop : threading.Event, optional
    Setting it ends the work as Ctrl-C does.
"""
SHARED_KEYWORDS = {found[1]: found[0] for found in re.finditer(r"(\w+) : .*(\n .*)+", _ENTRIES)}
FAMILY_KEYWORDS = ("family", "trials", "dispersion")

_AFTER_PARAMETERS = re.compile(r"\n\n(?!Parameters\n)(?=\w[\w ]*\n---)|\Z")


def lists_options(*without: str) -> Callable[[Function], Function]:
    """Add the shared keywords, but for those named, to a docstring as its "Other Parameters"."""
    entries = dict(SHARED_KEYWORDS)
    for name in without:
        del entries[name]
    section = "\n".join(["\n\nOther Parameters", "-" * 16, *entries.values()])

    def document(function: Function) -> Function:
        if function.__doc__:  # `python -OO` drops docstrings
            text = inspect.cleandoc(function.__doc__)
            function.__doc__ = _AFTER_PARAMETERS.sub(lambda end: section + end[0], text, count=1)
        return function

    return document
