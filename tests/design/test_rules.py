"""Factors and rules, from the table to the best subsets."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import leapwise as lw
from leapwise._design.make import make_design

POOL = ("a", "b", "f", "g", "a:b", "a:f", "f:g", "b:g", "a:f:g")


def all_indicators(frame, term):
    columns = np.ones((len(frame), 1))
    for name in term.split(":"):
        values = pd.get_dummies(frame[name]) if name in "fg" else frame[[name]]
        columns = np.einsum("ij,ik->ijk", columns, values.to_numpy(float)).reshape(len(frame), -1)
    return columns


def brute_force(frame, terms, options):
    """The least RSS of each size, from the rules as the manual words them."""
    blocks = {term: all_indicators(frame, term) for term in terms}
    constant = np.ones((len(frame), int(options["intercept"])))

    def allowed(held):
        parts = (
            {b for a in held for b in terms if set(b.split(":")) < set(a.split(":"))}
            if options["hierarchy"]
            else set()
        )
        needed = {b for a, b in options["requires"].items() if a in held}
        return (
            held >= {*parts, *needed, *options["include"]}
            and held.isdisjoint(options["exclude"])
            and all(len(held & set(rivals)) < 2 for rivals in options["at_most_one"])
            and all(
                len({t in held for t in group}) == 1 for group in options["term_groups"].values()
            )
        )

    best = {}
    for count in range(len(terms) + 1):
        for held in filter(allowed, map(set, combinations(terms, count))):
            X = np.hstack([constant, *(blocks[term] for term in held)])
            coef, _, rank, _ = np.linalg.lstsq(X, frame.y, rcond=1e-10)
            size, rss = rank - constant.shape[1], np.sum((frame.y - X @ coef) ** 2)
            best[size] = min(rss, best.get(size, np.inf))
    return dict(sorted(best.items()))


@pytest.mark.parametrize("seed", range(80))
def test_random_rules_equal_brute_force(seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(50, 3)), columns=["a", "b", "y"])
    frame = frame.assign(f=rng.choice(list("pqr"), 50), g=rng.choice(list("uv"), 50))
    terms = rng.permutation(POOL)[:6].tolist()

    def some(count, chance):
        return rng.permutation(terms)[: count * (rng.random() < chance)].tolist()

    group, pair = some(2, 0.3), some(2, 0.4)
    loose = [term for term in terms if term not in group]
    options = {
        "intercept": rng.random() < 0.7,
        "hierarchy": rng.random() < 0.6,
        "include": some(1, 0.4),
        "exclude": [term for term in some(1, 0.3) if term in loose],
        "requires": dict([pair]) if pair else {},
        "at_most_one": [[term for term in some(2, 0.4) if term in loose and term not in pair]],
        "term_groups": {"both": group} if group else {},
    }
    formula, expected = f"y ~ {' + '.join(terms)}", brute_force(frame, terms, options)
    if not expected:
        with pytest.raises(ValueError, match="contradict"):
            lw.best_subsets(formula, frame, **options)
        return
    fit = lw.best_subsets(formula, frame, **options)
    assert fit.sizes.tolist() == list(expected)
    assert_allclose(fit.rss, list(expected.values()), rtol=1e-9)
    model = fit.model(int(rng.choice(fit.sizes)))
    assert_allclose(lw.ols(model.formula, frame).predict(frame), model.predict(frame), atol=1e-9)


def test_hierarchy_spares_dependent_columns(carseats):
    X = make_design("Sales ~ (Price + ShelveLoc + US)**3", carseats, {}).X
    assert X.shape[1] == np.linalg.matrix_rank(X - X.mean(axis=0)) == 11


@pytest.mark.parametrize(
    ("formula", "options", "rss"),
    [
        ("mpg ~ hp*qsec", {}, [447.674314, 408.893775, 241.567047]),
        ("mpg ~ hp*qsec", {"hierarchy": False}, [338.897907, 282.219607]),
        (
            "mpg ~ wt + hp + C(cyl) + C(gear) + C(carb)",
            {},
            [278.321938, 195.047755, 183.058648, 160.777634, 176.377105],
        ),
        ("mpg ~ . - 1", {}, [641.545516, 290.738067, 180.832284]),
        ("mpg ~ .", {"include": ["disp", "drat"]}, [302.896104, 214.199122, 182.015162]),
    ],
)
def test_known_answers(mtcars, formula, options, rss):
    fit = lw.best_subsets(formula, mtcars, **options)
    assert_allclose(fit.rss[fit.sizes > 0][: len(rss)], rss, rtol=1e-8)


def test_split_factors_are_named_whole_or_by_dummy(carseats):
    def terms(**options):
        formula = "Sales ~ Price*ShelveLoc + US"
        made = make_design(formula, carseats, {"split_factors": True, **options}).terms
        return made, list(made.names)

    made, names = terms(include="ShelveLocGood:Price", at_most_one=[["ShelveLoc", "US"]])
    assert [names[t] for t in made.forced] == ["Price", "ShelveLocGood", "Price:ShelveLocGood"]
    assert made.exclusive == ((1, 3), (2, 3))
    assert terms(exclude="ShelveLoc")[1] == ["Price", "USYes"]
    assert terms(exclude=["ShelveLocGood", "US"])[1][1:] == [
        "ShelveLocMedium",
        "Price:ShelveLocMedium",
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"include": "Wt"}, "include names 'Wt'.*did you mean 'wt'"),
        ({"exclude": "zzz"}, "the terms are 'wt', 'hp'"),
        ({"include": "wt", "exclude": "wt"}, "include forces 'wt' in; exclude rules out 'wt'"),
        ({"include": "hp:wt", "exclude": "hp"}, "hierarchy allows 'wt:hp' only with 'hp'; exclude"),
        (
            {"include": ["am", "wt"], "requires": {"am": "hp"}, "at_most_one": [["wt", "hp"]]},
            "requires allows 'am' only with 'hp'; at_most_one allows only one of 'wt' and 'hp'",
        ),
        ({"requires": {"am": "hp"}, "at_most_one": [["am", "hp"]]}, "requires.*at_most_one"),
        ({"term_groups": {"g": ["wt", "am"]}, "at_most_one": [["wt", "am"]]}, "term_groups joins"),
        ({"term_groups": {"g": ["wt", "am"]}, "exclude": "am"}, "only part of 'g'"),
        ({"term_groups": {"g": ["wt"], "h": ["wt"]}}, "'wt' in both 'g' and 'h'"),
        ({"term_groups": {"hp": ["wt", "am"]}}, "already names a term"),
        ({"term_groups": {"g": []}}, "is empty"),
    ],
)
def test_bad_rules_are_named(mtcars, options, message):
    with pytest.raises(ValueError, match=message):
        make_design("mpg ~ wt*hp + am", mtcars, options)
