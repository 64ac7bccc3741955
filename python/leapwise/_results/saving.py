"""The saved-model format, which docs/models.md describes."""

import hashlib
import json
import math
import os
import sys
from pathlib import Path
from typing import Any

import numpy as np

from leapwise._design import Coding, Terms, coding_from_json, coding_to_json
from leapwise._moments import Triangle
from leapwise._problem import Problem, error_variance, rss_unit
from leapwise._results.columns import restrict_terms, restrict_triangle
from leapwise._results.estimates import Estimates, Solution
from leapwise._support import Floats, real_number, whole_number, write_atomically

FORMAT = "leapwise-model"
VERSION = 2
_TINY, _HUGE = 5e-324, sys.float_info.max

Parts = tuple[Problem, range, bool, bool, str, Solution]  # the fields of `Estimates`


def write(model: Estimates, path: str | os.PathLike[str]) -> None:
    problem = model.problem
    terms = restrict_terms(problem.terms, model.term_numbers)
    triangle = restrict_triangle(problem.triangle, model._columns)
    variance = error_variance(problem)
    slopes = model._coefficients()[int(triangle.intercept) :].tolist()
    content = {
        "format": FORMAT,
        "version": VERSION,
        "formula": model.formula,
        "terms": list(terms.names),
        "columns": list(terms.columns),
        "intercept": model.intercept,
        "slopes": [None if math.isnan(slope) else slope for slope in slopes],
        "rss": model.rss,
        "sigma2": None if math.isnan(variance) else variance,
        "selected": model.selected,
        "proved": model.proved,
        "claim": model.claim,
        "forced": list(terms.forced),
        "needs": [list(pair) for pair in terms.needs],
        "dropped": problem.dropped,
        "n_dropped": problem.n_dropped,
        "n": triangle.n,
        "distinct": triangle.distinct,
        "weight_sum": triangle.weight_sum,
        "log_weight_sum": triangle.log_weight_sum,
        "mean": triangle.mean.tolist(),
        "scale": triangle.scale.tolist(),
        "noise": triangle.noise.tolist(),
        "r": [row[i:].tolist() for i, row in enumerate(triangle.r)],
        "coding": coding_to_json(problem.coding.restrict(model.term_numbers)),
    }
    content["sha256"] = checksum(content)
    lines = (f' "{key}": {json.dumps(value, allow_nan=False)}' for key, value in content.items())
    write_atomically(path, ("{\n" + ",\n".join(lines) + "\n}\n").encode())


def checksum(content: dict[str, Any]) -> str:
    """Of the values, so that another program may change the layout, or write 1.0 as 1."""
    rest = json.dumps({key: value for key, value in content.items() if key != "sha256"})
    canonical = json.dumps(json.loads(rest, parse_int=float), sort_keys=True)
    return hashlib.sha256(canonical.encode()).hexdigest()


def read(path: str | os.PathLike[str]) -> Parts:
    stored = Path(path).read_bytes()
    try:
        content = json.loads(stored)
        _require(isinstance(content, dict) and content.get("format") == FORMAT, "it is not one")
        version = whole_number("its version", content["version"], 1)
        _require(version <= VERSION, f"it has format version {version}, so upgrade leapwise")
        _require(content["sha256"] == checksum(content), "it was changed after it was saved")
        return _parts(content)
    except KeyError as error:
        raise ValueError(f"cannot load {path} as a saved model: it lacks {error}") from error
    except (ValueError, TypeError, OverflowError, RecursionError) as error:
        raise ValueError(f"cannot load {path} as a saved model: {error}") from error


def _parts(content: dict[str, Any]) -> Parts:
    coding = coding_from_json(content["coding"], content["version"])
    if content["version"] == 1:
        # Version 1 made its dependencies exact in r, and took any longer residual for real.
        content = content | {"noise": [2e-13] * (len(coding.of_column) + 1)}
    terms = _terms(content, coding)
    triangle = _triangle(content, len(terms.columns), coding.intercept)
    dropped = _field(content, "dropped", dict)
    sigma2 = content["sigma2"]
    problem = Problem(
        triangle,
        terms,
        coding,
        min_size=0,
        max_size=len(terms.columns),
        max_size_given=False,
        sigma2=math.nan if sigma2 is None else real_number("sigma2", sigma2, _TINY, _HUGE),
        dropped={name: whole_number("dropped", count) for name, count in dropped.items()},
        n_dropped=whole_number("n_dropped", content["n_dropped"]),
    )
    selected, proved = (_field(content, key, bool) for key in ("selected", "proved"))
    claim = _field(content, "claim", str)
    return problem, range(len(terms.names)), selected, proved, claim, _solution(content, problem)


