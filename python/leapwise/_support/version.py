"""The version, which a test keeps equal to that in pyproject.toml."""

__version__ = "0.2.0"
