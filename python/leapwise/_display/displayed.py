"""The base of every result that prints."""

import sys
from abc import ABC, abstractmethod

from leapwise._display.description import Description
from leapwise._display.rendering import as_html, as_text


class Displayed(ABC):
    """A result that prints. A dataclass that derives from it needs `repr=False`."""

    @abstractmethod
    def _describe(self) -> Description: ...

    def show(self) -> None:
        """Print everything, where the usual printout is shortened to fit a screen.

        In a notebook, the tables are HTML.
        """
        description, ipython = self._describe(), sys.modules.get("IPython")
        text = as_text(description, full=True)
        if ipython is None or ipython.get_ipython() is None:
            print(text)
        else:
            forms = {"text/plain": text, "text/html": as_html(description, full=True)}
            ipython.display.display(forms, raw=True)

    def __repr__(self) -> str:
        return as_text(self._describe())

    def _repr_html_(self) -> str:
        return as_html(self._describe())


def description_of(result: Displayed) -> Description:
    return result._describe()
