"""`stability`: how much the choice of size and terms changes from one resample to the next."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Unpack

import numpy as np
from numpy.typing import NDArray

from leapwise import _plots
from leapwise._design import Options
from leapwise._display import Description, Grid, fixed
from leapwise._runtime import require_memory
from leapwise._splits import DEFAULT_FOLDS, RandomPlan, SplitPlan
from leapwise._studies.batch import BatchScores
from leapwise._studies.choice import best_sizes, distinct_sizes, least_size
from leapwise._studies.result import StudyResult
from leapwise._studies.settings import StudySettings
from leapwise._studies.study import Study, open_study
from leapwise._support import Bools, Floats, Ints, advice, counted, flag, one_of, read_only

if TYPE_CHECKING:
    import pandas as pd

_SHOWN_TERMS, _SHOWN_MODELS = 30, 5  # more would make the printout longer than a screen
_FEWER_RESULTS = advice("lower {repeats} or {max_size}")


@dataclass(frozen=True, eq=False, repr=False)
class Stability(StudyResult):
    """The size that each repeat chose, and the training-set models of that size.

    Attributes
    ----------
    sizes : numpy.ndarray
        The size chosen in each repeat.
    splits : sequence of (train, test)
        The row positions of every split, repeat after repeat.
    unproved : numpy.ndarray
        The splits in which `time_limit` or `gap` left some size unproved.
    """

    sizes: Ints
    _tried: Ints
    _errors: Floats
    _subsets: NDArray[np.uint8]  # splits by packed terms

    @property
    def errors(self) -> "pd.DataFrame":
        """Repeats by sizes: the test error, averaged over the repeat's folds."""
        return self._errors_frame(self._errors, "repeat", "size", self._tried)

    @property
    def inclusion(self) -> "pd.Series[float]":
        """For each term, the share of the training-set models of the chosen size that hold it."""
        import pandas as pd

        names = pd.Index(list(self.problem.terms.names), name="term")
        return pd.Series(self._shares(), names, name="inclusion")

    @property
    def models(self) -> "pd.DataFrame":
        """The `count` and `share` of each subset of `terms` among those models, commonest first."""
        import pandas as pd

        return pd.DataFrame(self._models(len(self._subsets)))

    def plot(self, kind: Literal["sizes", "inclusion"] = "sizes", *, ax: Any = None) -> Any:
        """Plot the histogram of `sizes`, or `inclusion`, and return the axes."""
        if one_of("kind", kind, ("sizes", "inclusion")) == "sizes":
            return _plots.size_counts(self.sizes, ax)
        return _plots.inclusion(list(self.problem.terms.names), self._shares(), ax)

    def _shares(self) -> Floats:
        counts = [np.count_nonzero(self._subsets & 1 << bit, axis=0) for bit in range(8)]
        by_term = np.column_stack(counts).ravel()[: len(self.problem.terms.names)]
        return np.asarray(by_term / len(self._subsets))

    def _models(self, most: int) -> dict[str, Any]:
        subsets, counts = np.unique(self._subsets, axis=0, return_counts=True)
        order, names = np.argsort(-counts, kind="stable")[:most], self.problem.terms.names
        held = (np.unpackbits(subsets[i], bitorder="little").nonzero()[0].tolist() for i in order)
        return {
            "count": counts[order],
            "share": counts[order] / len(self._subsets),
            "terms": [tuple(names[t] for t in terms) for terms in held],
        }

    def _describe(self) -> Description:
        plan, repeats = self.splits.plan, len(self.sizes)
        sizes, counts = np.unique(self.sizes, return_counts=True)
        shares, names = self._shares(), self.problem.terms.names
        order = np.argsort(-shares, kind="stable")[: min(np.count_nonzero(shares), _SHOWN_TERMS)]
        models = self._models(_SHOWN_MODELS)
        tables = [
            Grid.of({"size": sizes, "repeats": counts, "share": _percent(counts / repeats)}),
            Grid.of(
                {"inclusion": _percent(shares[order]), "term": [names[t] for t in order.tolist()]},
                f"Terms in the {counted(len(self._subsets), 'training-set model')} of the chosen "
                f"size{f' ({len(order)} of {len(names):,} terms)' * (len(order) < len(names))}:",
            ),
            Grid.of(
                models | {"share": _percent(models["share"])}, "The commonest of those models:"
            ),
        ]
        if isinstance(plan, RandomPlan) and plan.scheme == "bootstrap":
            noise = "The bootstrap measures the noise of sampling: how other rows might choose."
        else:
            noise = "Repeated splits of the same rows measure the noise of splitting; "
            noise += advice("{python:bootstrap=True} measures that of sampling.")
        notes = [f"The mean size chosen is {self.sizes.mean():.2f}.", noise]
        return self._description(f"Stability of the {self.search} search", tables, notes)


