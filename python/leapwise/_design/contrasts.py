"""From a formula's terms to blocks of columns: hierarchy, the coding of factors, and splitting."""

from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from itertools import product

from leapwise._design.blocks import Block, Blocks, Part, column_names, width_of
from leapwise._design.naming import Lookup, as_list, distinct
from leapwise._design.options import MAX_CREATED_CELLS, Options
from leapwise._design.rules import Rules, resolve_rules
from leapwise._formula import MAX_EXPANSION, Product, Variable

Known = Mapping[Variable, Variable]  # from a formula's variable to that with its levels


def term_names(terms: Sequence[Product]) -> Sequence[str]:
    names = [":".join(v.name for v in term) if len(term) > 1 else term[0].name for term in terms]
    return distinct(names, lambda: [":".join(v.code for v in term) for term in terms])


def margins(units: Sequence[Collection[Hashable]], options: Options) -> list[tuple[int, int]]:
    """Each interaction with the largest of its parts that are candidates."""
    if not options.get("hierarchy", True) or max(map(len, units), default=0) < 2:
        return []
    position = {frozenset(unit): i for i, unit in enumerate(units)}
    beneath: dict[frozenset[Hashable], set[int]] = {}

    def largest(key: frozenset[Hashable]) -> set[int]:
        if key not in beneath:
            parts = (key - {item} for item in key if len(key) > 1)
            found = ({position[part]} if part in position else largest(part) for part in parts)
            beneath[key] = set().union(*found)
        return beneath[key]

    return [(a, b) for key, a in position.items() if len(key) > 1 for b in sorted(largest(key))]


def lacking_margins(terms: Sequence[Product], intercept: bool, options: Options) -> set[Variable]:
    """The variables that a model may hold in some term without the rest of that term."""
    present = set(map(frozenset, terms if options.get("hierarchy", True) else ()))
    present.update([frozenset()] if intercept else [])
    return {v for term in terms for v in term if frozenset(term) - {v} not in present}


def _block(term: Product, known: Known, spanned: Callable[[frozenset[Variable]], bool]) -> Block:
    """A factor loses its first level where the rest of the term is `spanned` by other terms."""
    parts = []
    for variable in term:
        own = known[variable]
        if own.levels is None:
            parts.append(Part(own, range(own.width)))
        else:
            reduced = len(own.levels) > 1 and spanned(frozenset(term) - {variable})
            parts.append(Part(own, range(reduced, len(own.levels))))
    return tuple(parts)


def whole_blocks(
    terms: Sequence[Product], rules: Rules, known: Known, intercept: bool, n: int
) -> Blocks:
    """Blocks that span all their levels in every allowed model, with few columns to spare.

    A variable that is not in `known` is a plain column of numbers.
    """
    pairs = zip(rules.units, rules.term_of.tolist(), strict=True)
    number = {frozenset(terms[unit]): term for unit, term in pairs if terms[unit][0] in known}
    forced, needs = set(rules.forced), set(rules.needs)

    def block(term: Product) -> Block:
        def spanned(rest: frozenset[Variable]) -> bool:
            if not rest:
                return intercept
            own, other = number[frozenset(term)], number.get(rest)
            return other == own or other in forced or (own, other) in needs

        return _block(term, known, spanned)

    kept = [terms[unit] for unit in rules.units]
    coded = {at: block(term) for at, term in enumerate(kept) if term[0] in known}
    _check_expansion(coded.values(), n)
    return Blocks([term[0].name for term in kept], coded)


def before_splitting(terms: Sequence[Product], options: Options) -> Rules:
    """The exclusion of whole terms, which must be decided before any level is known."""
    names = term_names(terms)
    lookup = Lookup(names)
    whole = [name for name in as_list("exclude", options.get("exclude")) if lookup.get(name)]
    return resolve_rules(names, {"exclude": whole}, margins(terms, options))


def split_blocks(
    terms: Sequence[Product],
    used: Sequence[int],
    known: Known,
    intercept: bool,
    options: Options,
    n: int,
) -> tuple[Rules, Blocks]:
    """R's dummies for the `used` terms, each a term of its own."""
    whole = {}
    # R takes the rest of a term as spanned if it is any part of an earlier term.
    earlier: set[frozenset[Variable]] = {frozenset()}
    for unit in used:
        own = frozenset(terms[unit])
        rests = {own - {variable} for variable in own}
        spanned = rests & earlier
        # Without an intercept, the first factor keeps all its levels and stands in for one.
        if not intercept and (factors := [v for v in terms[unit] if known[v].levels]):
            intercept, spanned = True, spanned - {own - {factors[0]}}
        whole[unit] = _block(terms[unit], known, spanned.__contains__)
        earlier |= {own, *rests}
    _check_expansion(whole.values(), n)

    blocks: list[Block] = []
    names: list[str] = []
    aliases, factor_names = {}, []
    for unit, (term, name) in enumerate(zip(terms, term_names(terms), strict=True)):
        # An excluded term stays whole and unread, for the rules to refer to.
        unread = tuple(Part(known.get(variable, variable), range(1)) for variable in term)
        dummies = _dummies(whole[unit]) if unit in whole else [unread]
        aliases[name] = range(len(blocks), len(blocks) + len(dummies))
        blocks += dummies
        is_split = unit in whole and any(part.variable.levels for part in whole[unit])
        names += [_dummy_name(block) for block in dummies] if is_split else [name]
        factor_names += [name] * is_split
    unique = distinct(names, lambda: [_dummy_name(block, True) for block in blocks], factor_names)
    keys = [[(v, kept.start if v.levels else None) for v, kept in block] for block in blocks]
    rules = resolve_rules(unique, options, margins(keys, options), aliases)
    return rules, Blocks.of(blocks[unit] for unit in rules.units)


def _dummies(block: Block) -> list[Block]:
    choices = [
        [Part(v, range(i, i + 1)) for i in kept] if v.levels else [Part(v, kept)]
        for v, kept in block
    ]
    return [parts[::-1] for parts in product(*choices[::-1])]


def _dummy_name(block: Block, spelt_out: bool = False) -> str:
    return ":".join(
        column_names((part,), spelt_out)[0] if part.variable.levels else part.variable.name
        for part in block
    )


def _check_expansion(blocks: Collection[Block], n: int) -> None:
    """Refuse, before any is made, too many columns that are not simply those of the table."""
    created = [
        block
        for block in blocks
        if len(block) > 1 or block[0].variable.levels or block[0].variable.expression
    ]
    count = sum(map(width_of, created))
    if count > MAX_EXPANSION or count * n > MAX_CREATED_CELLS:
        widest = max(created, key=width_of)
        raise ValueError(
            f"factors, interactions and transforms would make {count:,} columns of {n:,} rows, "
            f"and the limits are {MAX_EXPANSION:,} columns and {MAX_CREATED_CELLS:,} values. "
            f"The widest term is {':'.join(part.variable.name for part in widest)!r}, with "
            f"{width_of(widest):,}; exclude terms or merge levels"
        )
