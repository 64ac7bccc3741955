"""The plain data behind each plot of a search's models."""

from typing import Any

import numpy as np

from leapwise import _plots
from leapwise._plots import is_single
from leapwise._problem import rss_unit, standing
from leapwise._results import notes
from leapwise._results.listing import Listing
from leapwise._support import one_of

_UNPENALISED = ("rss", "r2")


def plot(found: Listing, kind: str, criterion: str | float | None, ax: Any) -> Any:
    one_of("kind", kind, ("criteria", "map", "bounds"))
    found._require_models()
    if kind == "bounds":
        return _bounds(found, ax)
    if kind == "map":
        return _map(found, criterion, ax)
    everything = criterion is None and not is_single(ax)
    wanted = (*_UNPENALISED, *found._shown) if everything else (criterion,)
    values = {name: found._columns[name] for name in _UNPENALISED if name in wanted}
    rules = [found._criterion(name) for name in wanted if name not in _UNPENALISED]
    for rule in rules:
        competes = rule.competes(found.sizes)
        values[rule.name] = np.where(competes, rule.value(found.sizes, found.rss), np.nan)
    best = found._winners(rule for rule in rules if rule.name in found._marked or not everything)
    problem = found.problem
    limit = problem.max_size if notes.at_limit(problem, problem.max_size) else None
    first = found._columns["place"] == 1
    return _plots.criteria(found.sizes, first, values, best, limit, ax)


def _map(found: Listing, criterion: str | float | None, ax: Any) -> Any:
    if isinstance(criterion, str) and criterion in _UNPENALISED:
        name, values, scores = criterion, found._columns[criterion], found.rss
    else:
        rule = found._criterion(criterion)
        rule.require_variance()
        name, values = rule.name, rule.value(found.sizes, found.rss)
        scores = standing(found.sizes, found.rss, rule)
    order = np.lexsort((found.sizes, scores))
    return _plots.term_map(found.problem.terms.names, found.support[order], values[order], name, ax)


def _bounds(found: Listing, ax: Any) -> Any:
    first = np.unique(found.sizes, return_index=True)[1]
    unit, selection = rss_unit(found.problem), found.selection
    absent = {size: b for size, b in found.open_sizes.items() if size not in found.sizes}
    sizes = np.append(found.sizes[first], np.array(list(absent), dtype=np.int64))
    rss = np.append(found.rss[first], np.full(len(absent), np.nan))
    bound = np.append(selection.rss_bound[first], list(absent.values())) * unit
    proved = np.append(selection.proved[first], np.zeros(len(absent), dtype=bool))
    order = sizes.argsort()
    return _plots.bounds(sizes[order], rss[order], bound[order], proved[order], ax)
