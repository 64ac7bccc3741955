"""Formulas: their terms, their transforms against R, and what they refuse."""

import json
import pickle
import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import leapwise as lw
from helpers import places
from leapwise._design.make import make_design
from leapwise._results.saved.coding_record import coding_from_json, coding_to_json

NEW = {
    "wt": [1, 3, 6],
    "hp": [40, 150, 400],
    "cyl": [4, 6, 8],
    "am": [0, 1, 1],
    "disp": [100, 200, 300],
}

# R's rank less the intercept, deviance() and predict() on NEW, two rows of which lie out of range.
FROM_R = [
    ("mpg ~ poly(wt, 3)", 3, 203.6698857, [37.3130356, 20.3704578, 12.187706]),
    ("mpg ~ poly(wt, 2, raw=TRUE)", 2, 203.7454488, [37.7215608, 20.3295817, 11.8079166]),
    ("mpg ~ bs(hp, df=5)", 5, 266.5246994, [31.3446406, 17.5026913, 23.0116233]),
    (
        "mpg ~ bs(wt, knots=c(2.5, 3.5), degree=2)",
        4,
        201.7948244,
        [34.6842009, 20.1043294, 11.1049071],
    ),
    ("mpg ~ ns(hp, df=3)", 3, 269.0464556, [33.3678726, 17.5061196, 15.7895763]),
    ("mpg ~ scale(wt) + I(hp^2)", 2, 223.1050982, [31.5453867, 21.290372, -1.09274835]),
    ("log(mpg) ~ wt + offset(log(hp))", 1, 5.783968146, [3.13797069, 3.220807, 2.34325696]),
    ("mpg ~ factor(cyl)*wt", 5, 155.8888004, [33.9241708, 20.0685267, 10.7134015]),
    ("mpg ~ factor(cyl)*factor(am)", 5, 239.0591667, [22.9, 20.5666667, 15.4]),
    ("mpg ~ factor(cyl)/wt", 5, 155.8888004, [33.9241708, 20.0685267, 10.7134015]),
    ("mpg ~ 0 + factor(cyl):wt", 3, 1397.193732, [10.7402569, 18.698042, 21.4943304]),
    ("mpg ~ (wt + hp + disp)^2 - wt:hp", 5, 127.6686394, [34.3628068, 19.3124955, 4.06278819]),
    (
        "mpg ~ I(wt > 3 & hp < 200) + pmax(hp - 150, 0)",
        2,
        590.9026766,
        [24.6602524, 24.6602524, 1.25521179],
    ),
    (
        "1/mpg ~ wt + wt %in% factor(am)",
        2,
        0.001636325557,
        [0.0167552511, 0.0542014879, 0.10778699],
    ),
]


@pytest.mark.parametrize(("formula", "size", "rss", "predicted"), FROM_R)
def test_fits_predictions_and_round_trips_equal_r(mtcars, tmp_path, formula, size, rss, predicted):
    model = lw.ols(formula, mtcars)
    model.save(tmp_path / "model.json")
    split = lw.ols(formula, mtcars, split_factors=True)
    for same in (
        model,
        split,
        lw.ols(formula, mtcars, hierarchy=False),
        lw.ols(model.formula, data=mtcars),
        lw.ols(split.formula, mtcars),
        lw.load_model(tmp_path / "model.json"),
        pickle.loads(pickle.dumps(model)),
    ):
        assert (same.size, same.rss) == (size, pytest.approx(rss, rel=1e-8))
        assert_allclose(same.predict(NEW), predicted, rtol=1e-7)


def test_bases_and_names_equal_r(mtcars):
    assert_allclose(
        lw.ols("mpg ~ poly(wt, 3)", mtcars).slopes, [-29.1157217, 8.6357680, 0.27488738]
    )
    assert_allclose(lw.ols("mpg ~ bs(hp, df=5)", mtcars).slopes[:2], [-1.79079800, -11.4349276])
    names = make_design("mpg ~ factor(cyl)*factor(gear)", mtcars, {}).terms.columns
    assert names[4:6] == ("factor(cyl)6:factor(gear)4", "factor(cyl)8:factor(gear)4")


