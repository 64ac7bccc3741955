"""Random formulas, and their comparison with R's lm.

The long run: PYTHONPATH=tests python -m oracles.random_formulas COUNT [FILE]
With a file, it writes R's values there for the tests.
"""

import json
import random
import subprocess
import sys
import tempfile
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

import leapwise as lw

# R computes a statistic afresh from new rows, so its predictions are no reference for these.
STATISTICS = ("mean(", "median(", "I(scale(")

SCRIPT = """
library(splines)
rows <- read.csv("rows.csv"); new <- read.csv("new.csv")
for (text in readLines("formulas.txt")) {
  values <- tryCatch(suppressWarnings({
    fit <- lm(as.formula(text), rows)
    c(fit$rank, nobs(fit), deviance(fit), head(fitted(fit), 3), predict(fit, new))
  }), error = function(e) NULL)
  cat(sprintf("%.12g", values), "\\n")
}
"""


def tables():
    """Rows to fit, with gaps in y and m, and new rows that reach beyond their range."""
    rng = random.Random(0)  # its stream is the same in every version of Python

    def column(n, low, high, digits=0):
        return [round(low + (high - low) * rng.random(), digits) for _ in range(n)]

    def table(n, reach):
        numbers = {name: column(n, 1 - reach, 9 + reach, 3) for name in "xzm"}
        frame = pd.DataFrame(numbers).assign(k=column(n, 0.5, 8.5), j=column(n, 0.5, 3.5))
        frame["t"] = np.take([1, 2, 3, 4, 4, 4, 4, 4, 4, 5, 6, 7], np.int_(column(n, 0, 11)))
        frame["g"] = np.take(["a", "B", "c"], np.int_(column(n, -0.49, 2.49)))
        frame["h"] = np.take(["u", "v"], np.int_(column(n, 0, 1)))
        frame["p"], frame["q"] = (np.array(column(n, 0, 1)) > 0 for _ in "pq")
        return frame.assign(y=frame.x + column(n, 1, 6, 3))

    rows = table(240, 0)
    rows.loc[5::17, "y"] = rows.loc[7::13, "m"] = np.nan
    return rows, table(4, 0.9).assign(x=[0.2, 4.5, 6.1, 9.8], t=[0.5, 4, 4.5, 7.5])


def _arithmetic(rng, depth):
    """Operators side by side with no brackets, so that their precedence decides."""
    if depth == 0:
        return rng.choice(["k", "j", "t", "k", "-j", "j^2", "p"])
    left = _arithmetic(rng, depth - 1)
    left = f"({left})" if rng.random() < 0.2 else left
    sign = rng.choice(["+", "-", "*", "*", "/", "%%", "%%", "%/%", "%in%"])
    if sign == "%in%":
        return f"{left} %in% c(1, 2, 4)"
    if sign in ("/", "%%", "%/%"):
        return f"{left} {sign} {rng.choice(['2', '4', '2^2'] + ['3'] * (sign != '/'))}"
    return f"{left} {sign} {_arithmetic(rng, 0)}"


_VARIABLES = [
    ["x", "z", "m", "k"],
    ["g", "h", "factor(j)", "relevel(factor(g), 'c')", "factor(x > 5)"],
    ["p", "q", "I(x > 5)", "I(g == 'a')", "I(!p)", "I(p & z < 6 | q)", "I(k %in% c(2, 3, 5))"],
    ["ifelse(p, q, z > 3)", "I(!k %in% c(1, 8))", "I(p + q)", "as.numeric(p)", "I(-p)", "I(p)"],
    ["log(x)", "sqrt(z)", "I(x^2)", "pmax(x - 4, 0)", "ifelse(q, x, 0)", "round(z, 2)"],
    ["ceiling(x)", "log(m, 2)", "round(10 * k + 5, -1)", "as.integer(5 - x)", "atan(z - 5)"],
    ["scale(x)", "scale(m)", "scale(z, FALSE)", "poly(x, 2)", "poly(z, 2, raw=TRUE)"],
    ["I(x > median(x))", "I((z - mean(z))^2)", "I(scale(x) * m)", "I(m - mean(m, na.rm=TRUE))"],
    ["bs(x, df=5)", "ns(x, 3)", "ns(m, df=2)", "bs(z, degree=1, knots=5)", "ns(z)", "bs(t, df=6)"],
    ["ns(t, df=5)", "bs(x, knots=c(5, 5))", "ns(x, knots=c(6, 3, 3))", "ns(z, knots=c(5, 5, 5))"],
    ["bs(z, degree=1, knots=c(4, 4))", "ns(x, knots=quantile(x, c(0.3, 0.6)))"],
    ["ns(x, 3, Boundary.knots=c(2, 8))", "bs(z, df=4, Boundary.knots=c(0, 10))"],
]


