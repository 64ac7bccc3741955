"""The table that comes with the package. NOTICE.txt has its source and licence."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

RESPONSE = "Sale_Price"


def load_example() -> "pd.DataFrame":
    """The 2,930 homes sold in Ames, Iowa, from 2006 to 2010.

    These are some columns of De Cock's (2011) table, as the R package modeldata (MIT) has it.

    Returns
    -------
    pandas.DataFrame
        `Sale_Price` in thousands of dollars, and predictors of which two are text. Areas are in
        square feet, and no value is missing.

    Examples
    --------
    >>> import leapwise as lw
    >>> lw.load_example()[["Sale_Price", "Gr_Liv_Area", "Year_Built"]].head(2)
       Sale_Price  Gr_Liv_Area  Year_Built
    0       215.0         1656        1960
    1       105.0          896        1961
    """
    from importlib import resources

    import pandas as pd

    with resources.files(__name__).joinpath("ames.csv.gz").open("rb") as file:
        return pd.read_csv(file, compression="gzip")