def _percent(shares: Floats) -> list[str]:
    return [f"{text}%".rjust(6) for text in fixed((100 * shares).tolist(), 1)]


def stability(
    X: Any,
    y: Any = None,
    *,
    repeats: int = 50,
    cv: Any = None,
    test: Any = None,
    bootstrap: bool = False,
    search: str = "exact",
    seed: int = 0,
    groups: Any = None,
    gap: float = 0.0,
    time_limit: float | None = None,
    executor: Any = None,
    **options: Unpack[Options],
) -> Stability:
    """Repeat the choice of a size on fresh splits, and count the sizes, terms and subsets chosen.

    Parameters
    ----------
    X, y
        A formula and a frame, or predictors and a response.
    repeats : int
        How many random repeats. Splits that are given bring their own number.
    cv : int, 2-D labels, splitter or iterable of (train, test)
        Each repeat is a cross-validation, by default of 10 random folds. A 2-D array has a row of
        fold labels for each repeat.
    test : float, int, or 2-D positions or masks
        Each repeat is one split with this test set instead.
    bootstrap : bool
        Each repeat trains on a bootstrap sample instead, and tests the rows left out.
    time_limit : float, optional
        Seconds for the whole study. No repeat after the first starts once they are spent.
    search, seed, groups, gap, executor, **options
        As in `cross_validate`.

    Returns
    -------
    Stability
    """
    bootstrap = flag("bootstrap", bootstrap)
    if (cv is not None) + (test is not None) + int(bootstrap) > 1:
        raise ValueError("give only one of cv, test and bootstrap")
    settings = StudySettings.of(search, gap, time_limit)
    with open_study(X, y, options, settings, seed, groups, executor) as study:
        if bootstrap:
            plan = study.reader.bootstrap(repeats)
        elif test is not None:
            plan = study.reader.holdout(test, None, repeats)
        else:
            plan = study.reader.cv(DEFAULT_FOLDS if cv is None else cv, repeats)
        if len(plan.folds) == 1 and not isinstance(plan, RandomPlan) and repeats != 1:
            raise ValueError(
                f"{'cv' if test is None else 'test'} gives the same splits every time, which shows "
                "nothing about stability: pass a number, or a 2-D array with a row for each repeat"
            )
        study.job.total, problem = len(plan), study.sample.problem
        if time_limit in (None, math.inf):  # otherwise the repeats are only an upper limit
            errors, terms = 8.0 * (problem.max_size + 1), len(problem.terms.names) / 8 + 9
            size = 3 * len(plan.folds) * errors + 2 * len(plan) * terms
            require_memory(size, "the results of these repeats", _FEWER_RESULTS)
        least, parts = least_size(problem), list[_Repeats]()
        study.search_all(
            plan,
            lambda scores: parts.extend(_reduced(scores, plan, least)),
            by_repeat=True,
            keep_terms=True,
        )
        return study.job.finish(_stability(study, plan, parts, least) if parts else None)


class _Repeats(NamedTuple):
    """The little that is kept of a batch."""

    numbers: Ints  # of the splits, as are the next two
    subsets: NDArray[np.uint8]
    unproved: Bools
    sizes: Ints  # by repeat
    errors: Floats
    changed: Bools  # one row, by size


def _reduced(scores: BatchScores, plan: SplitPlan, least: int) -> list[_Repeats]:
    numbers = scores.numbers
    partitions = slice(plan.partition_of(numbers[0]), plan.partition_of(numbers[-1]) + 1)
    starts, folds = plan.starts[partitions] - numbers[0], plan.folds[partitions]
    complete = np.logical_and.reduceat(scores.searched, starts)
    if not complete.any():
        return []
    errors = (np.add.reduceat(scores.mse, starts) / folds[:, None])[complete]
    sizes, splits = best_sizes(errors, least), np.flatnonzero(np.repeat(complete, folds))
    subsets = scores.terms[splits, np.repeat(sizes, folds[complete])]
    changed = np.logical_or.reduce(scores.changed[splits], keepdims=True)
    return [_Repeats(numbers[splits], subsets, scores.unproved[splits], sizes, errors, changed)]


def _stability(study: Study, plan: SplitPlan, parts: list[_Repeats], least: int) -> Stability:
    parts.sort(key=lambda part: part.numbers[0])
    whole = _Repeats._make(map(np.concatenate, zip(*parts, strict=True)))
    tried = distinct_sizes(np.logical_or.reduce(whole.changed), least)
    tried = tried[~np.isnan(whole.errors[:, tried]).all(axis=0)]
    shared = study.shared_fields(plan, whole.numbers, whole.unproved)
    return Stability(*shared, read_only(whole.sizes), tried, whole.errors[:, tried], whole.subsets)
