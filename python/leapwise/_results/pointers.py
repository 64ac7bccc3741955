"""Errors that say where to find what R, statsmodels and scikit-learn have under other names."""

from collections.abc import Callable, Mapping
from functools import wraps
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

Parameters = ParamSpec("Parameters")
Returned = TypeVar("Returned")


def by_each_name(pointers: Mapping[str, str]) -> dict[str, str]:
    """From keys that list several names, a key for each."""
    return {name: text for names, text in pointers.items() for name in names.split()}


_ROWS = "a model keeps no rows, so use "
_OF_SUMMARY = by_each_name(
    {
        "bse std_err stderr se standard_errors": 'table["std_err"]',
        "tvalues t_values": 'table["t"]',
        "pvalues p_values p_value": 'table["p_value"]',
        "vif": 'table["vif"]',
        "std_coef": 'table["std_coef"]',
        "odds_ratio odds_ratios coef_table tidy to_frame tables": "table",
        "as_latex to_latex": "table.to_latex()",
        "as_csv to_csv": "table.to_csv()",
        "as_html": "table.to_html()",
        "anova Anova wald_test_terms": "term_tests",
        "fvalue fstatistic": "f",
        "f_pvalue": "f_p_value",
    }
)
_OF_MODEL = by_each_name(
    {
        "params coef_ coefs coefficients": "coef",
        "intercept_": "intercept",
        "rsquared r_squared rsq": "r2",
        "rsquared_adj adj_r_squared adjr2": "adj_r2",
        "ssr sse": "rss",
        "nobs": "n",
        "df_model": "size",
        "df_residual": "df_resid",
        "mse_resid scale": "dispersion",
        "cov_params vcov": "cov",
        "confint": "conf_int()",
        "features selected_features variables k_feature_names_ exog_names": "terms",
        "summary2": "summary()",
        "predict_proba": "predict(new)",
        "get_prediction": 'predict(new, interval="confidence")',
        "get_robustcov_results HC0_se HC1_se HC2_se HC3_se": 'summary(data, cov="HC3")',
        "llf logLik f_test t_test wald_test": "to_statsmodels(data), which has it",
        "update": "add(...) or drop(...)",
    }
)
_OF_ROWS = by_each_name(
    {
        "residuals resid residual resid_deviance": 'diagnostics(data)["residual"]',
        "fitted fittedvalues fitted_values": 'diagnostics(data)["fitted"]',
        "leverage hatvalues": 'diagnostics(data)["leverage"]',
        "cooks_distance": 'diagnostics(data)["cooks_distance"]',
        "get_influence influence rstandard rstudent resid_pearson": "diagnostics(data)",
    }
)
_OF_SEARCH = by_each_name(
    {
        "outmat get_support": "which",
        "to_frame to_csv results": "table",
        "best_model best_estimator_ best_subset": "best()",
    }
)
_ELSEWHERE = by_each_name(
    {
        "fit": "it is fitted already",
        "score transform get_support support_ feature_names_in_ get_params": (
            "the estimators of leapwise.sklearn have it"
        ),
        "step": "use lw.stepwise(formula, data)",
    }
)


def to_model(name: str, way: str) -> str | None:
    """The advice for a name that was sought on the way to a model, such as `".best()"`."""
    from leapwise._results.model import Model
    from leapwise._results.summary import Summary

    if name in _OF_ROWS:
        return f"{_ROWS}{way}.{_OF_ROWS[name]}"
    if name in _OF_MODEL or hasattr(Model, name):
        return f"use {way}.{_OF_MODEL.get(name, name)}"
    if name in _OF_SUMMARY or hasattr(Summary, name):
        return f"use {way}.summary().{_OF_SUMMARY.get(name, name)}"
    return _ELSEWHERE.get(name)


def from_search(name: str) -> str | None:
    return f"use .{_OF_SEARCH[name]}" if name in _OF_SEARCH else to_model(name, ".best()")


def from_summary(name: str) -> str | None:
    if name in ("which", "outmat"):
        return "this is one model's summary, and the search itself has .which and .table"
    if name in _OF_SUMMARY:
        return f"use .{_OF_SUMMARY[name]}"
    if _OF_MODEL.get(name, name) in ("coef", "conf_int", "conf_int()"):
        return "use .table"
    return to_model(name, ".model")


class Pointing:
    """A result whose AttributeError says what to use instead."""

    def _pointer(self, name: str) -> str | None:
        return to_model(name, "")

    if not TYPE_CHECKING:  # a type checker would take every name for an attribute

        def __getattr__(self, name: str) -> Any:
            is_own = name.startswith("_") or hasattr(type(self), name)
            if is_own or (pointer := self._pointer(name)) is None:
                return object.__getattribute__(self, name)  # raises Python's or a property's error
            raise AttributeError(f"{type(self).__name__} has no {name!r}: {pointer}")


def redirecting(
    pointers: Mapping[str, str],
) -> Callable[[Callable[Parameters, Returned]], Callable[Parameters, Returned]]:
    """Make a method answer each of these keywords, which it does not take, with its advice."""
    by_keyword = by_each_name(pointers)

    def decorate(method: Callable[Parameters, Returned]) -> Callable[Parameters, Returned]:
        @wraps(method)
        def checked(*args: Parameters.args, **keywords: Parameters.kwargs) -> Returned:
            refuse_keywords(method.__name__, keywords, by_keyword)
            return method(*args, **keywords)

        return checked

    return decorate


def refuse_keywords(function: str, given: Mapping[str, Any], pointers: Mapping[str, str]) -> None:
    for key in given:
        if key in pointers:
            raise TypeError(f"{function} takes no {key!r}: {pointers[key]}")
