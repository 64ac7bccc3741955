"""One training set, as the methods of `compare` and `split_inference` see it."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from leapwise import _core
from leapwise._moments import Triangle
from leapwise._problem import Problem
from leapwise._results import Model, as_part, fitted
from leapwise._runtime import Job
from leapwise._splits import SplitPlan, Units, random_folds, split_of
from leapwise._studies.sample import Sample
from leapwise._studies.settings import StudySettings
from leapwise._support import Floats, Ints


class Fitted(NamedTuple):
    model: Any
    predict: Callable[[Ints], Floats]  # of the design's rows
    proved: bool = True


@dataclass(frozen=True, eq=False)
class TrainingSet:
    sample: Sample  # its transforms have learnt from `rows`
    units: Units
    rows: Ints
    seed: int
    number: int  # of the split
    settings: StudySettings
    job: Job
    _folds: dict[int, list[tuple[Triangle, Ints]]] = field(default_factory=dict)

    @cached_property
    def problem(self) -> Problem:
        return self.problem_of(self.rows)

    def problem_of(self, rows: Ints) -> Problem:
        """The problem of some of the design's rows, which may repeat."""
        sample = self.sample
        return sample.problem_of(_core.resample.triangle(sample, rows, self.job.runtime))

    def inner_plan(self, folds: int) -> SplitPlan:
        return random_folds(self.units, self.rows, folds, self.seed, self.number)

    def inner_folds(self, folds: int) -> list[tuple[Triangle, Ints]]:
        """The training triangle and the test rows of each fold within this training set."""
        if folds not in self._folds:
            plan = self.inner_plan(folds)
            codes = plan.round(0)
            made = _core.resample.fold_triangles(self.sample, codes, len(plan), self.job.runtime)
            self._folds[folds] = [
                (triangle, split_of(codes, fold).test) for fold, triangle in enumerate(made)
            ]
        return self._folds[folds]

    def least_squares(self, model: Model, proved: bool = True) -> Fitted:
        def predict(rows: Ints) -> Floats:
            sample, triangle = self.sample, self.problem.triangle
            columns, scaled = _core.resample.settled_fit(
                sample, triangle, self.rows, model.term_numbers, self.job.runtime
            )
            slopes = scaled * (triangle.scale[-1] / triangle.scale[columns])
            return fitted(
                triangle, columns.astype(np.int64), slopes, sample.X[np.ix_(rows, columns)]
            )

        return Fitted(as_part(model, self.sample.problem), predict, proved)

    def columns(self, rows: Ints) -> Floats:
        """For other fits than least squares: an absent level's indicators become their means."""
        sample = self.sample
        X = sample.X[rows].astype(np.float64, copy=False)
        for factor in sample.factors:
            absent = ~np.isin(factor.cell_of_row[rows], factor.cell_of_row[self.rows])
            if len(factor.levels) == 1 and not factor.numeric and absent.any():
                cells = zip(factor.columns[0], factor.is_reference, strict=True)
                own = np.array([cell[0][0] for cell, reference in cells if not reference])
                trained = sample.X[np.ix_(self.rows, own)]
                X[np.ix_(absent, own)] = np.average(trained, 0, sample.weight(self.rows))
        return X


class Method(ABC):
    """A way to fit a training set, which sees no other rows."""

    @abstractmethod
    def _fit(self, training: TrainingSet) -> Fitted: ...
