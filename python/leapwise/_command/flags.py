"""The command's options, as `--help` lists them, and the reading of each one's value."""

import argparse
from typing import Any

from leapwise._analysis import BY_VALIDATION, REPEATS, SEARCHES, SECONDS
from leapwise._design import FAMILIES, UNSEEN
from leapwise._problem import CRITERIA, RIDGE_CRITERIA
from leapwise._results import SCALES
from leapwise._studies import SCORINGS
from leapwise._weights import TOLERANCE


def add_flags(parser: argparse.ArgumentParser) -> None:
    for title, fill in (
        ("data", _data),
        ("search", _search),
        ("choosing a model", _choice),
        ("averaging over all the models", _averaging),
        ("the model's standard errors", _errors),
        ("output", _output),
        ("reading files", _reading),
    ):
        fill(parser.add_argument_group(title).add_argument)


def _data(add: Any) -> None:
    names = {"action": "append", "metavar": "NAMES"}
    add(
        "file",
        nargs="?",
        metavar="FILE",
        help="a text, Excel, Parquet, Stata, SAS or SPSS table; - for stdin",
    )
    add("--example", action="store_true", help="use the Ames house prices in place of a file")
    add("-r", "--response", metavar="NAME", help="the column to explain by all the others")
    add("-f", "--formula", help='such as "log(y) ~ . + a:b"')
    add(
        "--family",
        choices=FAMILIES,
        help="binomial for a yes/no response, poisson for counts (default: least squares)",
    )
    add(
        "--trials",
        metavar="NAME",
        help="binomial: the column of trials, if the response counts events",
    )
    add(
        "--dispersion",
        type=_number_or_word,
        metavar="D",
        help="for overdispersed counts: a number, or estimate",
    )
    add("--include", **names, help="terms that every model holds, separated by commas")
    add("--exclude", **names, help="terms to leave out")
    add("--factor", **names, help="columns to read as categories")
    add("--absorb", **names, help="columns whose fixed effects are in every model; a:b joins two")
    add("--min-count", type=int, metavar="N", help="merge each factor's levels with fewer rows")
    add("--weights", metavar="NAME", help="the column of precision weights")
    add("--frequencies", metavar="NAME", help="the column of how often each row counts")
    add(
        "--missing",
        choices=("drop", "error"),
        help="for incomplete rows (default: drop those with no response, refuse others)",
    )
    add("--no-intercept", action="store_true", help="fit through the origin")
    add("--split-factors", action="store_true", help="select a factor's dummies one by one")


def _search(add: Any) -> None:
    add("--search", choices=SEARCHES, default="exact", help="default: exact, the best of each size")
    add("--min-size", type=int, metavar="K", help="the fewest slopes")
    add("--max-size", type=int, metavar="K", help="the most slopes")
    add("--max-terms", type=int, metavar="K", help="the most terms, each factor counting as one")
    add(
        "--ridge",
        type=_ridges,
        metavar="R",
        help="shrink the slopes, by such as 0.1; cross-validation chooses among a list, 0,0.1,1",
    )
    add("--n-best", type=int, metavar="N", help="models to keep of each size, or in all for top")
    add("--within", type=float, metavar="D", help="top: keep every model this close to the best")
    add(
        "--time-limit",
        type=float,
        metavar="SECONDS",
        help=f"accept the best found by then (default: none; {SECONDS:g} with --report)",
    )
    add("--gap", type=float, help="accept an RSS or deviance of up to 1 + GAP times the least")
    add("--checkpoint", metavar="PATH", help="save the search as it goes, and resume from it")
    add("--threads", type=int, metavar="N", help="default: all available")
    add("--direction", choices=("both", "forward", "backward"), help="for stepwise")
    for test, name in (("p", "p-value"), ("f", "F")):
        for move in ("enter", "remove"):
            text = f"stepwise: the {name} to {move}, in place of a criterion"
            add(f"--{test}-{move}", type=float, metavar=test.upper(), help=text)


def _choice(add: Any) -> None:
    add(
        "--criterion",
        type=_number_or_word,
        help=f"{', '.join([*CRITERIA, *BY_VALIDATION])} or a penalty (default: bic, or aic for "
        "stepwise, but mbic where the candidates are many for the rows; cv with --cv). With "
        f"--ridge: {', '.join([*RIDGE_CRITERIA, *BY_VALIDATION])} or a penalty",
    )
    add("--size", type=int, metavar="K", help="take the model with this many slopes")
    add("--cv", type=_folds, metavar="FOLDS", help="cross-validate: a number such as 10, or loo")
    add(
        "--repeats",
        type=int,
        metavar="N",
        help="repeat cross-validation to see its stability "
        f"(default: 0; up to {REPEATS} with --report)",
    )
    add(
        "--bootstrap",
        type=int,
        metavar="N",
        help="pick the model again on N bootstrap samples, to see how terms and slopes vary",
    )
    add(
        "--expected-false",
        type=float,
        metavar="E",
        help="stability selection: the stable terms, with at most E false ones expected",
    )
    add(
        "--scoring",
        choices=SCORINGS,
        help="the test error (default: mse, or deviance with --family)",
    )
    add("--groups", metavar="NAME", help="a column whose equal values keep rows in one fold")
    add("--seed", type=int, default=0, help="of the random folds (default: 0)")
    add("--sigma2", type=float, metavar="S2", help="the error variance for Cp")


