"""The progress of a study, and the refusal of one that is clearly too long."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar, cast

from leapwise._core import Runtime
from leapwise._design import Options
from leapwise._runtime import Job
from leapwise._studies.settings import StudySettings
from leapwise._support import SearchTooLarge, advice, counted, message_of, too_large

Result = TypeVar("Result")


class StudyJob(Job):
    """Counts splits across batches."""

    def __init__(self, options: Options, settings: StudySettings) -> None:
        progress = options.get("progress", "auto")
        super().__init__("splits", options.get("threads"), progress, options.get("stop"))
        self.settings = settings
        self.done = self.total = 0
        self.under_way = self.runtime.threads  # at most this many splits are partly done
        # The splits that each count of the core is worth; 0 if it counts within a split.
        self.core_unit = 0.0
        self._reported = 0  # a batch may call the core twice, and each call counts from 0
        self.since = 0.0  # when the work began, on the job's clock

    def poll(self, done: int, total: int, seconds_left: float = -1) -> bool:
        done = min(self.done + int(done * self.core_unit), self.total)
        done = self._reported = max(done, self._reported)
        seconds = max(self.seconds - self.since, 0)
        least_needed = seconds * self.total / (done + self.under_way)
        if self.failure is None and self.settings.budget.is_too_slow(seconds, least_needed):
            self.failure = too_large(least_needed, None)
        return super().poll(done, self.total, seconds * (self.total / done - 1) if done else -1)

    def finish(self, result: Result | None) -> Result:
        """Only a study that was cut short has no result, and then this raises."""
        if isinstance(self.failure, SearchTooLarge):
            message = message_of(self.failure)
            if self.total > 1:
                message += advice(
                    " Fewer splits, or {search}, also shorten a study.", search="forward"
                )
            raise SearchTooLarge(message, result)
        return super().finish(cast(Result, result))


class SplitJob(Job):
    """The work on one split, on a thread of the core. It fails and stops with its study."""

    def __init__(self, study: Job, runtime: Runtime) -> None:
        self._study, self.runtime = study, runtime

    @property
    def failure(self) -> BaseException | None:
        return self._study.failure

    @failure.setter
    def failure(self, error: BaseException | None) -> None:
        self._study.failure = error

    def poll(self, done: int, total: int, seconds_left: float = -1) -> bool:
        return self.failure is not None

    @contextmanager
    def noting_rows(self, rows: float) -> Iterator[None]:
        """Adds the size of the training set to an error, which all the rows might not give."""
        try:
            yield
        except ValueError as error:
            if error is not self.failure:  # which another split has raised
                error.add_note(f"This was in a training set of {counted(rows, 'row')}.")
            raise
