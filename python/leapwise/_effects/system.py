"""The normal equations of the dummies of several factors, which are never built.

Let D be those dummies and W the weights. The largest factor's block of D'WD is diagonal, so its
effects are eliminated. That leaves S = G - C' diag(1 / totals) C for the other levels, where G is
their own block and C is their sparse table of weights against the largest factor. S is singular,
and any solution gives the same fit. None of this reads the rows again.
"""

import itertools
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leapwise._effects.gradients import ConjugateGradients
from leapwise._support import Floats, advice

# The effects are found to this share of a column's spread. That is well within a column's noise,
# so columns that depend on each other beside the dummies still do.
ACCURACY = 1e-13
# S is factorised for up to this many levels, which takes about two seconds.
MOST_DENSE = 2000
# What is left of a level's weight in S, or of an eigenvalue of the scaled S, is 0 below this.
_NOTHING = 1e-12
# Factorising S must cost less than this many steps of conjugate gradients to be worth it.
_USUAL_STEPS = 10
# A level's residual counts for more the less of its weight is left in S, but at most this many
# times more, since its rounding does not shrink with that share.
_MOST_MAGNIFIED = 1e4
_TURNS = (100, 200, 400, 800, 1600)  # the steps of each turn of conjugate gradients
_CELLS_AT_ONCE = 1 << 22


