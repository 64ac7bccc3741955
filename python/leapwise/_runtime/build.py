"""What this copy of the package was built with."""

from typing import Any

from leapwise import _core
from leapwise._runtime.job import Job
from leapwise._support import __version__


def build_info() -> dict[str, Any]:
    """How the core was built, and what it will use on this machine.

    Returns
    -------
    dict
        `version`; `compiler`; `openmp`, without which the default is one thread; `threads`,
        the number that a call made here would use by default; `simd`, the instruction set in use;
        and `simd_supported`, any of which the environment variable `LEAPWISE_SIMD` may name.
    """
    return {
        "version": __version__,
        "compiler": _core.compiler,
        "openmp": _core.has_openmp,
        "threads": Job().runtime.threads,
        "simd": _core.default_target(),
        "simd_supported": _core.supported_targets(),
    }
