"""What each of a model's coefficients is the effect of, for a plot or a page to say."""

import math
import re
from collections.abc import Sequence
from itertools import product
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from leapwise._design import Block
from leapwise._formula import Variable, back_transform_of
from leapwise._problem import Problem
from leapwise._results.solution import columns_of
from leapwise._support import Floats, Ints

if TYPE_CHECKING:
    from leapwise._results.model import Model
    from leapwise._results.summary import Summary


# Levels are set against the commonest one where the reference has fewer rows than this, since the
# luck of those few would move every level's effect alike.
_FEWEST_REFERENCE_ROWS = 10


class Meaning(NamedTuple):
    """Of one column."""

    label: str  # such as "Neighborhood: Crawford"
    level: str | None  # where the column marks the rows of one level, or of the value 1
    reference: str | None  # what that level is set against, if anything
    spread: float  # the standard deviation
    variables: tuple[Variable, ...]  # that it is the product of


class Effect(NamedTuple):
    meaning: Meaning
    figures: Floats  # the slope and the ends of its interval; NaN where they do not hold
    is_thin: bool = False  # it rests on a row or two

    @property
    def typical(self) -> Floats:
        """The figures for a level against its reference, or else for one standard deviation."""
        return self.figures * (self.meaning.spread if self.meaning.level is None else 1)

    @property
    def weight(self) -> float:
        """How much the column moves the fit across the rows. A separated one has the most."""
        moved = abs(float(self.figures[0])) * self.meaning.spread
        return math.inf if math.isnan(moved) else moved


class TermEffects(NamedTuple):
    term: int
    weight: float  # the standard deviation of what the term adds to the fit
    effects: list[Effect]  # of its columns that have a slope


class Rebased(NamedTuple):
    """A factor's levels against its commonest one, whose column the rare reference takes over."""

    columns: Ints
    new: int  # the place of the commonest level among them
    meanings: list[Meaning]

    @property
    def contrasts(self) -> Floats:
        """The new slopes by the old ones."""
        contrasts = np.eye(len(self.columns))
        contrasts[:, self.new] = -1
        return contrasts

    @property
    def spreads(self) -> Floats:
        return np.array([each.spread for each in self.meanings])


def effects_of(summary: "Summary") -> list[TermEffects]:
    """The weightiest term first, with the summary's intervals."""
    model, table = summary.model, summary.table
    problem, solution, triangle = model.problem, model.solution, model.problem.triangle
    figures = table.reindex(columns=["coef", "lower", "upper"]).to_numpy(np.float64, copy=True)
    if model.separated:
        figures[np.isnan(figures[:, 1])] = np.nan
    rows = len(table) - len(solution.columns) + solution.estimated
    every = list(map(Effect, meanings(problem, solution.kept), figures[rows]))
    found = []
    for term in model.term_numbers:
        own = np.flatnonzero(problem.terms.of_column[solution.kept] == term)
        columns, effects = solution.kept[own], [every[i] for i in own]
        added = triangle.r[:, columns] @ (solution.slopes[own] * triangle.scale[columns])
        is_finite = all(effect.weight < math.inf for effect in effects)
        if is_finite and (factor := _rebased(problem, columns)):
            effects = _against_commonest(factor, effects, summary, rows[own])
        if thin := {each.what for each in summary.thin if each.term == problem.terms.names[term]}:
            names = (problem.terms.columns[j] for j in columns.tolist())
            effects = [_marked(*pair, thin) for pair in zip(effects, names, strict=True)]
        weight = float(np.linalg.norm(added) / triangle.weight_sum**0.5)
        found.append(TermEffects(term, weight, effects))
    return sorted(found, key=lambda each: -each.weight)


def _marked(effect: Effect, column: str, thin: set[str]) -> Effect:
    level, reference = effect.meaning.level, effect.meaning.reference
    return effect._replace(is_thin=bool(thin & {column, level, reference}))


def rebased_factors(problem: Problem) -> list[Rebased]:
    """The candidates that are factors with a rare reference level."""
    wide = np.flatnonzero(np.bincount(problem.terms.of_column) > 1).tolist()
    found = (_rebased(problem, columns_of(problem.terms, [term])) for term in wide)
    return [factor for factor in found if factor is not None]


