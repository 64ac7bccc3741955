"""Numbers, lists and names as a reader who is not a programmer expects them."""

import math
from collections.abc import Iterable, Sequence

from leapwise._results import Model, plain_name
from leapwise._support import listed

MINUS, TIMES, NONE = "\N{MINUS SIGN}", "\N{MULTIPLICATION SIGN}", "\N{EN DASH}"
_LARGEST_PERCENT = 3.0  # a ratio above this reads better as a factor


def amount(value: float, digits: int = 3, *, signed: bool = False) -> str:
    """Rounded to so many digits, with commas, and with an exponent only where it must have one."""
    if not math.isfinite(value := float(value)):
        return NONE if math.isnan(value) else f"{MINUS * (value < 0)}∞"
    rounded, sign = float(f"{value:.{digits}g}"), "+" if signed and value else ""
    if rounded and not 1e-9 <= abs(rounded) < 1e15:
        text = f"{rounded:{sign}.{digits}g}"
    else:
        decimals = digits - 1 - math.floor(math.log10(abs(rounded))) if rounded else 0
        text = f"{rounded:{sign}z,.{max(decimals, 0)}f}"
    return text.replace("-", MINUS)


def brief(value: float, digits: int = 6) -> str:
    """As `amount`, without zeros at the end of the decimals."""
    text = amount(value, digits)
    return text.rstrip("0").rstrip(".") if "." in text and "e" not in text else text


def amounts(values: Iterable[float], digits: int = 4) -> list[str]:
    return [amount(value, digits) for value in values]


def percent(share: float, decimals: int = 0) -> str:
    return f"{share:z.{decimals}%}".replace("-", MINUS) if math.isfinite(share) else NONE


def ratio_change(logarithm: float, as_factor: bool | None = None) -> str:
    """A ratio, given by its logarithm, as a percentage up or down or else as a factor."""
    if is_large(logarithm) if as_factor is None else as_factor:
        return TIMES + amount(math.exp(logarithm) if logarithm < 700 else math.inf, 2)
    change = 100 * math.expm1(min(logarithm, 700))
    return amount(change, 3 if abs(change) >= 99 else 2, signed=True) + "%"


def is_large(logarithm: float) -> bool:
    return logarithm > math.log(_LARGEST_PERCENT)


def chance(p: float) -> str:
    return "<0.001" if p < 0.001 else NONE if math.isnan(p) else f"{p:.3f}"


def series(names: Sequence[str], most: int = 8) -> str:
    """Such as "a, b and c"."""
    if not 1 < len(names) <= most:
        return listed(names, most) if names else "none"
    return f"{', '.join(names[:-1])} and {names[-1]}"


def response_of(model: Model) -> str:
    """The column that is predicted, which a left side such as `log(y)` is only a scale for."""
    back = model.problem.coding.back_transform
    return model.problem.coding.response if back is None else back.column


def event_of(model: Model) -> str:
    """What a logistic model gives the probability of, as a clause."""
    coding = model.problem.coding
    if coding.trials:
        return f"a trial counts towards {coding.response}"
    return f"{coding.response} is {(coding.outcome.levels or (0, 1))[1]}"


def fixed_effects_of(model: Model) -> str:
    """Such as "each of the 48 values of state"; empty if nothing is absorbed."""
    absorbed = model.problem.coding.absorbed
    counts = absorbed.counts() if absorbed else {}
    return " and ".join(f"each of the {n:,} values of {name}" for name, n in counts.items())


def term_names(model: Model) -> dict[str, str]:
    """The page's name for each term that is a factor made by `C`: that of its column."""
    blocks = model.problem.coding.blocks.coded.values()
    return {v.name: plain_name(v) for block in blocks for v, _ in block if v.levels}
