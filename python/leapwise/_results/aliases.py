"""Which candidate columns are combinations of others."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import islice

import numpy as np

from leapwise import _core
from leapwise._design import INTERCEPT
from leapwise._display import Description, Displayed, Grid, number
from leapwise._problem import Problem, full_fit
from leapwise._support import counted

_SHOWN = 40  # columns in the printout, and partners of each
# What a dependence misses by is rounding, and so is any part of it up to this many times as long.
# A higher factor would lose small true partners, and a lower one would list noise.
_MISSES = 3


class Aliases(Displayed, Mapping[str, dict[str, float]]):
    """For each column that depends on earlier ones, the combination of them that equals it.

    `{"total": {"a": 1.0, "b": 1.0}}` says that total = a + b, and `{"k": {"Intercept": 7.0}}`
    that k is constant. Combinations are worked out when asked for, since with more columns than
    rows nearly every column has one.
    """

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._basis = np.array(full_fit(problem).columns, dtype=np.int64)
        names = problem.terms.columns
        dependent = np.delete(np.arange(len(names)), self._basis)
        self._position = {names[j]: j for j in dependent.tolist()}

    @cached_property
    def _factors(self) -> tuple[np.ndarray, np.ndarray]:
        return np.linalg.qr(self._problem.triangle.r[:, self._basis])

    def __len__(self) -> int:
        return len(self._position)

    def __iter__(self) -> Iterator[str]:
        return iter(self._position)

    def __getitem__(self, name: str) -> dict[str, float]:
        from scipy.linalg import solve_triangular

        j, triangle = self._position[name], self._problem.triangle
        q, r = self._factors
        along = q.T @ triangle.r[:, j]
        rounding = _MISSES * float(np.linalg.norm(triangle.r[:, j] - q @ along))
        # Leaving out a partner moves the combination by its coefficient times its own distance
        # from the columns before it; a move no longer than the residual is rounding.
        moves = np.abs(solve_triangular(r, along) * np.diag(r)) if len(r) else np.zeros(0)
        partners = self._basis[moves > max(rounding, _core.rank_tolerance)]
        inverse = np.linalg.pinv(triangle.r[:, partners], 0) * triangle.scale[j]
        inverse /= triangle.scale[partners, None]
        slopes = inverse @ triangle.r[:, j]
        # The constant is a difference of means, and counts only if it is above their rounding.
        parts = np.append(-slopes * triangle.mean[partners], triangle.mean[j])
        spread = triangle.scale[j] / np.sqrt(triangle.weight_sum) if len(partners) else 0
        noise = _core.rank_tolerance * (np.abs(parts).sum() + spread)
        noise += rounding * (np.linalg.norm(triangle.mean[partners] @ inverse) + spread)
        combination = {INTERCEPT: float(parts.sum())} if abs(parts.sum()) > noise else {}
        names = self._problem.terms.columns
        return combination | {names[k]: float(b) for k, b in zip(partners, slopes, strict=True)}

    def _describe(self) -> Description:
        if not self:
            return Description("No column depends on the others")
        names = list(islice(self, _SHOWN))
        table = Grid.of({"column": names, "equals": [_sum(self[name]) for name in names]})
        notes = [f"And {len(self) - _SHOWN:,} more."] if len(self) > _SHOWN else []
        return Description(f"Dependent: {counted(len(self), 'column')}", [table], notes)


def _sum(combination: dict[str, float]) -> str:
    text = ""
    for name, coefficient in islice(combination.items(), _SHOWN):
        size = number(abs(coefficient))
        part = size if name == INTERCEPT else name if size == "1" else f"{size} * {name}"
        text += f" {'-' if coefficient < 0 else '+'} {part}"
    more = " + ..." if len(combination) > _SHOWN else ""
    return ("-" * text.startswith(" -") + text[3:] or "0") + more
