"""stepwise: against R's step, against refitting, and where it has to stop."""

import itertools
import pickle

import numpy as np
import pytest

import leapwise as lw
from oracles.stepwise import Oracle, random_case


def unordered(names):
    return [sorted(name.lstrip("+- ").split(":")) for name in names]


def assert_as_in_r(steps, expected):
    assert [move[0] for move in steps.moves] == [move[0] for move in expected["steps"]]
    assert unordered(steps.moves) == unordered(expected["steps"])
    assert sorted(unordered(steps.model.terms)) == sorted(unordered(expected["terms"]))
    assert [steps.model.rss, steps.rss[-1]] == pytest.approx([expected["rss"]] * 2, rel=1e-9)


def test_hitters_from_full(hitters, textbook):
    steps = lw.stepwise("Salary ~ .", hitters, start="full")
    assert_as_in_r(steps, textbook["hitters"]["step_aic_from_full"])


def test_fat_from_full(fat, textbook):
    expected = textbook["fat_comparison"]
    steps = lw.stepwise("brozek ~ .", fat.drop(index=expected["test"]), start="full")
    assert_as_in_r(steps, expected["step_aic"])
    test = fat.loc[expected["test"]]
    mse = np.mean((steps.model.predict(test) - test.brozek) ** 2)
    assert mse == pytest.approx(expected["step_aic"]["mse"])


def test_carseats(carseats, textbook):
    steps = lw.stepwise("Sales ~ .", carseats, criterion="bic")
    assert_as_in_r(steps, textbook["carseats"]["step_bic_from_empty"])
    expected = textbook["carseats"]["step_aic_interactions"]
    assert_as_in_r(lw.stepwise(expected["formula"], carseats), expected)


def models_of(steps):
    """The models on the way, less those that only wait for an idle term to leave."""
    models = [frozenset(steps.start.terms)]
    for move, change in zip(steps.moves, np.diff(steps.sizes), strict=True):
        models.append((models[-1] if change else models.pop()) ^ {move[2:]})
    return models


@pytest.mark.parametrize("seed", [*range(64), *range(64, 96, 3)])
def test_steps_match_refitting(seed):
    frame, terms, options = random_case(seed)
    oracle = Oracle(frame, terms, **options)
    criterion = ["aic", "bic", "cp", "adj_r2", 1.0][seed % 5]
    for direction, start in (("both", []), ("both", terms), ("forward", []), ("backward", terms)):
        ways = [
            ({"criterion": criterion}, oracle.by_criterion(start, direction, criterion)),
            (
                {"p_enter": 0.2, "p_remove": 0.25},
                oracle.by_tests(start, direction, lambda _, p: p < 0.2, lambda _, p: p > 0.25),
            ),
            (
                {"f_enter": 2.1, "f_remove": 2},
                oracle.by_tests(start, direction, lambda f, _: f > 2.1, lambda f, _: f < 2),
            ),
        ]
        for rule, expected in ways:
            formula = "y ~ " + " + ".join(terms)
            steps = lw.stepwise(formula, frame, direction=direction, start=start, **rule, **options)
            assert models_of(steps) == expected
        tests = [oracle.test(*pair) for pair in itertools.pairwise(expected)]
        table = steps.table[steps.table.df > 0]
        np.testing.assert_allclose(table[["f", "p_value"]], np.reshape(tests, (-1, 2)), rtol=1e-5)


def test_every_term_may_leave(mtcars):
    steps = lw.stepwise("qsec ~ drat + wt", mtcars, direction="backward", p_remove=0.1)
    assert steps.moves == ("- drat", "- wt")
    assert steps.table.p_value.tolist() == pytest.approx([0.797002, 0.338868], abs=1e-6)
    assert steps.model.predict(mtcars) == pytest.approx([17.84875] * 32)
    assert steps.ending == "no_move"


def test_it_stops_before_the_saturated_fit(mtcars):
    steps = lw.stepwise("mpg ~ .", mtcars[:8], direction="forward", p_enter=0.2)
    assert steps.table.term.tolist() == ["hp", "drat", "disp", "vs", "am"]
    expected = [12.872632, 8.056041, 4.181574, 0.271284, 0.00453363]
    assert steps.table.rss.tolist() == pytest.approx(expected, rel=2e-6)
    assert "rows ran out" in steps.stopped_because


@pytest.mark.parametrize("p", [29, 3000])
def test_noise_never_ends_in_an_exact_fit(p):
    rng = np.random.default_rng(0)
    steps = lw.stepwise(rng.normal(size=(30, p)), rng.normal(size=30), criterion=0.001)
    assert steps.ending == "saturated"
    assert not steps.model.exact
    assert "more slopes than residual degrees of freedom" in repr(steps)


@pytest.mark.parametrize("rule", [{}, {"criterion": "adj_r2"}, {"p_enter": 0.05}, {"f_enter": 4}])
@pytest.mark.parametrize(("p", "start"), [(5, "empty"), (5, "full"), (500, "empty")])
def test_a_true_exact_fit_is_taken(p, start, rule):
    X = np.random.default_rng(0).normal(size=(100, p))
    steps = lw.stepwise(X, 2 * X[:, 0] + 3 * X[:, 1], start=start, **rule)
    assert (steps.model.terms, steps.model.exact, steps.ending) == (("x0", "x1"), True, "exact")
    assert "fits exactly" in repr(steps)


