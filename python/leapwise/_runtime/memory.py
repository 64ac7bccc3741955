"""Refusing work that the memory cannot hold.

Linux grants more memory than it has and kills the process that then uses it, so large needs are
checked beforehand. Elsewhere, and under a cap on the address space, the allocation itself fails.
"""

import math
import re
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
    """Bytes, within the limits of the process's control groups; infinite where unknown."""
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