def _terms(rng, variables, depth):
    if depth == 0:
        return rng.choice(variables)
    a, b = (_terms(rng, variables, rng.randrange(depth)) for _ in "ab")
    text = a + rng.choice([" + ", " + ", " + ", ":", ":", "*", "*", "/", " %in% ", " - "]) + b
    return rng.choice([text, text, text, f"({text})", f"({text} + {rng.choice(variables)})^2"])


def formula(seed):
    rng = random.Random(seed)
    pools = [*_VARIABLES, *_VARIABLES[:3], *([f"I({_arithmetic(rng, 3)})"] for _ in "ab")]
    variables = [rng.choice(pool) for pool in rng.sample(pools, 4)]
    left = rng.choice(["y"] * 5 + ["log(y)", "scale(y)", "1/y"])
    start, end = rng.choice([("", "")] * 4 + [("0 + ", ""), ("", " - 1"), ("", " + offset(j / 9)")])
    return f"{left} ~ {start}{_terms(rng, variables, rng.randint(1, 3))}{end}"


def from_r(formulas):
    """For each formula the rank, rows, RSS, three fitted values and the predictions, or nothing."""
    with tempfile.TemporaryDirectory() as folder:
        for name, frame in zip(("rows.csv", "new.csv"), tables(), strict=True):
            words = {True: "TRUE", False: "FALSE"}
            frame.assign(p=frame.p.map(words), q=frame.q.map(words)).to_csv(Path(folder, name))
        Path(folder, "formulas.txt").write_text("\n".join(formulas) + "\n")
        Path(folder, "fit.R").write_text(SCRIPT)
        lines = subprocess.check_output(["Rscript", "fit.R"], cwd=folder, text=True).splitlines()
    return [[float(word.replace("NA", "nan")) for word in line.split()] for line in lines]


def differences(text, expected, rows, new, **options):
    """The names of the figures that are not R's."""
    model = lw.ols(text, rows, missing="drop", **options)
    rank, n, rss, *values = expected
    with warnings.catch_warnings(action="ignore"):  # of predictions that the rows do not determine
        predicted = model.predict(new)
    compared = ~np.isnan(predicted) & (not any(word in text for word in STATISTICS))
    pairs = {
        "rank": (model.size + model.problem.coding.intercept, rank),
        "rows": (model.n, n),
        "rss": (model.rss, rss),
        "fitted": (model.predict(rows[:3]), values[:3]),
        "predicted": (predicted[compared], np.array(values[3:])[compared]),
    }
    return [name for name, pair in pairs.items() if not np.allclose(*pair, rtol=1e-6, atol=1e-8)]


def main(count, file=None):
    formulas, tally, agreed = [formula(seed) for seed in range(int(count))], Counter(), {}
    rows, new = tables()
    for text, expected in zip(formulas, from_r(formulas), strict=True):
        try:
            if not expected:
                outcome = (
                    f"R refuses, and the size here is {lw.ols(text, rows, missing='drop').size}"
                )
            elif expected[1] < lw.ols(text, rows, missing="drop").n:
                outcome = "R also drops the rows that only a removed term lacks"
            elif wrong := differences(text, expected, rows, new, split_factors=True):
                outcome = f"differs in {', '.join(wrong)}"
            elif wrong := differences(text, expected, rows, new):
                outcome = f"agrees only when split, and otherwise differs in {', '.join(wrong)}"
            else:
                outcome, agreed[text] = "agrees", expected
        except ValueError as error:
            outcome = "refused: " + str(error).rpartition("'")[2][:26]
        tally[outcome] += 1
        if outcome != "agrees":
            print(outcome, "|", text)
    print(*(f"{times:6} {outcome}" for outcome, times in tally.most_common()), sep="\n")
    if file:
        lines = (f"{json.dumps(text)}: {json.dumps(values)}" for text, values in agreed.items())
        Path(file).write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
