"""Robust, clustered and Newey-West covariances, in one pass over the rows."""

import math
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from leapwise._problem import Problem
from leapwise._results.inference.clusters import Clusters, crossed
from leapwise._results.inference.covariance import Covariance, coefficient_root
from leapwise._results.inference.meats import IndependentClusters, IndependentRows, Meat, NeweyWest
from leapwise._results.notes import require_no_ridge
from leapwise._results.residuals import Residuals
from leapwise._runtime import require_memory
from leapwise._support import Bools, Floats, advice, counted, keyword, one_of, whole_number

Cov = Literal["classical", "HC0", "HC1", "HC2", "HC3"]

# By kind, the power of 1 - h that divides a residual.
_POWERS = {"HC0": 0.0, "HC1": 0.0, "HC2": 0.5, "HC3": 1.0}
# A coefficient rests on rows of leverage 1 if they give it this share of its classical variance.
_RESTING = 0.01
# With many clusters, longer blocks of rows visit the clusters' sums less often.
_MOST_ROWS_AT_ONCE = 1 << 14


class Sandwich(NamedTuple):
    """What the keywords of `summary` ask for, checked."""

    kind: str
    lags: int | None

    @classmethod
    def of(cls, problem: Problem, cov: Any, cluster: Any, lags: Any) -> Self | None:
        """None stands for the classical covariance."""
        given = [key for key, v in (("cluster", cluster), ("lags", lags)) if v is not None]
        kind = None if cov is None else _kind(cov)
        if not given and kind in (None, "classical"):
            return None
        require_no_ridge(problem, "standard errors, robust or classical,")
        if len(given) == 2:
            raise ValueError(advice("give {cluster} or {lags}: errors with both are not supported"))
        if given and kind not in (None, "HC0", "HC1"):
            raise ValueError(
                advice("{cov} is not supported with ", cov=kind)
                + keyword(given[0])
                + ": leave it out, or give 'HC0' or 'HC1'"
            )
        if lags is not None and problem.coding.frequencies:
            raise ValueError(
                advice("{lags} needs one row for each time, so it does not take {frequencies}")
            )
        if lags is not None:
            lags = whole_number("lags", lags, 0, math.ceil(problem.triangle.n) - 1)
        usual = "HC1" if cluster is not None and problem.likelihood is None else "HC0"
        return cls(kind or usual, lags)


def _kind(cov: Any) -> str:
    spelt = cov.upper() if isinstance(cov, str) else cov
    if isinstance(spelt, str) and spelt in _POWERS:
        return spelt
    if isinstance(spelt, str) and spelt.startswith("CLUSTER"):
        raise ValueError(advice("for clustered errors, leave out {cov} and give {cluster}"))
    if isinstance(spelt, str) and spelt.startswith(("HAC", "NEWEY")):
        raise ValueError(advice("for Newey-West errors, leave out {cov} and give {lags}"))
    return one_of("cov", cov, ("classical", *_POWERS))


@dataclass(frozen=True, eq=False)
class Robust(Covariance):
    kind: str
    clusters: tuple[tuple[str, int], ...]  # the name and the number, for each way
    lags: int | None
    exact_rows: int  # those of leverage 1, whose residuals are 0 whatever their noise
    resting: Bools  # by coefficient, whether it rests on those rows

    @property
    def fills_exact_rows(self) -> bool:
        """HC2 and HC3 would be 0 / 0 for such rows, and give them the classical variance."""
        return _POWERS[self.kind] > 0

    @property
    def words(self) -> str:
        if self.lags is not None:
            return f"Newey-West ({counted(self.lags, 'lag')})"
        if not self.clusters:
            return f"robust ({self.kind})"
        return "clustered " + " and ".join(
            f"by {name} " * bool(name) + f"({counted(number, 'cluster')})"
            for name, number in self.clusters
        )


def robust_covariance(rows: Residuals, asked: Sandwich, ways: list[Clusters]) -> Robust:
    """`ways` are the ways of clustering, if any."""
    model, (root, units) = rows.model, coefficient_root(rows.model.solution)
    if not model.df_resid > 0:
        raise ValueError("robust errors need residual degrees of freedom, and the model has none")
    meats = _meats(len(root), len(rows.X), ways, asked.lags)
    power = _POWERS[asked.kind]
    # The copies of a repeated row are independent, unless they share a cluster.
    scores = rows.scores()
    if rows.seen.frequencies is not None:
        scores *= rows.frequencies if ways else np.sqrt(rows.frequencies)
    exact, exact_rows = IndependentRows(len(root)), 0
    least = asked.lags or min(max((way.number for way in ways), default=0), _MOST_ROWS_AT_ONCE)
    for some, whitened, leverage in rows.whitened(least, effects=bool(power)):
        own, spare = scores[some], 1 - leverage
        if not spare.all():
            full = spare == 0
            exact.add(some, whitened[:, full] * np.sqrt(rows.curvature[some][full]))
            exact_rows += int(np.count_nonzero(full))
            own[full], spare[full] = 0, 1
        whitened *= own / spare**power if power else own
        for _, each in meats:
            each.add(some, whitened)
    meat: Floats = sum((factor * each.total() for factor, each in meats), np.zeros(root.shape))
    if asked.kind == "HC1":
        # As in fixest, effects within the clusters cost nothing beyond the count of clusters.
        freedom = model.df_resid + rows.nested_df([way.codes for way in ways])
        meat *= (model.n - bool(ways)) / freedom
    resting = np.zeros(len(root), dtype=bool)
    if exact_rows:
        owed = np.einsum("ij,ij->i", root @ exact.total(), root)
        resting = owed > _RESTING * np.einsum("ij,ij->i", root, root)
        meat += bool(power) * model.dispersion * exact.total()
    df = min(way.number for way in ways) - 1.0 if ways else model.df_resid
    return Robust(
        root,
        units,
        meat,
        max(float(np.trace(meat)) / max(len(meat), 1), model.pearson_dispersion),
        df if model.problem.likelihood is None else math.inf,
        asked.kind,
        tuple((way.name, way.number) for way in ways),
        asked.lags,
        exact_rows,
        resting,
    )


def _meats(width: int, n: int, ways: list[Clusters], lags: int | None) -> list[tuple[float, Meat]]:
    """The sums that make the meat, each with its factor."""
    if not ways:
        return [(1.0, IndependentRows(width) if lags is None else NeweyWest(width, lags))]
    signed = [(1, way) for way in ways]
    if len(ways) == 2:  # both count the rows that share both (Cameron, Gelbach and Miller 2011)
        signed.append((-1, crossed(*ways)))
    summed = sum(way.number for _, way in signed if way.number < n)
    require_memory(8.0 * width * summed, "the sums by cluster", "use fewer clusters or terms")
    return [
        (
            sign * way.number / (way.number - 1),
            IndependentClusters(width, way) if way.number < n else IndependentRows(width),
        )
        for sign, way in signed
    ]
