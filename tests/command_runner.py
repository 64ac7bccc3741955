"""Runs the command in this process."""

import io
import json
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple

from leapwise._command.main import main


class Ran(NamedTuple):
    code: int
    out: str
    err: str


def run(*argv):
    out, err = io.TextIOWrapper(io.BytesIO(), "utf-8"), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err):
        code = main([str(argument) for argument in argv])
    out.seek(0)
    return Ran(code, out.read(), err.getvalue())


def strict_json(text):
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    return json.loads(text, parse_constant=refuse)


def result(*argv):
    ran = run(*argv, "--json")
    assert (ran.code, ran.err) == (0, "")
    return strict_json(ran.out)


def refusal(*argv):
    ran = run(*argv)
    assert ran.code != 0
    assert ran.out == ""
    assert ran.err.count("\n") == 1
    return ran.err