class LevelSystem:
    """`codes` are factors by rows, with the levels numbered together. A weight may be 0."""

    def __init__(
        self, codes: NDArray[np.int32], sizes: Sequence[int], weights: Floats | None
    ) -> None:
        self.codes, self.sizes, self._weights = codes, sizes, weights
        self.starts = np.cumsum([0, *sizes])
        totals = [np.bincount(own, weights, self.starts[-1]) for own in codes]
        self.totals: Floats = np.sum(totals, axis=0, dtype=np.float64)
        self._first, *self._others = np.argsort(np.negative(sizes), kind="stable").tolist()
        self._largest = self.levels_of(self._first)
        self._rest = np.delete(np.arange(self.starts[-1]), self._largest)
        self._inverse = _reciprocal(self.totals[self._largest])

    @property
    def total(self) -> float:
        """The weight of all the rows."""
        return float(self.totals[self.levels_of(0)].sum())

    def levels_of(self, factor: int) -> slice:
        return slice(self.starts[factor], self.starts[factor + 1])

    def solve(self, sums: Floats, tolerance: Floats, check: Callable[[], None]) -> Floats:
        """The effects that fit columns with these weighted sums by level.

        Each column's fit is within about its `tolerance` in length. `check` may raise to stop.
        """
        effects = np.zeros_like(sums)
        first = sums[self._largest] * self._inverse[:, None]
        if self._others:
            right = sums[self._rest] - self._cross.T @ first
            effects[self._rest] = others = self._solve_rest(right, tolerance, check)
            first -= (self._cross @ others) * self._inverse[:, None]
        effects[self._largest] = first
        return effects

    def rank(self) -> tuple[int, bool]:
        """The rank of the dummies, and whether it is exact. If not, it is never too low."""
        seen = self.totals > 0
        if len(self.sizes) > 2 and len(self._rest) <= MOST_DENSE:
            counting = None if self._weights is None else (self._weights > 0).astype(np.float64)
            plain = self if counting is None else LevelSystem(self.codes, self.sizes, counting)
            values = np.linalg.eigvalsh(plain._dense)
            return int(seen[self._largest].sum() + (values > _NOTHING).sum()), True
        # Two factors have one dependency for each set of levels that the rows link together.
        order = [self._first, *self._others]
        lost = sum(
            max(self._linked_sets(earlier, factor) for earlier in order[:at])
            for at, factor in enumerate(order)
            if at
        )
        return int(seen.sum()) - lost, len(order) <= 2

    def idle_effects(self, check: Callable[[], None]) -> Floats:
        """Random effects that add up to 0 in every row of positive weight.

        They do so in another row only if the fit determines that row's total effect.
        """
        effects = np.zeros((len(self.totals), 1))
        rest = np.random.default_rng(0).standard_normal((len(self._rest), 1))
        tolerance = np.array([ACCURACY * self.total**0.5])
        for _ in range(2):  # the second time takes off the rounding of the first
            rest -= self._solve_rest(self._times(rest), tolerance, check)
        effects[self._rest] = rest
        effects[self._largest] = -(self._cross @ rest) * self._inverse[:, None]
        return effects[:, 0]

    def variance_ratios(self) -> Floats:
        """For each row, the variance of its fitted total effect over that of a unit weight."""
        own = self.codes[self._first] - self._largest.start
        ratios: Floats = self._inverse[own]
        if not self._others:
            return ratios
        if (count := len(self._rest)) > MOST_DENSE:
            raise ValueError(
                advice("with {absorb}, leverages need at most ")
                + f"{MOST_DENSE:,} levels beside those of the largest factor, and there are "
                + f"{count:,}. Clustered, Newey–West, HC0 and HC1 errors need no leverages"
            )
        # A row's other dummies, less their means in its level of the largest factor, are d - s.
        # The ratio gains d'Pd - 2 d'Ps + s'Ps, where P inverts S.
        inverse, shares = self._pseudo_inverse, self._cross.multiply(self._inverse[:, None]).tocsc()
        places = self._rest.searchsorted(self.codes[self._others])
        for a, b in itertools.product(places, repeat=2):
            ratios += inverse[a, b]
        step, by_level = max(_CELLS_AT_ONCE // len(self._inverse), 1), 0
        for start in range(0, count, step):
            products = shares @ inverse[:, start : start + step]
            by_level += shares[:, start : start + step].multiply(products).sum(axis=1)
            for place in places:
                rows = np.flatnonzero((place >= start) & (place < start + step))
                ratios[rows] -= 2 * products[own[rows], place[rows] - start]
        ratios += np.ravel(by_level)[own]
        return ratios

    @cached_property
    def _pairs(self) -> dict[tuple[int, int], Any]:
        """For each two factors, the larger first, the table of the weight that levels share."""
        from scipy.sparse import csr_array

        weights = np.ones(self.codes.shape[1]) if self._weights is None else self._weights
        own, tables = self.codes - self.starts[:-1, None].astype(np.int32), {}
        for a, b in itertools.combinations([self._first, *self._others], 2):
            shape = self.sizes[a], self.sizes[b]
            tables[a, b] = table = csr_array((weights, (own[a], own[b])), shape)
            table.eliminate_zeros()
        return tables

    @cached_property
    def _cross(self) -> Any:
        """C."""
        from scipy.sparse import hstack

        tables = [self._pairs[self._first, other] for other in sorted(self._others)]
        return hstack(tables, format="csr") if tables[1:] else tables[0]

    @cached_property
    def _among(self) -> Any:
        """G without its diagonal, or None where that leaves nothing."""
        from scipy.sparse import block_array

        def table(a: int, b: int) -> Any:
            return None if a == b else self._pairs[a, b] if (a, b) in self._pairs else table(b, a).T

        others = sorted(self._others)
        blocks = [[table(a, b) for b in others] for a in others]
        return block_array(blocks, format="csr") if others[1:] else None

    def _times(self, values: Floats) -> Floats:
        """S times the values."""
        product: Floats = self.totals[self._rest, None] * values
        product -= self._cross.T @ ((self._cross @ values) * self._inverse[:, None])
        return product if self._among is None else product + self._among @ values

    @cached_property
    def _scale(self) -> Floats:
        """What gives S a unit diagonal; 0 for a level that the largest factor already spans."""
        totals = self.totals[self._rest]
        diagonal = totals - self._cross.power(2).T @ self._inverse
        return np.sqrt(_reciprocal(np.where(diagonal > _NOTHING * totals, diagonal, 0)))

    @cached_property
    def _dense(self) -> Floats:
        """S, scaled to a unit diagonal."""
        half = self._cross.copy()
        half.data *= np.repeat(np.sqrt(self._inverse), np.diff(half.indptr))
        if 8 * half.nnz > half.shape[0] * half.shape[1]:  # a dense product is then the quicker
            half = half.toarray()
        products = half.T @ half
        matrix = np.diag(self.totals[self._rest]) - products
        matrix = matrix if self._among is None else matrix + self._among
        return np.asarray(np.asarray(matrix) * np.outer(self._scale, self._scale))

    @cached_property
    def _pseudo_inverse(self) -> Floats:
        values, vectors = np.linalg.eigh(self._dense)
        kept = values > _NOTHING
        half = vectors[:, kept] * self._scale[:, None] / np.sqrt(values[kept])
        return np.asarray(half @ half.T)

    def _solve_rest(self, right: Floats, tolerance: Floats, check: Callable[[], None]) -> Floats:
        count, cross = len(self._rest), self._cross
        # In multiplications of a sparse product. Dense ones are about ten times as quick.
        factorising = np.square(np.diff(cross.indptr), dtype=np.float64).sum() / 10 + count**3
        step = 2 * cross.nnz * right.shape[1] + 100_000  # with what Python takes
        if count <= MOST_DENSE and factorising <= _USUAL_STEPS * step:
            return np.asarray(self._pseudo_inverse @ right)
        inverse = np.square(self._scale)
        importance = np.minimum(inverse, _MOST_MAGNIFIED * _reciprocal(self.totals[self._rest]))
        solve = ConjugateGradients(self._times, right, importance, tolerance, check)
        # The diagonal suits levels that are well linked, and the tree suits chains and uneven
        # weights. Taking turns costs a few times what the better one would.
        by_diagonal = partial(np.multiply, inverse[:, None])
        for steps in _TURNS:
            if solve.run(by_diagonal, steps) or solve.run(self._by_tree, steps):
                return solve.solution
            if count <= MOST_DENSE:
                return np.asarray(self._pseudo_inverse @ right)
        raise not_converging()

    def _by_tree(self, residual: Floats) -> Floats:
        """Solves as if the two largest factors were linked only by their heaviest spanning tree."""
        first = len(self._inverse)
        return np.asarray(self._tree.solve(np.pad(residual, ((first, 0), (0, 0))))[first:])

    @cached_property
    def _tree(self) -> Any:
        """The LU factors of what D'WD would be then, which are as sparse as the tree."""
        from scipy.sparse import dia_array
        from scipy.sparse.csgraph import connected_components, minimum_spanning_tree
        from scipy.sparse.linalg import splu

        second = self._others[0]
        offset = len(self._inverse) + int(self._rest.searchsorted(self.starts[second]))
        links = _as_graph(self._pairs[self._first, second], offset, count := len(self.totals))
        tree = -minimum_spanning_tree(-links)
        tree = tree + tree.T
        # Each part of the tree is held at its heaviest level. A level outside it is such a part.
        totals = np.append(self.totals[self._largest], self.totals[self._rest])
        order, parts = np.argsort(-totals), connected_components(tree, directed=False)[1]
        held = order[np.unique(parts[order], return_index=True)[1]]
        diagonal = tree @ np.ones(count)
        diagonal[held] += np.where(totals[held] > 0, totals[held], 1)
        matrix = (tree + dia_array((diagonal, 0), (count, count))).tocsc()
        return splu(matrix, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})

    def _linked_sets(self, a: int, b: int) -> int:
        from scipy.sparse.csgraph import connected_components

        graph = _as_graph(self._pairs[a, b], self.sizes[a], self.sizes[a] + self.sizes[b])
        unseen = sum((self.totals[self.levels_of(each)] == 0).sum() for each in (a, b))
        return int(connected_components(graph, directed=False, return_labels=False) - unseen)


def _as_graph(table: Any, offset: int, nodes: int) -> Any:
    """The table's rows are the first nodes, and its columns those from `offset` on."""
    from scipy.sparse import csr_array

    ends = np.pad(table.indptr, (0, nodes - table.shape[0]), "edge")
    return csr_array((table.data, table.indices + offset, ends), (nodes, nodes))


def not_converging() -> ValueError:
    return ValueError(
        advice("the fixed effects of {absorb} cannot be estimated accurately, as the rows link ")
        + "some levels too weakly; leave out rows of almost no weight, or absorb fewer factors"
    )


def _reciprocal(values: Floats) -> Floats:
    return np.divide(1, values, out=np.zeros(len(values)), where=values > 0)
