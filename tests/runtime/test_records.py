"""The core's structs, as Python sees them."""

import copy
import math
import pickle

import numpy as np
import pytest

import leapwise as lw
from leapwise import _core


@pytest.fixture(scope="module")
def fit():
    X = np.random.default_rng(0).normal(size=(30, 5))
    return lw.best_subsets(X[:, 1:], X[:, 0], include="x1", requires={"x2": "x3"})


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_copies_keep_every_field(fit, duplicate):
    piece = _core.search.Piece(forced=[1], excluded=[0, 2], lo=1, bounds=[0.5, 0.25])
    terms = fit.problem.terms.replace(names=fit.term_names, columns=fit.term_names)
    for record in (fit.problem.triangle, terms, fit.selection, piece):
        np.testing.assert_equal(duplicate(record).as_dict(), record.as_dict())
    assert not duplicate(fit.selection).rss.flags.writeable


def test_a_record_changes_only_by_replacement(fit):
    terms = fit.problem.terms
    with pytest.raises(AttributeError):
        terms.forced = ()
    with pytest.raises(TypeError):
        terms.replace(forcd=())
    assert terms.broken_rule([0]).kind is _core.BrokenRule.Kind.forced
    assert terms.replace(forced=()).broken_rule([0]) is None
    rule = terms.broken_rule([1, 2])
    assert (rule.kind, rule.term, rule.other) == (_core.BrokenRule.Kind.needs, 2, 3)


def test_a_triangle_and_terms_must_match(fit):
    triangle, other = fit.problem.triangle, fit.problem.terms.replace(of_column=[0, 1, 2, 3, 4])
    with pytest.raises(ValueError, match="same columns"):
        _core.Problem(triangle, other)
    with pytest.raises(ValueError, match="same columns"):
        _core.fit(triangle, other, [4])


def test_scores_broadcast():
    score = _core.Score([2, 2, 2], [0, 3, math.inf], logarithmic=True)
    assert score.of(1, math.e) == pytest.approx(5)
    assert score.of([0, 1, 2, 3], 1.0).tolist() == [0, 3, math.inf, math.inf]
    assert score.of(0, [0.0, 1.0]).tolist() == [-math.inf, 0]
