"""One call's threads, time, memory, progress and workers."""

from leapwise._runtime.budget import PATIENCE, budget_of
from leapwise._runtime.build import build_info
from leapwise._runtime.executor import Workers, run_tasks
from leapwise._runtime.job import Job, Progress, ProgressOption
from leapwise._runtime.memory import TooLittleMemory, require_memory
