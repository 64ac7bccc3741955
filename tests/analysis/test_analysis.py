"""An analysis runs with neither a report nor the command."""

import pytest

import leapwise as lw
from leapwise._analysis import Analysis, AnalysisSettings, choice


def test_it_returns_the_model_that_validation_chooses(mtcars):
    analysis = Analysis(mtcars, "mpg", AnalysisSettings(criterion="cv", cv=4, seed=3))
    assert analysis.run().terms == lw.cross_validate(mtcars, "mpg", cv=4, seed=3).model.terms
    assert analysis.stability is None
    assert "least cross-validation error" in choice(analysis)


def test_an_error_leaves_the_stages_before_it(mtcars):
    analysis = Analysis(mtcars, "mpg", AnalysisSettings(cv=99))
    with pytest.raises(ValueError, match="99"):
        analysis.run()
    assert analysis.model.terms == ("wt", "qsec", "am")
    assert analysis.validation is None
