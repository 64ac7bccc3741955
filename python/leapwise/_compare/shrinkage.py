"""Ridge, the lasso, PCR and PLS from scikit-learn, scaled and tuned within a training set.

Each depends on the rows only through their products, so scikit-learn is given the triangle in
their place: it is already weighted and scaled, and its height does not grow with the rows.
"""

import math
import sys
import warnings
from abc import abstractmethod
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from types import ModuleType

import numpy as np

from leapwise._compare.method import Fitted, Method, filled_rows
from leapwise._compare.shared_setting import SharedSetting
from leapwise._compare.shrunk_model import ShrunkModel, predictions
from leapwise._moments import Triangle
from leapwise._splits import MAX_FOLDS
from leapwise._studies import TrainingSet
from leapwise._support import Floats, optional_module, real_number, whole_number

_MOST_PLS_COMPONENTS = 50  # that tuning tries; the path has long reached least squares by then
_NEGLIGIBLE = 1e-9  # a singular value or a correlation that is rounding
# Tuning tries so many penalties, over these powers of ten. More would tune finer, and take longer.
_RIDGE_GRID = np.logspace(4, -8, 61)  # times the sum of the weights
_LASSO_GRID = np.logspace(0, -5, 101)  # times the least penalty that selects nothing
_WIDE_LASSO_GRID = np.logspace(0, -2, 101)  # smaller penalties would interpolate the rows
# How far the lasso may miss the conditions for a minimum. Less would call on descent more often.
_LASSO_SLACK = 1e-3
_QUIET = SharedSetting()


def _without_warnings() -> AbstractContextManager[object]:
    """The filters are the whole process's, but on free-threaded Python each thread's own."""
    ignoring = partial(warnings.catch_warnings, action="ignore", category=UserWarning)
    if getattr(sys.flags, "context_aware_warnings", False):
        return ignoring()
    return _QUIET.held(ignoring)


def _sklearn(module: str) -> ModuleType:
    return optional_module(f"sklearn.{module}", "sklearn")


class Shrinkage(Method):
    cv: int
    _parameter = "alpha"

    def __post_init__(self) -> None:
        whole_number("cv", self.cv, 2, MAX_FOLDS)
        if (given := getattr(self, self._parameter)) is not None:
            check = real_number if self._parameter == "alpha" else whole_number
            if not check(self._parameter, given, 0, 1e300) and self._parameter == "alpha":
                raise ValueError("alpha must be positive; with no penalty, the method is 'ols'")

    @abstractmethod
    def _grid(self, triangle: Triangle) -> Floats:
        """The values to tune over, the simplest model first."""

    @abstractmethod
    def _path(self, triangle: Triangle, grid: Floats) -> Floats:
        """Columns by grid: the coefficients, in the triangle's units."""

    def _slopes(self, triangle: Triangle, grid: Floats) -> Floats:
        r, scale = triangle.r, triangle.scale
        if np.abs(r[:, -1] @ r[:, :-1]).max(initial=0) < _NEGLIGIBLE:
            return np.zeros((len(scale) - 1, len(grid)))
        return np.asarray(self._path(triangle, grid) * (scale[-1] / scale[:-1, None]))

    def __call__(self, training: TrainingSet) -> Fitted:
        triangle = training.problem.triangle
        value = getattr(self, self._parameter)
        # Paths warn when they meet dependent columns or an exact fit, both ordinary here.
        with _without_warnings():
            if value is None:
                grid = self._grid(triangle)
                errors = np.zeros(len(grid))
                for sample, inner, test in training.inner_folds(self.cv):
                    predicted = predictions(inner, self._slopes(inner, grid), sample.rows.X[test])
                    losses = ((sample.rows.y[test, None] - predicted) / triangle.scale[-1]) ** 2
                    errors += np.average(losses, 0, sample.weight(test))
                value = grid[errors.argmin()].item()
            slopes = self._slopes(triangle, np.array([value]))[:, 0]
        model = ShrunkModel(training.problem, type(self).__name__, {self._parameter: value}, slopes)
        return Fitted(
            model, lambda rows: predictions(triangle, slopes, filled_rows(training, rows))
        )


