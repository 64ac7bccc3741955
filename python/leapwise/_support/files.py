"""Writing a file so that a crash leaves either the old contents or the new."""

import errno
import os
import stat
import time
import zlib
from contextlib import suppress
from pathlib import Path

# Windows cannot replace a file that is open, and a virus scanner opens each new one for a moment.
# These are the seconds between tries.
_PAUSES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0) if os.name == "nt" else ()


def write_atomically(path: str | os.PathLike[str], data: bytes) -> None:
    target = _replaceable(path)
    temporary = _temporary(target)
    try:
        with temporary.open("xb") as file:
            if target.is_file():
                temporary.chmod(target.stat().st_mode)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        _replace(temporary, target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        with suppress(OSError):
            temporary.unlink()


def remove_temporaries(path: str | os.PathLike[str]) -> None:
    """Remove what killed processes left of their writes to this path, and to no other."""
    target = Path(path).resolve()
    for stale in target.parent.glob(f"{_prefix(target)}*.tmp"):
        with suppress(OSError):
            stale.unlink()


def check_writable(path: str | os.PathLike[str]) -> None:
    """Fail before long work, rather than after it, on a path that cannot be written."""
    try:
        trial = _temporary(_replaceable(path))
    except OSError as error:
        raise ValueError(f"{os.fspath(path)!r}: {error.strerror}") from None
    try:
        trial.touch()  # os.access knows nothing of the permissions of a folder on Windows
    except OSError:
        message = f"the folder of {os.fspath(path)!r} does not exist or cannot be written"
        raise ValueError(message) from None
    with suppress(OSError):
        trial.unlink()


def _replace(temporary: Path, target: Path) -> None:
    for pause in _PAUSES:
        with suppress(PermissionError):
            return os.replace(temporary, target)
        time.sleep(pause)
    try:
        os.replace(temporary, target)
    except PermissionError as error:
        advice = "; close any program that has it open" if _PAUSES else ""
        raise OSError(error.errno, f"{error.strerror}{advice}") from None


def _replaceable(path: str | os.PathLike[str]) -> Path:
    """Where the path leads, so that a symbolic link stays one. A rename would replace anything."""
    with suppress(FileNotFoundError):
        mode = Path(path).stat().st_mode
        if not stat.S_ISREG(mode):
            code = errno.EISDIR if stat.S_ISDIR(mode) else errno.EINVAL
            reason = "it is a folder, a pipe or a device; give the name of a file"
            raise OSError(code, reason, os.fspath(path))
        if not (mode & 0o222 and os.access(path, os.W_OK)):  # the superuser always has access
            reason = "it is read-only; make it writable, or give another name"
            raise OSError(errno.EACCES, reason, os.fspath(path))
    return Path(path).resolve()


def _temporary(target: Path) -> Path:
    return target.with_name(f"{_prefix(target)}{os.urandom(8).hex()}.tmp")


def _prefix(target: Path) -> str:
    """The target's own name could make the temporary one too long."""
    return f".leapwise-{zlib.crc32(os.fsencode(target.name)):08x}-"
