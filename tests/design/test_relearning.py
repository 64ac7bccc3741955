"""Transforms that learn again in each training set."""

import numpy as np
import pytest

from leapwise._design import Relearning, make_design


@pytest.mark.parametrize(
    "formula",
    [
        "Salary ~ Hits + bs(Years, df=4) * League + Walks + Division",
        "Salary ~ 0 + scale(Hits):poly(Runs, 2):log(AtBat) + center(RBI):I(Years > 5) + Walks",
        "Salary ~ I(Hits > median(Hits)) + ns(Years, df=3)",
        "scale(Salary) ~ Hits + scale(Runs)",
    ],
)
@pytest.mark.parametrize("options", [{}, {"frequencies": "Errors"}, {"split_factors": True}])
def test_only_the_columns_that_learn_need_computing_again(hitters_raw, formula, options):
    options, rows = {"missing": "drop", **options}, np.repeat(np.arange(0, 322, 3), 2)
    whole = make_design(formula, hitters_raw, options)
    before = whole.X.copy()
    quick = Relearning(formula, hitters_raw, options, whole).design(rows)
    afresh = make_design(formula, hitters_raw, options, learn_from=rows)
    assert np.array_equal(quick.X, afresh.X)
    assert np.array_equal(quick.y, afresh.y)
    assert np.array_equal(whole.X, before)
    terms = range(len(afresh.terms.names))
    np.testing.assert_array_equal(
        *(d.coding.columns(hitters_raw, terms)[0] for d in (quick, afresh))
    )
