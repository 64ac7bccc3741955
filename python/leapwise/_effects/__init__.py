"""Fixed effects, which are absorbed: taken off every column, with no dummy columns built."""

from leapwise._effects.absorbed import Absorbed
from leapwise._effects.factors import AbsorbedFactor, RowLevels, factor_sources
from leapwise._effects.within import Within, within
