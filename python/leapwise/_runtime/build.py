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
        `version`; `compiler`; `openmp`, without which threadpoolctl's limits do not apply;
        `threads`, the number that a call made here would use by default; `simd`, the instruction
        set in use; and `simd_supported`, any of which the environment variable `LEAPWISE_SIMD`
        may name.

    Examples
    --------
    >>> import leapwise as lw
    >>> info = lw.build_info()
    >>> info["simd"] in info["simd_supported"]
    True
    """
    return {
        "version": __version__,
        "compiler": _core.compiler,
        "openmp": _core.has_openmp,
        "threads": Job().runtime.threads,
        "simd": _core.default_target(),
        "simd_supported": _core.supported_targets(),
    }