def test_cr_equals_formulaic(mtcars):
    from formulaic import model_matrix

    expected = model_matrix("0 + cr(hp, df=5)", mtcars)
    assert_allclose(make_design("mpg ~ cr(hp, df=5)", mtcars, {}).X, expected, atol=1e-12)


@pytest.mark.parametrize(
    ("formula", "terms", "intercept"),
    [
        ("y ~ .", "a b c", True),
        ("log(y) - a ~ . - 1", "b c", False),
        ("y ~ 0 + . - b", "a c", False),
        ("y ~ (a - 1)", "a", False),
        ("y ~ .^2 - c:a", "a b c a:b b:c", True),
        ("y ~ (a + b + c)**1000000", "a b c a:b a:c b:c a:b:c", True),
        ("y ~ a:b + c + b:a + c", "c a:b", True),
        ("y ~ (a + b)/c", "a b a:b:c", True),
        ("y ~ I(a**2) + I(a ^ 2) + {a*b}", "I(a**2) I(a*b)", True),
        ("y ~ 1", "", True),
        ("y ~ " + " + ".join("abc" * 1000), "a b c", True),
    ],
    ids=lambda value: str(value)[:30],
)
def test_operators(formula, terms, intercept):
    made = make_design(formula, {name: np.arange(1.0, 9) for name in "abcy"}, {})
    assert (list(made.terms.names), made.intercept) == (terms.split(), intercept)


ODD_NAMES = [
    *("lot area", "Sepal.Length", "class", "in", "2019", "1st", "a:b", "log(x)", "x`y", "µ", "."),
    *("it's", "a\\", "a\nb", "", "~", "True", "df", "np", "v0", "Q", "__import__('os').abort()"),
]


def test_any_name_stays_a_name():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.uniform(1, 2, (60, len(ODD_NAMES))), columns=ODD_NAMES)
    frame = frame.assign(g=["')", '"`', "\\"] * 20, y=rng.normal(size=60))
    for options in ({}, {"split_factors": True}):
        model = lw.ols("y ~ .", frame, **options)
        assert list(model.terms[: len(ODD_NAMES)]) == ODD_NAMES
        assert_allclose(lw.ols(model.formula, frame).slopes, model.slopes)
    formula = "y ~ log(`a\nb`) + I(class * Sepal.Length * µ * 1st) + bs(df, df=3) + np.log(np)"
    made = make_design(formula, frame, {})
    loaded = coding_from_json(json.loads(json.dumps(coding_to_json(made.coding))))
    assert_array_equal(loaded.columns(frame, range(4))[0], made.X)
    assert_allclose(made.X[:, 1], frame[["class", "Sepal.Length", "µ", "1st"]].prod(axis=1))


