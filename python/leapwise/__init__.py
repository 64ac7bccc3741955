"""Exact best-subset and stepwise regression: linear, logistic and Poisson.

>>> import leapwise as lw
>>> homes = lw.load_example()
>>> fit = lw.best_subsets("Sale_Price ~ .", homes)  # or arrays: lw.best_subsets(X, y)
>>> fit.model(2).terms
('Gr_Liv_Area', 'Year_Built')
>>> model = fit.best("bic")
>>> intervals = model.predict(homes.head(), interval="prediction")

A *term* is a predictor that enters or leaves as a whole, such as a column or a factor. A model's
*size* is its number of slopes. Print any result to read it, and call `help` on any name below.

Search for models
    - `best_subsets`: the best model of every size, proved. Start here.
    - `top_models`: only the best by AIC, BIC or another criterion, which is faster.
    - `forward`, `backward`: a good model of every size, from any number of candidates.
    - `stepwise`: the textbook procedure, by a criterion or by p-values.
    - `best_subsets_many`: `best_subsets` for each of many responses.
    - `ols`, `glm`: the one model of all the terms.

Use what they return
    - `Subsets`, `Steps`: the models of a search, with a table and plots.
    - `Model`: one model, with its coefficients, `Summary`, predictions and diagnostics.
    - `load_model`, `load_average`: open what `Model.save` and `Average.save` wrote.

Choose a size, and see how sure the choice is
    - `cross_validate`, `validate`: the error on unseen rows at each size, as a `Validation`.
    - `stability`: how often other folds or samples choose each term, as a `Stability`.
    - `stability_selection`: terms with a bound on false selections, as a `StabilitySelection`.
    - `split_inference`: intervals that allow for the search, as a `SplitInference`.
    - `average`: every model by its weight, as an `Average` and its `AveragedModel`.
    - `compare`: the test errors of `BestSubset`, `Stepwise`, `Ridge`, `Lasso`, `PCR` and `PLS`,
      as a `Comparison`. The last four fit a `ShrunkModel`.
    - `report`: a whole analysis on one HTML page, as a `Report`.

Give data
    - A formula and a frame, or predictors and a response, are the first two arguments.
    - Shared keywords, such as `family`, `weights`, `max_size`, `include`, `absorb` and `ridge`, are
      listed in the help of each function that takes them.
    - `Moments`: rows that come in chunks, or do not fit in memory.
    - `load_example`: the prices of 2,930 homes.

Run long searches
    - `SearchTooLarge`, `Interrupted`: raised with the work so far.
    - `Progress`: what a `progress` function is told.
    - `build_info`: the threads and processor instructions in use.

Work with other tools
    - `leapwise.sklearn`: regressors, classifiers and feature selectors. Import it by name.
    - `leapwise.rcompat`: R's random numbers, to reproduce the splits of an R script.
    - The command `leapwise --help`: the same searches on a CSV, Excel or Parquet file.
"""

import typing as _typing

from leapwise import _support, rcompat
from leapwise._average import Average, AveragedModel, average, load_average
from leapwise._compare import (
    PCR,
    PLS,
    BestSubset,
    Comparison,
    Lasso,
    Ridge,
    ShrunkModel,
    Stepwise,
    compare,
)
from leapwise._example import load_example
from leapwise._moments import Moments
from leapwise._report import Report, report
from leapwise._results import Model, Subsets, Summary, load_model
from leapwise._runtime import Progress, build_info
from leapwise._search import (
    Steps,
    backward,
    best_subsets,
    best_subsets_many,
    forward,
    glm,
    ols,
    stepwise,
    top_models,
)
from leapwise._studies import (
    SplitInference,
    Stability,
    StabilitySelection,
    Validation,
    cross_validate,
    split_inference,
    stability,
    stability_selection,
    validate,
)
from leapwise._support import Interrupted, SearchTooLarge, __version__

__all__ = [
    "PCR",
    "PLS",
    "Average",
    "AveragedModel",
    "BestSubset",
    "Comparison",
    "Interrupted",
    "Lasso",
    "Model",
    "Moments",
    "Progress",
    "Report",
    "Ridge",
    "SearchTooLarge",
    "ShrunkModel",
    "SplitInference",
    "Stability",
    "StabilitySelection",
    "Steps",
    "Stepwise",
    "Subsets",
    "Summary",
    "Validation",
    "__version__",
    "average",
    "backward",
    "best_subsets",
    "best_subsets_many",
    "build_info",
    "compare",
    "cross_validate",
    "forward",
    "glm",
    "load_average",
    "load_example",
    "load_model",
    "ols",
    "rcompat",
    "report",
    "split_inference",
    "stability",
    "stability_selection",
    "stepwise",
    "top_models",
    "validate",
]

if not _typing.TYPE_CHECKING:  # or a type checker would accept any name

    def __getattr__(name: str) -> object:
        raise _support.no_such_name(name)
