"""Messages keep their mentions as data, and users' text as it is."""

import pickle

import pytest

from leapwise._support import advice, message_of, spell_mentions, whole_number


def shouted(text):
    return spell_mentions(text, lambda mention: f"<{mention.name} {mention.value}>")


def test_python_sees_an_ordinary_string():
    message = advice("pass {missing} or {sigma2:sigma2=}{: (see .x)} to {ols}", missing="drop")
    assert message == str(ValueError(message)) == "pass missing='drop' or sigma2= (see .x) to ols"
    assert shouted(message) == "pass <missing drop> or <sigma2 None>< None> to <ols None>"


def test_added_text_is_never_a_mention():
    message = "column {max_size}: " + advice("lower {max_size}") + " max_size"
    assert shouted(message) == "column {max_size}: lower <max_size None> max_size"


def test_an_error_keeps_its_mentions_between_processes():
    with pytest.raises(ValueError, match=r"^n_best must be at least 1") as raised:
        whole_number("n_best", 0, 1)
    error = pickle.loads(pickle.dumps(raised.value))
    assert shouted(message_of(error)) == "<n_best None> must be at least 1, not 0"
