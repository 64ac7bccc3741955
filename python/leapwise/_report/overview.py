"""The section on the data: the correlations, the response against some columns, and each column."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from leapwise._display import Description, as_html
from leapwise._plots import AS_TEXT, BLUE, SKY, shortened, trend, with_commas
from leapwise._report.figures import figure
from leapwise._report.findings import Findings
from leapwise._report.markup import Html, folded, paragraph, side_by_side, table
from leapwise._report.wording import brief, event_of, series
from leapwise._results import is_weighted, plot_correlations
from leapwise._support import Floats, Ints, counted, listed
from leapwise._tables import Column, Labels

# Limits that keep the page small and legible, at the cost of leaving something out.
_MOST_CORRELATED = 10  # terms
_MOST_PLOTTED = 4  # columns
_MOST_SUMMARISED = 129  # columns, beside the response
_MOST_POINTS = 3000  # in a scatter plot
_MOST_LEVELS = 8  # named on an axis
_BARS = 20  # of a histogram


def overview(findings: Findings, source: Description | None) -> Iterator[str]:
    """`source` says how the file was read."""
    problem, coding = findings.problem, replace(findings.problem.coding, offsets=(), absorbed=None)
    sources = (name for each in findings.effects for name in coding.sources([each.term]))
    own = list(dict.fromkeys(sources))
    names = list(dict.fromkeys([*own, *coding.sources(range(len(problem.terms.names)))]))
    columns, y = findings.columns(names[:_MOST_SUMMARISED]), _response(findings)
    yield paragraph(*_rows(findings))
    if terms := _correlated(findings):
        plotted = {name: columns[name] for name in (own or names)[:_MOST_PLOTTED]}
        yield side_by_side(_correlations(findings, terms), _scatters(findings, plotted, y))
    response = f"{findings.response} (the outcome)"
    everything: dict[str, Column] = {response: y, **columns}
    numbers = {name: c for name, c in everything.items() if not isinstance(c, Labels)}
    factors = {name: c for name, c in everything.items() if isinstance(c, Labels)}
    yield folded(
        "A summary of each column",
        paragraph(
            "The model's columns come first.",
            f"These are {len(columns):,} of the {len(names):,}." * (len(columns) < len(names)),
            "Every row counts once here, whatever its weight."
            * (is_weighted(problem) or problem.triangle.n != len(y)),
        ),
        _numbers_table(numbers),
        _factors_table(factors) if factors else "",
    )
    if source is not None:
        yield folded("How the file was read", Html(as_html(source, full=True)))


def _rows(findings: Findings) -> Iterator[str]:
    problem = findings.problem
    yield f"The model was fitted on {counted(len(findings.seen.y), 'row')}."
    if problem.dropped:
        where = series([f"{name} in {count:,}" for name, count in problem.dropped.items()], 12)
        yield f"Another {problem.n_dropped:,} were left out because values were missing: {where}."


def _response(findings: Findings) -> Floats:
    seen, back = findings.seen, findings.problem.coding.back_transform
    y = seen.y if back is None else back.inverse(seen.y)
    return y if seen.trials is None else y / seen.trials


def _correlated(findings: Findings) -> list[int]:
    """The model's terms, and where there is room the others that most resemble the response."""
    r, terms = findings.problem.triangle.r, findings.problem.terms
    others = terms.of_column[np.argsort(-np.abs(r[:, -1] @ r[:, :-1]), kind="stable")].tolist()
    # One column says little of a term that has many, so those come later.
    own = [each.term for each in sorted(findings.effects, key=lambda each: len(each.effects) > 1)]
    return list(dict.fromkeys([*own, *others]))[:_MOST_CORRELATED]


def _correlations(findings: Findings, terms: Sequence[int]) -> Html:
    others = findings.names(term for term in terms if term not in findings.model.term_numbers)
    caption = (
        "Which columns move together (blue) or in opposite ways (orange). Near either end of the "
        "scale, one could stand in for the other."
    )
    caption += " The fixed effects are taken out first." * bool(findings.problem.coding.absorbed)
    caption += f" Not in the model: {series(others, _MOST_CORRELATED)}." * bool(others)
    return figure(
        caption, lambda ax: plot_correlations(findings.problem, terms, ax), 4.3, longest_name=22
    )


