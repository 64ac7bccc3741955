"""Where to turn for a function that another tool has and this package names differently."""

_INSTEAD = {
    "lm OLS LinearRegression": "use ols",
    "GLM Logit LogisticRegression": "use glm, with a family",
    "regsubsets leaps lmSubsets bestglm best_subset": "use best_subsets",
    "step stepAIC": "use stepwise",
    "dredge": "use top_models or average",
    "vif anova Anova": "use a model's summary().term_tests",
    "sklearn": "import leapwise.sklearn first",
}


def no_such_name(name: str) -> AttributeError:
    """The error for `leapwise.NAME`."""
    hint = next((f"; {hint}" for names, hint in _INSTEAD.items() if name in names.split()), "")
    if name.startswith(("BestSubset", "Stepwise")) and (
        "Regressor" in name or "Classifier" in name
    ):
        hint = "; the estimators are in leapwise.sklearn"
    return AttributeError(f"module 'leapwise' has no attribute {name!r}{hint}")
