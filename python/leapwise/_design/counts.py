"""Reads a yes/no or count response, and refuses what its family cannot have."""

from typing import Any

import numpy as np

from leapwise._design.faults import TwoLabels
from leapwise._support import Bools, Floats, Ints, advice, cited, keyword, one_of
from leapwise._tables import Column, Labels, as_numbers

FAMILIES = ("gaussian", "binomial", "poisson")
# A count may miss a whole number by this share, as one that is a proportion times its trials does.
_ROUNDING = 1e-7
_LARGEST = 2.0**53  # beyond it, floating point cannot count


def family_of(options: Any) -> str | None:
    """The name of the family that the keywords ask for, or None for least squares."""
    if (name := options.get("family")) is None:
        return None
    if isinstance(name, str) and name in ("quasibinomial", "quasipoisson"):
        raise ValueError(
            f"for {name}, give "
            + advice("{family} and {dispersion}", family=name[5:], dispersion="estimate")
        )
    return None if one_of("family", name, FAMILIES) == "gaussian" else str(name)


def check_family_options(options: Any) -> None:
    family = family_of(options)
    if options.get("trials") is not None and family != "binomial":
        raise ValueError(advice("{trials} goes with {family}", family="binomial"))
    if family is None and options.get("dispersion") not in (1, None):
        raise ValueError(
            advice("{dispersion} goes with a {family}; least squares estimates its own variance")
        )
    if family is None:
        return
    for key in ("ridge", "sigma2"):
        if options.get(key) is not None and np.any(options[key]):
            raise ValueError(
                keyword(key)
                + advice(" is for least squares, and cannot go with {family}", family=family)
            )


def refuse_family(options: Any, what: str) -> None:
    """For a call that has only least squares."""
    if (family := family_of(options)) is not None:
        raise ValueError(
            what + advice(" does not take {family}, as it has only least squares", family=family)
        )


def response_numbers(what: str, column: Column, family: str | None) -> Floats:
    """The values of a response that is not a binomial one of labels. `what` names it in errors."""
    if isinstance(column, Labels) and family != "binomial" and len(used := column.used()) == 2:
        fault = f"{what} holds the two labels {cited(used)}"
        remedy = advice(": for a yes/no response, give {family}", family="binomial")
        raise TwoLabels(fault + remedy, fault)
    return as_numbers(what, column)


def two_labels(name: str, column: Labels, has_trials: bool) -> tuple[str, ...]:
    """The labels of a binomial response, of which the second is the event."""
    used = tuple(column.used())
    if has_trials:
        raise ValueError(
            advice("with {trials}, the response ")
            + f"{name!r} must count the events, but it holds {cited(used, 3)}"
        )
    if len(used) == 1:
        raise _one_class(name, repr(used[0]))
    if len(used) > 2:
        raise ValueError(
            f"the response {name!r} has {len(used):,} labels, {cited(used, 5)}, but a binomial one "
            "has two: merge some, or model one label against the rest"
        )
    return used


def check_counts(
    name: str, family: str, y: Floats, trials: Floats | None, counting: Bools, rows: Ints | None
) -> None:
    """Missing and infinite values pass, and are named where those of X are."""

    def refuse(bad: Bools, values: Floats, rule: str, remedy: str = "") -> None:
        if (bad := bad & counting & np.isfinite(values)).any():
            at = int(bad.argmax())
            row = at if rows is None else rows[at]
            raise ValueError(rule + f", but row {row} has {values[at]:g}" + remedy)

    response = f"the response {name!r}"
    if family == "binomial" and trials is None:
        remedy: str = advice("; for counts of events, give their {trials}")
        if len(np.unique(y[counting & ~np.isnan(y)])) == 2 if (y > 1).any() else (y < 0).any():
            remedy = f"; to take two values as labels, write C({name}) in a formula"
        refuse((y != 0) & (y != 1), y, f"{response} must be 0 and 1 or two labels", remedy)
    else:
        refuse(y < 0, y, f"{response} is a count, which cannot be negative")
        refuse(y > _LARGEST, y, f"{response} is a count, which must be below 2**53")
        remedy = "; for a rate, model the count with offset(log(exposure))"
        if trials is not None:
            refuse(_is_fraction(trials), trials, advice("{trials} must be whole numbers"))
            refuse(y > trials, y, response + advice(" cannot be above its {trials}"))
            remedy = "; multiply a proportion by its trials"
        refuse(_is_fraction(y), y, f"{response} is a count, which must be whole", remedy)


def check_classes(
    name: str, family: str, y: Floats, trials: Floats | None, counting: Bools
) -> None:
    if not (y != 0)[counting].any():
        raise _one_class(name, "0", "no event" if family == "poisson" else "a single class")
    if family == "binomial" and not (y != (1 if trials is None else trials))[counting].any():
        raise _one_class(name, "1" if trials is None else "its number of trials")


def _is_fraction(values: Floats) -> Bools:
    with np.errstate(invalid="ignore"):
        return np.asarray(np.abs(values - np.rint(values)) > _ROUNDING * np.maximum(values, 1))


def _one_class(name: str, value: str, case: str = "a single class") -> ValueError:
    return ValueError(
        f"the response {name!r} is {value} in every row: with {case}, there is nothing to explain"
    )
