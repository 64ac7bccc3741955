"""Parses the command line, with the checks that need no data."""

import argparse
import os
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from leapwise._analysis import BY_VALIDATION, SEARCHES
from leapwise._command.flags import add_flags
from leapwise._command.spelling import as_flag
from leapwise._support import __version__, check_writable

_EXAMPLES = """examples:
  leapwise --example
  leapwise homes.csv --response price --exclude street,owner
  leapwise homes.csv --formula "log(price) ~ ." --cv 10 --report homes.html
  leapwise panel.csv --response wage --absorb person,year --cluster person
  leapwise patients.csv --response outcome --family binomial
  leapwise homes.csv --response price --average
  leapwise homes.csv --response price --save model.json
  leapwise --model model.json --predict new.csv --output prices.csv
"""

# The options that only some searches take.
ONLY_FOR = {
    **dict.fromkeys(("n_best", "gap", "checkpoint"), ("exact", "top")),
    "within": ("top",),
    **dict.fromkeys(("direction", "p_enter", "p_remove", "f_enter", "f_remove"), ("stepwise",)),
}
READING = ("names", "header", "sheet", "separator", "decimal", "encoding", "na")
_STUDIES = ("cv", "repeats", "bootstrap", "expected_false")
AVERAGING = ("g", "model_prior", "tolerance")
ROBUST = ("cov", "cluster", "lags")
_PREDICTING = ("output", "interval", "unseen")
_WITH_MODEL = ("model", "predict", *_PREDICTING, "scale", "level", "json", "full", *READING)


class UsageError(Exception):
    """The options are wrong whatever the file holds."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(message)


def parse(argv: Sequence[str]) -> argparse.Namespace:
    parser = _Parser(
        prog="leapwise",
        usage="leapwise FILE (--response NAME | --formula FORMULA) [options]",
        description="Find the best subset of a table's columns for a regression.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"leapwise {__version__}")
    add_flags(parser)
    given = parser.parse_args(argv)
    _check_together(given, parser)
    _check_paths(given)
    given.argv = list(argv)
    return given


def _check_together(given: argparse.Namespace, parser: argparse.ArgumentParser) -> None:
    used = [name for name, value in vars(given).items() if value != parser.get_default(name)]
    if sum(name in used for name in ("file", "example", "model")) != 1:
        raise UsageError("give one of FILE, --example and --model; new rows go after --predict")
    for first, second in (
        ("response", "formula"),
        ("names", "header"),
        ("repeats", "bootstrap"),
        ("cluster", "lags"),
        ("full", "json"),
    ):
        if first in used and second in used:
            raise UsageError(f"give {as_flag(first)} or {as_flag(second)}, not both")
    for name in used:
        if "model" in used and name not in _WITH_MODEL:
            raise UsageError(f"{as_flag(name)} has no use with --model, which searches nothing")
        if given.search not in (searches := ONLY_FOR.get(name, SEARCHES)):
            raise UsageError(f"{as_flag(name)} needs --search {' or '.join(searches)}")
        if name in _PREDICTING and "predict" not in used:
            raise UsageError(f"{as_flag(name)} is for predictions, so it needs --predict")
        if name in AVERAGING and not given.average:
            raise UsageError(f"{as_flag(name)} is for averaging, so it needs --average")
        if given.search == "ols" and name in ("criterion", "size", "average", *_STUDIES):
            raise UsageError(f"{as_flag(name)} has no use with --search ols, which selects nothing")
    is_tuned = given.criterion in BY_VALIDATION or isinstance(given.ridge, list)
    has_study = is_tuned or not {*_STUDIES, "report"}.isdisjoint(used)
    if given.ridge and (names := [name for name in used if name in ("interval", *ROBUST)]):
        raise UsageError(
            f"{as_flag(names[0])} holds only for least squares, so it cannot go with --ridge"
        )
    if given.absorb and given.interval:
        raise UsageError("predictions with --absorb have no --interval")
    for name in {"cluster", "lags"}.intersection(used):
        if given.cov not in (None, "HC0", "HC1"):
            raise UsageError(f"{as_flag(name)} goes with --cov HC0 or HC1, or with none")
    if "scale" in used and not (has_study or "predict" in used):
        raise UsageError(
            "--scale is for predictions and test errors, so it needs --predict or --cv"
        )
    if given.family in ("binomial", "poisson") and given.interval == "prediction":
        raise UsageError(f"--family {given.family} has only --interval confidence")
    for name in ("groups", "scoring"):
        if name in used and not has_study:
            raise UsageError(f"{as_flag(name)} is for cross-validation, so it needs --cv")
    if not 0 < given.level < 1:
        raise UsageError(f"--level must be between 0 and 1, such as 0.95, not {given.level:g}")
    if given.file == "-" == given.predict:
        raise UsageError("only one of FILE and --predict can be read from stdin")


def _check_paths(given: argparse.Namespace) -> None:
    taken = {name: path for name in ("file", "predict", "model") if (path := vars(given)[name])}
    for name in ("checkpoint", "save", "report", "output"):
        if (path := vars(given)[name]) is None:
            continue
        for other, its_path in taken.items():
            if _is_same_file(path, its_path):
                raise UsageError(
                    f"{as_flag(name)} {path} would overwrite the file given as {as_flag(other)}; "
                    "choose another name"
                )
        check_writable(path)
        taken[name] = path


def _is_same_file(output: str, other: str) -> bool:
    try:
        return os.path.samestat(os.stat(output), os.fstat(0) if other == "-" else os.stat(other))
    except OSError:  # one is yet to be written
        return Path(output).resolve() == Path(other).resolve()
