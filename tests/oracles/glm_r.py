"""Logistic and Poisson fits of public tables, and what R's `glm` and `step` make of them.

`PYTHONPATH=tests python -m oracles.glm_r` rewrites `tests/expected/glm_r.json`. It needs R.
"""

import json
import subprocess
import tempfile
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from references import EXPECTED, r_table


class Example(NamedTuple):
    table: str
    formula: str
    options: dict
    r_arguments: str
    r_response: str | None = None

    @property
    def data(self):
        return _table(self.table)


_BINOMIAL, _POISSON = {"family": "binomial"}, {"family": "poisson"}
EXAMPLES = {
    "labels": Example("MASS Pima.tr", "type ~ .", _BINOMIAL, "family=binomial"),
    "factors": Example(
        "MASS birthwt",
        "low ~ age + lwt + factor(race) + smoke + ptl + ht + ui + ftv + age:ftv + smoke:ui",
        _BINOMIAL,
        "family=binomial",
    ),
    "no intercept": Example(
        "MASS birthwt", "low ~ 0 + age + lwt + smoke + ht", _BINOMIAL, "family=binomial"
    ),
    "trials": Example(
        "datasets esoph",
        "ncases ~ agegp + alcgp + tobgp",
        _BINOMIAL | {"trials": "total"},
        "family=binomial",
        "cbind(ncases, ncontrols)",
    ),
    "offset": Example(
        "MASS Insurance",
        "Claims ~ factor(District) + Group * Age + offset(log(Holders))",
        _POISSON,
        "family=poisson",
    ),
    "weights": Example(
        "datasets warpbreaks",
        "breaks ~ wool * tension",
        _POISSON | {"weights": "w"},
        "family=poisson, weights=w",
    ),
    "quasi": Example(
        "MASS quine",
        "Days ~ Eth * Age + Sex + Lrn",
        _POISSON | {"dispersion": "estimate"},
        "family=quasipoisson",
    ),
}


@cache
def _table(name):
    data = r_table(*name.split())
    if "ncases" in data:
        data["total"] = data.ncases + data.ncontrols
    if "breaks" in data:
        data["w"] = 1 + np.arange(len(data)) % 3 / 2
    return data


_SCRIPT = """
d <- read.csv("data.csv", stringsAsFactors=TRUE)
m <- glm({formula}, data=d, {arguments}, control=list(epsilon=1e-13, maxit=50))
say <- function(key, x) cat(key, if (is.numeric(x)) sprintf("%.10g", x) else x, "\\n", sep="\\t")
s <- summary(m)
say("names", rownames(s$coefficients)); say("coef", coef(m))
say("std_err", s$coefficients[, 2]); say("p_value", s$coefficients[, 4])
say("fit", c(deviance(m), m$null.deviance, df.residual(m), s$dispersion))
say("drop1", drop1(m, test="LRT")[-1, "Pr(>Chi)"])
rows <- 1:3
say("residual", residuals(m)[rows]); say("pearson", residuals(m, "pearson")[rows])
say("leverage", hatvalues(m)[rows]); say("standardized", rstandard(m)[rows])
say("cooks_distance", cooks.distance(m)[rows])
p <- predict(m, d[rows, ], se.fit=TRUE); say("link", p$fit); say("link_error", p$se.fit)
if (!is.na(AIC(m))) {{
  say("criteria", c(AIC(m), BIC(m))); say("studentized", rstudent(m)[rows])
  kept <- c(attr(terms(m), "intercept"), grep("^offset", attr(terms(m), "variables"), value=TRUE))
  empty <- update(m, reformulate(as.character(kept), "."))
  for (name in c("aic", "bic")) {{
    k <- if (name == "aic") 2 else log(nobs(m))
    paths <- list(backward=step(m, k=k, trace=0),
                  both=step(empty, scope=formula(terms(m)), k=k, trace=0))
    for (way in names(paths)) {{
      steps <- paths[[way]]$anova
      say(paste(way, name, "moves"), as.character(steps$Step[-1]))
      say(paste(way, name, "deviance"), steps[["Resid. Dev"]])
    }}
  }}
}}
"""


def in_r(example):
    response, terms = example.formula.split("~")
    formula = f"{example.r_response or response} ~ {terms}"
    script = _SCRIPT.format(formula=formula, arguments=example.r_arguments)
    with tempfile.TemporaryDirectory() as folder:
        example.data.to_csv(Path(folder, "data.csv"), index=False)
        Path(folder, "fit.R").write_text('invisible(Sys.setlocale("LC_COLLATE", "C"))' + script)
        lines = subprocess.check_output(["Rscript", "fit.R"], cwd=folder, text=True).splitlines()
    rows = (line.strip("\t").split("\t") for line in lines)
    return {
        key: values if key.endswith(("names", "moves")) else [*map(float, values)]
        for key, *values in rows
    }


if __name__ == "__main__":
    entries = (f" {json.dumps(name)}: {json.dumps(in_r(each))}" for name, each in EXAMPLES.items())
    (EXPECTED / "glm_r.json").write_text("{\n" + ",\n".join(entries) + "\n}\n")
