"""The `leapwise` command: it reads a file, calls the public functions and prints."""

from leapwise._command.main import main
