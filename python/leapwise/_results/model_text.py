"""The printout of a model, and the parts of it that its summary has too."""

from collections.abc import Sequence
from itertools import groupby
from typing import TYPE_CHECKING

import numpy as np

from leapwise._display import SHORT_ROWS, Description, Grid, GridColumn, column, fixed, number
from leapwise._results import glm_text, notes
from leapwise._results.contrasts import coefficient_names
from leapwise._results.glm_solution import GlmSolution
from leapwise._results.inference import Thin
from leapwise._support import Floats, Ints, advice, counted, listed

if TYPE_CHECKING:
    from leapwise._results.model import Model

_ALL_TERMS = SHORT_ROWS + 2  # a short form shows up to so many terms, and otherwise chooses
_CHOSEN_TERMS = SHORT_ROWS - 4
_NAMED = 4  # the items of a list in a short form's note


def describe_model(model: "Model") -> Description:
    names, coef = coefficient_names(model), model.solution.coefficients()
    shown = short_terms(model, -contributions(model))
    short = by_term(model, shown, names, [], "that move the fit most")
    cells = [_extent(coef[at]) for at in rows_of_terms(model, shown)]
    cells += [""] * (short.height - len(cells))
    short = Grid([*short.columns, GridColumn("coef", cells)], short.caption)
    table = Grid([column("", names), column("coef", coef)], short=short if model.size else None)
    full, brief = ([*fit_lines(model), *remarks(model, model.thin, b)] for b in (False, True))
    lead = notes.about_data(model.problem)
    return Description(title(model), [table], full, lead, short_notes=brief)


def _extent(values: Floats) -> str:
    known = values[~np.isnan(values)]
    if len(known) > 1:
        return f"{number(known.min(), 4)} to {number(known.max(), 4)}"
    return number(known[0] if len(known) else np.nan)


def contributions(model: "Model") -> Floats:
    """For each of the model's terms, the length of what it adds to the fit."""
    solution, triangle = model.solution, model.problem.triangle
    term_of = model.problem.terms.of_column[solution.kept]
    scaled = solution.slopes * triangle.scale[solution.kept]
    lengths = np.bincount(term_of, np.abs(scaled), len(model.problem.terms.names))
    for term in np.flatnonzero(np.bincount(term_of) > 1):
        own = term_of == term
        lengths[term] = np.linalg.norm(triangle.r[:, solution.kept[own]] @ scaled[own])
    return np.asarray(lengths[list(model.term_numbers)], dtype=np.float64)


def short_terms(model: "Model", ranks: Floats) -> list[int]:
    """The terms of a short form: all of them, or those of the least ranks."""
    most = _ALL_TERMS if len(ranks) <= _ALL_TERMS else _CHOSEN_TERMS
    return [model.term_numbers[i] for i in sorted(np.argsort(ranks, kind="stable")[:most].tolist())]


def rows_of_terms(model: "Model", terms: Sequence[int]) -> list[Ints]:
    """The places among the coefficients of the intercept, if there is one, and of each term."""
    first = int(model.problem.triangle.intercept)
    term_of = model.problem.terms.of_column[model.solution.columns]
    return [np.arange(1)] * first + [np.flatnonzero(term_of == term) + first for term in terms]


def by_term(
    model: "Model", terms: list[int], names: list[str], figures: list[GridColumn], which: str
) -> Grid:
    """A short table with a row for each of these terms. `figures` have a cell for each row."""
    rows, candidates = rows_of_terms(model, terms), model.problem.terms.names
    whole = [""] * (len(rows) - len(terms)) + [candidates[term] for term in terms]
    labels = [
        names[at[0]] if len(at) == 1 else f"{name} ({len(at):,} columns)"
        for name, at in zip(whole, rows, strict=True)
    ]
    rest = len(model.term_numbers) - len(terms)
    columns = [GridColumn("", labels + [f"... and {rest:,} more"] * bool(rest), left=True)]
    columns += [GridColumn(own.header, [*own.cells, *[""] * bool(rest)]) for own in figures]
    return Grid(columns, f"The {len(terms)} terms {which}:" * bool(rest))


