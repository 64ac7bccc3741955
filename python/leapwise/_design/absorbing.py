"""The keyword `absorb`: from a design as its table gave it, to the same less its fixed effects."""

from dataclasses import replace

from leapwise._core import NotFinite
from leapwise._core.rows import Rows
from leapwise._design.design import Design
from leapwise._design.naming import as_list
from leapwise._design.options import Options
from leapwise._design.rows import row_copies
from leapwise._effects import factor_sources, within
from leapwise._runtime import Job
from leapwise._support import Ints, advice
from leapwise._tables import Table


def absorbed_sources(options: Options, table: Table) -> list[tuple[str, ...]]:
    """The columns of each factor that `absorb` names."""
    if (given := options.get("absorb")) is None:
        return []
    if hasattr(given, "shape") and len(given) == table.n:  # type: ignore[arg-type]
        raise TypeError(advice("{absorb} takes the names of columns, not their values"))
    return factor_sources(as_list("absorb", given), table)


def less_effects(
    design: Design, job: Job, learn_from: Ints | None = None, *, overwrite: bool = False
) -> Design:
    """The design that is searched. Without `absorb`, it is the same.

    The effects come from the rows `learn_from` alone, which are positions among the rows as given
    and may repeat. The other rows lose those effects too, so a model's errors on them are those
    of its predictions. `overwrite` says that the caller has no more use for `design`.
    """
    if design.levels is None:
        return design
    copies = design.frequencies
    if learn_from is not None:
        copies = row_copies(design.n_given, design.rows, design.frequencies, learn_from)
    rows = Rows(design.X, design.y, design.weights, copies, True, design.epsilon)
    flags = design.X.flags
    try:
        in_place = overwrite and flags.owndata and flags.f_contiguous
        X, y, epsilon, absorbed = within(rows, design.levels, job, in_place)
    except NotFinite as error:
        name = [*design.terms.columns, design.coding.response][error.column]
        raise ValueError(
            f"the values of {name!r} are too large or too small to compute with; rescale them"
        ) from None
    return replace(
        design,
        X=X,
        y=y,
        coding=replace(design.coding, absorbed=absorbed),
        epsilon=epsilon,
        borrowed=False,
        levels=None,
    )
