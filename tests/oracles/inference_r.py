"""R's robust errors, tests of terms and variance inflation, for `tests/expected/inference_r.json`.

`PYTHONPATH=tests python -m oracles.inference_r` rewrites it. It needs R with sandwich and car.
"""

import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from references import EXPECTED, r_table

TERMS = "Price * ShelveLoc + poly(Income, 2) + Urban * US + CompPrice"
# By name: the left side, the family, and whether the rows are weighted.
MODELS = {
    "plain": ("Sales", "gaussian", False),
    "weighted": ("Sales", "gaussian", True),
    "binomial": ("High", "binomial", True),
    "poisson": ("Sold", "poisson", False),
}
# By name: the keywords of `summary`, and the same covariance in R.
ERRORS = {
    "classical": ({}, "vcov(m)"),
    **{f"HC{i}": ({"cov": f"HC{i}"}, f"vcovHC(m, 'HC{i}')") for i in range(4)},
    "one way": ({"cluster": "Age"}, "vcovCL(m, d$Age)"),
    "one way HC0": ({"cluster": "Age", "cov": "HC0"}, "vcovCL(m, d$Age, type='HC0')"),
    "one way HC1": ({"cluster": "Age", "cov": "HC1"}, "vcovCL(m, d$Age, type='HC1')"),
    "two ways": ({"cluster": ["Age", "Town"]}, "vcovCL(m, d[c('Age', 'Town')])"),
    "lags": ({"lags": 4}, "NeweyWest(m, 4, prewhite=FALSE)"),
    "lags HC1": ({"lags": 4, "cov": "HC1"}, "NeweyWest(m, 4, prewhite=FALSE, adjust=TRUE)"),
}

_START = """
suppressMessages({library(sandwich); library(car)})
d <- read.csv(commandArgs(TRUE))
say <- function(key, values, labels) {
    cat(paste(key, labels, sprintf('%.10g', values), sep='\\t'), sep='\\n')
}
tests <- function(key, table) {
    table <- table[rownames(table) != 'Residuals', ]
    say(key, table[[grep('^F|Chisq$', names(table))]], rownames(table))
}
"""


def table_of(carseats):
    return carseats.assign(
        High=(carseats.Sales > 8).astype(int),
        Sold=carseats.Sales.round().astype(int),
        w=carseats.Population // 100 + 1,
        Town=np.arange(len(carseats)) // 8,
    )


def script():
    lines = [_START]
    for name, (left, family, weighted) in MODELS.items():
        given = f"{left} ~ {TERMS}, data=d" + ", weights=w" * weighted
        fit = f"glm({given}, family={family}, epsilon=1e-15)"
        # R's covariance has the weights of the step before last, so it starts again from the end.
        again = f"m <- {fit}; m <- update(m, start=coef(m))"
        lines += [
            f"m <- lm({given})" if family == "gaussian" else again,
            "v <- suppressMessages(vif(m))",
            f"say('{name}\\tvif', v[, 1], rownames(v))",
        ]
        for kind, (_, code) in ERRORS.items():
            lines.append(f"V <- {code}; say('{name}\\t{kind}', sqrt(diag(V)), rownames(V))")
            how = ", vcov.=V" + ", test.statistic='Wald'" * (family != "gaussian")
            how *= kind != "classical"
            lines.append(f"tests('{name}\\t{kind} tests', suppressMessages(Anova(m{how})))")
    return "\n".join(lines)


def from_r(data):
    """By model, figure and R's name for the term or coefficient."""
    with tempfile.TemporaryDirectory() as folder:
        data.to_csv(Path(folder, "data.csv"), index=False)
        Path(folder, "run.R").write_text(script(), "utf-8")
        command = ["Rscript", "run.R", "data.csv"]
        text = subprocess.run(command, cwd=folder, text=True, stdout=subprocess.PIPE, check=True)
    values = {}
    for model, figure, label, value in (line.split("\t") for line in text.stdout.splitlines()):
        own = values.setdefault(model, {}).setdefault(figure, {})
        own[label.replace("(Intercept)", "Intercept")] = float(value)
    return values


if __name__ == "__main__":
    figures = from_r(table_of(r_table("ISLR", "Carseats")))
    (EXPECTED / "inference_r.json").write_text(json.dumps(figures) + "\n", "utf-8")
