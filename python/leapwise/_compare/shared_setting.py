"""A process-wide setting that overlapping calls hold together."""

import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager


class SharedSetting:
    """The first holder applies it and the last undoes it.

    If each thread restored what it had found, the later of two would leave the setting on for good.
    """

    def __init__(self) -> None:
        self._lock, self._holders, self._undo = threading.Lock(), 0, ExitStack()

    @contextmanager
    def held(self, apply: Callable[[], AbstractContextManager[object]]) -> Iterator[None]:
        with self._lock:
            if not self._holders:
                self._undo.enter_context(apply())
            self._holders += 1
        try:
            yield
        finally:
            with self._lock:
                self._holders -= 1
                if not self._holders:
                    self._undo.close()
