"""The format, version and checksum around a saved file."""

import pytest

from leapwise._support import Envelope

NOTES = Envelope("notes", 2, lambda content: content["body"])


def test_this_version_and_earlier_ones_are_read(tmp_path):
    for version in (1, 2):
        NOTES._replace(version=version).write(tmp_path / "file", {"body": [1.5, None]})
        expected = {"format": "notes", "version": version, "body": [1.5, None]}
        assert NOTES.read(tmp_path / "file") == expected


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("1.5", "1.6", "changed after it was saved"),
        ('"version": 2', '"version": 3', "version 3, so upgrade"),
        ('"notes"', '"other"', "another kind of file"),
        ('"body"', '"lost"', "damaged"),
        ("}", "", "damaged"),
    ],
)
def test_a_refusal_names_its_reason(tmp_path, old, new, reason):
    path = tmp_path / "file"
    NOTES.write(path, {"body": [1.5]})
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(ValueError, match=reason):
        NOTES.read(path)