@dataclass(frozen=True)
class Ridge(Shrinkage):
    """Ridge regression on standardised columns, as a method of `compare`.

    Parameters
    ----------
    alpha : float, optional
        As in scikit-learn's `Ridge` after `StandardScaler`. By default it is tuned.
    cv : int
        The folds that tune it, within the training set.

    Examples
    --------
    >>> import leapwise as lw
    >>> homes = lw.load_example()
    >>> formula = "Sale_Price ~ Gr_Liv_Area + Year_Built + Year_Sold"
    >>> found = lw.compare(formula, homes, methods={"own": lw.Ridge(alpha=10)}, repeats=2)
    >>> found.models["own"].tuning
    {'alpha': 10}
    """

    alpha: float | None = None
    cv: int = 5

    def _grid(self, triangle: Triangle) -> Floats:
        return triangle.weight_sum * _RIDGE_GRID

    def _path(self, triangle: Triangle, grid: Floats) -> Floats:
        X, Y = triangle.r[:, :-1], np.tile(triangle.r[:, -1:], len(grid))
        solve = _sklearn("linear_model").ridge_regression
        coefs = solve(X, Y, grid / triangle.weight_sum, solver="svd", check_input=False)
        return np.asarray(coefs.reshape(len(grid), -1).T)


@dataclass(frozen=True)
class Lasso(Shrinkage):
    """The lasso on standardised columns, as a method of `compare`.

    Parameters
    ----------
    alpha : float, optional
        As in scikit-learn's `Lasso` after `StandardScaler`. By default it is tuned.
    cv : int
        The folds that tune it, within the training set.

    Examples
    --------
    >>> import leapwise as lw
    >>> homes = lw.load_example()
    >>> formula = "Sale_Price ~ Gr_Liv_Area + Year_Built + Year_Sold"
    >>> found = lw.compare(formula, homes, methods={"own": lw.Lasso(alpha=5)}, repeats=2)
    >>> float(abs(found.models["own"].coef["Year_Sold"]))
    0.0
    """

    alpha: float | None = None
    cv: int = 5

    def _grid(self, triangle: Triangle) -> Floats:
        r = triangle.r
        largest = np.abs(r[:, -1] @ r[:, :-1]).max(initial=0) * _spread(triangle)
        return np.asarray(largest * (_LASSO_GRID if triangle.upper else _WIDE_LASSO_GRID))

    def _path(self, triangle: Triangle, grid: Floats) -> Floats:
        X, y, penalties = triangle.r[:, :-1], triangle.r[:, -1], grid / _spread(triangle)
        path = _least_angle_path(X, y, penalties)
        # LARS is exact and quick, but can go astray among tied columns. The conditions for a
        # minimum show where, and coordinate descent takes over from there.
        pull = X.T @ (y[:, None] - X @ path) / penalties
        excess = np.where(
            np.abs(path) > _NEGLIGIBLE, np.abs(pull - np.sign(path)), np.abs(pull) - 1
        )
        if len(wrong := np.flatnonzero(~(excess.max(axis=0) < _LASSO_SLACK))):
            first, alone = wrong[0], len(grid) == 1
            path[:, first:] = _sklearn("linear_model").lasso_path(
                X,
                y,
                alphas=penalties[first:] / len(X),
                coef_init=path[:, first - 1].copy() if first else None,
                tol=1e-7 if alone else 1e-4,
                max_iter=100_000 if alone else 1000,
            )[1]
        return path


