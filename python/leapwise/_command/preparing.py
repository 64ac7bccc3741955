"""From the options and the file to the arguments of an analysis."""

import re
from argparse import Namespace
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from leapwise import _example
from leapwise._analysis import BY_VALIDATION, SECONDS, Analysis, AnalysisSettings
from leapwise._command.arguments import AVERAGING, ONLY_FOR, READING, UsageError
from leapwise._command.files import ReadingOptions, read_file, table_of_frame
from leapwise._command.source import Source, source_of
from leapwise._design import WEIGHT_KEYWORDS
from leapwise._formula import mentions, read_formula
from leapwise._studies import SEARCHES as RESAMPLED
from leapwise._support import cited
from leapwise._tables import as_frame, cleaned, matched

_AS_GIVEN = (
    "min_size",
    "max_size",
    "max_terms",
    "min_count",
    "ridge",
    "sigma2",
    "threads",
    "missing",
    *ONLY_FOR,
)
_OF_FAMILY = ("family", "dispersion")
_COLUMNS = ("response", *WEIGHT_KEYWORDS, "groups")


def reading_of(given: Namespace, wanted: Iterable[str] = ()) -> ReadingOptions:
    """`wanted` are columns that the file should have, beside those that the options name."""
    labels = [*(given.factor or ()), *(given.cluster or ()), *(given.absorb or ())]
    labels += [*_split_names(labels), *_absorbed_columns(given), given.groups]
    expected = [*wanted, given.response, *re.findall(r"[^\W\d][\w.]*", given.formula or "")]
    return ReadingOptions(
        **{option: vars(given)[option] for option in READING},
        verbatim=set(map(_folded, filter(None, labels))),
        expected=set(map(_folded, filter(None, expected))),
    )


def read_source(given: Namespace) -> Source:
    how = reading_of(given)
    if given.example:
        name = "the example (house prices in Ames, in $1,000)"
        file = table_of_frame(name, _example.load_example(), how)
    else:
        file = read_file(given.file, how)
    known = list(file.frame.columns)
    if given.response is None and given.formula is None and not given.example:
        raise UsageError(f"give --formula, or --response with one of {cited(known, 12)}")
    columns = _named_columns(given, known)
    file.require(columns.values())
    factors = _split_names([*(given.factor or ()), *(given.cluster or ())], known)
    factors += _absorbed_columns(given, known)
    factors += [name for key, name in columns.items() if key == "groups"]
    terms = _split_names([*(given.include or ()), *(given.exclude or ())], known)
    return source_of(file, factors, [*columns.values(), *terms], given.formula or "")


def _named_columns(given: Namespace, known: Collection[str]) -> dict[str, str]:
    names = {key: vars(given)[key] for key in _COLUMNS}
    columns = {key: _spelt_as_in(known, name) for key, name in names.items() if name is not None}
    if given.example and given.formula is None:
        columns.setdefault("response", _example.RESPONSE)
    return columns


def analysis_of(given: Namespace, source: Source) -> Analysis:
    frame, columns = source.frame, _named_columns(given, source.columns)
    options = {
        key: value for key in (*_AS_GIVEN, *_OF_FAMILY) if (value := vars(given)[key]) is not None
    }
    options |= {key: columns[key] for key in WEIGHT_KEYWORDS if key in columns}
    options |= {
        key: _split_names(vars(given)[key], source.columns) for key in ("include", "exclude")
    }
    if given.absorb:
        options["absorb"] = [":".join(parts) for parts in _absorbed(given, source.columns)]
    options |= {"intercept": not given.no_intercept, "split_factors": given.split_factors}
    for name in (*columns.values(), *_candidates(given, source)):
        if name not in options["exclude"]:
            source.columns[name].refuse_if_unclear(name, source.file)
    # A column of clusters is no candidate, unless it is asked for.
    asked = {*columns.values(), *options["include"], *options["exclude"]}
    asked.update(_absorbed_columns(given, source.columns))
    clusters = _split_names(given.cluster, source.columns)
    unasked = [n for n in clusters if n not in asked and not mentions(given.formula or "", n)]
    frame = frame.drop(columns=unasked) if unasked else frame
    X, y = (frame, columns["response"]) if given.formula is None else (given.formula, frame)
    settings = _settings(given, columns.get("groups"), options, _errors(given, source))
    analysis = Analysis(X, y, settings)
    if given.missing is None and frame.isna().any(axis=None) and _lack_only_response(analysis):
        analysis.options["missing"] = "drop"
    return analysis


