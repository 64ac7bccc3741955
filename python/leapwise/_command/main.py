"""The entry point, where every failure becomes one line and an exit code."""

import errno
import io
import os
import sys
import warnings
from collections.abc import Sequence

from leapwise._command.arguments import UsageError, parse
from leapwise._command.spelling import in_flags
from leapwise._display import printable
from leapwise._runtime import TooLittleMemory
from leapwise._support import SearchTooLarge, message_of

FAILED, MISUSED, TOO_LARGE, INTERRUPTED, PIPE_CLOSED = 1, 2, 3, 130, 141


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name that the terminal cannot show
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _warn
            arguments = parse(sys.argv[1:] if argv is None else argv)
            from leapwise._command.run import run  # loads pandas, which --help does not need

            run(arguments)
    except UsageError as error:
        return _say(f"{error} (see leapwise --help)", MISUSED)
    except KeyboardInterrupt:
        return _say("interrupted", INTERRUPTED)
    except SearchTooLarge as error:
        return _say(in_flags(message_of(error)), TOO_LARGE)
    except OSError as error:
        if _is_closed_pipe(error):
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # for the flush at exit
            return PIPE_CLOSED
        return _say(f"{error.filename}: {error.strerror}" if error.filename else str(error), FAILED)
    except (ValueError, TypeError, ImportError, TooLittleMemory) as error:
        return _say(in_flags(message_of(error)), FAILED)
    except MemoryError:
        return _say("out of memory; use fewer rows, columns or levels", FAILED)
    return 0


def _is_closed_pipe(error: OSError) -> bool:
    """Windows reports one as an invalid argument."""
    on_windows = os.name == "nt" and error.errno == errno.EINVAL and not error.filename
    return on_windows or isinstance(error, BrokenPipeError)


def _say(message: str, code: int) -> int:
    print(f"leapwise: {printable(message.strip())}", file=sys.stderr)
    return code


def _warn(message: Warning | str, *_: object, **__: object) -> None:
    text = message if isinstance(message, str) else message_of(message)
    _say(f"warning: {in_flags(text)}", 0)
