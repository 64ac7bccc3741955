"""The saved-model format, which docs/formats.md describes."""

import json
import math
import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from leapwise._design import Coding, Terms
from leapwise._moments import Triangle
from leapwise._problem import Problem, ridge_of, rss_unit
from leapwise._results.contrasts import coefficient_names
from leapwise._results.glm_solution import GlmSolution
from leapwise._results.ridge_solution import RidgeSolution
from leapwise._results.saved.coding_record import coding_from_json, coding_to_json
from leapwise._results.saved.glm_record import glm_from_json, glm_to_json, likelihood_from_json
from leapwise._results.saved.smearing_record import smearing_from_json, smearing_to_json
from leapwise._results.saved.values import (
    distinct_names,
    expect,
    finite_number,
    finite_numbers,
    list_of,
    positive_number,
    typed,
)
from leapwise._results.saved.version_1 import from_version_1
from leapwise._results.solution import Solution
from leapwise._support import Envelope, real_number, whole_number

if TYPE_CHECKING:
    from leapwise._results.model import Model

_MOST = 2**31 - 1  # the largest count that the core holds


def as_floats(content: dict[str, Any]) -> object:
    """What the checksum covers, so that another program may change the layout or write 1.0 as 1."""
    return json.loads(json.dumps(content, allow_nan=False), parse_int=float)


_ENVELOPE = Envelope("leapwise-model", 2, as_floats)


def write_model(model: "Model", path: str | os.PathLike[str]) -> None:
    """The model's only candidates must be its own terms."""
    problem, terms, triangle = model.problem, model.problem.terms, model.problem.triangle
    slopes = model.solution.coefficients()[int(triangle.intercept) :].tolist()
    solution = model.solution
    content = {
        "formula": model.formula,
        "terms": list(terms.names),
        "columns": list(terms.columns),
        "coefficient_names": coefficient_names(model),
        "intercept": model.intercept,
        "slopes": [_or_null(slope) for slope in slopes],
        "always_aliased": model.always_aliased,
        **(glm_to_json(solution) if isinstance(solution, GlmSolution) else {"rss": model.rss}),
        "ridge": model.ridge,
        "sigma2": _or_null(problem.sigma2),
        "searched": problem.searched,
        "selected": model.selected,
        "proved": model.proved,
        "claim": model.claim,
        "forced": terms.forced,
        "needs": terms.needs,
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
        "smearing": smearing_to_json(model.smearing),
        "coding": coding_to_json(problem.coding),
    }
    _ENVELOPE.write(path, content)


def _or_null(value: float | None) -> float | None:
    return None if value is None or math.isnan(value) else value


def read_model(path: str | os.PathLike[str]) -> dict[str, Any]:
    """The fields of a `Model`."""
    return read_checked(path, "a saved model", _ENVELOPE, _fields)


def read_checked(
    path: str | os.PathLike[str],
    what: str,
    envelope: Envelope,
    fields_of: Callable[[dict[str, Any]], dict[str, Any]],
) -> dict[str, Any]:
    """Whatever is wrong with the file is a ValueError that names it."""
    try:
        return fields_of(envelope.read(path))
    except KeyError as error:
        raise ValueError(f"cannot load {path} as {what}: it lacks {error}") from error
    except (ValueError, TypeError, OverflowError, RecursionError) as error:
        raise ValueError(f"cannot load {path} as {what}: {error}") from error


