"""`report` and its result."""

import html
import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from leapwise._analysis import (
    RESULTS,
    SECONDS,
    Analysis,
    AnalysisSettings,
    ExistingAnalysis,
)
from leapwise._average import Average
from leapwise._problem import Problem
from leapwise._report.call import call_as_code
from leapwise._report.page import page_html
from leapwise._results import Model, Subsets
from leapwise._search import Steps
from leapwise._studies import Stability, StabilitySelection, Validation
from leapwise._support import (
    Frozen,
    carrying,
    check_writable,
    coverage,
    lists_options,
    optional_module,
    write_atomically,
)

_OF_ERRORS = ("cov", "cluster", "lags")


@dataclass(frozen=True, eq=False, repr=False)
class Report(Frozen):
    """A page, and the results that it shows.

    Attributes
    ----------
    html : str
        The whole page. It holds pictures of the rows, so share it as you would the data.
    call : str
        The Python code that makes the page again.
    search : Subsets, Steps or None
    validation : Validation or None
    stability : Stability or None
    model : Model
    average : Average or None
    selection : StabilitySelection or None
    holdout : Validation or None
        The cross-validation from which the page has its error on unseen rows.
    optimistic : bool
        Whether that held the terms fixed although all the rows chose them. The page then says so.

    Examples
    --------
    >>> import leapwise as lw
    >>> homes = lw.load_example()
    >>> report = lw.report("Sale_Price ~ Gr_Liv_Area + Year_Built", homes)
    >>> report.save("homes.html")
    """

    html: str
    call: str
    search: Subsets | Steps | None
    validation: Validation | None
    stability: Stability | None
    model: Model
    selection: StabilitySelection | None = None
    average: Average | None = None
    holdout: Validation | None = None
    optimistic: bool = False

    @property
    def problem(self) -> Problem:
        """That of the model: its candidates and their rules."""
        return self.model.problem

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the page."""
        write_atomically(path, self.html.encode())

    def __repr__(self) -> str:
        return f"A report; .save(path) writes its page. Its final model is:\n\n{self.model!r}"

    def _repr_html_(self) -> str:
        style = "width: 100%; height: 50em; border: 0"
        return f'<iframe sandbox style="{style}" srcdoc="{html.escape(self.html)}"></iframe>'


@lists_options()
def report(
    X: Any,
    y: Any = None,
    path: str | os.PathLike[str] | None = None,
    *,
    search: str = "exact",
    criterion: str | float | None = None,
    size: int | None = None,
    cv: Any = "auto",
    repeats: int | Literal["auto"] | None = "auto",
    bootstrap: int | None = None,
    expected_false: float | None = None,
    average: bool | Mapping[str, Any] = False,
    scoring: Any = None,
    scale: str | None = None,
    seed: int = 0,
    groups: Any = None,
    time_limit: float | None = SECONDS,
    level: float = 0.95,
    cov: str | None = None,
    cluster: Any = None,
    lags: int | None = None,
    title: str | None = None,
    **options: Any,
) -> Report:
    """Write one self-contained HTML page on a model, for a reader who is not a programmer.

    It leads with the model, its error on unseen rows and how sure each term is. The model is
    searched for here, or comes from a result that exists. This needs the extra `plot`.

    Parameters
    ----------
    X, y
        A formula and a frame, or predictors and a response. Or a result, such as a `Model`,
        `Subsets`, `Steps`, `Validation` or `Average`, and the rows that it came from: a frame, or
        the pair `(X, y)`.
    path : path, optional
        Where to write the page.
    search : {"exact", "top", "forward", "swap", "backward", "stepwise", "ols"}
        `best_subsets`, `top_models`, `forward`, the same with swaps, `backward`, `stepwise` or
        `ols`, which selects nothing. With a `family`, that is `glm`.
    criterion : str or float, optional
        What chooses the final model: a criterion, `"cv"` for the size of least validation error,
        or `"cv_1se"`. The default is `"bic"`, and `"aic"` for stepwise, but `"mbic"` where
        the candidate columns are more than half the rows.
    size : int, optional
        Take the model of this size instead.
    cv
        The folds, as in `cross_validate`. `"auto"` is 10, or as many as the rows allow. None
        leaves out validation and the error on unseen rows.
    repeats : int, "auto" or None
        Repeats of the stability study. `"auto"` is as many of 20 as take a tenth of `time_limit`,
        and none for a result that exists.
    bootstrap : int, optional
        In place of those repeats, pick the model again on so many bootstrap samples.
    expected_false : float, optional
        Add `stability_selection`, with this bound on its false selections.
    average : bool or dict
        Add `average`, by the criterion or with these arguments, such as `{"g": "unit"}`.
    scoring, scale, seed, groups
        As in `cross_validate`.
    time_limit : float or None
        Seconds that the search and the studies share. The page says what they left unproved.
    level : float
        The coverage of the coefficients' intervals.
    cov, cluster, lags
        Robust, clustered or Newey-West errors for the intervals and tests, as in `Model.summary`.
    title : str, optional
        The page's heading.
    **options
        The keywords under Other Parameters, and those of the search, such as `n_best`.
        Cross-validation chooses among a list of ridges, and the default criterion is then `"cv"`.
        A result takes only those that say how to run, and weights that were arrays.

    Returns
    -------
    Report

    Examples
    --------
    >>> import leapwise as lw
    >>> homes = lw.load_example()
    >>> fit = lw.best_subsets("log(Sale_Price) ~ Gr_Liv_Area + Year_Built", homes)
    >>> lw.report(fit, homes, "homes.html").model.terms
    ('Gr_Liv_Area', 'Year_Built')
    """
    arguments = dict(locals())

    optional_module("matplotlib", "plot")
    coverage(level)
    if path is not None:
        check_writable(path)
    call = call_as_code(report, arguments)
    exists = isinstance(X, RESULTS)
    if exists and search != "exact":
        raise TypeError("search cannot be given beside a result, which is not searched for again")
    settings = AnalysisSettings(
        search,
        criterion,
        size,
        cv,
        None if exists and repeats == "auto" else repeats,
        seed,
        groups,
        time_limit,
        options,
        bootstrap,
        expected_false,
        scoring,
        _arguments_of(average),
        scale=scale,
        errors={key: arguments[key] for key in _OF_ERRORS if arguments[key] is not None},
        assess=True,
    )
    done = (ExistingAnalysis if exists else Analysis)(X, y, settings)
    how = "Run this in Python, with the variables that it names set to the same data."
    text = ""
    try:
        done.run()
        text = page_html(done, level, title, call, how)
        if path is not None:
            write_atomically(path, text.encode())
    except BaseException as error:
        if done.model is None:
            raise carrying(error, done.validation or done.search) from error.__cause__
        raise carrying(error, _report(done, text, call)) from error.__cause__
    return _report(done, text, call)


def _arguments_of(average: Any) -> Mapping[str, Any] | None:
    if isinstance(average, Mapping):
        return dict(average)
    if not isinstance(average, bool):
        raise TypeError(f"average must be True, False or a dict of its arguments, not {average!r}")
    return {} if average else None


def _report(done: Analysis, text: str, call: str) -> Report:
    assert done.model is not None
    return Report(
        text,
        call,
        done.search,
        done.validation,
        done.stability,
        done.model,
        done.selection,
        done.average,
        done.assessment and done.assessment.validation,
        done.assessment is not None and done.assessment.optimistic,
    )
