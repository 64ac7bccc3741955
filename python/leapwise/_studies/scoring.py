"""What a model's test rows are judged by. Lower is better."""

import inspect
from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np

from leapwise._core import glm
from leapwise._core.resample import Loss
from leapwise._problem import Distribution
from leapwise._results import SCALES
from leapwise._support import Floats, Ints, advice, area_under_roc, one_of

_LARGEST_MISS = 1e70  # of a prediction. The variance of its square is then still finite.


class Tested(NamedTuple):
    """The test rows of a logistic or Poisson model."""

    family: Distribution
    y: Floats
    trials: Floats
    weights: Floats
    copies: Floats
    is_weighted: bool  # some of the last three were given

    @classmethod
    def of(cls, family: Distribution, problem: glm.Problem, test: Ints) -> Self:
        given = problem.trials, problem.rows.weights, problem.rows.frequencies
        ones = np.ones(len(test))
        trials, weights, copies = (ones if each is None else each[test] for each in given)
        is_weighted = any(each is not None for each in given)
        return cls(family, problem.rows.y[test], trials, weights, copies, is_weighted)


class Scoring(NamedTuple):
    name: str  # of its column in a table
    label: str  # on the axis of a plot
    loss: Loss = Loss.squared  # whose mean the core computes, for least squares
    root: bool = False  # the error of a split is the square root of that mean
    function: Callable[..., Any] | None = None  # the user's, which replaces that mean
    scale: str | None = None  # "response" undoes a left side such as log(y)

    @classmethod
    def of(cls, given: Any, family: str | None = None, scale: str | None = None) -> "Scoring":
        if scale is not None and one_of("scale", scale, SCALES) == "link" and family:
            raise ValueError(
                advice("with {family}, errors are on the response's scale: ", family=family)
                + advice("leave out {scale}", scale=scale)
            )
        scoring = cls._named(given, family)
        return scoring._replace(scale=scale) if scale == "response" and not family else scoring

    @classmethod
    def _named(cls, given: Any, family: str | None) -> "Scoring":
        known = _BY_FAMILY[family]
        if given is None:
            return _NAMED[known[0]]
        if callable(given):
            return cls("loss", getattr(given, "__name__", "loss"), Loss.squared, function=given)
        if not isinstance(given, str):
            raise TypeError(
                f"scoring must be a name or a function of (y, prediction), not {given!r}"
            )
        if given in _NAMED and given not in known:
            raise ValueError(
                advice("{scoring} does not go with ", scoring=given)
                + advice("{family}: use one of ", family=family or "gaussian")
                + ", ".join(map(repr, known))
            )
        return _NAMED[one_of("scoring", given, known)]

    @property
    def needs_fits(self) -> bool:
        """Whether least squares needs each model's predictions, as the core cannot score it."""
        return self.function is not None or self.scale is not None

    def shown(self, errors: Any) -> Any:
        """The AUC is ranked as 1 - AUC, so that lower is better, and is shown as itself."""
        return 1 - errors if self.name == "auc" else errors

    def of_links(self, rows: Tested, links: Floats) -> tuple[Floats, Floats]:
        """The error of each row of `links`, which are linear predictors, and its standard error."""
        family, y, trials, weights, copies, is_weighted = rows
        weight = weights * copies
        if self.function is not None:
            given = (weights * trials, copies) if is_weighted else (None, None)
            return self.of_rows(y / trials, family.mean(links), *given)
        if self.name == "auc":
            areas = np.array([area_under_roc(x, weight * y, weight * (trials - y)) for x in links])
            if np.isnan(areas).any():
                raise ValueError(
                    "a test set holds only one class, so it has no AUC: use fewer folds, or "
                    + advice("{scoring}", scoring="deviance")
                )
            return 1 - areas, np.full(len(links), np.nan)
        if self.name == "deviance":
            losses = family.deviance(y, links, trials, limited=True)
        elif self.name in ("brier", "error"):  # each is a mean over the trials
            guess = family.mean(links) if self.name == "brier" else 1.0 * (links > 0)
            weight = weight * trials
            losses = (y * (1 - guess) ** 2 + (trials - y) * guess**2) / trials
        else:
            losses = self._of_misses(y - family.mean(links))
        return self._mean(losses, weight, copies)

    def _of_misses(self, misses: Floats) -> Floats:
        misses = np.minimum(np.abs(misses), _LARGEST_MISS)
        return misses if self.loss is Loss.absolute else misses**2

    def _mean(self, losses: Floats, weight: Floats, copies: Floats) -> tuple[Floats, Floats]:
        error, se = losses @ weight / weight.sum(), row_se(losses, weight, copies)
        return (np.sqrt(error), se_of_root(error, se)) if self.root else (error, se)

    def without_function(self) -> Self:
        """What a result keeps, since the function may not pickle."""
        return self._replace(function=None)

    def of_rows(
        self, y: Floats, predicted: Floats, weights: Floats | None, frequencies: Floats | None
    ) -> tuple[Floats, Floats]:
        """The error of each row of `predicted`, and its standard error.

        That is NaN where a function does not give the loss of each of the test rows.
        """
        copies = np.ones(len(y)) if frequencies is None else frequencies
        weight = copies if weights is None else copies * weights
        if self.function is None:
            return self._mean(self._of_misses(y - predicted), weight, copies)
        weighted, extra = weights is not None or frequencies is not None, {}
        if weighted and _takes_weights(self.function):
            extra = {"sample_weight": weight}
        losses = np.array([self.function(y, each, **extra) for each in predicted], np.float64)
        if losses.shape[1:] not in ((), y.shape):
            raise ValueError(
                "the scoring function must return a number, or a loss for each of the "
                f"{len(y):,} test rows, not an array of the shape {losses.shape[1:]}"
            )
        if not np.isfinite(losses).all():
            raise ValueError("the scoring function returned a value that is not finite")
        if losses.ndim > 1:
            return self._mean(losses, weight, copies)
        if weighted and not extra:
            raise ValueError(
                "the rows have weights, so the scoring function must take sample_weight, or "
                "return the loss of each row"
            )
        return losses, np.full(len(losses), np.nan)

    def require_loss(self, y: Floats, closeness: float = 1) -> None:
        """Refuses a function by which higher is better, such as R²."""
        near = closeness * y + (1 - closeness) * y.mean()
        perfect, blind = self.of_rows(y, np.array([near, np.full(len(y), y.mean())]), None, None)[0]
        if perfect > blind:
            raise ValueError(
                "the scoring function gives a perfect prediction a higher value than the mean, "
                "but lower must be better: negate it"
            )


