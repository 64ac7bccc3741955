"""From a result's problem and its rows back to arguments that state that problem again.

A result keeps its terms and their rules, but not the call that made it.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from leapwise._design import Coding, Terms, Weighting, make_design
from leapwise._formula import Variable
from leapwise._problem import Problem
from leapwise._results import columns_of
from leapwise._studies import StepwiseChoice, SubsetChoice
from leapwise._tables import as_frame

WEIGHTING = Weighting._fields


class Stated(NamedTuple):
    """The arguments of a public function."""

    X: Any
    y: Any
    options: Any

    @property
    def rows(self) -> dict[str, Any]:
        """The arguments by which a model's methods take these rows."""
        weighting = {key: self.options.get(key) for key in WEIGHTING}
        if isinstance(self.X, str):
            return {"data": self.y, **weighting}
        return {"data": self.X, "y": None if isinstance(self.y, str) else self.y, **weighting}


def whole_problem(problem: Problem, rows: Mapping[str, Any]) -> Stated:
    """With all its candidates, rules and sizes. `rows` are as `Stated.rows` gives them."""
    terms, names = problem.terms, problem.terms.names
    X, y, options = _candidates(problem, rows, range(len(names)))
    needs = defaultdict(list)
    for term, needed in terms.needs:
        needs[names[term]].append(names[needed])
    rules = {
        "include": [names[term] for term in terms.forced],
        "requires": dict(needs),
        "at_most_one": [[names[term] for term in rivals] for rivals in terms.exclusive],
        "min_size": problem.min_size,
        "sigma2": problem.sigma2,
    }
    options |= {key: value for key, value in rules.items() if value}
    if problem.max_size_given:
        options["max_size"] = problem.max_size
    if terms.max_terms is not None:
        options["max_terms"] = terms.max_terms
    return Stated(X, y, options)


def fixed_terms(problem: Problem, rows: Mapping[str, Any], terms: Sequence[int]) -> Stated:
    """For a study whose `search` has no choice but to refit these terms."""
    X, y, options = _candidates(problem, rows, terms)
    names, search = problem.terms.names, StepwiseChoice()
    if not problem.ridge:
        return Stated(X, y, options | {"include": [names[t] for t in terms], "search": search})
    # Forcing a term in would lift its ridge, so a forward path runs to its end instead.
    size = len(columns_of(problem.terms, terms))
    path = SubsetChoice(size, search="forward")
    if any(variable.min_count for variable in _variables(problem.coding.restrict(terms))):
        path = SubsetChoice(criterion=0, search="forward")  # a training set has a size of its own
    forced = [names[t] for t in terms if t in problem.terms.forced]
    return Stated(X, y, options | {"include": forced, "max_size": size, "search": path})


def _variables(coding: Coding) -> list[Variable]:
    """Those that are not plain columns of numbers."""
    return [variable for block in coding.blocks.coded.values() for variable, _ in block]


def _candidates(problem: Problem, rows: Mapping[str, Any], terms: Sequence[int]) -> Stated:
    """These terms under their own names and with no rules, on the rows that the problem used."""
    coding, data = problem.coding, rows["data"]
    options: Any = {"missing": "drop", "split_factors": coding.split}
    for key in WEIGHTING:
        if (given := rows.get(key)) is not None or getattr(coding, key):
            options[key] = getattr(coding, key) if given is None else given
    if coding.absorbed:
        options["absorb"] = [factor.name for factor in coding.absorbed.factors]
    if least := max((v.min_count for v in _variables(coding) if not v.own_min_count), default=0):
        options["min_count"] = least
    if (likelihood := problem.likelihood) is not None:
        is_estimated = likelihood.dispersion_df is not None
        options["family"] = coding.family
        options["dispersion"] = "estimate" if is_estimated else likelihood.dispersion
    elif problem.ridge:
        options["ridge"] = problem.ridge
    if coding.inputs is None:
        X, y = _formula(coding.restrict(terms)), data
    else:
        X, y = data, coding.response if rows.get("y") is None else rows["y"]
        frame = as_frame("data", data)
        named = [y, *(options.get(key) for key in WEIGHTING)]
        used = {*coding.sources(terms), *(name for name in named if isinstance(name, str))}
        present = coding.inputs if frame is None else frame.names
        options["exclude"] = [name for name in present if name not in used]
        options["intercept"] = coding.intercept
    # Hierarchy decides how interactions are coded, and adds to the rules, so both ways are tried.
    for hierarchy in (True, False):
        design = make_design(X, y, tried := options | {"hierarchy": hierarchy})
        if regrouping := _regrouping(
            design.terms, problem.terms, terms, options.get("exclude", [])
        ):
            design = make_design(X, y, tried := tried | regrouping)
        if _is_same(design.terms, problem.terms, terms):
            break
    else:
        raise ValueError("the terms of this result cannot be made again from these rows")
    options = tried
    seen = coding.observed(**rows, terms=range(len(problem.terms.names)))
    if len(seen.y) < np.count_nonzero(design.counting):  # other columns cost the problem rows
        options["frequencies"] = np.zeros(design.n_given)
        options["frequencies"][seen.rows] = 1 if seen.frequencies is None else seen.frequencies
    return Stated(X, y, options)


def _formula(coding: Coding) -> str:
    """Each variable is spelt as it was given, so that the terms get their names back."""
    products = (":".join(variable.code for variable, _ in block) for block in coding.blocks)
    offsets = (f"offset({offset.code})" for offset in coding.offsets)
    parts = [str(int(coding.intercept)), *dict.fromkeys(products), *offsets]
    return f"{coding.outcome.code} ~ {' + '.join(parts)}"


def _regrouping(
    made: Terms, own: Terms, chosen: Sequence[int], excluded: Sequence[str]
) -> dict[str, Any]:
    """The keywords, if any are needed, that drop and group the terms made into those chosen."""
    wanted = _term_by_column(own, chosen)
    parts: dict[str | None, dict[str, None]] = defaultdict(dict)
    for column, term in _term_by_column(made, range(len(made.names))).items():
        parts[wanted.get(column)][term] = None
    dropped = parts.pop(None, {})
    groups = {name: list(held) for name, held in parts.items() if list(held) != [name]}
    return {"exclude": [*excluded, *dropped], "term_groups": groups} if dropped or groups else {}


def _is_same(made: Terms, own: Terms, chosen: Sequence[int]) -> bool:
    """Whether the terms made are those chosen, and need no term that those do not."""
    new, old = ({(each.names[a], each.names[b]) for a, b in each.needs} for each in (made, own))
    is_alike = _term_by_column(made, range(len(made.names))) == _term_by_column(own, chosen)
    return is_alike and new <= old


def _term_by_column(terms: Terms, chosen: Sequence[int]) -> dict[str, str]:
    columns = columns_of(terms, chosen).tolist()
    return {terms.columns[j]: terms.names[terms.of_column[j]] for j in columns}