def _averaging(add: Any) -> None:
    add(
        "--average",
        action="store_true",
        help="weigh all the models by --criterion, to see how sure each term is; --save and "
        "--predict then take their average",
    )
    add("--g", type=_number_or_word, help="Zellner's prior instead: a number, unit or benchmark")
    add(
        "--model-prior",
        type=_number_or_name,
        metavar="P",
        help="each term's chance beforehand (default: 0.5), or beta-binomial",
    )
    add("--tolerance", type=float, metavar="T", help=f"the error allowed (default: {TOLERANCE})")


def _errors(add: Any) -> None:
    add(
        "--cov",
        type=lambda text: text.upper() if text.upper().startswith("HC") else text.lower(),
        choices=("classical", "HC0", "HC1", "HC2", "HC3"),
        help="errors that allow each row its own variance; HC3 is the usual choice",
    )
    add(
        "--cluster",
        action="append",
        metavar="NAMES",
        help="one or two columns within whose values the rows may be correlated",
    )
    add("--lags", type=int, metavar="L", help="Newey-West errors, for rows in time order")


def _output(add: Any) -> None:
    add("--full", action="store_true", help="print everything, however long")
    add("--json", action="store_true", help="print one JSON object in place of tables")
    add("--report", metavar="OUT.html", help="write a self-contained page with plots")
    add("--save", metavar="MODEL.json", help="write the chosen model, or the average")
    add("--model", metavar="MODEL.json", help="use a saved model in place of a search")
    add("--predict", metavar="NEW", help="predict the rows of this file")
    add("--output", metavar="OUT.csv", help="where the predictions go (default: stdout)")
    add(
        "--scale",
        choices=SCALES,
        help="with a left side such as log(y): response gives predictions and test errors in the "
        "units of y, and link as log(y) (default: response for predictions, link for errors)",
    )
    add(
        "--unseen",
        choices=UNSEEN,
        help="for a level that the model never saw: an error (the default), the average over the "
        "levels that it knows, or no prediction",
    )
    add("--interval", choices=("confidence", "prediction"), help="add one to each prediction")
    add("--level", type=float, default=0.95, help="the coverage of intervals (default: 0.95)")


def _reading(add: Any) -> None:
    add("--names", type=_names, help="for a file with no header, separated by commas or spaces")
    add("--header", type=int, metavar="LINE", help="the line of FILE that has the names")
    add("--sheet", help="the worksheet of FILE (default: the first with a table)")
    add("--separator", type=_separator, help="one character, tab or space (default: detected)")
    add("--decimal", choices=(".", ","), metavar="MARK", help=". or , (default: detected)")
    add(
        "--encoding",
        type=_encoding,
        default="utf-8-sig",
        help="such as cp1252 or utf-16 (default: UTF-8)",
    )
    add(
        "--na",
        action="append",
        metavar="TEXT",
        help="marks a missing value, in place of NA, N/A, NaN and the like; may be repeated",
    )


def _number_or_name(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text.lower()


def _number_or_word(text: str) -> float | str:
    value = _number_or_name(text)
    return value.replace("-", "_") if isinstance(value, str) else value


def _ridges(text: str) -> float | list[float]:
    try:
        ridges = [float(part) for part in text.split(",")]
    except ValueError:
        raise argparse.ArgumentTypeError(
            f"give a number such as 0.1, or a list such as 0,0.1,1, not {text!r}"
        ) from None
    return ridges if len(ridges) > 1 else ridges[0]


def _folds(text: str) -> int | str:
    if text != "loo" and not text.isdecimal():
        raise argparse.ArgumentTypeError(f"give a number of folds or loo, not {text!r}")
    return text if text == "loo" else int(text)


def _names(text: str) -> list[str]:
    return text.split("," if "," in text else None)


def _separator(text: str) -> str:
    text = {"tab": "\t", "\\t": "\t", "space": " "}.get(text, text)
    if len(text) != 1 or not text.isascii() or text in '"\r\n':
        raise argparse.ArgumentTypeError(f"give one ASCII character, tab or space, not {text!r}")
    return text


def _encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise argparse.ArgumentTypeError(f"{name!r} is not a known text encoding") from None
    return name
