"""Writing a file so that a crash leaves either the old contents or the new."""

import errno
import os
import stat
import zlib
from contextlib import suppress
from pathlib import Path


def write_atomically(path: str | os.PathLike[str], data: bytes) -> None:
    target = _replaceable(path)
    temporary = target.with_name(f"{_prefix(target)}{os.urandom(8).hex()}.tmp")
    try:
        with temporary.open("xb") as file:
            if target.is_file():
                temporary.chmod(target.stat().st_mode)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(target)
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
        folder = _replaceable(path).parent
    except OSError as error:
        raise ValueError(f"{os.fspath(path)!r}: {error.strerror}") from None
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise ValueError(f"the folder of {os.fspath(path)!r} does not exist or cannot be written")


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


def _prefix(target: Path) -> str:
    """The target's own name could make the temporary one too long."""
    return f".leapwise-{zlib.crc32(os.fsencode(target.name)):08x}-"
