"""What users of R, statsmodels and scikit-learn type first works, or says what to type."""

import re

import pytest
from numpy.testing import assert_array_equal

import leapwise as lw
from leapwise._results import pointers

ALL = "mpg ~ ."


@pytest.fixture(scope="module")
def results(mtcars):
    fit = lw.best_subsets(ALL, mtcars)
    return fit, fit.best(), fit.summary(), lw.stepwise(ALL, mtcars)


def test_a_search_and_steps_answer_for_their_model(results, mtcars):
    fit, model, _, steps = results
    assert repr(fit.summary(mtcars, cov="HC1")) == repr(model.summary(mtcars, cov="HC1"))
    assert repr(steps.summary()) == repr(steps.model.summary())
    assert steps.predict(mtcars, "confidence").equals(steps.model.predict(mtcars, "confidence"))
    assert lw.stepwise(ALL, mtcars, start=model).start.terms == model.terms


def test_a_criterion_alone_is_plotted(results):
    assert [results[0].plot(name).get_ylabel() for name in ("BIC", "rss")] == ["BIC", "RSS"]


def test_method_names_the_other_searches(mtcars):
    for method, expected in {
        "forward": lw.forward(ALL, mtcars),
        "backward": lw.backward(ALL, mtcars),
        "seqrep": lw.forward(ALL, mtcars, swap=True),
        "exhaustive": lw.best_subsets(ALL, mtcars),
    }.items():
        found = lw.best_subsets(ALL, mtcars, method=method)
        assert found.method == expected.method
        assert_array_equal(found.support, expected.support)
    with pytest.raises(ValueError, match="n_best is for the exact search"):
        lw.best_subsets(ALL, mtcars, method="forward", n_best=2)
    with pytest.raises(ValueError, match="method must be one of"):
        lw.best_subsets(ALL, mtcars, method="lasso")


def test_every_attribute_that_an_error_offers_exists(results, mtcars):
    tables = pointers._OF_SUMMARY, pointers._OF_MODEL, pointers._OF_ROWS, pointers._OF_SEARCH
    offered = {text: name for table in tables for name, text in table.items() if "..." not in text}
    names = [*offered.values(), "coef", "bic", "aicc", "adjr2", "term_tests"]
    tried = 0
    for result in results:
        for name in names:
            try:
                getattr(result, name)
            except AttributeError as error:
                code = re.search(r"use (\..*?)(, which|, or|$)", str(error))
                if code and "latex" not in code[1]:  # pandas needs Jinja for that
                    eval("result" + code[1], {"result": result, "data": mtcars, "new": mtcars})
                    tried += 1
    assert tried > 100


def test_other_attribute_errors_stay_as_they_are(results):
    fit, model, *_ = results
    with pytest.raises(AttributeError, match=r'keeps no rows, so use .diagnostics\(data\)\["resi'):
        _ = model.residuals
    with pytest.raises(AttributeError, match="object has no attribute 'nothing'"):
        _ = model.nothing
    with pytest.raises(AttributeError, match="need top_models"):
        _ = fit.weight


@pytest.mark.parametrize(
    ("search", "keyword", "message"),
    [
        (lw.best_subsets, "criterion", r'\.best\("aic"\)'),
        (lw.forward, "n_features_to_select", "max_size"),
        (lw.backward, "p_remove", "stepwise does"),
        (lw.top_models, "cv", "cross_validate"),
        (lw.stepwise, "method", "direction="),
        (lw.stepwise, "k", "criterion"),
        (lw.stepwise, "scope", "start="),
        (lw.ols, "cov_type", "summary"),
    ],
)
def test_keywords_of_other_tools_point_the_way(mtcars, search, keyword, message):
    with pytest.raises(TypeError, match=f"takes no '{keyword}': .*{message}"):
        search(ALL, mtcars, **{keyword: 1})


def test_calls_in_the_manner_of_other_tools_point_the_way(results):
    fit, model, *_ = results
    for call, message in [
        (lambda: lw.stepwise(model), r"stepwise\('mpg ~ wt \+ qsec \+ am', data\)"),
        (lambda: model.summary(cov_type="HC3"), 'cov="HC3"'),
        (lambda: model.summary("HC3"), 'cov="HC3"'),
        (lambda: model.conf_int(alpha=0.05), "level=0.95"),
        (lambda: fit.best(size=3), r"model\(size\)"),
        (lambda: fit.model("bic"), "use best"),
        (lambda: fit.plot(scale="bic"), r'plot\("map", "bic"\)'),
    ]:
        with pytest.raises(TypeError, match=message):
            call()
    with pytest.warns(UserWarning, match="these are 5% intervals; for 95%, give 0.95") as caught:
        model.conf_int(0.05)
    assert caught[0].filename == __file__


def test_adding_to_a_model_that_has_no_other_candidates(mtcars):
    empty, small = lw.ols("mpg ~ 1", mtcars), lw.ols("mpg ~ wt", mtcars)
    for call in (empty.add1, lambda: empty.add1(["wt"]), lambda: empty.add("wt")):
        with pytest.raises(ValueError, match=r"lw.ols\('mpg ~ \.', data\)\.keep\(\)"):
            call()
    with pytest.warns(UserWarning, match=r"\.keep\('wt'\)") as caught:
        assert small.add1().empty
    assert caught[0].filename == __file__
    assert len(lw.ols(ALL, mtcars).keep().add1()) == 10
    assert small.keep().add("wt").add1().empty  # the end of a loop that adds terms
