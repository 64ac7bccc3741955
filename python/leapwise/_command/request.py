"""From the options and the file to the arguments of an analysis."""

import re
from argparse import Namespace
from collections.abc import Collection
from typing import Any

from leapwise import _example
from leapwise._analysis import BY_VALIDATION, Analysis, Settings
from leapwise._command.arguments import ONLY_FOR, UsageError
from leapwise._command.columns import MISSING
from leapwise._command.reading import Reading, of_frame, read
from leapwise._command.table import (
    Source,
    as_table,
    refuse_unclear,
    require,
    source_of,
    spelt_as_in,
    split_names,
)
from leapwise._design import make_design
from leapwise._formula import read_formula
from leapwise._report import REPEATS, SECONDS
from leapwise._studies import SEARCHES as RESAMPLED
from leapwise._support import cited
from leapwise._tables import cleaned

_AS_GIVEN = ("min_size", "max_size", "sigma2", "threads", "missing", *ONLY_FOR)
_COLUMNS = ("response", "weights", "frequencies", "groups")


def reading_of(given: Namespace) -> Reading:
    names = given.names
    if names is not None:
        names = names.split("," if "," in names else None)
    text = [*(given.factor or ()), *split_names(given.factor), given.groups or ""]
    expected = [given.response or "", *re.findall(r"[^\W\d][\w.]*", given.formula or "")]
    return Reading(
        names,
        given.header,
        given.sheet,
        given.separator,
        given.decimal,
        given.encoding,
        MISSING if given.na is None else given.na,
        {cleaned(name).lower() for name in text if name},
        {cleaned(name).lower() for name in expected if name},
    )


def read_source(given: Namespace) -> Source:
    how = reading_of(given)
    if given.example:
        name = "the example (house prices in Ames, in $1,000)"
        cells = of_frame(name, _example.load_example(), how)
    else:
        cells = read(given.file, how)
    known = list(cells.frame.columns)
    if given.response is None and given.formula is None and not given.example:
        raise UsageError(f"give --formula, or --response with one of {cited(known, 12)}")
    columns = _named_columns(given, known)
    require(cells, columns.values())
    factors = split_names(given.factor, known)
    factors += [name for key, name in columns.items() if key == "groups"]
    terms = split_names([*(given.include or ()), *(given.exclude or ())], known)
    return source_of(cells, factors, [*columns.values(), *terms], given.formula or "")


def _named_columns(given: Namespace, known: Collection[str]) -> dict[str, str]:
    names = {key: vars(given)[key] for key in _COLUMNS}
    columns = {key: spelt_as_in(known, name) for key, name in names.items() if name is not None}
    if given.example and given.formula is None:
        columns.setdefault("response", _example.RESPONSE)
    return columns


def analysis_of(given: Namespace, source: Source) -> Analysis:
    frame, columns = source.frame, _named_columns(given, source.columns)
    options = {key: value for key in _AS_GIVEN if (value := vars(given)[key]) is not None}
    options |= {key: columns[key] for key in ("weights", "frequencies") if key in columns}
    options |= {
        key: split_names(vars(given)[key], source.columns) for key in ("include", "exclude")
    }
    options |= {"intercept": not given.no_intercept, "split_factors": given.split_factors}
    for name in (*columns.values(), *_candidates(given, source)):
        if name not in options["exclude"]:
            refuse_unclear(source.cells, name, source.columns[name])
    X, y = (frame, columns["response"]) if given.formula is None else (given.formula, frame)
    analysis = Analysis(X, y, _settings(given, columns.get("groups"), options))
    if given.missing is None and frame.isna().any(axis=None) and _lack_only_response(analysis):
        analysis.options["missing"] = "drop"
    return analysis


def _candidates(given: Namespace, source: Source) -> list[str]:
    if given.formula is None:
        return list(source.frame.columns)
    formula = read_formula(given.formula, as_table(source.cells.name, source.frame), ())
    variables = [formula.response, *formula.offsets, *(v for term in formula.terms for v in term)]
    # C(x) makes a factor of whatever x holds.
    return [name for v in variables if not v.name.startswith("C(") for name in v.sources]


def _lack_only_response(analysis: Analysis) -> bool:
    """Whether every incomplete row lacks the response, and so could never have been of use."""
    design = make_design(analysis.X, analysis.y, analysis.data_options | {"missing": "drop"})
    return design.n_dropped in (design.dropped.get(name) for name in design.coding.outcome.sources)


def _settings(given: Namespace, groups: str | None, options: dict[str, Any]) -> Settings:
    criterion, cv, repeats, seconds = given.criterion, given.cv, given.repeats, given.time_limit
    if cv is not None and criterion is None and given.size is None and given.search in RESAMPLED:
        criterion = "cv"
    if cv is None and (given.report is not None or criterion in BY_VALIDATION):
        cv = "auto"
    if given.report is not None:
        repeats = REPEATS if repeats is None else repeats
        seconds = SECONDS if seconds is None else seconds
    return Settings(
        given.search,
        criterion,
        given.size,
        cv,
        repeats or None,
        given.seed,
        groups,
        seconds,
        options,
    )
