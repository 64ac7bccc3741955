"""Redirected output on Windows has the local code page, and only ASCII is in all of them."""

import pytest

import leapwise as lw
from command_runner import run

FORMULA = "mpg ~ wt + hp + qsec + C(cyl)"
RESULTS = {
    "subsets": lambda data: lw.best_subsets(FORMULA, data),
    "model": lambda data: lw.best_subsets("mpg ~ .", data).best("adj_r2"),
    "top": lambda data: lw.top_models(FORMULA, data, criterion="adj_r2"),
    "steps": lambda data: lw.stepwise(FORMULA, data, criterion="adj_r2"),
    "summary": lambda data: lw.ols(FORMULA, data).summary(data),
    "glm": lambda data: lw.glm("carb ~ wt + hp", data, family="poisson").summary(),
    "validation": lambda data: lw.cross_validate(FORMULA, data),
    "stability": lambda data: lw.stability(FORMULA, data, repeats=5),
    "average": lambda data: lw.average(FORMULA, data),
}


@pytest.mark.parametrize("name", RESULTS)
def test_a_printout_is_ascii(name, mtcars, capsys):
    result = RESULTS[name](mtcars)
    print(result)
    result.show()
    assert capsys.readouterr().out.isascii()


def test_the_command_writes_ascii(cars_csv):
    ran = run(cars_csv, "-r", "mpg", "--criterion", "adj_r2")
    assert ran.code == 0
    assert (ran.out + ran.err).isascii()
