"""Errors in the data that an estimator words with a remedy of its own."""


class DataFault(ValueError):
    """`fault` says what is wrong, without the remedy that the message gives."""

    def __init__(self, message: str, fault: str = "") -> None:
        super().__init__(message)
        self.fault = fault


class Incomplete(DataFault):
    """Values are missing."""


class TwoLabels(DataFault):
    """A yes/no response has no family."""
