"""The `leapwise` command: it reads a file, calls the public functions and prints the results."""

from leapwise._command.main import main as main
