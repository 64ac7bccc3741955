"""What saved models and checkpoints share: JSON with a format, a version and a checksum."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from leapwise._support.checks import whole_number
from leapwise._support.files import write_atomically


class Envelope(NamedTuple):
    format: str
    version: int  # the one that is written; earlier ones are read too
    signed: Callable[[dict[str, Any]], object]  # what the checksum covers, given the other keys

    def write(self, path: str | os.PathLike[str], content: dict[str, Any]) -> None:
        """Replace the file atomically, with a line for each key."""
        whole = {"format": self.format, "version": self.version, **content}
        whole["sha256"] = self._checksum(whole)
        lines = ",\n".join(f' "{key}": {json.dumps(value)}' for key, value in whole.items())
        write_atomically(path, f"{{\n{lines}\n}}\n".encode())

    def read(self, path: str | os.PathLike[str]) -> dict[str, Any]:
        """The file's keys. A ValueError says why it is refused, in a clause that starts "it"."""
        stored = Path(path).read_bytes()
        try:
            content = json.loads(stored)
            is_ours = content["format"] == self.format
            version = whole_number("version", content["version"], 1)
            is_intact = version > self.version or content.pop("sha256") == self._checksum(content)
        except (ValueError, TypeError, LookupError, OverflowError, RecursionError):
            is_ours = False
        if not is_ours:
            raise ValueError("it is damaged, or is another kind of file")
        if version > self.version:
            raise ValueError(f"it has format version {version}, so upgrade leapwise")
        if not is_intact:
            raise ValueError("it is damaged, or was changed after it was saved")
        return dict(content)

    def _checksum(self, content: dict[str, Any]) -> str:
        import hashlib  # loads OpenSSL, which most imports of leapwise never need

        return hashlib.sha256(json.dumps(self.signed(content), sort_keys=True).encode()).hexdigest()