def test_rows_are_dropped_once(mtcars):
    frame = mtcars.assign(drat=mtcars.drat.mask(mtcars.index < 3))
    with pytest.raises(ValueError, match=r"'drat' \(3 rows\)"):
        lw.stepwise("mpg ~ .", frame, direction="backward")
    steps = lw.stepwise("mpg ~ .", frame, direction="backward", missing="drop")
    assert (steps.model.terms, steps.model.n) == (("hp", "wt", "qsec", "am"), 29)
    assert steps.model.rss == pytest.approx(129.973025)
    assert (steps.model.diagnostics(frame).residual ** 2).sum() == pytest.approx(steps.model.rss)
    assert "3 for drat" in repr(steps)


def test_forward_by_aic(mtcars):
    steps = lw.stepwise("mpg ~ .", mtcars, direction="forward")
    table = steps.table
    assert table.columns.tolist() == ["step", "action", "term", "df", "rss", "f", "p_value", "aic"]
    assert table.term.tolist() == ["wt", "cyl", "hp"]
    assert table.rss.iloc[-1] == pytest.approx(176.620520)
    assert table.aic.iloc[-1] == pytest.approx(steps.model.aic)
    assert steps.stopped_because == "no step improves aic"
    assert repr(pickle.loads(pickle.dumps(steps))) == repr(steps)


def test_transformed_terms(mtcars):
    formula = "log(mpg) ~ log(wt) + log(hp) + drat + qsec"
    model = lw.stepwise(formula, mtcars, direction="backward").model
    assert model.coef.tolist() == pytest.approx([4.834693, -0.562282, -0.255319], abs=1e-6)
    assert model.predict({"wt": [3], "hp": [150]}) == pytest.approx([2.937655], abs=1e-6)


def test_sizes_bound_the_steps(mtcars):
    capped = lw.stepwise("mpg ~ .", mtcars, max_size=2)
    assert (capped.model.terms, capped.ending) == (("cyl", "wt"), "size_limit")
    assert lw.stepwise("mpg ~ .", mtcars, min_size=5).model.size == 5
    assert lw.stepwise("mpg ~ .", mtcars, direction="backward", max_size=2).model.size == 2
    with pytest.raises(ValueError, match="no model with a size"):
        lw.stepwise("mpg ~ .", mtcars, direction="backward", start="wt", min_size=2)


def test_a_start_gains_what_the_rules_need(mtcars):
    steps = lw.stepwise("mpg ~ hp * qsec + wt + am", mtcars, start="hp:qsec", include="am")
    assert set(steps.start.terms) == {"hp", "qsec", "hp:qsec", "am"}


def test_tests_on_terms_of_different_widths_cannot_cycle():
    # Equal thresholds on F are the worst case: a wide and a narrow term pay different prices.
    for seed in range(1, 200, 2):
        frame, terms, _ = random_case(seed & ~94)
        steps = lw.stepwise(frame[terms], frame.y, f_enter=1.5)
        models = models_of(steps)
        assert len(set(models)) == len(models) - (steps.ending == "cycle")


def test_no_step_at_all_prints(mtcars):
    steps = lw.stepwise("mpg ~ .", mtcars, p_enter=1e-30)
    assert (len(steps), len(steps.table), steps.model.size) == (0, 0, 0)
    assert "no term has p < 1e-30 to enter" in repr(steps)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"direction": "up"}, "direction must be one of"),
        ({"p_enter": 5}, "p_enter must be from 0 to 1"),
        ({"f_enter": float("nan")}, "f_enter must be"),
        ({"p_enter": 0.1, "f_remove": 4}, "cannot be used together"),
        ({"p_enter": 0.1, "criterion": "bic"}, "criterion and p_enter"),
        ({"direction": "backward", "p_enter": 0.1}, "needs p_remove"),
        ({"criterion": "aik"}, "did you mean 'aic'"),
        ({"start": ["wtt"]}, "start names 'wtt'.*did you mean 'wt'"),
        ({"start": ["wt", "hp"], "at_most_one": [["wt", "hp"]]}, "at_most_one"),
        ({"direction": "forward", "start": "full"}, "nothing to add"),
        ({"direction": "backward", "start": "empty"}, "nothing to drop"),
    ],
)
def test_bad_arguments(mtcars, arguments, message):
    with pytest.raises(ValueError, match=message):
        lw.stepwise("mpg ~ .", mtcars, **arguments)


@pytest.mark.parametrize("arguments", [{"direction": "backward"}, {"criterion": "cp"}])
def test_too_few_rows_are_refused(mtcars, arguments):
    with pytest.raises(ValueError, match=r"too few rows|sigma2"):
        lw.stepwise("mpg ~ .", mtcars[:8], **arguments)


def test_an_f_equal_to_the_threshold_stays_out():
    for scale in np.linspace(1, 2, 20):  # F is 8 at every scale, but for rounding
        steps = lw.stepwise(np.array([0.0, 0, 1, 1]), scale * np.array([0, 1, 2, 3]), f_enter=8)
        assert (len(steps), steps.ending) == (0, "threshold")


@pytest.mark.parametrize(
    "thresholds", [{"p_enter": 0.2, "p_remove": 0.05}, {"f_enter": 2, "f_remove": 4}], ids=str
)
def test_a_term_that_enters_more_easily_than_it_stays_ends_the_steps(mtcars, thresholds):
    # Beside wt and cyl, hp has F = 2.3 and p = 0.14, so it enters and leaves again.
    steps = lw.stepwise("mpg ~ .", mtcars, **thresholds)
    assert (steps.ending, len(steps), set(steps.model.terms)) == ("cycle", 4, {"wt", "cyl"})