def _fields(content: dict[str, Any]) -> dict[str, Any]:
    coding = coding_from_json(content["coding"])
    p = len(coding.of_column)
    if content["version"] == 1:
        coding = from_version_1(coding)
        # Version 1 made its dependencies exact in r, and took any longer residual for real.
        content |= {"noise": [2e-13] * (p + 1), "searched": p, "always_aliased": None}
    dropped, sigma2 = typed(content["dropped"], dict, "dropped"), content["sigma2"]
    problem = Problem(
        _triangle(content, p, coding),
        _terms(content, coding),
        coding,
        min_size=0,
        max_size=p,
        max_size_given=False,
        sigma2=math.nan if sigma2 is None else positive_number(content, "sigma2"),
        dropped={name: whole_number("dropped", count) for name, count in dropped.items()},
        n_dropped=whole_number("n_dropped", content["n_dropped"]),
        searched=whole_number("searched", content["searched"], p, _MOST),
        ridge=ridge_of(content.get("ridge", 0)),
        likelihood=likelihood_from_json(content, coding.family) if coding.family else None,
    )
    aliased = content["always_aliased"]
    return {
        "problem": problem,
        "term_numbers": range(len(problem.terms.names)),
        "selected": typed(content["selected"], bool, "selected"),
        "proved": typed(content["proved"], bool, "proved"),
        "claim": typed(content["claim"], str, "claim"),
        "always_aliased": None if aliased is None else distinct_names(aliased, "always_aliased"),
        "smearing": smearing_from_json(content.get("smearing")),
        "restored": _solution(content, problem),
    }


def _terms(content: dict[str, Any], coding: Coding) -> Terms:
    names, columns = (distinct_names(content[key], key) for key in ("terms", "columns"))
    of_column = coding.of_column
    expect(len(columns) == len(of_column), "the number of columns")
    expect(len(names) == len(set(of_column.tolist())), "the number of terms")

    def term(value: object) -> int:
        return whole_number("a term in a rule", value, 0, len(names) - 1)

    forced = tuple(map(term, typed(content["forced"], list, "forced")))
    needs = tuple((term(a), term(b)) for a, b in list_of(content["needs"], list, "needs"))
    return Terms(names, columns, of_column, forced=forced, needs=needs)


def _triangle(content: dict[str, Any], p: int, coding: Coding) -> Triangle:
    given = enumerate(typed(content["r"], list, "r"))
    rows = [finite_numbers(row, "a row of r", p + 1 - i) for i, row in given]
    expect(0 < len(rows) <= p + 1, "the number of rows of r")
    r = np.zeros((len(rows), p + 1), order="F")
    for i, row in enumerate(rows):
        r[i, i:] = row
    lengths = np.linalg.norm(r.clip(-2, 2), axis=0)  # clipped so that no square overflows
    is_unit = (np.abs(lengths - 1) < 1e-6) | (lengths == 0)
    expect(is_unit.all() and (lengths[-1] or coding.family), "the length of a column of r")
    mean, scale, noise = (finite_numbers(content[k], k, p + 1) for k in ("mean", "scale", "noise"))
    expect((scale > 0).all(), "scale")
    expect((noise > 0).all(), "noise")
    return Triangle(
        r=r,
        upper=True,
        from_gram=False,
        mean=mean,
        scale=scale,
        noise=noise,
        intercept=coding.intercept,
        absorbed=coding.absorbed.df if coding.absorbed else 0,
        n=positive_number(content, "n"),
        distinct=whole_number("distinct", content["distinct"], 1, _MOST),
        weight_sum=positive_number(content, "weight_sum"),
        log_weight_sum=finite_number(content, "log_weight_sum"),
    )


def _solution(content: dict[str, Any], problem: Problem) -> Solution:
    given = typed(content["slopes"], list, "slopes")
    expect(len(given) == len(problem.terms.columns), "the number of slopes")
    kept = np.flatnonzero([slope is not None for slope in given])
    slopes = finite_numbers([given[j] for j in kept], "slopes")
    solution: Solution
    if problem.likelihood is not None:
        expect(not problem.ridge, "ridge")
        solution = glm_from_json(content, problem, kept, slopes)
    else:
        rss = real_number("rss", content["rss"], 0, 2 * rss_unit(problem))
        kind = RidgeSolution if problem.ridge else Solution
        solution = kind(problem, range(len(problem.terms.names)), kept, slopes, rss)
    for columns in solution.independent_sets():
        pivots = np.diagonal(np.linalg.qr(problem.triangle.r[:, columns], mode="r"))
        expect(len(pivots) == len(columns) and pivots.all(), "the rank of r")
    return solution
