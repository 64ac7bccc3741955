"""Refusing work that the memory cannot hold.

Linux and macOS grant more memory than they have, and kill the process that then uses it. Windows
refuses, but perhaps late in the work and without a remedy. So large needs are checked beforehand.
Under a cap on the address space, the allocation itself fails.
"""

import math
import os
import re
import sys
from contextlib import suppress
from pathlib import Path

_UNCHECKED = 64 << 20  # bytes
_PROC, _CGROUP = Path("/proc"), Path("/sys/fs/cgroup")


class TooLittleMemory(MemoryError):
    """Its message names the need and the remedy."""


def require_memory(size: float, what: str, remedy: str) -> None:
    if size > _UNCHECKED and size > (free := available_memory()):
        raise TooLittleMemory(
            f"{what} would need about {size / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB "
            "are available; " + remedy
        )


def available_memory() -> float:
    """Bytes; infinite where unknown."""
    if sys.platform == "win32":
        return _windows_memory()
    if sys.platform == "darwin":
        # macOS compresses or swaps out other programs to make room, so all of it may be had.
        return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return _linux_memory()


if sys.platform == "win32":

    def _windows_memory() -> float:
        """What the process may still commit, in memory or in the paging file."""
        import ctypes

        # MEMORYSTATUSEX is eight words. The first holds its size, and the fifth ullAvailPageFile.
        status = (ctypes.c_uint64 * 8)(64)
        return status[4] if ctypes.WinDLL("kernel32").GlobalMemoryStatusEx(status) else math.inf


def _linux_memory() -> float:
    """Free memory and swap, within the limits of the process's control groups."""
    free = math.inf
    with suppress(OSError, KeyError):
        machine = _fields(_PROC / "meminfo")
        free = 1024 * (machine["MemAvailable"] + machine["SwapFree"])
        own = re.search(r"^0::/(.*)$", (_PROC / "self/cgroup").read_text(), re.MULTILINE)
        group = Path(own[1] if own else "")
        for folder in (_CGROUP / each for each in (group, *group.parents)):
            with suppress(OSError, KeyError, ValueError):  # no limit reads "max"
                limit = int((folder / "memory.max").read_text())
                free = min(free, limit - _fields(folder / "memory.stat")["anon"])
    return max(free, 0)


def _fields(path: Path) -> dict[str, int]:
    return {key: int(value) for key, value in re.findall(r"(\w+):? +(\d+)", path.read_text())}
