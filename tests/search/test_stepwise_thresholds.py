"""Thresholds that let a term enter more easily than it stays."""

import pytest

import leapwise as lw


@pytest.mark.parametrize(
    "thresholds", [{"p_enter": 0.2, "p_remove": 0.05}, {"f_enter": 2, "f_remove": 4}], ids=str
)
def test_the_steps_end_at_the_cycle(mtcars, thresholds):
    # Beside wt and cyl, hp has F = 2.3 and p = 0.14, so it enters and leaves again.
    steps = lw.stepwise("mpg ~ .", mtcars, **thresholds)
    assert (steps.ending, len(steps), set(steps.model.terms)) == ("cycle", 4, {"wt", "cyl"})
