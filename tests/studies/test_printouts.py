"""At 73 terms, each study's printout fits a screen and still shows its conclusion."""

import pytest

import leapwise as lw

CALLS = {
    "validation": (lambda *data, **more: lw.cross_validate(*data, cv=2, **more), "least error"),
    "ridges": (lambda *data, **more: lw.validate(*data, ridge=[0, 1], **more), "least error"),
    "stability": (lambda *data, **more: lw.stability(*data, repeats=2, cv=2, **more), "90%"),
    "bootstrap": (
        lambda *data, **more: lw.stability(
            *data, bootstrap=True, repeats=6, criterion="bic", **more
        ),
        "median",
    ),
    "inference": (lambda *data, **more: lw.split_inference(*data, size=60, **more), "Gr_Liv_Area"),
    "average": (
        lambda *data, **_: lw.average(*data, max_terms=3, max_size=90, method="exact"),
        "73 terms",
    ),
}


@pytest.mark.parametrize("name", CALLS)
def test_a_screen(ames, name):
    call, conclusion = CALLS[name]
    text = repr(call("log(Sale_Price) ~ .", ames.iloc[::3], search="forward", max_size=90))
    assert text.count("\n") < 50
    assert conclusion in text
