"""Every expected value here is R 4.2's output, less 1 where it is a position."""

import numpy as np
import pandas as pd
import pytest

from leapwise.rcompat import set_seed

CALLS = [
    (8,),
    (70000, 3, True),
    (65536, 3),
    (2 * 10**7, 3),
    (1, 2, True),
    (3, 12, True, [0.2, 0.6, 0.2]),
    (2, 8, True, [0.5, 0.5]),
    (7, 7, False, [1, 2, 1, 1, 3, 2, 1]),
    (9, 12, True, [1] * 9),
]
DRAWS = {
    "Rejection": [
        [5, 4, 6, 1, 3, 0, 2, 7],
        [52506, 27533, 66359],
        [31703, 29367, 28274],
        [19186906, 13110154, 4568616],
        [0, 0],
        [1, 2, 1, 0, 1, 1, 1, 1, 2, 1, 1, 1],
        [0, 1, 1, 0, 0, 0, 1, 1],
        [1, 4, 0, 5, 3, 2, 6],
        [4, 2, 3, 2, 7, 7, 2, 3, 4, 2, 7, 4],
        [0.333933657966554, 0.91390628204681],
    ],
    "Rounding": [
        [2, 3, 1, 0, 5, 6, 4, 7],
        [41928, 24105, 12781],
        [52506, 22380, 47015],
        [10838446, 8432746, 8913553],
        [0, 0],
        [1, 2, 1, 0, 1, 2, 1, 1, 1, 1, 1, 2],
        [1, 1, 1, 0, 1, 1, 0, 1],
        [4, 6, 5, 2, 0, 3, 1],
        [0, 7, 5, 8, 1, 7, 3, 8, 3, 3, 2, 4],
        [0.705347337760031, 0.599743870086968],
    ],
}


@pytest.mark.parametrize("kind", DRAWS)
def test_a_run_of_calls_draws_what_r_draws(kind):
    r = set_seed(-7, kind)
    assert [r.sample(*call).tolist() for call in CALLS] == DRAWS[kind][:-1]
    assert r.runif(2) == pytest.approx(DRAWS[kind][-1], abs=1e-14)


def left_out(n, train):
    return np.setdiff1d(np.arange(n), train).tolist()


def test_the_textbook_splits(textbook):
    hitters = textbook["hitters"]
    assert left_out(263, set_seed(10).sample(263, 175)) == hitters["validation"]["test"]
    train = set_seed(1).sample([True, False], 263, replace=True)
    assert np.flatnonzero(~train).tolist() == hitters["validation_half"]["test"]
    blocks = pd.cut(np.arange(263), 10, labels=False) + 1
    assert set_seed(2).sample(blocks).tolist() == hitters["cv"]["folds"]
    for i in range(50):
        assert (
            left_out(263, set_seed(i + 1).sample(263, 175)) == hitters["validation_50"]["test"][i]
        )
        folds = set_seed(i + 1).sample(range(1, 11), 263, replace=True)
        assert folds.tolist() == hitters["cv_50"]["folds"][i]
    train = set_seed(1234, "Rounding").sample(315, 215)
    assert left_out(315, train) == textbook["retinol"]["validation"]["test"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ((3, 4), "replace=True"),
        ((0, 1, True), "0 values"),
        ((3, 2, False, [1, 0, 0]), "only 1 positive"),
        ((3, 2, False, [1, -1, 1]), "negative"),
        ((300, 2, True, [1] * 300), "export the draws"),
    ],
)
def test_impossible_draws_are_refused(call, message):
    with pytest.raises(ValueError, match=message):
        set_seed(1).sample(*call)
