"""Small tools that the tests of several packages share."""

import subprocess
import sys


def run_python(code, *arguments, status=0):
    """Runs the code in a new interpreter, which must end with this exit status."""
    command = [sys.executable, "-c", code, *arguments]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert done.returncode == status, done.stderr
    return done


def unwrapped(result):
    """A printout on one line, so that a phrase is found wherever the lines break."""
    return " ".join(repr(result).split())


def places(value):
    """Each entry of nested dicts and lists, as its holder and its key."""
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])