def _terms(content: dict[str, Any], coding: Coding) -> Terms:
    names, columns = (tuple(_field(content, key, list)) for key in ("terms", "columns"))
    for labels in (names, columns):
        texts = {label for label in labels if isinstance(label, str)}
        _require(len(texts) == len(labels), "its terms and columns must have distinct names")
    of_column = coding.of_column
    _require(len(of_column) == len(columns), "its columns do not match its coding")
    _require(len(set(of_column.tolist())) == len(names), "its terms do not match its coding")

    def term(value: object) -> int:
        return whole_number("a term in a rule", value, 0, len(names) - 1)

    return Terms(
        names,
        columns,
        of_column,
        forced=tuple(map(term, _field(content, "forced", list))),
        needs=tuple((term(a), term(b)) for a, b in _field(content, "needs", list)),
    )


def _triangle(content: dict[str, Any], p: int, intercept: bool) -> Triangle:
    given = _field(content, "r", list)
    _require(0 < len(given) <= p + 1, "r has the wrong number of rows")
    rows = [_vector("a row of r", row, p + 1 - i) for i, row in enumerate(given)]
    r = np.zeros((len(rows), p + 1), order="F")
    for i, row in enumerate(rows):
        r[i, i:] = row
    lengths = np.linalg.norm(r.clip(-2, 2), axis=0)
    unit = (np.abs(lengths - 1) < 1e-6) | (lengths == 0)
    _require(unit.all() and lengths[-1], "the columns of r must have length 1")
    scale = _vector("scale", content["scale"], p + 1)
    _require((scale > 0).all(), "scale must be positive")
    noise = _vector("noise", content["noise"], p + 1)
    _require((noise > 0).all(), "noise must be positive")
    return Triangle(
        r=r,
        upper=True,
        from_gram=False,
        mean=_vector("mean", content["mean"], p + 1),
        scale=scale,
        noise=noise,
        intercept=intercept,
        n=real_number("n", content["n"], _TINY, _HUGE),
        distinct=whole_number("distinct", content["distinct"], 1),
        weight_sum=real_number("weight_sum", content["weight_sum"], _TINY, _HUGE),
        log_weight_sum=real_number("log_weight_sum", content["log_weight_sum"], -_HUGE, _HUGE),
    )


def _solution(content: dict[str, Any], problem: Problem) -> Solution:
    triangle, given = problem.triangle, _field(content, "slopes", list)
    columns = [j for j, slope in enumerate(given) if slope is not None]
    _require(len(given) == len(problem.terms.columns), "it needs a slope for each column")
    pivots = np.diagonal(np.linalg.qr(triangle.r[:, columns], mode="r"))
    _require(len(pivots) == len(columns) and pivots.all(), "its slopes do not match the rank of r")
    slopes = _vector("slopes", [given[j] for j in columns], len(columns))
    rss = real_number("rss", content["rss"], 0, 2 * rss_unit(problem))
    return Solution(np.array(columns, dtype=np.int64), slopes, rss)


def _vector(name: str, values: object, length: int) -> Floats:
    if not isinstance(values, list) or len(values) != length:
        raise ValueError(f"{name} must be a list of {length} numbers")
    _require({type(value) for value in values} <= {int, float}, f"{name} must hold numbers")
    vector = np.array(values, dtype=np.float64)
    _require(np.isfinite(vector).all(), f"{name} must hold finite numbers")
    return vector


def _field(content: dict[str, Any], key: str, kind: type) -> Any:
    _require(isinstance(content[key], kind), f"{key} must be a {kind.__name__}")
    return content[key]


def _require(condition: object, problem: str) -> None:
    if not condition:
        raise ValueError(problem)
