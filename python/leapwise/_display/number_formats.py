"""Numbers as text."""

import math
from collections.abc import Iterable, Sequence


def numbers(values: Sequence[float], digits: int = 6) -> list[str]:
    """With the same decimals throughout, unless the magnitudes are too far apart for that."""
    sizes = [abs(value) for value in values if value and math.isfinite(value)] or [1.0]
    top, bottom = (math.floor(math.log10(size)) for size in (max(sizes), min(sizes)))
    if top > 11 or bottom < -5 or top - bottom > 8:
        return [number(value, digits) for value in values]
    if all(size == int(size) for size in sizes):
        return fixed(values, 0)
    return fixed(values, max(digits - 1 - top, digits - 3 - bottom, 0))


def fixed(values: Iterable[float], decimals: int) -> list[str]:
    return [f"{value:z.{decimals}f}" if abs(value) < 1e12 else number(value) for value in values]


def number(value: float, digits: int = 6) -> str:
    return "-" if math.isnan(value) else f"{value:z.{digits}g}"


def p_value(value: float) -> str:
    if value < 1e-4:
        return f"{value:.1e}" if value > 1e-300 else "<1e-300"
    return fixed([value], 4)[0]


def ranges(values: Iterable[int]) -> str:
    """Ascending whole numbers as runs, such as "1-6, 9"."""
    runs: list[list[int]] = []
    for value in values:
        if runs and value <= runs[-1][1] + 1:
            runs[-1][1] = value
        else:
            runs.append([value, value])
    return ", ".join(str(a) if a == b else f"{a}-{b}" for a, b in runs)
