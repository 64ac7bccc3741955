"""How nearly a model's terms depend on each other."""

import numpy as np
from numpy.typing import NDArray

from leapwise._results.glm_solution import GlmSolution
from leapwise._results.solution import Solution
from leapwise._support import Floats, Ints

# A term nearly depends on others if they explain 99.9% of some combination of its columns. Lower
# limits would also name what is common and harmless, such as two measures of one size.
_NEARLY_DEPENDENT = 1000.0
_PARTNER = 0.1  # a term is named if its part in that combination is this share of the largest


def inflation(solution: Solution) -> Floats:
    """By the problem's term, Fox and Monette's generalised variance inflation factor.

    It is the determinant of the term's block of the slopes' covariance, times that of the same
    block of the inverse. A term that is out, separated or wholly aliased has NaN.
    """
    problem, kept = solution.problem, solution.kept
    if isinstance(solution, GlmSolution):
        first = int(problem.triangle.intercept)
        sure = ~solution.unsure()[first:]
        root, void, kept = solution.whitening[first:][sure], kept[~sure], kept[sure]
        root = root / np.linalg.norm(root, axis=1, keepdims=True)
        columns = np.linalg.pinv(root, 0)
    else:
        root, columns, void = solution.root, problem.triangle.r[:, kept], kept[:0]
    term_of = problem.terms.of_column[kept]
    factors = np.full(len(problem.terms.names), np.nan)
    factors[term_of] = np.einsum("ij,ij->i", root, root) * np.einsum("ij,ij->j", columns, columns)
    for places in _wide_terms(term_of):
        volume = _log_volume(root[places].T) + _log_volume(columns[:, places])
        with np.errstate(over="ignore"):
            factors[term_of[places[0]]] = np.exp(2 * volume)
    factors[problem.terms.of_column[void]] = np.nan
    return factors


def nearly_dependent(solution: Solution) -> list[list[int]]:
    """Groups of the problem's terms, in each of which one is nearly a combination of the others."""
    problem, kept = solution.problem, solution.kept
    term_of, root = problem.terms.of_column[kept], solution.root.copy()
    # With orthonormal columns in each term, the coding of a factor does not matter.
    for places in _wide_terms(term_of):
        root[places] = np.linalg.qr(problem.triangle.r[:, kept[places]], mode="r") @ root[places]
    groups: list[set[int]] = []
    # The closest dependence goes first and is then taken out, since it would add noise to the rest.
    while closest := _closest(root, term_of):
        term, direction = closest
        combination = root @ direction  # of the columns, which is nearly 0
        root -= np.outer(combination, direction)
        shares = np.bincount(term_of, combination**2)
        least = _PARTNER**2 * min(np.delete(shares, term).max(), shares[term])
        group = {term, *np.flatnonzero(shares >= least).tolist()}
        touched = [other for other in groups if other & group]
        groups = [other for other in groups if not other & group] + [group.union(*touched)]
    return sorted(map(sorted, groups))


def _closest(root: Floats, term_of: NDArray[np.int32]) -> tuple[int, Floats] | None:
    """A term that nearly depends on others, and the direction in which its root is longest."""
    totals = np.bincount(term_of, np.einsum("ij,ij->i", root, root))
    for term in np.argsort(-totals)[: np.count_nonzero(totals >= _NEARLY_DEPENDENT)].tolist():
        _, lengths, directions = np.linalg.svd(root[term_of == term], full_matrices=False)
        if lengths[0] ** 2 >= _NEARLY_DEPENDENT:
            return term, directions[0]
    return None


def _wide_terms(term_of: NDArray[np.int32]) -> list[Ints]:
    """The places of the columns of each term that has several."""
    return [np.flatnonzero(term_of == term) for term in np.flatnonzero(np.bincount(term_of) > 1)]


def _log_volume(columns: Floats) -> float:
    return float(np.log(np.abs(np.diagonal(np.linalg.qr(columns, mode="r")))).sum())
