"""`load_model`."""

import os

from leapwise._results.model import Model
from leapwise._results.saved import read_model


def load_model(path: str | os.PathLike[str]) -> Model:
    """Read a model that `Model.save` wrote. Neither loading nor predicting runs code from the file.

    Parameters
    ----------
    path : str or path

    Returns
    -------
    Model
        With the same predictions, summary and intervals. Its only candidates are its own terms.

    Raises
    ------
    ValueError
        If the file is damaged, is not a saved model, or comes from a newer version.

    Examples
    --------
    >>> import leapwise as lw
    >>> lw.ols("Sale_Price ~ Year_Built", lw.load_example()).save("model.json")
    >>> lw.load_model("model.json").formula
    'Sale_Price ~ Year_Built'
    """
    return Model(**read_model(path))