def title(model: "Model") -> str:
    contents = f"{counted(len(model.term_numbers), 'term')}, size {model.size}"
    rows = notes.rows_and_ridge(model.problem)
    return f"Model of {model.problem.coding.response}: {contents}, {rows}"


def fit_lines(model: "Model") -> list[str]:
    if model.problem.likelihood is not None:
        return glm_text.fit_lines(model)
    kind = "" if model.problem.triangle.intercept else " (uncentred)"
    if model.problem.coding.absorbed:
        kind = f" within the fixed effects ({model.overall_r2:.4f} with them)"
    if model.ridge:
        (r2,) = fixed([model.r2], 4)
        return [
            f"objective {number(model.objective, 8)}, rss {number(model.rss, 8)}, sigma "
            f"{number(model.sigma)} on {model.df_resid:,.2f} effective degrees of freedom",
            f"r2 {r2}{kind}, edf {model.edf:,.2f}, gcv {number(model.gcv)}",
        ]
    r2, adj_r2 = fixed([model.r2, model.adj_r2], 4)
    aic, bic = fixed([model.aic, model.bic], 2)
    df = f"{counted(model.df_resid, 'degree')} of freedom"
    return [
        f"rss {number(model.rss, 8)}, sigma {number(model.sigma)} on {df}",
        f"r2 {r2}{kind}, adj_r2 {adj_r2}, aic {aic}, bic {bic}",
    ]


def remarks(model: "Model", thin: Sequence[Thin], briefly: bool) -> list[str]:
    lines = []
    if model.claim:
        lines.append(("Proved" if model.proved else "NOT PROVED") + " to be " + model.claim + ".")
    if model.aliased:
        lines.append(
            f"No coefficient, as they depend on other columns: {listed(model.aliased, 8)}."
        )
    lines += _nearly_dependent(model, briefly) + _thin(model, thin, briefly)
    if isinstance(model.solution, GlmSolution):
        return lines + glm_text.remarks(model, model.solution)
    triangle = model.problem.triangle
    if model.exact and model.size + triangle.intercept >= triangle.distinct:
        lines.append("The fit is exact, as it would be for any response on these rows.")
    elif model.exact:
        lines.append(f"The fit is exact, {notes.LEAK}.")
    return lines


def _nearly_dependent(model: "Model", briefly: bool) -> list[str]:
    most = _NAMED if briefly else len(model.terms)
    groups = [listed(group, 2 * most) for group in model.nearly_dependent]
    if not groups:
        return []
    more = [f"and {len(groups) - most:,} more groups"] * (len(groups) > most)
    return [
        f"NEARLY DEPENDENT: {'; '.join(groups[:most] + more)}. One is almost a combination of the "
        "others, so their coefficients can be huge and mean little one by one."
    ]


def _thin(model: "Model", thin: Sequence[Thin], briefly: bool) -> list[str]:
    if not thin:
        return []
    most, lines = _NAMED if briefly else len(thin), []
    few = "the weight of a row or two" if thin[0].by_weight else "a row or two"
    if references := [_with_levels(each.term, [each]) for each in thin if each.is_reference]:
        lines.append(
            f"RARE REFERENCE: {listed(references, most)}. Every coefficient of such a term is "
            f"measured against a level that has {few}."
        )
    others = groupby((each for each in thin if not each.is_reference), lambda each: each.term)
    if terms := [term if briefly else _with_levels(term, list(own)) for term, own in others]:
        lines.append(
            f"Coefficients that rest on {few}: {'some of ' * briefly}{listed(terms, most)}."
        )
    if any(each.what != each.term for each in thin):
        blocks = model.problem.coding.blocks.coded.values()
        higher = any(variable.min_count for block in blocks for variable, _ in block)
        lines[-1] += " A higher" * higher + advice(" {min_count} merges rare levels.")
    return lines


def _with_levels(term: str, thin: Sequence[Thin]) -> str:
    def described(each: Thin) -> str:
        rows = f"weight {each.rows:.2g}" if each.by_weight else counted(each.rows, "row")
        return rows if each.what == term else f"{each.what}: {rows}"

    return f"{term} ({', '.join(map(described, thin))})"