def _least_angle_path(X: Floats, y: Floats, penalties: Floats) -> Floats:
    # LARS has an absolute tolerance on its alpha, which a long response makes negligible.
    stretch = 1e4
    wanted, length = stretch * penalties, stretch * len(X)
    knots, _, coefs = _sklearn("linear_model").lars_path(
        X, length * y, Gram="auto", max_iter=20 * len(X), alpha_min=wanted.min(), method="lasso"
    )
    place = np.interp(-wanted, -knots, np.arange(len(knots)))  # it is linear between its knots
    before, after = np.floor(place).astype(int), np.ceil(place).astype(int)
    step = (place - before) * (coefs[:, after] - coefs[:, before])
    return np.asarray((coefs[:, before] + step) / length)


def _spread(triangle: Triangle) -> float:
    """The standard deviation of the response."""
    return float(triangle.scale[-1]) / math.sqrt(triangle.weight_sum)


class Components(Shrinkage):
    _parameter = "components"

    @abstractmethod
    def _steps(self, X: Floats, y: Floats, most: int) -> Floats:
        """Columns by components: what each adds to the coefficients."""

    def _path(self, triangle: Triangle, grid: Floats) -> Floats:
        # With their negatives the rows have mean zero, so scikit-learn's centring changes nothing.
        rows = np.vstack([triangle.r, -triangle.r])
        steps = self._steps(rows[:, :-1], rows[:, -1], max(int(grid.max()), 1))
        path = np.pad(steps, ((0, 0), (1, 0))).cumsum(axis=1)
        return np.asarray(path[:, np.minimum(grid, steps.shape[1]).astype(int)])

    def _grid(self, triangle: Triangle) -> Floats:
        return np.arange(min(triangle.r[:, :-1].shape) + 1)


@dataclass(frozen=True)
class PCR(Components):
    """Regression on the principal components of the standardised columns, for `compare`.

    Parameters
    ----------
    components : int, optional
        By default it is tuned.
    cv : int
        The folds that tune it, within the training set.

    Examples
    --------
    >>> import leapwise as lw
    >>> homes = lw.load_example()
    >>> formula = "Sale_Price ~ Gr_Liv_Area + Year_Built + Year_Sold"
    >>> found = lw.compare(formula, homes, methods={"own": lw.PCR(components=2)}, repeats=2)
    >>> found.models["own"].tuning
    {'components': 2}
    """

    components: int | None = None
    cv: int = 5

    def _steps(self, X: Floats, y: Floats, most: int) -> Floats:
        pca = _sklearn("decomposition").PCA(svd_solver="full").fit(X)
        real = pca.singular_values_ > _NEGLIGIBLE
        axes = pca.components_[real].T
        return np.asarray(axes * (y @ X @ axes / pca.singular_values_[real] ** 2))


@dataclass(frozen=True)
class PLS(Components):
    """Partial least squares on standardised columns, as a method of `compare`.

    Parameters
    ----------
    components : int, optional
        By default it is tuned, up to 50.
    cv : int
        The folds that tune it, within the training set.

    Examples
    --------
    >>> import leapwise as lw
    >>> homes = lw.load_example()
    >>> formula = "Sale_Price ~ Gr_Liv_Area + Year_Built + Year_Sold"
    >>> found = lw.compare(formula, homes, methods={"own": lw.PLS(components=2)}, repeats=2)
    >>> found.models["own"].tuning
    {'components': 2}
    """

    components: int | None = None
    cv: int = 5

    def _grid(self, triangle: Triangle) -> Floats:
        return super()._grid(triangle)[: _MOST_PLS_COMPONENTS + 1]

    def _steps(self, X: Floats, y: Floats, most: int) -> Floats:
        most = min(most, int(np.linalg.matrix_rank(X, _NEGLIGIBLE)))
        while True:
            try:
                with np.errstate(invalid="raise", divide="raise"):
                    pls = _sklearn("cross_decomposition").PLSRegression(most, scale=False).fit(X, y)
                return np.asarray(pls.x_rotations_ * pls.y_loadings_)
            except FloatingPointError:  # orthogonal columns reach least squares in fewer steps
                most -= 1
