"""Checks many seeded problems from the command line."""

import os
import sys
import traceback
from collections import Counter

from leapwise import _core


def long_run(check):
    """Calls `check(seed, tally)` for the FIRST_SEED and COUNT given, on each SIMD target in turn.

    It prints each failure and then the tally, and exits with status 1 if any seed failed.
    """
    first, count = map(int, sys.argv[1:3])
    targets, tally = _core.supported_targets(), Counter()
    for seed in range(first, first + count):
        os.environ["LEAPWISE_SIMD"] = targets[seed % len(targets)]
        try:
            check(seed, tally)
        except Exception as error:
            tally["failed"] += 1
            print(seed, traceback.extract_tb(error.__traceback__)[-1].line, error, flush=True)
    print(dict(+tally))
    sys.exit(tally["failed"] > 0)
