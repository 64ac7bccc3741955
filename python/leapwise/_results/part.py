"""A model fitted on part of the rows, where a coefficient may not mean what it does on all."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np

from leapwise._problem import Problem
from leapwise._results.model import Model

_ROUNDING = 1e-7


@dataclass(frozen=True, eq=False, repr=False)
class PartModel(Model):
    """Names each coefficient by what it estimates, in terms of the coefficients of all the rows.

    If these rows make the column c equal to Σ a_k x_k, then the slope of x_k estimates
    β_k + a_k β_c. So without the reference level of g, `gb` becomes `gb - gc`.
    """

    always_aliased: tuple[str, ...] = ()  # the columns that have no coefficient on all the rows

    @cached_property
    def _contrasts(self) -> list[str]:
        names, triangle, kept = super()._names(), self.problem.triangle, self._solved.columns
        places = np.flatnonzero(~np.isnan(self._coefficients()))
        basis, r = np.linalg.qr(triangle.r[:, kept])
        for column in np.setdiff1d(self._columns, kept).tolist():
            if (lost := self.problem.terms.columns[column]) in self.always_aliased:
                continue
            scaled = np.linalg.solve(r, basis.T @ triangle.r[:, column])
            shares = np.where(np.abs(scaled) > _ROUNDING, scaled, 0)
            shares *= triangle.scale[column] / triangle.scale[kept]
            if triangle.intercept:
                parts = np.append(triangle.mean[column], -shares * triangle.mean[kept])
                is_real = abs(parts.sum()) > _ROUNDING * np.abs(parts).sum()
                shares = np.append(parts.sum() * is_real, shares)
            for place, share in zip(places[shares != 0], shares[shares != 0], strict=True):
                times = "" if (amount := f"{abs(share):.4g}") == "1" else f"{amount}*"
                names[place] += f" {'+' if share > 0 else '-'} {times}{lost}"
        return names

    def _names(self) -> list[str]:
        return list(self._contrasts) if self.aliased else super()._names()

    def _changed(self, action: str, terms: Any) -> Model:
        return _named(super()._changed(action, terms), self.always_aliased)


def as_part(model: Model, whole: Problem) -> Model:
    """The model with true names for its coefficients. `whole` is the problem of all the rows."""
    same_columns = whole.triangle.r.shape[1] == model.problem.triangle.r.shape[1]
    if not (model.aliased and same_columns):
        return _named(model, ())
    return _named(model, Model(whole, model.term_numbers, False).aliased)


def _named(model: Model, always_aliased: tuple[str, ...]) -> Model:
    own = {field.name: getattr(model, field.name) for field in fields(Model)}
    return PartModel(**own, always_aliased=always_aliased)
