"""`python -m leapwise`."""

import sys

from leapwise._command import main

if __name__ == "__main__":
    sys.exit(main())
