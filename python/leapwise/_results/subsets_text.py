"""The printout of a search's models."""

from typing import TYPE_CHECKING, Any

import numpy as np

from leapwise._display import Description, ranges
from leapwise._problem import exact_fits_count
from leapwise._results import notes
from leapwise._results.glm_text import overdispersion
from leapwise._results.model import Model
from leapwise._results.subsets_grids import subsets_grids
from leapwise._results.subsets_table import marked_criteria, places
from leapwise._results.winners import deciding_criterion, is_proved_best, winning_rows
from leapwise._support import advice, counted, listed
from leapwise._weights import Shares

if TYPE_CHECKING:
    from leapwise._results.subsets import Subsets

_TITLES = {
    "exact": "Best subsets",
    "forward": "Forward selection",
    "forward with swaps": "Forward selection with swaps",
    "backward": "Backward elimination",
}


def describe_subsets(
    found: "Subsets", values: dict[str, Any], shares: Shares | None
) -> Description:
    """`values` are the columns of its table, and `shares` those of all models if it has weights."""
    problem, ranked = found.problem, found.ranked_by
    name = f"Top models by {ranked.label}" if ranked else _TITLES[found.method]
    search = " (exact search)" if found.method == "exact" else ""
    terms, columns = len(problem.terms.names), len(problem.terms.columns)
    candidates = counted(terms, "candidate term")
    candidates += f" in {columns:,} columns" if columns != terms else ""
    rows = notes.rows_and_ridge(problem)
    title = f"{name} for {problem.coding.response}{search}: {rows}, {candidates}"
    lead = notes.about_data(problem)
    if not len(found):
        remarks = ["No model was found.", *([] if found.proved else _proof(found))]
        return Description(title, notes=remarks, lead=lead)
    marked = () if ranked else marked_criteria(problem)
    winners = winning_rows(found, (deciding_criterion(found, name) for name in marked))
    tables = subsets_grids(found, values, winners, shares)
    remarks = [*_proof(found), *_max_terms(found), *_choices(found, winners), *_ties(found)]
    if shares is not None:
        accuracy = shares.accuracy(problem.terms.names)
        remarks.append(" ".join(["Weights are shares of all the allowed models.", *accuracy]))
    remarks += _ridge(found) + _family(found) + _dependence(found)
    return Description(title, tables, remarks, lead)


def _proof(found: "Subsets") -> list[str]:
    proved = found.selection.proved
    if found.proved:
        if found.ranked_by or places(found.sizes).max(initial=1) > 1:
            return ["The ranking is proved: no other model deserves a place in it."]
        return ["Every model is proved to be the best of its size."]
    if found.method != "exact":
        known = ranges(found.sizes[proved].tolist())
        return [
            f"Sizes proved best: {known or 'none'}. "
            + advice("For the others, {best_subsets} may do better.")
        ]
    lines = []
    if not proved.all():
        lines.append(f"NOT PROVED: {(~proved).sum():,} of {counted(len(found), 'model')}.")
        if not found.ranked_by:
            loss = notes.loss_label(found.problem)
            lines[0] += f" The gap is the most by which a better model could lower the {loss}."
    if found.gap:
        lines.append(f"The search was allowed a gap of {100 * found.gap:g}%.")
    elif found.finished:
        lines.append(
            "More time would not help: rounding cannot tell these models from others, as some "
            "columns all but depend on the rest. Leave out those that are computed from others."
        )
    if found.open_sizes:
        lines.append(f"No model found yet for sizes {ranges(sorted(found.open_sizes))}.")
    return lines


def _max_terms(found: "Subsets") -> list[str]:
    problem, losses = found.problem, found.objective
    if problem.terms.max_terms is None:
        return []
    text = f"Only models{notes.within_max_terms(problem)} are allowed."
    if found.method != "exact" or found.ranked_by:
        return [text]
    if (least := int(found.sizes[losses.argmin()])) < found.sizes.max() and losses.all():
        text += f" Size {least} fits best: larger sizes need wide terms in place of better ones."
    sizes = np.arange(found.sizes.min(), found.sizes.max())
    if len(lacking := np.setdiff1d(sizes, [*found.sizes, *found.open_sizes])):
        text += f" None has size {ranges(lacking.tolist())}."
    return [text]


