"""One call's threads, progress reports and interruption."""

import sys
import threading
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, Self, TypeVar

from leapwise import _core
from leapwise._support import Interrupted, carrying, whole_number

MAX_THREADS = 1024
_QUIET_SECONDS = 1.0

Result = TypeVar("Result")


@dataclass(frozen=True)
class Progress:
    """What a `progress` callable receives, about 20 times a second.

    Attributes
    ----------
    done, total : int
        How much of the work is done, and how much there is.
    unit : str
        What those count, such as "sizes" or "splits".
    seconds : float
        The time since the call began.
    seconds_left : float or None
        An estimate, where there is one.

    Examples
    --------
    >>> import leapwise as lw
    >>> def show(progress: lw.Progress):
    ...     print(f"{progress.done} of {progress.total} {progress.unit}")
    >>> show(lw.Progress(3, 10, "sizes", 1.5, None))
    3 of 10 sizes
    """

    done: int
    total: int
    unit: str
    seconds: float
    seconds_left: float | None


ProgressOption = Literal["auto"] | bool | Callable[[Progress], object]


class Job:
    """The context of one public call. Pass `runtime` to the core and the result to `finish`.

    Every error that leaves the block has a `result`: the work so far, or None if there is none.
    """

    def __init__(
        self,
        unit: str = "steps",
        threads: int | None = None,
        progress: ProgressOption = False,
        stop: threading.Event | None = None,
    ) -> None:
        if not (progress == "auto" or isinstance(progress, bool) or callable(progress)):
            raise ValueError(f"progress must be 'auto', True, False or callable, not {progress!r}")
        if stop is not None and not hasattr(stop, "is_set"):
            raise TypeError(f"stop must be a threading.Event, not {stop!r}")
        self.failure: BaseException | None = None
        self._unit, self._progress, self._stop = unit, progress, stop
        self._bar: Any = None
        job = weakref.proxy(self)  # the garbage collector could not see a cycle through the core
        self.runtime = _core.Runtime(
            _thread_count(threads),
            lambda done, total, seconds_left: job.poll(done, total, seconds_left),
            partial(setattr, job, "failure"),  # runs no Python, so a second Ctrl-C cannot undo it
        )

    def __enter__(self) -> Self:
        if self._stop is not None and self._stop.is_set():
            raise Interrupted("stop was set before the work began")
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if self._bar is not None:
            self._bar.close()
        if error is not None and not hasattr(error, "result"):
            self._hold(error)
            if self.failure is not error or isinstance(error, KeyboardInterrupt):
                self.finish(None)
            carrying(error, None)

    @property
    def seconds(self) -> float:
        return self.runtime.seconds

    def poll(self, done: int, total: int, seconds_left: float = -1) -> bool:
        """Report progress, and return whether to stop. The core calls this, as do Python loops."""
        if self._progress is not False and total:
            left = seconds_left if seconds_left >= 0 else None
            self._report(Progress(done, total, self._unit, self.seconds, left))
        if self.failure is None and self._stop is not None and self._stop.is_set():
            self.failure = KeyboardInterrupt()
        return self.failure is not None

    def catching(self) -> "_Catching":
        """Hold an error until `finish`, so that the caller can first gather the work so far."""
        return _Catching(self._hold)

    def finish(self, result: Result) -> Result:
        """Return the result, unless the work was cut short: then raise the cause, carrying it."""
        if isinstance(self.failure, KeyboardInterrupt):
            if result is None:
                raise Interrupted("interrupted before there was a result") from None
            raise Interrupted("interrupted; this error's .result holds the work so far", result)
        if self.failure is not None:
            raise carrying(self.failure, result)
        return result

    def _hold(self, error: BaseException) -> None:
        """The first error is the cause, but the core reports any stop as an interruption."""
        if isinstance(self.failure, KeyboardInterrupt | None):
            self.failure = error

    def _report(self, state: Progress) -> None:
        if callable(self._progress):
            self._progress(state)
        elif state.seconds > _QUIET_SECONDS and (self._progress is True or _is_watched()):
            from tqdm.auto import tqdm

            if self._bar is None:
                layout = "{n_fmt}/{total_fmt} {unit} |{bar}| {desc}"
                self._bar = tqdm(total=state.total, unit=state.unit, bar_format=layout, leave=False)
            clock = tqdm.format_interval(state.seconds)
            if state.seconds_left is not None:
                clock += f", {_time_left(state.seconds_left)} left"
            self._bar.total, self._bar.n = state.total, state.done
            self._bar.set_description_str(clock)


class _Catching:
    """A class, since `contextmanager` would add a few percent to a small search."""

    def __init__(self, hold: Callable[[BaseException], None]) -> None:
        self._hold = hold

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        if error is not None:
            self._hold(error)
        return True


def _time_left(seconds: float) -> str:
    for unit, length in (("s", 1), ("min", 60), ("h", 3600), ("days", 86400)):
        if seconds < 100 * length:
            return f"about {seconds / length:.0f} {unit}"
    return "months or more"


def _is_watched() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


def _thread_count(threads: int | None) -> int:
    if threads is not None:
        return whole_number("threads", threads, 1, MAX_THREADS)
    multiprocessing = sys.modules.get("multiprocessing")
    if multiprocessing is not None and multiprocessing.parent_process() is not None:
        return 1
    return min(_core.available_threads(), MAX_THREADS)
