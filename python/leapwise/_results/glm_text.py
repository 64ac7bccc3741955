"""What the printouts of a logistic or Poisson model have in place of those of least squares."""

from typing import TYPE_CHECKING

from leapwise._display import fixed, number
from leapwise._results.changes import ratio_test
from leapwise._results.glm_solution import GlmSolution
from leapwise._results.notes import LEAK
from leapwise._support import advice, counted, listed

if TYPE_CHECKING:
    from leapwise._results.model import Model

# Counts are called overdispersed if Pearson's statistic is this many times its degrees of freedom,
# and that is this unlikely by chance. Milder limits would also name what barely moves an error.
_OVERDISPERSED, _BY_CHANCE = 1.2, 0.01


def fit_lines(model: "Model") -> list[str]:
    aic, bic = fixed([model.aic, model.bic], 2)
    df = f"{counted(model.df_resid, 'degree')} of freedom"
    return [
        f"deviance {number(model.deviance, 8)} on {df}, null deviance "
        + number(model.null_deviance, 8),
        f"aic {aic}, bic {bic}",
    ]


def overall_test(model: "Model") -> tuple[float, float]:
    """The likelihood ratio against the model with no slopes, and its p-value."""
    gain = max(model.null_deviance - model.deviance, 0)
    statistic, p = ratio_test(gain, model.size, model.dispersion)
    return float(statistic), float(p)


def remarks(model: "Model", solution: GlmSolution) -> list[str]:
    lines, likelihood = [], solution.likelihood
    if model.separated:
        surely = "every row" if model.exact and likelihood.is_binary else "some rows"
        lines.append(
            f"SEPARATED: {listed(model.separated, 8)}. The model predicts {surely} with certainty, "
            "so these terms have no finite estimate. Their coefficients are only large enough to "
            "reach the least deviance, and have no errors or tests."
        )
    if model.exact and likelihood.is_binary and model.size == 1:
        lines.append(f"One column fits perfectly, {LEAK}.")
    if likelihood.is_binary or model.df_resid <= 0:
        return lines
    return lines + (overdispersion(model) or [_pearson(model.pearson_dispersion) + "."])


def overdispersion(model: "Model", where: str = "") -> list[str]:
    """The warning, if the model is of counts and they vary more than it allows."""
    likelihood = model.problem.likelihood
    if likelihood is None or likelihood.is_binary or likelihood.is_quasi:
        return []
    solution, df = model.solution, model.df_resid
    if not (isinstance(solution, GlmSolution) and 0 < _OVERDISPERSED * df < solution.pearson):
        return []
    if ratio_test(solution.pearson, df, 1)[1] > _BY_CHANCE:
        return []
    return [
        f"OVERDISPERSED: {_pearson(solution.pearson / df)}{where}, so errors are too small and "
        + advice(
            "criteria keep too many terms. {dispersion} allows for that.", dispersion="estimate"
        )
    ]


def _pearson(ratio: float) -> str:
    return f"Pearson's statistic is {number(ratio, 4)} times its degrees of freedom"