def _errors(given: Namespace, source: Source) -> dict[str, Any]:
    """The keywords of `Model.summary` that were given."""
    clusters = [source.frame[name] for name in _split_names(given.cluster, source.columns)]
    if len(clusters) > 2:
        raise UsageError(f"--cluster takes one or two columns, not {len(clusters)}")
    robust = {"cov": given.cov, "cluster": clusters or None, "lags": given.lags}
    return {key: value for key, value in robust.items() if value is not None}


def _candidates(given: Namespace, source: Source) -> list[str]:
    if given.formula is None:
        return list(source.frame.columns)
    table = as_frame(source.file.name, source.frame)
    assert table is not None
    variables = read_formula(given.formula, table, ()).variables
    # C(x) makes a factor of whatever x holds.
    return [name for v in variables if not v.name.startswith("C(") for name in v.sources]


def _lack_only_response(analysis: Analysis) -> bool:
    """Whether every incomplete row lacks the response, and so could never have been of use."""
    design = analysis.design(missing="drop")
    return design.n_dropped in (design.dropped.get(name) for name in design.coding.outcome.sources)


def _settings(
    given: Namespace, groups: str | None, options: dict[str, Any], errors: dict[str, Any]
) -> AnalysisSettings:
    criterion, cv, repeats, seconds = given.criterion, given.cv, given.repeats, given.time_limit
    if cv is None and isinstance(given.ridge, list):
        cv = "auto"
    if cv is not None and criterion is None and given.size is None and given.search in RESAMPLED:
        criterion = "cv"
    if cv is None and (given.report is not None or criterion in BY_VALIDATION):
        cv = "auto"
    if given.report is not None:
        repeats = "auto" if repeats is None else repeats
        seconds = SECONDS if seconds is None else seconds
    averaging = {key: value for key in AVERAGING if (value := vars(given)[key]) is not None}
    return AnalysisSettings(
        given.search,
        criterion,
        given.size,
        cv,
        repeats or None,
        given.seed,
        groups,
        seconds,
        options,
        given.bootstrap,
        given.expected_false,
        given.scoring,
        averaging if given.average else None,
        scale="response" if given.scale == "response" else None,
        errors=errors,
        assess=given.report is not None,
    )


def _absorbed(given: Namespace, known: Collection[str] = ()) -> list[list[str]]:
    """The columns of each factor of `--absorb`."""
    names = _split_names(given.absorb, known)
    return [[name] if name in known else _split_names(name.split(":"), known) for name in names]


def _absorbed_columns(given: Namespace, known: Collection[str] = ()) -> list[str]:
    return [name for parts in _absorbed(given, known) for name in parts]


def _split_names(given: Sequence[str] | None, known: Collection[str] = ()) -> list[str]:
    """Commas separate names, except within a known name or a term such as `poly(x, 2)`."""
    names: list[str] = []
    for text in map(cleaned, given or ()):
        names += [text] if _spelt_as_in(known, text) in known else re.split(r",(?![^(]*\))", text)
    return [_spelt_as_in(known, name) for name in names if name.strip()]


def _spelt_as_in(known: Collection[str], name: str) -> str:
    """A column may be named in any letter case, where that leaves no doubt."""
    return name if name in known else matched([cleaned(name)], list(known), _folded)[0]


def _folded(name: str) -> str:
    return cleaned(name).lower()