_NAMED = {
    "mse": Scoring("mse", "mean squared error", Loss.squared),
    "rmse": Scoring("rmse", "root mean squared error", Loss.squared, root=True),
    "mae": Scoring("mae", "mean absolute error", Loss.absolute),
    "deviance": Scoring("deviance", "mean deviance"),
    "auc": Scoring("auc", "1 - AUC"),
    "brier": Scoring("brier", "Brier score"),
    "error": Scoring("error", "share misclassified"),
}
# The first of each is its default.
_BY_FAMILY = {
    None: ("mse", "rmse", "mae"),
    "binomial": ("deviance", "auc", "brier", "error"),
    "poisson": ("deviance", "mse", "rmse", "mae"),
}
SCORINGS, SQUARED, DEVIANCE = tuple(_NAMED), _NAMED["mse"], _NAMED["deviance"]


def row_se(losses: Floats, weight: Floats, copies: Floats) -> Floats:
    """The standard error of the weighted mean along the last axis. `weight` includes `copies`."""
    shares, n = weight / weight.sum(), copies.sum()
    spread = (losses - (losses @ shares)[..., None]) ** 2 @ (shares * shares / copies)
    return np.asarray(np.sqrt(spread * (n / (n - 1) if n > 1 else np.nan)))


def se_of_root(mean: Floats, se: Floats) -> Floats:
    """The standard error of the square root of a mean, by the delta method."""
    return np.asarray(se / (2 * np.where(mean > 0, np.sqrt(mean), 1)))


def _takes_weights(function: Callable[..., Any]) -> bool:
    try:
        return "sample_weight" in inspect.signature(function).parameters
    except ValueError:  # a built-in function with no signature
        return False