def _rebased(problem: Problem, columns: Ints) -> Rebased | None:
    """None unless these columns are a whole factor of three or more levels, the first one rare."""
    if len(columns) < 2:
        return None
    shares, n = problem.triangle.mean[columns], problem.triangle.n
    new, rare = int(shares.argmax()), 1 - shares.sum()
    if not n * rare + 0.5 < _FEWEST_REFERENCE_ROWS <= n * shares[new]:
        return None
    described = meanings(problem, columns)
    base, variable = described[new], described[0].variables[0]
    if len(variable.levels or ()) != len(columns) + 1 or any(
        each.reference is None or each.variables != (variable,) for each in described
    ):
        return None
    described[new] = base._replace(level=base.reference, spread=math.sqrt(abs(rare * (1 - rare))))
    name = plain_name(variable)
    renamed = [
        each._replace(label=f"{name}: {each.level} vs {base.level}", reference=base.level)
        for each in described
    ]
    return Rebased(columns, new, renamed)


def _against_commonest(
    factor: Rebased, effects: Sequence[Effect], summary: "Summary", rows: Ints
) -> list[Effect]:
    """`rows` are those of the factor's columns in the summary's table."""
    contrasts, new = factor.contrasts, factor.new
    slopes = contrasts @ [effect.figures[0] for effect in effects]
    reach = np.full(len(effects), np.nan)
    if not summary.model.ridge:
        cov = summary.cov.to_numpy()[np.ix_(rows, rows)]
        variances = np.einsum("ij,jk,ik->i", contrasts, cov, contrasts).clip(0)
        slope, _, upper = effects[new].figures
        reach = (upper - slope) * np.sqrt(variances / (cov[new, new] or np.nan))
    return [
        Effect(meaning, np.array([slope, slope - side, slope + side]))
        for meaning, slope, side in zip(factor.meanings, slopes, reach, strict=True)
    ]


def meanings(problem: Problem, columns: Ints) -> list[Meaning]:
    triangle, blocks = problem.triangle, problem.coding.blocks
    starts, found = blocks.starts, []
    for j in columns.tolist():
        at = int(starts.searchsorted(j, "right")) - 1
        mean, spread = float(triangle.mean[j]), float(triangle.scale[j] / triangle.weight_sum**0.5)
        label, level, reference = _named(blocks[at], j - int(starts[at]))
        # Values of mean m have the variance m (1 - m) if they are 0 or 1, and else only by chance.
        if level is None and math.isclose(spread * spread, mean * (1 - mean), rel_tol=1e-9):
            level, reference = "1", "0"
        found.append(Meaning(label, level, reference, spread, tuple(v for v, _ in blocks[at])))
    return found


def _named(block: Block, place: int) -> tuple[str, str | None, str | None]:
    """The label, level and reference of a block's column. The first variable varies fastest."""
    numbers = list(product(*(part.kept for part in block[::-1])))[place][::-1]
    labels, levels = [], []
    for (variable, _), number in zip(block, numbers, strict=True):
        name = plain_name(variable)
        if variable.levels is None:
            labels.append(name if variable.width == 1 else f"{name}, part {number + 1}")
        else:
            levels.append(("no", "yes")[number] if variable.logical else variable.levels[number])
            labels.append(f"{name}: {levels[-1]}")
    label = " \N{MULTIPLICATION SIGN} ".join(labels)
    if len(levels) < len(block):
        return label, None, None
    variable, kept = block[0]
    if len(block) > 1 or len(kept) + 1 != len(variable.levels or ()) or kept.start != 1:
        return label, ":".join(levels), None
    return label, levels[0], "no" if variable.logical else (variable.levels or ())[0]


def plain_name(variable: Variable) -> str:
    """A column that a formula makes a factor of, as in `C(x, min_count=10)`, keeps its own name."""
    name, sources = variable.name, variable.sources
    is_wrapped = len(sources) == 1 and re.match(rf"C\(`?{re.escape(sources[0])}`?[,)]", name)
    return sources[0] if is_wrapped else name


def ratio_of(model: "Model") -> tuple[str, float] | None:
    """What the slopes multiply, and by what they are multiplied to be natural logarithms of that.

    It is None where slopes add to the response.
    """
    if model.family != "gaussian":
        return "the odds" if model.family == "binomial" else model.problem.coding.response, 1.0
    return logarithm_in(model.problem.coding.outcome)


def logarithm_in(variable: Variable) -> tuple[str, float] | None:
    """The column that a variable is a logarithm of, and the natural logarithm of its base."""
    back = None if variable.expression is None else back_transform_of(variable.expression)
    if back is None or back.curve != "log" or back.inner.shift or back.inner.slope < 0:
        return None
    return back.column, 1 / back.outer.slope
