"""From the rules that the user names to the candidates and the rules that the core reads.

A unit is what a name can refer to: a column, a formula's term, or one dummy of a split factor.
A term is a unit, or a group of them.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations, product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leapwise._core import Terms
from leapwise._design.naming import Lookup, as_list
from leapwise._design.options import Options
from leapwise._support import advice, counted, keyword, whole_number
from leapwise._tables import pick

_RULES = {"include", "exclude", "term_groups", "requires", "at_most_one"}

Links = Mapping[int, Iterable[int]]


class Rules(NamedTuple):
    """The candidates, and the rules among them by the numbers of their terms."""

    units: Sequence[int]  # those not excluded
    term_of: NDArray[np.int32]  # for each of those
    names: Sequence[str]
    forced: tuple[int, ...] = ()  # with all that they need
    needs: tuple[tuple[int, int], ...] = ()
    exclusive: tuple[tuple[int, ...], ...] = ()
    max_terms: int | None = None  # None too where a model could hold every term

    def terms(self, columns: Sequence[str], of_column: NDArray[np.int32]) -> Terms:
        rules = self.forced, self.needs, self.exclusive, self.max_terms
        return Terms(self.names, columns, of_column, *rules)


def _reach(starts: Iterable[int], links: Links) -> dict[int, int]:
    """All that the links lead to, each with what led to it. A start maps to itself."""
    found = {start: start for start in starts}
    todo = list(found)
    for term in todo:
        for other in links.get(term, ()):
            if other not in found:
                found[other] = term
                todo.append(other)
    return found


def _links_of(pairs: Iterable[tuple[int, int]]) -> Links:
    links = defaultdict(list)
    for a, b in pairs:
        links[a].append(b)
    return links


def resolve_rules(
    names: Sequence[str],
    options: Options,
    margins: Sequence[tuple[int, int]] = (),
    aliases: Mapping[str, Sequence[int]] | None = None,
) -> Rules:
    """`margins` pairs each interaction with its parts; an alias names several units at once."""
    if not margins and (_RULES.isdisjoint(options) or all(options.get(r) is None for r in _RULES)):
        term_of = np.arange(len(names), dtype=np.int32)
        return Rules(range(len(names)), term_of, names, max_terms=_max_terms(options, len(names)))
    book = _Rulebook(names, aliases or {}, options.get("term_groups") or {})
    for a, b in margins:
        book.add_need(book.head(a), book.head(b), "hierarchy")
    for name, needed in (options.get("requires") or {}).items():
        for a, b in product(book.find("requires", name), book.find("requires", needed)):
            book.add_need(a, b, "requires")
    exclusive = book.exclusive(options.get("at_most_one"))
    forced = _reach(book.find("include", options.get("include")), _links_of(book.needs))
    excluded = book.excluded(options.get("exclude"))
    book.refuse_contradictions(forced, excluded, exclusive)

    gone = _reach(excluded, _links_of((b, a) for a, b in book.needs))
    units = [unit for unit in range(len(names)) if book.head(unit) not in gone]
    number = {head: t for t, head in enumerate(u for u in units if book.head(u) == u)}
    lists = (tuple(number[t] for t in rivals if t in number) for rivals in exclusive)
    return Rules(
        units,
        np.array([number[book.head(unit)] for unit in units], dtype=np.int32),
        tuple(map(book.name, number)) if book.groups else pick(names, number),
        tuple(sorted(number[t] for t in forced)),
        tuple((number[a], number[b]) for a, b in book.needs if a in number),
        tuple(rivals for rivals in lists if len(rivals) > 1),
        _max_terms(options, len(number), len(forced)),
    )


def _max_terms(options: Options, candidates: int, forced: int = 0) -> int | None:
    if (given := options.get("max_terms")) is None:
        return None
    most = whole_number("max_terms", given)
    if forced > most:
        raise ValueError(
            keyword("max_terms")
            + f" is {most}"
            + advice(", but {include} already forces in ")
            + counted(forced, "term")
            + advice("; raise {max_terms}, which counts them and the terms that they need")
        )
    return most if most < candidates else None


def kept_columns(names: Sequence[str], options: Options) -> Sequence[int]:
    """The positions of the columns of X that the rules leave as candidates."""
    return resolve_rules(names, options).units


class _Rulebook:
    """Rules among terms, each of which is known here by its first unit, its head."""

    def __init__(
        self, names: Sequence[str], aliases: Mapping[str, Sequence[int]], groups: Mapping[str, Any]
    ) -> None:
        self._names = names
        self._heads: dict[int, int] = {}
        self.groups: dict[int, str] = {}
        self.needs: dict[tuple[int, int], str] = {}  # with the argument that asks for each
        self._lookup = Lookup(names, aliases)
        members = {str(name): self._add_group(str(name), held) for name, held in groups.items()}
        for name, units in members.items():
            if not set(self._lookup.get(name) or ()) <= set(units):
                raise ValueError(f"term_groups: {name!r} already names a term outside that group")
        if members:
            self._lookup = Lookup(names, {**aliases, **members})

    def _add_group(self, name: str, members: Any) -> list[int]:
        units = sorted(set(self._lookup.find(f"term_groups[{name!r}]", members)))
        if not units:
            raise ValueError(f"term_groups[{name!r}] is empty; list its columns")
        for unit in units:
            if unit in self._heads:
                raise ValueError(
                    f"term_groups puts {self._names[unit]!r} in both "
                    f"{self.name(self.head(unit))!r} and {name!r}; keep it in one"
                )
            self._heads[unit] = units[0]
        self.groups[units[0]] = name
        return units

    def head(self, unit: int) -> int:
        return self._heads.get(unit, unit)

    def name(self, head: int) -> str:
        return self.groups.get(head, self._names[head])

    def find(self, argument: str, names: Any) -> list[int]:
        return sorted({self.head(unit) for unit in self._lookup.find(argument, names)})

    def add_need(self, a: int, b: int, argument: str) -> None:
        if a != b:
            self.needs.setdefault((a, b), argument)

    def excluded(self, names: Any) -> list[int]:
        units = set(self._lookup.find("exclude", names))
        heads = {self.head(unit) for unit in units}
        for unit, head in self._heads.items():
            if head in heads and unit not in units:
                raise ValueError(
                    f"exclude names only part of {self.name(head)!r} in term_groups; exclude the "
                    "whole group, or take the excluded columns out of it"
                )
        return sorted(heads)

    def exclusive(self, lists: Any) -> list[tuple[int, ...]]:
        lists = as_list("at_most_one", lists)
        if lists and all(isinstance(names, str | int) for names in lists):
            lists = [lists]
        result: list[tuple[int, ...]] = []
        for names in lists:
            named = {
                tuple(self.find("at_most_one", [name])): name
                for name in as_list("at_most_one", names)
            }
            if len(named) < len(set(as_list("at_most_one", names))):
                raise ValueError(
                    f"at_most_one separates terms of {names!r} that are one term, or that "
                    "term_groups joins; change one of the two rules"
                )
            if all(len(terms) == 1 for terms in named):
                result.append(tuple(sorted(terms[0] for terms in named)))
            else:  # the dummies of one split factor are not each other's rivals
                pairs = (pair for a, b in combinations(named, 2) for pair in product(a, b))
                result.extend(tuple(sorted(set(pair))) for pair in pairs)
        return result

    def refuse_contradictions(
        self, forced: dict[int, int], excluded: list[int], exclusive: list[tuple[int, ...]]
    ) -> None:
        for term in excluded:
            if term in forced:
                causes = [*self._why(term, forced, True), f"exclude rules out {self.name(term)!r}"]
                raise _contradiction(causes)
        self._refuse_rivals(forced, exclusive, True)
        # An interaction of two rivals merely never enters, but a requirement was meant to be met.
        required = _links_of(pair for pair, source in self.needs.items() if source == "requires")
        for term in required if exclusive else ():
            self._refuse_rivals(_reach([term], required), exclusive, False)

    def _refuse_rivals(
        self, held: dict[int, int], exclusive: list[tuple[int, ...]], included: bool
    ) -> None:
        for rivals in exclusive:
            both = [term for term in rivals if term in held][:2]
            if len(both) == 2:
                causes = [cause for term in both for cause in self._why(term, held, included)]
                a, b = map(self.name, both)
                raise _contradiction([*causes, f"at_most_one allows only one of {a!r} and {b!r}"])

    def _why(self, term: int, held: dict[int, int], included: bool) -> list[str]:
        causes = []
        while (source := held[term]) != term:
            rule = self.needs[source, term]
            causes.append(f"{rule} allows {self.name(source)!r} only with {self.name(term)!r}")
            term = source
        return [f"include forces {self.name(term)!r} in"] * included + causes[::-1]


def _contradiction(causes: list[str]) -> ValueError:
    return ValueError(f"the rules contradict each other: {'; '.join(dict.fromkeys(causes))}")