def _scatters(findings: Findings, columns: Mapping[str, Column], y: Floats) -> Html:
    rows = np.random.default_rng(0).permutation(len(y))[:_MOST_POINTS]
    is_share = findings.model.family == "binomial"

    def draw(axes: Any) -> None:
        for ax, (name, column) in zip(np.ravel(axes), columns.items(), strict=False):
            ax.tick_params(labelsize=8)
            ax.locator_params(nbins=4)
            with_commas(ax)
            ax.set_title(shortened(name, 26), fontsize=9, **AS_TEXT)
            _scatter(ax, column, y, rows, is_share)
        for ax in np.ravel(axes)[len(columns) :]:
            ax.set_visible(False)

    what = f"Whether {event_of(findings.model)}" if is_share else findings.response
    caption = f"{what}, up the side, against one column at a time. Black lines follow the average."
    caption += f" The dots are a random {len(rows):,} rows." * (len(rows) < len(y))
    down, across = (len(columns) + 1) // 2, min(len(columns), 2)
    return figure(caption, draw, 2.15 * down, grid=(down, across))


def _scatter(ax: Any, column: Column, y: Floats, rows: Ints, is_share: bool) -> None:
    """The dots are of these rows, and the averages are of all."""
    dots = {"markersize": 4, "mew": 0, "alpha": float(np.clip(12 / len(rows) ** 0.5, 0.2, 0.9))}
    jitter = np.random.default_rng(0).uniform(-0.25, 0.25, (2, len(rows)))
    heights = y[rows] + 0.15 * jitter[0] * (is_share and not (y % 1).any())
    if not isinstance(column, Labels) and set(np.unique(column).tolist()) == {0, 1}:
        column = Labels(("0", "1"), column.astype(np.int64), True)
    if not isinstance(column, Labels):
        ax.plot(column[rows], heights, ".", color=SKY, **dots)
        ax.plot(*trend(column, y), color="black", linewidth=1.2)
        return
    column = column.with_levels(column.used())
    means = np.bincount(column.codes, y) / column.counts()
    at = means.argsort().argsort() if len(means) > _MOST_LEVELS else np.arange(len(means))
    ax.plot(at[column.codes[rows]] + jitter[1], heights, ".", color=SKY, **dots)
    ax.hlines(means, at - 0.4, at + 0.4, color="black", linewidth=1.2)
    if len(means) > _MOST_LEVELS:
        ax.set_xticks([])
        ax.set_xlabel(f"{len(means):,} categories, in order", fontsize=8)
    else:
        slanted = {"rotation": 35, "ha": "right"} if sum(map(len, column.levels)) > 18 else {}
        ax.set_xticks(at, [shortened(level, 12) for level in column.levels], **slanted, **AS_TEXT)


def _numbers_table(columns: Mapping[str, Floats]) -> Html:
    figures = np.array([_summary(values) for values in columns.values()]).T.tolist()
    headings = ("Average", "Standard deviation", "Least", "Median", "Greatest")
    # Four digits may be a year, so they get no comma.
    cells = {
        heading: [brief(v, 5).replace(",", "," * (abs(v) >= 10_000)) for v in values]
        for heading, values in zip(headings, figures, strict=True)
    }
    return table(
        {"Numbers": list(columns), "Spread": list(map(_histogram, columns.values())), **cells},
        (0, 1),
    )


def _summary(values: Floats) -> list[float]:
    unit = np.abs(values).max() or 1.0  # keeps the squares of huge values finite
    sd = unit * (values / unit).std(ddof=1)
    return [values.mean(), sd, *np.quantile(values, [0, 0.5, 1])]


def _histogram(values: Floats) -> Html:
    """As small as a word, and written by hand since matplotlib would take seconds for them all."""
    low, span = values.min() / 2, (values.max() / 2 - values.min() / 2) or 1.0
    bars = ((values / 2 - low) / span * _BARS).astype(np.int64).clip(max=_BARS - 1)
    counts = np.bincount(bars, minlength=_BARS)
    heights = np.ceil(16 * counts / counts.max()).astype(np.int64).tolist()
    path = "".join(f"M{4 * at + 2} 16v-{height}" for at, height in enumerate(heights) if height)
    return Html(
        f'<svg width="{4 * _BARS}" height="16" role="img" aria-label="histogram">'
        f'<path d="{path}" stroke="{BLUE}" stroke-width="3.4"/></svg>'
    )


def _factors_table(columns: Mapping[str, Labels]) -> Html:
    def commonest(column: Labels) -> str:
        counts = column.counts()
        order = np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts), _MOST_LEVELS)]
        return listed([f"{column.levels[at]} ({counts[at]:,})" for at in order])

    return table(
        {
            "Categories": list(columns),
            "How many": [str(len(c.used())) for c in columns.values()],
            "The commonest, with their rows": list(map(commonest, columns.values())),
        },
        (0, 2),
    )