def _choices(found: "Subsets", winners: dict[str, int]) -> list[str]:
    lines, exact = [], found.sizes[found.objective == 0]
    if len(exact) and exact_fits_count(found.problem):
        return [f"Size {exact.min()} fits exactly and wins by every criterion, {notes.LEAK}."]
    if winners:
        picks = []
        for name, row in winners.items():
            doubt = found.method == "exact" and not found.proved
            proved = doubt and is_proved_best(found, row, deciding_criterion(found, name))
            verdict = " (proved)" if proved else " (not proved)" if doubt else ""
            picks.append(f"{name} size {found.sizes[row]}{verdict}")
        lines.append(f"* The best here by each criterion: {', '.join(picks)}.")
    lines += _limits(found, winners)
    marked = () if found.ranked_by else marked_criteria(found.problem)
    failed = [name for name in marked if name not in winners]
    if "cp" in failed and np.isnan(found.criterion("cp")).all():
        failed.remove("cp")
        lines.append(
            advice(
                "No cp without {sigma2:sigma2=}, since the model of all candidates gives no "
                "variance."
            )
        )
    if failed:
        lines.append(f"Too few rows to choose by {listed(failed)}.")
    if any(found.objective[row] == 0 for row in (0, *winners.values())):
        lines.append(f"Size {exact.min()} fits exactly, {notes.LEAK}.")
    elif len(exact):
        lines.append("These candidates could fit any response exactly, so that shows nothing.")
    return lines


def _limits(found: "Subsets", winners: dict[str, int]) -> list[str]:
    problem, rule, lines = found.problem, deciding_criterion(found, None), []
    if rule.largest is not None:
        usual = "gcv and pbic" if found.ridge else "aic and bic"
        lines.append(
            f"With so many candidates for the rows, best() chooses by {rule.name} among sizes "
            f"{problem.min_size} to {rule.narrowed().max_size}, as {usual} would keep noise."
        )
    rows = [0] if found.ranked_by else list(winners.values())
    return lines + notes.at_limit(problem, int(found.sizes[rows].max(initial=-1)), rule.largest)


def _ties(found: "Subsets") -> list[str]:
    text = "Tied: rounding cannot separate it from another model; the smaller, then earlier, leads."
    return [text] if found.selection.tied.any() else []


def _ridge(found: "Subsets") -> list[str]:
    if not found.ridge:
        return []
    return [
        "The objective is the rss plus the ridge's penalty, and edf is the effective degrees of "
        f"freedom. {deciding_criterion(found, None).name} is the log objective with a price for "
        + advice("each slope. To choose the size for prediction, use {cross_validate}.")
    ]


def _family(found: "Subsets") -> list[str]:
    """Separation and overdispersion, as far as they bear on the choice."""
    likelihood = found.problem.likelihood
    if likelihood is None:
        return []
    if likelihood.is_binary and len(perfect := found.sizes[found.deviance == 0]):
        return [
            f"Size {perfect.min()} separates the two classes completely. Such models tie at a "
            "deviance of 0, and their coefficients have no finite estimates."
        ]
    largest = found.support[found.sizes.argmax()].nonzero()[0].tolist()
    return overdispersion(
        Model(found.problem, largest, selected=True), " in the largest model here"
    )


def _dependence(found: "Subsets") -> list[str]:
    triangle, names = found.problem.triangle, found.problem.terms.columns
    constant = [names[j] for j in np.flatnonzero(~triangle.r[:, :-1].any(axis=0)).tolist()]
    cause = "Explained by the fixed effects" if found.problem.coding.absorbed else "Constant"
    lines = [f"{cause}, so of no use: {listed(constant, 8)}."] if constant else []
    # With too few rows nearly every column depends on the others, which is no news.
    if len(names) + triangle.intercept <= triangle.distinct:
        skipped = set(constant)
        aliased = [name for name in found.aliases if name not in skipped]
        if aliased:
            lines.append(f"Combinations of other columns: {listed(aliased, 8)}.")
    return lines
