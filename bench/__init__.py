"""Times leapwise against the other tools that are installed: `python -m bench --help`."""
