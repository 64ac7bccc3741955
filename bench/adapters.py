"""The tools that run in Python. Each adapter does a task and returns the numbers to compare.

Those are the RSS of sizes 1 to `max_size` for a search or a path, the RSS of the one model for
`bic`, `step` and `sparse`, that of the first samples' models for `boot`, and the mean test
error of each size for `cv`. With a ridge, a search or a path gives the objective. An adapter may
return a function that gives the numbers, which is called off the clock. peers.R does the same in R,
and sparse_peers.py has the large-p solvers.

The jobs `glm-*` give the deviance of their one model. It is logistic if the response is 0 or 1.
"""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from bench.cases import BOOTSTRAPS, BOOTSTRAPS_COMPARED, GLM_JOBS, RELEASE
from bench.designs import Floats


@dataclass(frozen=True)
class Task:
    name: str
    X: Floats
    y: Floats
    max_size: int
    folds: Any
    threads: int
    ridge: float

    @functools.cached_property
    def family(self) -> str:
        return "binomial" if self.y.max() <= 1 else "poisson"


@dataclass(frozen=True)
class SelfTimed:
    """The answer of a tool whose own clock leaves out the cost of starting it."""

    seconds: float
    answer: Any


def leapwise(task: Task) -> Any:
    import leapwise as lw

    X, y = task.X, task.y
    options: dict[str, Any] = {"threads": task.threads, "progress": False}
    if task.ridge:
        options["ridge"] = task.ridge
    if task.name in GLM_JOBS:
        return _glm_job(task, options | {"family": task.family})
    if task.name == "step":
        return [lw.stepwise(X, y, start="full", **options).model.rss]
    if task.name == "boot":
        study = bootstrap(X, y, BOOTSTRAPS, **options)
        return functools.partial(_training_rss, study, X, y)
    if task.name == "bic":
        return lw.top_models(X, y, criterion="bic", time_limit=math.inf, **options).rss
    options["max_size"] = task.max_size
    if task.name == "cv":
        return np.asarray(lw.stability(X, y, cv=task.folds, min_size=1, **options).errors).mean(0)
    if task.name in ("forward", "backward"):
        path = getattr(lw, task.name)(X, y, **options)
        return np.sort(path.objective if task.ridge else path.rss)[::-1][1:]
    if task.name == "sparse":
        options["min_size"] = task.max_size
    fit = lw.best_subsets(X, y, time_limit=math.inf, **options)

    def answer() -> Any:
        if not fit.proved:
            raise RuntimeError("the search ended without a proof")
        values = fit.objective if task.ridge else fit.rss
        return values if task.name == "sparse" else values[1:]

    return answer


def _glm_job(task: Task, options: dict[str, Any]) -> Any:
    import leapwise as lw

    X, y = task.X, task.y
    if task.name == "glm-fit":
        return [lw.glm(X, y, family=task.family, threads=task.threads).deviance]
    if task.name == "glm-step":
        steps = lw.stepwise(X, y, start="full", direction="backward", criterion="bic", **options)
        return [steps.model.deviance]
    criterion = task.name.removeprefix("glm-")
    return lw.top_models(
        X, y, criterion=criterion, n_best=1, time_limit=math.inf, **options
    ).deviance


def _deviance(task: Task, fit: Any) -> list[float]:
    from sklearn.metrics import log_loss, mean_poisson_deviance

    link = task.X @ np.ravel(fit.coef_) + fit.intercept_
    if task.family == "poisson":
        return [len(link) * mean_poisson_deviance(task.y, np.exp(link))]
    return [2 * log_loss(task.y, 1 / (1 + np.exp(-link)), normalize=False)]


def sklearn(task: Task) -> Any:
    from sklearn.linear_model import LogisticRegression, PoissonRegressor

    model = LogisticRegression(C=np.inf) if task.family == "binomial" else PoissonRegressor(alpha=0)
    fit = model.set_params(solver="newton-cholesky").fit(task.X, task.y)
    return functools.partial(_deviance, task, fit)


def glum(task: Task) -> Any:
    from glum import GeneralizedLinearRegressor

    fit = GeneralizedLinearRegressor(family=task.family, alpha=0).fit(task.X, task.y)
    return functools.partial(_deviance, task, fit)


def bootstrap(X: Floats, y: Floats, repeats: int, **options: Any) -> Any:
    """Its first samples are the same whatever the number of repeats."""
    import leapwise as lw

    search = lw.Stepwise(start="full")
    return lw.stability(X, y, bootstrap=True, repeats=repeats, search=search, **options)


def _training_rss(study: Any, X: Floats, y: Floats) -> list[float]:
    squares = (y[:, None] - X @ study.coefs.to_numpy().T - study.intercepts.to_numpy()) ** 2
    return [squares[study.splits[i].train, i].sum() for i in range(BOOTSTRAPS_COMPARED)]


def abess(task: Task) -> Any:
    from abess.linear import LinearRegression

    sizes = range(1, task.max_size + 1)
    fits = (LinearRegression(support_size=[size]).fit(task.X, task.y) for size in sizes)
    return [np.sum((task.y - task.X @ fit.coef_ - fit.intercept_) ** 2) for fit in fits]


def mlxtend(task: Task) -> Any:
    from mlxtend.feature_selection import ExhaustiveFeatureSelector, SequentialFeatureSelector
    from sklearn.linear_model import LinearRegression

    common = {"estimator": LinearRegression(), "scoring": "neg_mean_squared_error", "cv": 0}
    if task.name == "exact":
        search = ExhaustiveFeatureSelector(
            max_features=task.max_size, print_progress=False, **common
        )
    else:
        forward = task.name == "forward"
        last = task.max_size if forward else 1
        search = SequentialFeatureSelector(k_features=last, forward=forward, **common)
    rss = np.full(task.X.shape[1] + 1, np.inf)
    for subset in search.fit(task.X, task.y).subsets_.values():
        size = len(subset["feature_idx"])
        rss[size] = min(rss[size], -subset["avg_score"] * len(task.y))
    return rss[1 : task.max_size + 1]


ADAPTERS: dict[str, Callable[[Task], Any]] = {
    "leapwise": leapwise,
    RELEASE: leapwise,
    "abess": abess,
    "mlxtend": mlxtend,
    "sklearn": sklearn,
    "glum": glum,
}
