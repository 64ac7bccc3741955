"""`load_average`."""

import os

from leapwise._average.averaged_glm import AveragedGlm
from leapwise._average.averaged_model import AveragedModel
from leapwise._average.saved import read_average


def load_average(path: str | os.PathLike[str]) -> AveragedModel:
    """Read what `Average.save` wrote. Neither loading nor predicting runs code from the file.

    Parameters
    ----------
    path : str or path

    Returns
    -------
    AveragedModel
        With the same coefficients, predictions and intervals.

    Raises
    ------
    ValueError
        If the file is damaged, is not a saved average, or comes from a newer version.

    Examples
    --------
    >>> import leapwise as lw
    >>> homes = lw.load_example()
    >>> formula = "Sale_Price ~ Gr_Liv_Area + Year_Built + Year_Sold"
    >>> lw.average(formula, homes).save("average.json")
    >>> lw.load_average("average.json").predict(homes.head(2)).round().tolist()
    [183.0, 112.0]
    """
    fields = read_average(path)
    return (AveragedGlm if fields["coding"].family else AveragedModel)(**fields)
