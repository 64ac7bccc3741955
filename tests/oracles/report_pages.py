"""Reports of many kinds on small awkward tables. Each must be whole, and in a reader's words.

The long run, which draws their plots: PYTHONPATH=tests python -m oracles.report_pages COUNT
"""

import html
import re
import sys

import numpy as np
import pandas as pd

import leapwise as lw

# What only a programmer would write: attributes, calls, keywords, and what is not a number.
PROGRAMMERS = re.compile(
    r"(?<![\w.)%])\.[a-z_]{3,}|\b[a-z]+_[a-z]+\b|\w=\w|\b(nan|inf|True|False|rss|mse)\b|NOT PROVED"
)
RIGHT_SIDES = (
    "a + b + c + g + flag",
    "a * g + b",
    "poly(a, 2) + log(size) + C(k) + offset(c)",
    "a + twin + b + total + g",
    "0 + g + a",
    "g * flag + a:b",
    "rare + lone + a",
)
SEARCHES = (
    {},
    {"criterion": "cv"},
    {"criterion": "cv_1se", "search": "forward"},
    {"search": "backward", "criterion": 3.0},
    {"search": "stepwise"},
    {"search": "top", "n_best": 4},
    {"search": "ols"},
    {"bootstrap": 6},
    {"average": True},
    {"max_terms": 2},
    {"split_factors": True},
    {"min_count": 5},
    {"cov": "HC3"},
    {"cluster": "k", "groups": "k"},
)


def prose(page: str) -> str:
    """The text that a reader sees, without the code that makes the page again."""
    page = re.sub(r"(?s)<(style|pre)>.*?</\1>", "", page)
    return html.unescape(re.sub(r"<[^>]*>", " ", page))


def table(rng: np.random.Generator) -> pd.DataFrame:
    n = int(rng.choice([25, 60, 150]))
    frame = pd.DataFrame(rng.normal(size=(n, 3)) * 10.0 ** rng.integers(-1, 2), columns=list("abc"))
    frame = frame.assign(
        c=frame.c / frame.c.std() / 5,
        g=rng.choice(list("uvw"), n),
        k=np.arange(n) % 6,
        flag=rng.random(n) < 0.4,
        size=rng.uniform(1, 9, n),
        twin=frame.a + 1e-5 * rng.normal(size=n),
        total=frame.a + frame.b,
        rare=["first", "second", "second", *rng.choice(["usual", "very usual"], n - 3)],
        lone=1.0 * (np.arange(n) == 5),
    )
    signal = rng.choice([0, 1]) * (frame.a / frame.a.std() + (frame.g == "v"))
    return frame.assign(y=np.exp((signal + rng.normal(size=n)) / 3))


def check(seed: int) -> None:
    rng = np.random.default_rng(seed)
    data, options = table(rng), dict(SEARCHES[seed % len(SEARCHES)])
    left = str(rng.choice(["y", "log(y)", "sqrt(y)", "events", "counts"]))
    if left == "events":
        data["events"], options["family"] = (
            np.where(data.y > data.y.median(), "yes", "no"),
            "binomial",
        )
    elif left == "counts":
        data["counts"], options["family"] = rng.poisson(3 * data.y), "poisson"
    elif rng.random() < 0.2 and not options.keys() & {
        "average",
        "cov",
        "cluster",
        "criterion",
        "search",
    }:
        options["ridge"] = 0.1
    if rng.random() < 0.3:
        options["weights"] = rng.uniform(0.5, 2, len(data))
    made = lw.report(f"{left} ~ {rng.choice(RIGHT_SIDES)}", data, cv=5, repeats=2, **options)
    pages = [made]
    for result in (made.search, made.validation, made.model)[seed % 3 :][:1]:
        if result is not None:
            pages.append(lw.report(result, data, weights=options.get("weights")))
    for page in pages:
        assert not (found := PROGRAMMERS.search(prose(page.html))), (seed, found)
        assert page.holdout is not None, seed
    if made.model.selected:
        assert not made.optimistic, seed
        assert pages[-1].optimistic == (seed % 3 == 2 and len(pages) > 1), seed


if __name__ == "__main__":
    for number in range(int(sys.argv[1])):
        check(number)
