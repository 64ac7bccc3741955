"""What users of other tools give a search first, and the errors that point the way."""

from typing import Any

from leapwise._design import Options
from leapwise._results import Model, Subsets, by_each_name, refuse_keywords

# Each key lists keywords of other tools, separated by spaces. Its value says what to do here.
_OF_ALL = {
    "cov cov_type vcov robust cluster lags": (
        'robust errors come afterwards, from model.summary(data, cov="HC3"), cluster= or lags='
    ),
    "subset": "give it only those rows, as in data[data.x > 0]",
    "trace verbose": "print the result, or give progress=True",
}
_OF_SEARCHES = _OF_ALL | {
    "cv scoring": "cross_validate chooses a size by held-out rows",
    "really_big": "leave it out, and give a time_limit if the search is long",
    "scope": "the formula lists the candidates, start= the first model, and include= the least",
}
_THRESHOLDS = "p_enter p_remove f_enter f_remove alpha"
_SIZES = "size max_features n_features_to_select k_features"
_OF_SIZES = _OF_SEARCHES | {
    "criterion ic IC": 'it lists a model of every size, and .best("aic") then chooses among them',
    f"k {_SIZES}": "give max_size, and take one size with .model(size)",
    f"direction {_THRESHOLDS}": "stepwise does",
}
_POINTERS = {
    "best_subsets": _OF_SIZES,
    "forward": _OF_SIZES,
    "backward": _OF_SIZES,
    "top_models": _OF_SEARCHES | {f"k {_SIZES}": "give max_size", "method": "it is always exact"},
    "stepwise": _OF_SEARCHES
    | {
        "method": 'give direction="forward", "backward" or "both"',
        "k": 'give the penalty as criterion, or criterion="bic"',
        "alpha sle sls pent prem penter premove": "give p_enter and p_remove",
        _SIZES: "give max_size, or use forward(...).model(size)",
    },
    "ols": _OF_ALL,
    "glm": _OF_ALL,
}
_BY_KEYWORD = {function: by_each_name(pointers) for function, pointers in _POINTERS.items()}


def refuse_first_tries(function: str, X: Any, options: Options) -> None:
    if isinstance(X, Model | Subsets):
        formula = f", as in {function}({X.formula!r}, data)" if isinstance(X, Model) else ""
        raise TypeError(f"{function} takes a formula and the data, not a fitted result{formula}")
    refuse_keywords(function, options, _BY_KEYWORD[function])