@pytest.mark.parametrize(
    "term",
    [
        *("I(wt - wt.mean())", "I(wt / np.std(wt))", "I(wt > median(wt))", "center(wt)"),
        *("pmin(wt, quantile(wt, 0.8))", "scale(log(wt))", "poly(wt, 2)", "bs(wt, df=5)"),
        *("ns(wt, df=3)", "cr(wt, df=4)", "ns(carb, df=6)"),
    ],
)
def test_transforms_learn_from_the_given_rows_alone(mtcars, term):
    frame = mtcars.assign(mpg=mtcars.mpg.where(mtcars.index != 3))
    options, train = {"missing": "drop"}, np.arange(20)
    made = make_design(f"mpg ~ {term}", frame, options, learn_from=train)
    trained = make_design(f"mpg ~ {term}", frame.iloc[train], options)
    assert made.learns
    assert_allclose(made.X, trained.coding.columns(frame, [0], made.rows)[0], atol=1e-12)
    assert_allclose(made.X[:19], trained.X, atol=1e-12)
    assert not make_design("mpg ~ log(wt) + C(cyl) + poly(hp, 2, raw=True)", mtcars, {}).learns


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("wt + hp", "needs a response"),
        ("mpg ~ wtt", "did you mean 'wt'"),
        ("mpg ~ . - wtt", "did you mean 'wt'"),
        ("mpg ~ wt hp", "Missing operator between `wt` and `hp`.$"),
        ("mpg ~ wt^2", r"I\(wt\*\*2\)"),
        ("mpg ~ 2*wt", "the number 2 is not a term"),
        ("mpg ~ lgo(wt)", "no function 'lgo'; formulas run no code"),
        ("mpg ~ lag(wt, 1)", "no function 'lag'; each row is read alone"),
        ("mpg ~ (wt > 3 | vs)", "'>' is not an operator"),
        ("mpg ~ wt | cyl | hp ~ qsec", "second ~"),
        ("mpg ~ I(wt @ hp)", "not an expression$"),
        ("mpg ~ wt | cyl", "not an operator"),
        ("mpg ~ log(wt", "not closed"),
        ("mpg ~ wt + mpg", "also on the right"),
        ("mpg ~ wt:offset(hp)", "offset cannot be part"),
        ("poly(mpg, 2) ~ wt", "single column"),
        ("C(cyl) ~ wt", "must hold numbers"),
        ("mpg ~ log(vs)", "infinite or undefined in 18 of the rows, as where vs is 0"),
        ("mpg ~ I(sqrt(wt - 3) > 1)", "infinite or undefined"),
        ("mpg ~ I(wt * 9**9**9**9)", "infinite or undefined"),
        ("mpg ~ mean(wt)", "a value for each row"),
        ("mpg ~ poly(cyl, 3)", "distinct values"),
        ("mpg ~ bs(wt, df=1e9)", "df must be from 3 to 1,000"),
        ("mpg ~ C(cyl, ref=5)", "no level '5'"),
        ("mpg ~ C(cyl + 1e17)", "would be rounded"),
        ("mpg ~ sqrt(wt, hp)", "arguments"),
        ("mpg ~ mine(wt)", "compute it as a column"),
        ("mpg ~ I(wt.cumsum())", "compute it as a column"),
        ("mpg ~ np.save('x', wt)", "compute it as a column"),
        ("mpg ~ I(wt[0])", "compute anything else as a column"),
        ("mpg ~ I(wt.__class__)", "no column"),
        ("mpg ~ I(wt # + hp\n)", "not an expression"),
        ("mpg ~ I(" + "-" * 300 + "wt)", "nests more than"),
        ("mpg ~ " + "(" * 2000 + "wt" + "):hp" * 2000, "nests"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_formulas_name_their_cause(mtcars, formula, message):
    with pytest.raises(ValueError, match=message):
        lw.ols(formula, mtcars)


# Another tool's spelling or a slip, the advice that it gets, and the formula that follows that.
ADVICE = [
    ("wt + (1 | cyl)", "random effects.*C(g)", "wt + C(cyl)"),
    ("(vs | am)", "I(a | b)", "I(vs | am)"),
    ("C(cyl, Treatment(6))", "C(g, ref='b')", "C(cyl, ref='6')"),
    ("C(cyl, contr.sum)", "write C(g)", "C(cyl)"),
    ("factor(cyl, levels=c(6, 4, 8))", "factor(x, ref=..., min_count=...)", "factor(cyl, ref=6)"),
    ("i(cyl, wt)", "C(g):x", "C(cyl):wt"),
    ("ib6.cyl", "C(cyl, ref=6)", "C(cyl, ref=6)"),
    ("c.wt", "write wt alone", "wt"),
    ("c.wt##i.cyl", "a##b as a*b", "wt*C(cyl)"),
    ("cars$wt", "name alone", "wt"),
    ("cars['wt']", "name alone", "wt"),
    ("s(wt)", "ns(x, df=4)", "ns(wt, df=4)"),
    ("te(wt, hp)", "ns(x, df=3) * ns(z, df=3)", "ns(wt, df=3) * ns(hp, df=3)"),
    ("lsp(wt, 3)", "degree=1", "bs(wt, knots=[2, 4], degree=1)"),
    ("splines::ns(wt, 4)", "without its package", "ns(wt, 4)"),
    ("math.log(wt)", "write log(", "log(wt)"),
    ("standardize(wt)", "I(center(x) / np.std(x))", "I(center(wt) / np.std(wt))"),
    ("interaction(vs, am)", "C(a):C(b)", "C(vs):C(am)"),
    ("cut(wt, 3)", "C((x > 2) + (x > 4))", "C((wt > 2) + (wt > 4))"),
    ("np.logical_not(am)", "!a", "I(!am)"),
    ("poly(wt, 2, raw=T)", "as TRUE", "poly(wt, 2, raw=TRUE)"),
    ("poly(wt, 2L)", "write 2", "poly(wt, 2)"),
    ("sin(pi * wt)", "np.pi", "sin(np.pi * wt)"),
    ("I(cyl %in% 4:6)", "c(4, 5, 6)", "I(cyl %in% c(4, 5, 6))"),
    ("I(2 < wt < 3)", "(a < x) & (x < b)", "I((2 < wt) & (wt < 3))"),
    ("ifelse(wt > 3, 'a', 'b')", "C(ifelse(x > 0, 1, 2))", "C(ifelse(wt > 3, 1, 2))"),
    ("bs(wt, df=5, knots=3)", "not both", "bs(wt, knots=3)"),
    ("1/wt", "I(...)", "I(1/wt)"),
    ("wt > 3", "I(...)", "I(wt > 3)"),
    ("wt^0.5", "I(x**0.5)", "I(wt**0.5)"),
    ("`lot area`^2", "I(`lot area`**2)", "I(`lot area`**2)"),
    ("wt - offset(hp)", "+ offset(-x)", "wt + offset(-hp)"),
    ("log(lot area)", "as `lot area`", "log(`lot area`)"),
    ("2019", "as `2019`", "`2019`"),
]


@pytest.mark.parametrize(("written", "advice", "followed"), ADVICE, ids=[row[0] for row in ADVICE])
def test_the_advice_of_an_error_works(mtcars, written, advice, followed):
    cars = mtcars.assign(**{"lot area": mtcars.disp, "2019": mtcars.hp})
    with pytest.raises(ValueError, match=".*".join(map(re.escape, advice.split(".*")))):
        lw.ols(f"mpg ~ {written}", cars)
    assert lw.ols(f"mpg ~ {followed}", cars).size > 0


def test_fixed_effects_after_a_bar_are_sent_to_absorb(mtcars):
    with pytest.raises(ValueError, match="absorb="):
        lw.ols("mpg ~ wt | cyl", mtcars)
    assert lw.ols("mpg ~ wt", mtcars, absorb=["cyl"]).size == 1


def test_expansion_is_limited():
    frame = pd.DataFrame(np.eye(400)[:, :200]).add_prefix("x").assign(id=np.arange(400), y=1.0)
    with pytest.raises(ValueError, match="limit of 100,000 terms"):
        make_design("y ~ .**3", frame, {})
    with pytest.raises(ValueError, match="at most 10 variables"):
        make_design("y ~ " + ":".join(frame.columns[:11]), frame, {})
    for options in ({}, {"split_factors": True}):
        with pytest.raises(ValueError, match=r"160,000 columns.*widest term is 'C\(id\):C\(-id\)'"):
            make_design("y ~ C(id):C(-id)", frame, options)


def test_a_damaged_coding_is_a_value_error_or_still_a_coding(mtcars):
    coding = make_design("mpg ~ C(cyl)*scale(wt) + bs(hp) + poly(drat, 2)", mtcars, {}).coding
    text = json.dumps(coding_to_json(coding))

    record, refused = json.loads(text), 0
    for node, key in list(places(record)):
        good = node[key]
        for node[key] in (None, -1, 10**30, [], {}, "open('x')"):
            try:
                loaded = coding_from_json(record)
                X, _ = loaded.columns(mtcars[:3], np.unique(loaded.term_of_block))
            except ValueError:
                refused += 1
            else:
                assert X.shape == (3, len(loaded.of_column))
        node[key] = good
    assert refused > 100
